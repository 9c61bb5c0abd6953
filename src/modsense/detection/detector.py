"""Every signal in one window of samples."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from modsense.detection.growth import Patch
from modsense.detection.isolation import Band
from modsense.detection.measurement import Detection, measure
from modsense.detection.search import find_filled_band, find_patches
from modsense.detection.waterfall import Waterfall, make_waterfall
from modsense.dsp.spectra import Iq

FEWEST_SAMPLES = 128
PROBE_SAMPLES = 1 << 15


def detect(iq: Iq, band_share: float, *, starting_before: int | None = None) -> Iterator[Detection]:
    """The signals, each isolated so that it fills `band_share` of its band.

    Some will be humps of noise: telling those from a noise-like signal is left to the model.
    """
    if iq.size < FEWEST_SAMPLES:
        return
    waterfall = make_waterfall(iq)
    patches = find_patches(waterfall)
    for patch in sorted(patches, key=lambda each: (each.rows.start, each.rows.stop)):
        if starting_before is None or patch.rows.start * waterfall.bins < starting_before:
            yield measure(waterfall, patch, _room(waterfall, patch, patches), band_share)
    if filled := find_filled_band(waterfall, patches):
        # This is nearly always noise, so only its beginning is isolated.
        probe = replace(filled, rows=slice(0, min(waterfall.frames, PROBE_SAMPLES // waterfall.bins)))
        detection = measure(waterfall, probe, (-np.inf, np.inf), band_share)
        if detection.baseband.any():  # silence is not even noise, and no model has seen it
            yield replace(detection, start_sample=0, sample_count=iq.size, is_steady=True)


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
