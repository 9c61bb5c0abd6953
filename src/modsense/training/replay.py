"""Batches for training on a recipe, whose frames are slower to make than to learn from."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from modsense.datasets.field import FRAME_SAMPLES, field_examples, labelled_frames
from modsense.models.framing import split_iq

TRAINING_STREAM = 0  # with the seed and the worker, this picks the random numbers


class FreshFrames(IterableDataset[tuple[Tensor, Tensor]]):
    """Parcels of new frames, in half precision, and their labels."""

    def __init__(self, seed: int, parcel_frames: int) -> None:
        self.seed, self.parcel_frames = seed, parcel_frames

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        worker = get_worker_info()
        rng = np.random.default_rng([TRAINING_STREAM, self.seed, worker.id if worker else 0])
        parcel = []
        for example in field_examples(rng):
            frames, labels = labelled_frames(example, rng)
            frames /= np.abs(frames).max(axis=1, keepdims=True) + np.float32(1e-30)
            parcel += zip(split_iq(frames).astype(np.float16), labels, strict=True)
            if len(parcel) >= self.parcel_frames:
                kept, kept_labels = zip(*parcel[: self.parcel_frames], strict=True)
                yield torch.from_numpy(np.stack(kept)), torch.tensor(kept_labels)
                parcel = parcel[self.parcel_frames :]


def replayed_batches(
    *, seed: int, batch_frames: int, reuse: int, pool_frames: int, workers: int, device: torch.device
) -> Iterator[tuple[Tensor, Tensor]]:
    """Random batches from a pool of recent frames, each of which is drawn `reuse` times on average."""
    parcel_frames = batch_frames // reuse
    pool_frames -= pool_frames % parcel_frames
    pool = torch.empty(pool_frames, 2, FRAME_SAMPLES, dtype=torch.float16, device=device)
    pool_labels = torch.empty(pool_frames, dtype=torch.int64, device=device)
    loader = DataLoader(
        FreshFrames(seed, parcel_frames),
        batch_size=None,
        num_workers=workers,
        pin_memory=device.type == "cuda",
        prefetch_factor=16 if workers else None,
    )
    for index, (frames, labels) in enumerate(loader):
        start = index * parcel_frames % pool_frames
        pool[start : start + parcel_frames].copy_(frames, non_blocking=True)
        pool_labels[start : start + parcel_frames].copy_(labels, non_blocking=True)
        drawn = torch.randint(min(pool_frames, (index + 1) * parcel_frames), (batch_frames,), device=device)
        yield augment(pool[drawn].float()), pool_labels[drawn]


def augment(frames: Tensor) -> Tensor:
    """Mirror half of the spectra, and give each frame a new phase and a slightly new centre."""
    count, _, length = frames.shape
    mirror, phase, shift = torch.rand(3, count, 1, device=frames.device)
    iq = torch.complex(frames[:, 0], frames[:, 1] * torch.where(mirror < 0.5, -1, 1))
    turns = phase + 0.01 * (shift - 0.5) * torch.arange(length, device=frames.device)
    return torch.view_as_real(iq * torch.exp(2j * torch.pi * turns)).transpose(1, 2).contiguous()
