"""Cut one signal out of a recording: centre it, filter it and resample it."""

import math

import numpy as np
import scipy.fft

from modsense.dsp.resampling import soft_passband
from modsense.dsp.spectra import Iq, power_of

Band = tuple[float, float]  # in cycles per sample; it may pass the edge of the recording's band

FLAT_MARGIN = 0.12  # of the view's width, on each side
TRANSITION = 0.25


class Excerpt:
    """A stretch of a recording, transformed once for all the bands that are taken from it."""

    def __init__(self, iq: Iq) -> None:
        self.sample_count = iq.size
        # The lengths that suit real transforms have only small factors, and are faster here too.
        self.spectrum: Iq = scipy.fft.fft(iq, scipy.fft.next_fast_len(iq.size, real=True), norm="forward")

    def bins(self, band: Band) -> np.ndarray:
        """The bins within a band, numbered on past the ends of the spectrum."""
        first = round(band[0] * self.spectrum.size)
        return np.arange(first, max(first + 1, round(band[1] * self.spectrum.size)))

    def power(self, band: Band) -> float:
        return float(power_of(self.spectrum.take(self.bins(band), mode="wrap")).sum())

    def filtered(self, centre_bin: int, band: Band, transition: float, count: int) -> Iq:
        """`count` samples of what is in a band, with `centre_bin` moved to zero."""
        size = self.spectrum.size
        low, high = (edge - centre_bin / size for edge in band)
        first = max(-(count // 2), math.floor((low - transition) * size))
        steps = np.arange(first, min((count + 1) // 2, math.ceil((high + transition) * size)))
        gain = soft_passband(steps.astype(np.float32) / size, low, high, transition)
        return self._baseband(centre_bin, steps, gain, count)

    def isolate(self, view: Band, band_share: float, limits: Band = (-np.inf, np.inf)) -> tuple[Iq, float]:
        """Samples in which `view` is centred and fills `band_share`, and how many there are to one of ours.

        Nothing beyond `limits` is let through.
        """
        size, width = self.spectrum.size, view[1] - view[0]
        count = scipy.fft.next_fast_len(max(16, round(size * width / band_share)))
        centre = round((view[0] + view[1]) / 2 * size)
        reach = min(count // 2, size // 2, int((0.5 + FLAT_MARGIN + TRANSITION) * width * size) + 1)
        steps = np.arange(-reach, reach)
        frequencies = (centre + steps) / size
        margin = FLAT_MARGIN * width
        gain = soft_passband(frequencies, view[0] - margin, view[1] + margin, TRANSITION * width)
        gain *= soft_passband(frequencies, *limits, width / 20)
        baseband = self._baseband(centre, steps, gain, count)
        return baseband[: max(1, round(self.sample_count * count / size))], count / size

    def _baseband(self, centre_bin: int, steps: np.ndarray, gain: np.ndarray, count: int) -> Iq:
        """`count` samples of the bins that are `steps` from `centre_bin`, each times its gain."""
        moved = np.zeros(count, np.complex64)
        moved[steps] = self.spectrum.take(centre_bin + steps, mode="wrap") * gain
        baseband: Iq = scipy.fft.ifft(moved, norm="forward", overwrite_x=True)
        return baseband
