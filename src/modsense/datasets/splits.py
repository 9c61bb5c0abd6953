"""Training, validation and test frames, stratified by class and SNR, with nothing shared between them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from modsense.datasets.frames import Indices, LabelledFrames
from modsense.errors import DatasetError, UsageError

MOST_SNR_LEVELS = 40  # more values than this are measurements, not the levels of a grid
SNR_BIN_DB = 10
_DROPPED = -1


@dataclass(frozen=True, eq=False)
class Split:
    """Ascending indices of frames."""

    train: Indices
    validation: Indices
    test: Indices


def split(
    data: LabelledFrames, *, shares: tuple[float, float, float] = (0.6, 0.2, 0.2), seed: int = 0
) -> Split:
    """Deal out whole groups so that each class, at each SNR, is divided as near to `shares` as they allow.

    Every class reaches every side that has a share, or this raises DatasetError.
    """
    if len(shares) != 3 or min(shares) < 0 or not math.isclose(sum(shares), 1, abs_tol=1e-6):
        raise UsageError(f"shares must be three numbers from 0 to 1 that add up to 1, got {shares}")
    rng = np.random.default_rng(seed)
    wanted = np.array(shares, float)
    _, groups = np.unique(data.groups, return_inverse=True)
    if groups.max() + 1 == len(data):
        sides = _deal_frames(data.labels, strata(data.labels, data.snr_db), wanted, rng)
    else:
        sides = _deal_groups(data.labels, strata(data.labels, data.snr_db), groups, wanted, rng)
    _fill_gaps(data, groups, sides, wanted)
    if data.overlaps_previous is not None:
        sides[data.overlaps_previous & (sides != np.roll(sides, 1))] = _DROPPED
    return Split(*(np.flatnonzero(sides == side) for side in range(3)))


def strata(labels: Indices, snr_db: NDArray[np.float32] | None) -> Indices:
    """A number for each pair of class and SNR, in that order."""
    snr_db = np.zeros(labels.size, np.float32) if snr_db is None else snr_db
    if np.unique(snr_db).size > MOST_SNR_LEVELS:
        snr_db = np.floor(snr_db / SNR_BIN_DB)
    levels, level = np.unique(snr_db, return_inverse=True)
    return np.unique(labels * levels.size + level, return_inverse=True)[1]


def _deal_frames(labels: Indices, cells: Indices, shares: NDArray[np.float64], rng: Generator) -> Indices:
    """Independent frames. Rounding carries from one stratum to the next, so small ones even out."""
    order = np.lexsort((rng.random(cells.size), cells))
    sides = np.empty(cells.size, np.int64)
    owed = np.zeros((labels.max() + 1, 3))
    for members in np.split(order, np.flatnonzero(np.diff(cells[order])) + 1):
        due = owed[labels[members[0]]]
        counts = np.floor(shares * members.size + 1e-9).astype(np.int64)
        due += shares * members.size - counts
        for side in np.argsort(np.where(shares > 0, -due, np.inf))[: members.size - counts.sum()]:
            counts[side] += 1
            due[side] -= 1
        sides[members] = np.repeat(np.arange(3), counts)
    return sides


def _deal_groups(
    labels: Indices, cells: Indices, groups: Indices, shares: NDArray[np.float64], rng: Generator
) -> Indices:
    """Each group goes to the side that is furthest behind in the strata and classes that it holds."""
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
    # Classes count beside cells, or a class whose every stratum is tiny would all go one way.
    tallies = np.stack([cells, cells.max() + 1 + labels], axis=1)
    behind = np.zeros((tallies.max() + 1, 3))
    sides = np.empty(groups.size, np.int64)
    for group in rng.permutation(len(members)):
        kinds, counts = np.unique(tallies[members[group]], return_counts=True)
        behind[kinds] += counts[:, None] * shares
        side = np.argmax(np.where(shares > 0, counts @ behind[kinds], -np.inf))
        behind[kinds, side] -= counts
        sides[members[group]] = side
    return sides


def _fill_gaps(data: LabelledFrames, groups: Indices, sides: Indices, shares: NDArray[np.float64]) -> None:
    """Where a side lacks a class, move the smallest group that another side can spare."""
    class_count = len(data.classes)
    counts = np.bincount(sides * class_count + data.labels, minlength=3 * class_count).reshape(3, -1)
    for side, label in np.argwhere((counts == 0) & (shares[:, None] > 0) & counts.any(axis=0)):
        if counts[side, label]:
            continue
        holders, sizes = np.unique(groups[data.labels == label], return_counts=True)
        for group in holders[np.argsort(sizes, kind="stable")]:
            members = groups == group
            held, donor = np.bincount(data.labels[members], minlength=class_count), sides[members][0]
            if (counts[donor] > held)[held > 0].all():
                counts[donor] -= held
                counts[side] += held
                sides[members] = side
                break
        else:
            raise DatasetError(
                f"{data.name}: {data.classes[label]} has too few recordings or independent frames "
                f"({holders.size}) to give one to each of the {np.count_nonzero(shares)} sides of a split"
            )
