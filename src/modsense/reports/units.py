"""Numbers and names as people read them."""

import math

# ASCII, so that every console can show it.
_PREFIXES = {-3: "n", -2: "u", -1: "m", 0: "", 1: "k", 2: "M", 3: "G"}


def engineering(value: float, unit: str, *, digits: int = 3) -> str:
    """2400000 Hz as "2.4 MHz", to at most `digits` significant digits."""
    rounded = float(f"{value:.{digits}g}")
    power = math.floor(math.log10(abs(rounded)) / 3) if rounded else 0
    # Nobody reads kiloseconds, and millihertz would be taken for megahertz.
    lowest, highest = (-3, 0) if unit == "s" else (0, 3)
    power = max(lowest, min(power, highest))
    return f"{rounded / 1000.0**power:.{max(digits, 6)}g} {_PREFIXES[power]}{unit}".rstrip()


def printable(text: str) -> str:
    """Control characters as escapes, so that a name stays on one line and cannot steer the terminal."""
    return "".join(
        mark if mark.isprintable() else mark.encode("unicode_escape").decode("ascii") for mark in text
    )
