"""Batches from a data set. Each is a function of the seed and the step, so a run can resume anywhere."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

import numpy as np
import torch
from torch import Tensor

from modsense.datasets.frames import Indices, LabelledFrames
from modsense.models.framing import unit_peak
from modsense.training.augmentation import augment
from modsense.training.presets import Augmentation

Batch = tuple[list[Tensor], Tensor]  # what a network's front end made of the frames, and their labels
Prepare = Callable[[Tensor], tuple[Tensor, ...]]
ORDER_STREAM, AUGMENTATION_STREAM = 3, 4


@dataclass(frozen=True)
class Place:
    """This process among those that train together."""

    device: torch.device
    rank: int = 0
    count: int = 1


@dataclass(frozen=True, eq=False)
class StoredBatches:
    """The processes share out each batch, so their number does not change what is learned."""

    data: LabelledFrames
    rows: Indices
    batch_frames: int
    augmentation: Augmentation
    seed: int
    place: Place

    @property
    def epoch_steps(self) -> int:
        return len(self.rows) // self.batch_frames

    def draw(self, prepare: Prepare, first_step: int) -> Iterator[Batch]:
        @lru_cache(maxsize=1)
        def order(epoch: int) -> Indices:
            return np.random.default_rng([ORDER_STREAM, self.seed, epoch]).permutation(self.rows)

        own = slice(self.place.rank, None, self.place.count)
        for step in count(first_step):
            epoch, index = divmod(step, self.epoch_steps)
            rows = order(epoch)[index * self.batch_frames :][: self.batch_frames]
            rng = np.random.default_rng([AUGMENTATION_STREAM, self.seed, step])
            frames = augment(unit_peak(self.data.frames[rows]), self.augmentation, self.data.band_share, rng)
            inputs = prepare(torch.from_numpy(frames[own]).to(self.place.device))
            yield list(inputs), torch.from_numpy(self.data.labels[rows[own]]).to(self.place.device)
