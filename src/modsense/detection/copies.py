"""Copies of a signal that the receiver makes elsewhere in the band."""

from collections.abc import Callable

import numpy as np
import scipy.fft

from modsense.detection.isolation import Band, Excerpt
from modsense.dsp.spectra import power_of, tone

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
        scale = np.sqrt(float(power_of(source).sum()) * float(power_of(ghost).sum())) + 1e-30
        match = abs((expected.conj() * ghost).sum()) / scale
        if match > max(0.3, 3 / np.sqrt(ghost_width * size)):
            return True
    return False
