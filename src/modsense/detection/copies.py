"""Parts of the band whose phase is tied to a signal's: the receiver's copies of it, and its sidebands."""

from collections.abc import Callable

import numpy as np
import scipy.fft

from modsense.detection.isolation import Band, Excerpt
from modsense.dsp.spectra import Iq, power_of, tone

# Unequal I and Q paths mirror a signal; clipping them puts copies at these multiples of its frequency.
IMAGE, HARMONICS = (-1,), (-3, 5, -7, 9)


def is_copy(excerpt_of: Callable[[], Excerpt], band: Band, ghost_band: Band, *, can_clip: bool) -> bool:
    """Whether the phase in `ghost_band` is a multiple of that in `band`. Most pairs need no excerpt."""
    width, ghost_width = band[1] - band[0], ghost_band[1] - ghost_band[0]
    for multiple in IMAGE + HARMONICS if can_clip else IMAGE:
        miss = (multiple * sum(band) / 2 - sum(ghost_band) / 2 + 0.5) % 1 - 0.5
        if abs(miss) > (abs(multiple) * width + ghost_width) / 2:
            continue
        excerpt = excerpt_of()
        size = excerpt.spectrum.size
        count = scipy.fft.next_fast_len(min(size, int(2 * (abs(multiple) * width + ghost_width) * size) + 8))
        centre = round(sum(band) / 2 * size)
        source = excerpt.filtered(centre, band, width / 4, count)
        ghost_centre = multiple * centre / size - miss
        ghost = excerpt.filtered(
            multiple * centre,
            (ghost_centre - ghost_width / 2, ghost_centre + ghost_width / 2),
            ghost_width / 4,
            count,
        )
        expected = np.abs(source) * tone(np.angle(source) * (multiple / (2 * np.pi)))
        if _are_coherent(expected, ghost, ghost_width * size):
            return True
    return False


def is_sideband(excerpt: Excerpt, band: Band, side_band: Band) -> bool:
    """Whether the phase in `side_band` mirrors that on the other side of the carrier in `band`.

    Transmitters in evenly spaced channels look much the same, but each has an oscillator of its own.
    """
    size, width, side_width = excerpt.spectrum.size, band[1] - band[0], side_band[1] - side_band[0]
    count = scipy.fft.next_fast_len(min(size, int(4 * (width + side_width) * size) + 8))
    centre = round(sum(band) / 2 * size)
    step = round(sum(side_band) / 2 * size) - centre
    carrier = excerpt.filtered(centre, band, width / 4, count)
    side, mirror = (
        excerpt.filtered(at, (at / size - side_width / 2, at / size + side_width / 2), side_width / 4, count)
        for at in (centre + step, centre - step)
    )
    return _are_coherent(mirror.conj() * tone(np.angle(carrier) / np.pi), side, side_width * size)


def _are_coherent(expected: Iq, found: Iq, bins: float) -> bool:
    scale = np.sqrt(float(power_of(expected).sum()) * float(power_of(found).sum())) + 1e-30
    return bool(abs((expected.conj() * found).sum()) / scale > max(0.3, 3 / np.sqrt(bins)))
