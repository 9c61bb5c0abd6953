"""Frames with their labels: what every reader and recipe gives, and what training takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modsense.errors import DatasetError
from modsense.modulations import canonical_name

Indices = NDArray[np.int64]
# A replica imitates a published data set, and a figure on it must never pass for one on the original.
Origin = Literal["genuine", "replica", "synthetic", "user"]


class Frames(Protocol):
    """(frame, 2, time) samples: an array, a memory map or a lazy reader."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Any, /) -> NDArray[np.float32]: ...


@dataclass(frozen=True, eq=False)
class LabelledFrames:
    """Each array has one entry for each frame. Frames keep the level that they were stored at."""

    frames: Frames
    labels: Indices  # into `classes`
    classes: tuple[str, ...]
    snr_db: NDArray[np.float32] | None  # NaN where it is not known
    groups: Indices  # frames of one group stay on one side of a split
    band_share: float  # of its band that a signal fills
    name: str
    origin: Origin = "user"
    # True where a frame shares samples with the one before it; a split drops it if the two are parted.
    overlaps_previous: NDArray[np.bool_] | None = None

    def __post_init__(self) -> None:
        if not len(self.frames):
            raise DatasetError("holds no frames")
        columns = {"labels": self.labels, "SNRs": self.snr_db, "groups": self.groups}
        for what, column in (columns | {"overlap marks": self.overlaps_previous}).items():
            if column is not None and column.shape != (len(self.frames),):
                raise DatasetError(f"has {len(self.frames):,} frames but {what} of shape {column.shape}")
        if not 0 <= self.labels.min() <= self.labels.max() < len(self.classes):
            raise DatasetError(f"its labels must lie from 0 to {len(self.classes) - 1}, one for each class")

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def frame_samples(self) -> int:
        return self.frames.shape[2]

    @property
    def is_replica(self) -> bool:
        return self.origin == "replica"


def index_classes(names: Sequence[str], labels: ArrayLike) -> tuple[Indices, tuple[str, ...]]:
    """Labels that index `names`, as labels that index the canonical names. Spellings of one class merge."""
    canonical = [canonical_name(name) for name in names]
    classes = tuple(dict.fromkeys(canonical))
    return np.array([classes.index(name) for name in canonical], np.int64)[np.asarray(labels)], classes
