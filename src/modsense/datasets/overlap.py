"""Find frames that were cut from one stream with an overlap, so that a split can keep them together."""

import numpy as np
from numpy.typing import NDArray

from modsense.datasets.frames import Frames, Indices
from modsense.datasets.splits import strata

RUNS = 10  # that a stream is cut into, so shares of a split can be any number of tenths
PROBES = 64
LEAST_SHARED_SAMPLES = 8
BLOCK_FRAMES = 4096


def find_overlaps(frames: Frames) -> NDArray[np.bool_] | None:
    """Which frames begin with the end of the one before, at any level. None if they do not."""
    hop = _find_hop(frames)
    if hop is None:
        return None
    overlaps = np.zeros(len(frames), bool)
    for first in range(0, len(frames) - 1, BLOCK_FRAMES):
        block = frames[first : first + BLOCK_FRAMES + 1]
        overlaps[first + 1 : first + len(block)] = _is_same(block[:-1, :, hop:], block[1:, :, :-hop])
    return overlaps


def group_frames(
    overlaps_previous: NDArray[np.bool_] | None, labels: Indices, snr_db: NDArray[np.float32] | None
) -> Indices:
    """Each stream of overlapping frames is a group, or is cut into runs if a split could not do without.

    The runs at one place in all of a class's streams form one group: RML2016.04c sends the same audio
    at every SNR, so its WBFM streams at 16 and 18 dB correlate at 0.9.
    """
    if overlaps_previous is None:
        return np.arange(labels.size)
    streams = np.cumsum(~overlaps_previous) - 1
    lengths = np.bincount(streams)
    places = np.arange(streams.size) - (np.cumsum(lengths) - lengths)[streams]
    cells = strata(labels, snr_db)
    is_cut = (3 * lengths[streams] > np.bincount(cells)[cells]) & (lengths[streams] >= RUNS)
    return np.where(is_cut, lengths.size + labels * RUNS + places * RUNS // lengths[streams], streams)


def _find_hop(frames: Frames) -> int | None:
    """The step between frames, if most of a few pairs agree on one."""
    length = frames.shape[2]
    if len(frames) < 2 or length <= LEAST_SHARED_SAMPLES:
        return None
    firsts = np.unique(np.linspace(0, len(frames) - 2, PROBES).astype(np.int64))
    stretches = np.lib.stride_tricks.sliding_window_view(frames[firsts], LEAST_SHARED_SAMPLES, axis=2)
    openings = frames[firsts + 1][:, None, :, :LEAST_SHARED_SAMPLES]
    votes = _is_same(stretches.swapaxes(1, 2)[:, 1:], openings).mean(axis=0)
    return int(votes.argmax()) + 1 if votes.max() > 0.5 else None


def _is_same(one: NDArray[np.float32], other: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Whether (..., 2, time) stretches differ only in level."""
    product, one_energy, other_energy = (
        np.einsum("...ct,...ct->...", *pair, dtype=np.float64)
        for pair in ((one, other), (one, one), (other, other))
    )
    is_same: NDArray[np.bool_] = product > (1 - 1e-7) * np.sqrt(one_energy * other_energy)
    return is_same
