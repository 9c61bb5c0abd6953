"""How far averaged noise can rise by chance."""

from functools import lru_cache

from scipy.special import gammainccinv

from modsense.dsp.spectra import HANN_BINS_PER_LOOK


def looks_in(frames: int, bins: int) -> float:
    """How many independent values a patch of the spectrogram holds."""
    return frames * max(1.0, bins / HANN_BINS_PER_LOOK)


@lru_cache(maxsize=4096)
def noise_ceiling(looks: float, false_alarm_rate: float) -> float:
    """The multiple of the noise level that a mean of `looks` values passes at that rate."""
    # A mean of unit exponentials is gamma distributed.
    return float(gammainccinv(looks, false_alarm_rate) / looks)
