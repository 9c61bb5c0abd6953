"""Batches for training on the `field` recipe, whose frames are slower to make than to learn from."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from modsense.cores import usable_cores
from modsense.datasets.field import field_examples, labelled_frames
from modsense.models.framing import split_iq
from modsense.training.batches import Batch, Place, Prepare

REUSE = 2  # times that a frame is drawn, on average; at 4 the network learns frames by heart
POOL_PARCELS = 1000
MOST_POOL_FRAMES = 32_000  # under 3 GB, so that a small GPU holds them too
EPOCH_FRAMES = 20_000  # endless frames have no epoch of their own
TRAINING_STREAM, DRAWING_STREAM = 0, 5


@dataclass(frozen=True)
class FreshFrames(Dataset[tuple[Tensor, Tensor]]):
    """Numbered parcels of new frames, in half precision, and their labels."""

    seed: int
    parcel_frames: int
    rank: int

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        rng = np.random.default_rng([TRAINING_STREAM, self.seed, self.rank, index])
        examples = field_examples(rng)
        parcel: list[tuple[np.ndarray, np.int64]] = []
        while len(parcel) < self.parcel_frames:
            frames, labels = labelled_frames(next(examples), rng)
            frames = frames.conj() if rng.random() < 0.5 else frames  # I and Q swapped
            frames /= np.abs(frames).max(axis=1, keepdims=True) + np.float32(1e-30)
            parcel += zip(split_iq(frames).astype(np.float16), labels, strict=True)
        kept, kept_labels = zip(*parcel[: self.parcel_frames], strict=True)
        return torch.from_numpy(np.stack(kept)), torch.tensor(kept_labels)


@dataclass(frozen=True)
class ReplayedBatches:
    """Each step adds a parcel to a pool of recent frames and draws from it. Each process has its own."""

    batch_frames: int
    seed: int
    place: Place

    @property
    def epoch_steps(self) -> int:
        return max(1, EPOCH_FRAMES // self.batch_frames)

    def draw(self, prepare: Prepare, first_step: int) -> Iterator[Batch]:
        """The pool keeps what `prepare` made of the frames. To resume, it is first filled again."""
        device, own_frames = self.place.device, self.batch_frames // self.place.count
        is_gpu = device.type == "cuda"
        cores = max(1, usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
        # A GPU learns faster than all the cores can make frames; on a CPU the two take about as long.
        workers = cores - 1 if is_gpu else cores // 2
        parcel_frames = own_frames // REUSE
        pool_parcels = max(1, min(POOL_PARCELS, MOST_POOL_FRAMES // parcel_frames))
        pool_frames = pool_parcels * parcel_frames
        first_parcel = max(0, first_step + 1 - pool_parcels)
        loader = DataLoader(
            FreshFrames(self.seed, parcel_frames, self.place.rank),
            batch_size=None,
            sampler=count(first_parcel),
            num_workers=workers,
            pin_memory=is_gpu,
            prefetch_factor=16 if workers else None,
        )
        pools: list[Tensor] = []
        with _at_most_threads(cores - workers):
            for step, (frames, labels) in enumerate(loader, start=first_parcel):
                inputs = prepare(frames.to(device, non_blocking=True).float())
                parcel = [*(each.half() for each in inputs), labels.to(device, non_blocking=True)]
                pools = pools or [each.new_empty(pool_frames, *each.shape[1:]) for each in parcel]
                start = step * parcel_frames % pool_frames
                for pool, fresh in zip(pools, parcel, strict=True):
                    pool[start : start + parcel_frames] = fresh
                if step >= first_step:
                    rng = np.random.default_rng([DRAWING_STREAM, self.seed, self.place.rank, step])
                    rows = rng.integers(min(pool_frames, (step + 1) * parcel_frames), size=own_frames)
                    drawn = torch.from_numpy(rows).to(device, non_blocking=True)
                    yield [pool[drawn].float() for pool in pools[:-1]], pools[-1][drawn]


@contextmanager
def _at_most_threads(limit: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(min(before, limit))
    try:
        yield
    finally:
        torch.set_num_threads(before)
