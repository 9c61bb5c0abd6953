"""The text of the table cells that describe a signal, or a group of bursts by its medians."""

import math
from collections.abc import Iterable, Sequence
from statistics import median_low

from modsense.reports.units import engineering, printable
from modsense.signals import Signal

_MAX_LABEL_CHARACTERS = 12


def describe(bursts: Sequence[Signal]) -> dict[str, str]:
    """Cells by heading. Without a sample rate, times are in samples and frequencies in shares of the rate."""
    first = bursts[0]
    symbol_rate_hz = _median(burst.symbol_rate_hz for burst in bursts)
    confidence = _median(
        burst.confidence if first.modulation else burst.family_confidence for burst in bursts
    )
    duration_s = _median(burst.duration_s for burst in bursts)
    sample_count = median_low(burst.sample_count for burst in bursts)
    return {
        "Start": _time(first.start_s, first.start_sample, digits=4),
        "Length": _time(duration_s, sample_count, digits=3),
        **_frequency_cells(bursts),
        "SNR": f"{round(median_low(burst.snr_db for burst in bursts))} dB",
        "Modulation": _label(first),
        "Sure": "" if confidence is None else f"{math.floor(100 * confidence + 1e-9)}%",
        "Baud": "" if symbol_rate_hz is None else engineering(symbol_rate_hz, "").replace(" ", ""),
    }


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median_low(known) if known else None


def _time(seconds: float | None, samples: int, *, digits: int) -> str:
    return str(samples) if seconds is None else engineering(seconds, "s", digits=digits)


def _frequency_cells(bursts: Sequence[Signal]) -> dict[str, str]:
    width_hz = _median(burst.bandwidth_hz for burst in bursts)
    offset_hz = _median(burst.offset_hz for burst in bursts)
    frequency_hz = _median(burst.frequency_hz for burst in bursts)
    if width_hz is None or offset_hz is None:
        middle = median_low(sum(burst.band) / 2 for burst in bursts)
        width = median_low(burst.band[1] - burst.band[0] for burst in bursts)
        return {"Frequency": f"{(middle + 0.5) % 1 - 0.5:+.4f} fs", "Width": f"{width:.2g} fs"}
    if frequency_hz is None:
        frequency = ("+" if offset_hz >= 0 else "") + engineering(round(offset_hz, 1), "Hz", digits=4)
    else:
        frequency = engineering(frequency_hz, "Hz", digits=7 if frequency_hz >= 1e9 else 6)
    return {"Frequency": frequency, "Width": engineering(width_hz, "Hz")}


def _label(signal: Signal) -> str:
    label = printable(signal.modulation or (f"{signal.family} family" if signal.family else "unknown"))
    if signal.modulation is None and len(label) > _MAX_LABEL_CHARACTERS:
        return label.removesuffix(" family")
    return label
