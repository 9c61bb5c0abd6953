"""Grow a seed into the whole patch that one signal covers."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import grey_closing, grey_opening

from modsense.detection.bands import find_extent, find_plateau, smooth_spectra
from modsense.detection.spans import find_span
from modsense.detection.waterfall import Waterfall
from modsense.dsp.spectra import Reals, cumulative_power, edges_of, median

MOST_ROUNDS = 6
SPARSE_SHARE = 0.2
SPUR_BINS = 11
LEAST_LIFT = 1.03


@dataclass(frozen=True, eq=False)
class Patch:
    """A signal on a waterfall."""

    rows: slice  # frames from its start to its end
    columns: slice  # bins that it reaches, skirts included
    averaged_frames: int
    on: NDArray[np.intp]  # the frames in which it is heard
    excess: Reals  # (bin,) its own mean density over `averaged_frames`; zero outside `columns`
    noise: Reals  # (bin,) the density under it
    _edges: dict[float, tuple[float, float]] = field(default_factory=dict, init=False, repr=False)

    @property
    def frames(self) -> int:
        return int(self.rows.stop - self.rows.start)

    @cached_property
    def energy(self) -> float:
        return float(self.excess.sum()) * self.averaged_frames

    @cached_property
    def _cumulative(self) -> Reals:
        return cumulative_power(self.excess[self.columns])

    def edges(self, share: float) -> tuple[float, float]:
        """Where on the frequency axis the middle `share` of its power begins and ends."""
        if share not in self._edges:
            low, high = edges_of(self._cumulative, share)
            self._edges[share] = self.columns.start + low, self.columns.start + high
        return self._edges[share]

    def width(self, share: float) -> float:
        low, high = self.edges(share)
        return high - low

    def core(self, share: float = 0.9) -> slice:
        low, high = self.edges(share)
        return slice(int(low), max(int(low) + 1, math.ceil(high)))


def grow(waterfall: Waterfall, rows: slice, columns: slice) -> Patch | None:
    """Find the band from the time span and the span from the band, in turn, until they agree."""
    patch = _measure(waterfall, np.arange(rows.start, rows.stop), columns)
    earlier = None
    for _ in range(MOST_ROUNDS):
        if patch is None:
            return None
        core = patch.core()
        noise = min(patch.noise[core].sum(), waterfall.floor[core].sum())
        level = np.einsum("fb->f", waterfall.power[:, core]) / noise
        on = find_span(level, patch.rows, core.stop - core.start, waterfall.bins)
        if not on.size:
            return None
        before, patch = patch, _measure(waterfall, on, core)
        if patch and (patch.rows == before.rows or patch.core() == core):
            break
        if patch and earlier and patch.rows == earlier.rows:
            # Two signals that take turns in one band: each answer leads to the other.
            return min(before, patch, key=lambda each: each.frames)
        earlier = before
    return patch


def _measure(waterfall: Waterfall, on: NDArray[np.intp], near: slice) -> Patch | None:
    rows = slice(int(on[0]), int(on[-1]) + 1)
    # Frames picked for their power in one band favour that band, so only a sparse train skips its gaps.
    is_sparse = on.size < SPARSE_SHARE * (rows.stop - rows.start)
    averaged = waterfall.power[on] if is_sparse else waterfall.power[rows]
    spectrum, frames = averaged.mean(axis=0), len(averaged)
    (smooth, quiet, floor), ceiling = smooth_spectra([spectrum, waterfall.quiet, waterfall.floor], frames)
    resting = _resting_density(waterfall, on, near)
    if resting is not None and resting < 0.55 * quiet[near].mean():
        # It is on so much that the quiet level is the signal itself, but its gaps show the noise.
        peak = near.start + int(smooth[near].argmax())
        noise = np.where(waterfall.floor < 4 * resting, waterfall.floor, resting)
    elif resting is not None and smooth[near].sum() > 1.5 * quiet[near].sum():
        # Under a burst, spurs and continuous neighbours are background. A change of gain lifts all of it.
        peak = near.start + int((smooth - quiet)[near].argmax())
        is_lifted = not is_sparse and frames >= 16 and median(smooth / floor) > LEAST_LIFT
        lift = find_plateau(smooth / floor, peak, least_share=0.5) if is_lifted else None
        lifted = waterfall.floor * (lift if lift and 1 < lift < smooth[peak] / floor[peak] / 10 else 1.0)
        noise = np.where(waterfall.quiet > 1.6 * lifted, waterfall.quiet, lifted)
    else:
        peak = near.start + int((smooth - floor)[near].argmax())
        plateau = find_plateau(smooth, peak, least_share=0.12)
        noise = np.full_like(spectrum, plateau or np.sort(smooth)[smooth.size // 32])
    noise = np.maximum(noise, max(1e-7 * smooth[peak], 1e-30))
    level = smooth / smooth_spectra([noise], frames)[0][0]
    # Nothing can be seen under a spur, so a signal that is on both sides of one runs through it.
    if noise.max() > 3 * noise.min():
        is_hidden = noise > 3 * grey_opening(noise, SPUR_BINS)
        level = np.where(is_hidden, grey_closing(level, SPUR_BINS), level)
    if level[peak] < ceiling:
        return None
    columns = find_extent(level, peak, ceiling)
    excess = np.zeros_like(spectrum)
    excess[columns] = (spectrum - noise)[columns]
    return Patch(rows, columns, frames, on, excess, noise) if excess.sum() > 0 else None


def _resting_density(waterfall: Waterfall, on: NDArray[np.intp], near: slice) -> float | None:
    """The density in a signal's band in its gaps and just either side of it; None if it hardly stops."""
    is_off = np.zeros(waterfall.frames, bool)
    is_off[max(0, on[0] - 16) : on[-1] + 17] = True
    is_off[on] = False
    if on.size > 0.85 * waterfall.frames or not is_off.any():
        return None
    return median(waterfall.power[is_off, near].sum(axis=1)) / int(near.stop - near.start)
