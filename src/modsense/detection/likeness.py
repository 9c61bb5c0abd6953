"""Tests of whether what is in two bands has one origin."""

from collections.abc import Callable

import numpy as np
import scipy.fft

from modsense.detection.isolation import Band, Excerpt
from modsense.dsp.resampling import soft_passband
from modsense.dsp.spectra import Iq, Reals, power_of

# Unequal I and Q paths mirror a signal; clipping them puts copies at these multiples of its frequency.
GHOST_MULTIPLES = (-1, -3, 5, -7, 9)


def is_harmonic(excerpt_of: Callable[[], Excerpt], band: Band, ghost_band: Band) -> bool:
    """Whether the phase in `ghost_band` is a multiple of that in `band`. Most pairs need no excerpt."""
    width, ghost_width = band[1] - band[0], ghost_band[1] - ghost_band[0]
    for multiple in GHOST_MULTIPLES:
        miss = (multiple * sum(band) / 2 - sum(ghost_band) / 2 + 0.5) % 1 - 0.5
        if abs(miss) > (abs(multiple) * width + ghost_width) / 2:
            continue
        excerpt = excerpt_of()
        size = excerpt.spectrum.size
        count = scipy.fft.next_fast_len(min(size, int(2 * (abs(multiple) * width + ghost_width) * size) + 8))
        centre = round(sum(band) / 2 * size)
        source = _baseband(excerpt, centre, band, width / 4, count)
        ghost_centre = multiple * centre / size - miss
        ghost = _baseband(
            excerpt,
            multiple * centre,
            (ghost_centre - ghost_width / 2, ghost_centre + ghost_width / 2),
            ghost_width / 4,
            count,
        )
        expected = np.abs(source) * np.exp(1j * multiple * np.angle(source))
        match = abs(np.vdot(expected, ghost)) / (np.linalg.norm(expected) * np.linalg.norm(ghost) + 1e-30)
        if match > max(0.3, 3 / np.sqrt(ghost_width * size)):
            return True
    return False


def take_envelopes(excerpt: Excerpt, band: Band, other: Band) -> list[Reals]:
    """The power over time in `band`, in `other`, and in the mirror image of `other` about `band`."""
    size, widths = excerpt.spectrum.size, (band[1] - band[0], other[1] - other[0])
    margin = min(max(band[0] - other[1], other[0] - band[1]) / 2, *widths)
    count = scipy.fft.next_fast_len(int((max(widths) + 2 * margin) * size) + 8)
    mirror = (sum(band) - other[1], sum(band) - other[0])
    return [
        power_of(_baseband(excerpt, round(sum(each) / 2 * size), each, margin, count))
        for each in (band, other, mirror)
    ]


def correlation(first: Reals, second: Reals) -> float:
    """The correlation of two envelopes, or 0 if chance could explain it."""
    one, other = (scipy.fft.rfft(each / (each.mean() + 1e-37))[1:] for each in (first, second))
    powers, other_powers = power_of(one), power_of(other)
    scale = np.sqrt(float(powers.sum()) * float(other_powers.sum())) + 1e-30
    value = float(np.vdot(one, other).real / scale)
    # Slow or periodic envelopes have few ways to differ, and agree by chance more often.
    chance = 4.5 * np.sqrt(float(powers @ other_powers) / 2) / scale
    return value if abs(value) > min(chance, 0.6) else 0.0


def _baseband(excerpt: Excerpt, centre_bin: int, band: Band, transition: float, count: int) -> Iq:
    bins = centre_bin + np.fft.ifftshift(np.arange(count) - count // 2)
    gain = soft_passband(bins / excerpt.spectrum.size, *band, transition)
    baseband: Iq = scipy.fft.ifft(excerpt.spectrum.take(bins, mode="wrap") * gain)
    return baseband
