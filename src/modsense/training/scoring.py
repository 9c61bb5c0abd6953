"""Run a classifier over rows of a data set, a block at a time."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from modsense.datasets.frames import Indices, LabelledFrames

Scores = NDArray[np.float32]  # (frame, class) log probabilities
Scorer = Callable[[NDArray[np.float32]], Scores]
BLOCK_SAMPLES = 1 << 15
MOST_VALIDATION_FRAMES = 20_000  # these give an accuracy to a third of a point


def score_rows(scorer: Scorer, data: LabelledFrames, rows: Indices) -> Scores:
    step = max(8, BLOCK_SAMPLES // data.frame_samples)
    return np.concatenate([scorer(data.frames[rows[at : at + step]]) for at in range(0, len(rows), step)])


def thinned(rows: Indices) -> Indices:
    """All of the rows, or enough of them, evenly spread, to choose and calibrate a checkpoint."""
    places = np.linspace(0, len(rows) - 1, min(len(rows), MOST_VALIDATION_FRAMES))
    return rows.take(places.round().astype(np.int64))
