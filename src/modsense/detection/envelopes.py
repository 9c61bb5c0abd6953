"""How the power in a band rises and falls, and whether two bands do so together."""

import math
from weakref import WeakKeyDictionary

import scipy.fft

from modsense.detection.isolation import Band, Excerpt
from modsense.dsp.spectra import power_of


class Envelope:
    """The power over time in a band, kept as its spectrum so that bands of any width compare."""

    def __init__(self, excerpt: Excerpt, band: Band, margin: float) -> None:
        size = excerpt.spectrum.size
        # A few lengths serve all bands, since planning a transform takes longer than running it.
        count = 2 ** math.ceil(math.log2(1.5 * (band[1] - band[0] + margin) * size + 8))
        power = power_of(excerpt.filtered(round(sum(band) / 2 * size), band, margin, count))
        # The ringing at the excerpt's ends, and its padding, would make any two steady signals alike.
        stop = count * excerpt.sample_count // size
        ringing, level = min(stop // 8, math.ceil(2 * count / (margin * size))), power[:stop].mean()
        power[:ringing] = power[stop - ringing :] = level
        self._rhythm = scipy.fft.rfft(power / (level + 1e-37))[1:]
        self._rhythm /= math.sqrt(power_of(self._rhythm).sum()) + 1e-15
        self._shares = power_of(self._rhythm)

    def correlation(self, other: "Envelope") -> float:
        """From -1 to 1, or 0 if chance could explain it."""
        shared = min(self._rhythm.size, other._rhythm.size)
        value = float((self._rhythm[:shared] * other._rhythm[:shared].conj()).real.sum())
        # Slow or periodic envelopes have few ways to differ, and agree by chance more often.
        chance = 4.5 * math.sqrt((self._shares[:shared] * other._shares[:shared]).sum() / 2)
        return value if abs(value) > min(chance, 0.6) else 0.0


# In a crowded band each signal is compared with every other.
_TAKEN: WeakKeyDictionary[Excerpt, dict[tuple[Band, float], Envelope]] = WeakKeyDictionary()


def envelope_of(excerpt: Excerpt, band: Band, gap: float) -> Envelope:
    """The filter reaches at most halfway across `gap`, to the band that this will be compared with."""
    taken, margin = _TAKEN.setdefault(excerpt, {}), min(gap / 2, band[1] - band[0])
    if (band, margin) not in taken:
        taken[band, margin] = Envelope(excerpt, band, margin)
    return taken[band, margin]
