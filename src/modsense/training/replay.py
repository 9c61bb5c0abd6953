"""Batches for training on a recipe, whose frames are slower to make than to learn from."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from modsense.datasets.field import field_examples, labelled_frames
from modsense.models.framing import split_iq

REUSE = 2  # times that a frame is drawn, on average; at 4 the network learns frames by heart
POOL_PARCELS = 1000
TRAINING_STREAM = 0  # with the seed and the worker, this picks the random numbers


class FreshFrames(IterableDataset[tuple[Tensor, Tensor]]):
    """Parcels of new frames, in half precision, and their labels."""

    def __init__(self, seed: int, parcel_frames: int) -> None:
        self.seed, self.parcel_frames = seed, parcel_frames

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        worker = get_worker_info()
        rng = np.random.default_rng([TRAINING_STREAM, self.seed, worker.id if worker else 0])
        parcel: list[tuple[np.ndarray, np.int64]] = []
        for example in field_examples(rng):
            frames, labels = labelled_frames(example, rng)
            frames = frames.conj() if rng.random() < 0.5 else frames  # I and Q swapped
            frames /= np.abs(frames).max(axis=1, keepdims=True) + np.float32(1e-30)
            parcel += zip(split_iq(frames).astype(np.float16), labels, strict=True)
            if len(parcel) >= self.parcel_frames:
                kept, kept_labels = zip(*parcel[: self.parcel_frames], strict=True)
                yield torch.from_numpy(np.stack(kept)), torch.tensor(kept_labels)
                parcel = parcel[self.parcel_frames :]


def replayed_batches(
    prepare: Callable[[Tensor], tuple[Tensor, ...]],
    *,
    seed: int,
    batch_frames: int,
    workers: int,
    device: torch.device,
) -> Iterator[tuple[list[Tensor], Tensor]]:
    """Random batches, with their labels, from a pool of what `prepare` made of recent frames."""
    parcel_frames = batch_frames // REUSE
    pool_frames = POOL_PARCELS * parcel_frames
    loader = DataLoader(
        FreshFrames(seed, parcel_frames),
        batch_size=None,
        num_workers=workers,
        pin_memory=device.type == "cuda",
        prefetch_factor=16 if workers else None,
    )
    pools: list[Tensor] = []
    for index, (frames, labels) in enumerate(loader):
        inputs = prepare(frames.to(device, non_blocking=True).float())
        parcel = [*(each.half() for each in inputs), labels.to(device, non_blocking=True)]
        pools = pools or [each.new_empty(pool_frames, *each.shape[1:]) for each in parcel]
        start = index * parcel_frames % pool_frames
        for pool, fresh in zip(pools, parcel, strict=True):
            pool[start : start + parcel_frames] = fresh
        drawn = torch.randint(min(pool_frames, (index + 1) * parcel_frames), (batch_frames,), device=device)
        yield [pool[drawn].float() for pool in pools[:-1]], pools[-1][drawn]
