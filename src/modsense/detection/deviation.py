"""How far frequency-shift keying swings."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from modsense.dsp.spectra import Iq, median, quantile

TONES = {"2FSK": 2, "GFSK": 2, "MSK": 2, "GMSK": 2, "4FSK": 4, "8FSK": 8}
FEWEST_SYMBOLS = 16


def deviation(baseband: Iq, symbol_rate: float, modulation: str | None) -> float | None:
    """From the centre to the outermost tone, in cycles per sample; None unless the modulation is FSK."""
    symbol_samples = round(1 / symbol_rate)
    if modulation not in TONES or baseband.size < FEWEST_SYMBOLS * symbol_samples:
        return None
    steps = uniform_filter1d(baseband[1:] * baseband[:-1].conj(), symbol_samples)
    frequency = np.angle(steps) / (2 * np.pi)
    # Shaping keeps a lone symbol short of its tone, so only moments within a run of equal ones are read.
    before, after = frequency[: -2 * symbol_samples], frequency[2 * symbol_samples :]
    middle, strength = (
        frequency[symbol_samples:-symbol_samples],
        np.abs(steps[symbol_samples:-symbol_samples]),
    )
    unrest = np.abs(before - middle) + np.abs(after - middle)
    is_on = strength > 0.3 * strength.mean()
    settled = middle[is_on & (unrest <= quantile(unrest[is_on], 0.25))]
    lowest, highest = (quantile(middle[is_on], share) for share in (0.03, 0.97))
    reach = (highest - lowest) / (TONES[modulation] - 1) / 2
    low, high = settled[settled < lowest + reach], settled[settled > highest - reach]
    return (median(high) - median(low)) / 2 if low.size and high.size else None
