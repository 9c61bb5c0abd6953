"""Patches of a waterfall, of many shapes, that hold more power than noise can explain."""

from functools import reduce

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
        self._grids = {
            frames: [_Grid(waterfall, frames, width) for width in widths if width <= waterfall.bins]
            for frames, widths in SHAPES.items()
            if frames <= waterfall.frames
        }
        self._sums = {
            frames: np.empty((-(-waterfall.frames // frames), waterfall.bins), np.float32)
            for frames in self._grids
            if frames > 1
        }
        self.refresh(slice(0, waterfall.frames), slice(0, waterfall.bins))

    def strongest(self) -> tuple[slice, slice] | None:
        """The frames and bins of the best patch, if any is left."""
        grid = max((grid for grids in self._grids.values() for grid in grids), key=lambda each: each.peak)
        if grid.peak <= 0:
            return None
        row, column = divmod(int(grid.excess.argmax()), grid.excess.shape[1])
        rows = slice(row * grid.frames, min((row + 1) * grid.frames, self._waterfall.frames))
        return rows, slice(column * grid.width, (column + 1) * grid.width)

    def refresh(self, rows: slice, columns: slice) -> None:
        """Look again at a part of the waterfall that has changed."""
        summed, summed_frames = self._waterfall.power, 1
        for frames, grids in self._grids.items():
            blocks = _covering(rows, frames)
            if (count := frames // summed_frames) > 1:
                finer = summed[blocks.start * count : blocks.stop * count, columns]
                summed, summed_frames = self._sums[frames], frames
                summed[blocks, columns] = _sum_rows(finer, count)
            # Each width is summed from the one before, so all of them cover what the widest does.
            tiles = _covering(columns, grids[-1].width)
            first_bin = tiles.start * grids[-1].width
            energy, width = summed[blocks, first_bin : tiles.stop * grids[-1].width], 1
            for grid in grids:
                energy, width = _sum_columns(energy, grid.width // width), grid.width
                grid.refresh(energy, blocks, slice(first_bin // width, first_bin // width + energy.shape[1]))


class _Grid:
    """The waterfall tiled with patches of one shape."""

    def __init__(self, waterfall: Waterfall, frames: int, width: int) -> None:
        self.frames, self.width, self.peak = frames, width, 0.0
        self.excess = np.zeros((-(-waterfall.frames // frames), waterfall.bins // width), np.float32)
        floor = waterfall.floor.reshape(-1, width)
        self._noise = frames * floor.sum(axis=1)
        ceiling = max(LEAST_RISE, FLOOR_MARGIN * noise_ceiling(looks_in(frames, width), FALSE_ALARM_RATE))
        # A patch on a filter's edge is judged by its noisiest bin, which supplies its power.
        edge_limit = floor.max(axis=1) * frames * noise_ceiling(frames, FALSE_ALARM_RATE)
        self._limit = np.maximum(ceiling * self._noise, edge_limit)

    def refresh(self, energy: Reals, rows: slice, columns: slice) -> None:
        """`energy` is that of the patches in those rows and columns."""
        is_over = energy > self._limit[columns]
        if self.peak or is_over.any():
            self.excess[rows, columns] = (energy - self._noise[columns]) * is_over
            self.peak = float(self.excess.max())


def _covering(fine: slice, block: int) -> slice:
    return slice(fine.start // block, -(-fine.stop // block))


def _sum_columns(power: Reals, count: int) -> Reals:
    # Both add up short rows far faster than `sum` does.
    if count <= 4:
        return reduce(np.add, (power[:, offset::count] for offset in range(count)))
    summed: Reals = np.einsum("rcw->rc", power.reshape(len(power), -1, count))
    return summed


def _sum_rows(power: Reals, count: int) -> Reals:
    whole = len(power) // count * count
    summed: Reals = power[:whole].reshape(-1, count, power.shape[1]).sum(axis=1)
    return summed if whole == len(power) else np.vstack([summed, power[whole:].sum(axis=0)])
