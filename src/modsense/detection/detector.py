"""Every signal in one window of samples."""

from collections.abc import Iterator

import numpy as np

from modsense.detection.growth import Patch
from modsense.detection.isolation import Band
from modsense.detection.measurement import Detection, measure
from modsense.detection.search import find_filled_band, find_patches
from modsense.detection.waterfall import Waterfall, make_waterfall
from modsense.dsp.spectra import Iq

FEWEST_SAMPLES = 128


def detect(iq: Iq, band_share: float, *, starting_before: int | None = None) -> Iterator[Detection]:
    """The signals in order of their start, each isolated so that it fills `band_share` of its band.

    Some will be humps of noise: telling those from a noise-like signal is left to the model.
    """
    if iq.size < FEWEST_SAMPLES:
        return
    waterfall = make_waterfall(iq)
    patches = find_patches(waterfall)
    filled = find_filled_band(waterfall, patches)
    for patch in sorted(
        [*patches, filled] if filled else patches, key=lambda each: (each.rows.start, each.rows.stop)
    ):
        if starting_before is not None and patch.rows.start * waterfall.bins >= starting_before:
            return
        yield measure(waterfall, patch, _room(waterfall, patch, patches), band_share)


def _room(waterfall: Waterfall, patch: Patch, patches: list[Patch]) -> Band:
    """The band between the nearest signals that are on at the same time."""
    below, above = -np.inf, np.inf
    low, high = patch.edges(0.99)
    for other in patches:
        if (
            other.rows.start < patch.rows.stop
            and patch.rows.start < other.rows.stop
            and other.energy > patch.energy / 100
        ):
            if other.edges(0.9)[1] <= low:
                below = max(below, min(low, other.columns.stop))
            elif other.edges(0.9)[0] >= high:
                above = min(above, max(high, other.columns.start))
    return waterfall.band(below, above)
