"""Patches of a waterfall, of many shapes, that hold more power than noise can explain."""

import numpy as np

from modsense.detection.thresholds import looks_in, noise_ceiling
from modsense.detection.waterfall import Waterfall
from modsense.dsp.spectra import Reals

# Frames, then the widths in bins tried at that length: from a click to a long, narrow carrier.
SHAPES = {1: (16, 128), 4: (4, 32), 16: (1, 8, 64), 64: (1, 4, 32), 256: (1, 8)}
FALSE_ALARM_RATE = 1e-10
FLOOR_MARGIN = 1.25  # the floor is an estimate, and real noise is not quite steady
LEAST_RISE = 1.7


class Seeds:
    """Gives the patch with the most unexplained energy, as the search erases the waterfall."""

    def __init__(self, waterfall: Waterfall) -> None:
        self._waterfall = waterfall
        self._shapes = {
            frames: [width for width in widths if width <= waterfall.bins]
            for frames, widths in SHAPES.items()
            if frames <= waterfall.frames
        }
        self._excess = {
            (frames, width): np.zeros((-(-waterfall.frames // frames), waterfall.bins // width), np.float32)
            for frames, widths in self._shapes.items()
            for width in widths
        }
        self.refresh(slice(0, waterfall.frames), slice(0, waterfall.bins))

    def strongest(self) -> tuple[slice, slice] | None:
        """The frames and bins of the best patch, if any is left."""
        (frames, width), excess = max(self._excess.items(), key=lambda item: item[1].max())
        row, column = divmod(int(excess.argmax()), excess.shape[1])
        if excess[row, column] <= 0:
            return None
        rows = slice(row * frames, min((row + 1) * frames, self._waterfall.frames))
        return rows, slice(column * width, (column + 1) * width)

    def refresh(self, rows: slice, columns: slice) -> None:
        """Look again at a part of the waterfall that has changed."""
        longest, widest = max(self._shapes), max(width for _, width in self._excess)
        top, left = rows.start // longest * longest, columns.start // widest * widest
        bottom, right = -(-rows.stop // longest) * longest, -(-columns.stop // widest) * widest
        floor = self._waterfall.floor[left:right]
        summed, summed_frames = self._waterfall.power[top:bottom, left:right], 1
        for frames, widths in self._shapes.items():
            summed, summed_frames = _sum_rows(summed, frames // summed_frames), frames
            for width in widths:
                ones = np.ones(width, np.float32)
                energy = (summed.reshape(-1, width) @ ones).reshape(len(summed), -1)
                noise = frames * (floor.reshape(-1, width) @ ones)
                ceiling = FLOOR_MARGIN * noise_ceiling(looks_in(frames, width), FALSE_ALARM_RATE)
                # A patch on a filter's edge is judged by its noisiest bin, which supplies its power.
                limit = np.maximum(ceiling * noise, _edge_limit(floor, frames, width))
                excess = np.where(energy > np.maximum(limit, LEAST_RISE * noise), energy - noise, 0)
                row, column = top // frames, left // width
                self._excess[frames, width][row : row + len(excess), column : column + len(noise)] = excess


def _edge_limit(floor: Reals, frames: int, width: int) -> Reals:
    limit: Reals = floor.reshape(-1, width).max(axis=1) * frames * noise_ceiling(frames, FALSE_ALARM_RATE)
    return limit


def _sum_rows(power: Reals, count: int) -> Reals:
    if count == 1:
        return power
    whole = len(power) // count * count
    summed: Reals = power[:whole].reshape(-1, count, power.shape[1]).sum(axis=1)
    return summed if whole == len(power) else np.vstack([summed, power[whole:].sum(axis=0)])
