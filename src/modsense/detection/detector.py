"""Every signal in one window of samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from modsense.detection.growth import Patch
from modsense.detection.isolation import Band
from modsense.detection.measurement import Detection, measure
from modsense.detection.outlines import Outline, outline_of
from modsense.detection.search import find_filled_band, find_patches
from modsense.detection.waterfall import Waterfall, make_waterfall
from modsense.dsp.spectra import Iq, power_of

FEWEST_SAMPLES = 128
PROBE_SAMPLES = 1 << 15
ROUNDING = 1e-11  # of the power of a DC offset: what single precision can leave of it


@dataclass(frozen=True)
class Prospect:
    """A signal that is found but not yet measured or isolated, which costs more."""

    waterfall: Waterfall
    patch: Patch
    neighbours: list[Patch] | None  # None for the floor itself

    @property
    def outline(self) -> Outline | None:
        return outline_of(self.waterfall, self.patch)

    def measured(self, band_share: float) -> Detection | None:
        """Isolated so that it fills `band_share` of its band. None for silence, which no model has seen."""
        waterfall, patch = self.waterfall, self.patch
        if self.neighbours is not None:
            return measure(waterfall, patch, _room(waterfall, patch, self.neighbours), band_share)
        # The floor is nearly always noise, so only its beginning is isolated.
        probe = replace(patch, rows=slice(0, min(waterfall.frames, PROBE_SAMPLES // waterfall.bins)))
        detection = measure(waterfall, probe, (-np.inf, np.inf), band_share)
        whole = replace(detection, start_sample=0, sample_count=waterfall.sample_count, is_steady=True)
        return whole if power_of(whole.baseband).max() > ROUNDING * abs(waterfall.dc_offset) ** 2 else None


@dataclass(frozen=True)
class Tone:
    """A faint, bare carrier: a spur, unless it is what a signal leaves in a pause."""

    band: Band
    power: float


class Survey(NamedTuple):
    prospects: list[Prospect]
    tones: list[Tone]


def survey(iq: Iq, *, starting_before: int | None = None, strangers: Sequence[Outline] = ()) -> Survey:
    """Some prospects will be humps of noise: telling those from a noise-like signal is left to the model.

    `strangers` are steady signals that an earlier window has shown to be separate transmitters.
    """
    if iq.size < FEWEST_SAMPLES:
        return Survey([], [])
    waterfall = make_waterfall(iq)
    patches, spurs = find_patches(waterfall, strangers)
    prospects = [
        Prospect(waterfall, patch, patches)
        for patch in sorted(patches, key=lambda each: (each.rows.start, each.rows.stop))
        if starting_before is None or patch.rows.start * waterfall.bins < starting_before
    ]
    if filled := find_filled_band(waterfall, patches):
        prospects.append(Prospect(waterfall, filled, None))
    tones = [
        Tone(waterfall.band(*each.edges(0.9)), float(each.excess.sum()) / waterfall.bins) for each in spurs
    ]
    return Survey(prospects, tones)


def detect(iq: Iq, band_share: float, *, starting_before: int | None = None) -> Iterator[Detection]:
    """The prospects that `survey` finds, measured."""
    prospects = survey(iq, starting_before=starting_before).prospects
    return filter(None, (each.measured(band_share) for each in prospects))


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
