"""The size, speed and accuracy of an exported model."""

import timeit
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from modsense.models.model import Model
from modsense.training.export import Export
from modsense.training.held_frames import Side
from modsense.training.inference import network_scores

TIMED_FRAMES = 128
MOST_TEST_FRAMES = 10_000


@dataclass(frozen=True)
class Figures:
    """Times are for one thread of this machine. Accuracies are from 0 to 1, a frame at a time."""

    size_bytes: int
    latency_ms: float  # of one frame alone
    frames_per_s: float  # in batches
    accuracy: float
    torch_accuracy: float
    data: str
    origin: str
    split: Side
    frames: int
    checked_frames: int
    median_error: float
    int8_layers: int | None
    float_layers: int | None

    def lines(self) -> list[str]:
        lines = [
            f"size      {self.size_bytes / 1e3:,.0f} kB",
            f"latency   {self.latency_ms:.2f} ms on one thread; {self.frames_per_s:,.0f} frames/s in batches",
            f"accuracy  {self.accuracy:.2%} (torch {self.torch_accuracy:.2%}) "
            f"on {self.frames:,} {self.split} frames of {self.data} ({self.origin})",
            f"check     in float, log probabilities typically {self.median_error:.0e} from torch's "
            f"on {self.checked_frames} frames",
        ]
        if self.int8_layers is not None:
            lines.append(
                f"int8      {self.int8_layers} layers; {self.float_layers} sensitive ones stay in float"
            )
        return lines


def measure(export: Export) -> Figures:
    model = Model(export.content, "the export")
    opened, quantised = export.held.opened, export.quantised
    side: Side = "test" if opened is None or len(opened.split.test) else "validation"
    sample = export.held.sample(side, MOST_TEST_FRAMES)
    frames = sample.data.frames[np.resize(sample.rows, TIMED_FRAMES)]
    return Figures(
        size_bytes=len(export.content),
        latency_ms=1e3 * _least_s(model, frames[:1], repeats=30),
        frames_per_s=TIMED_FRAMES / _least_s(model, frames, repeats=5),
        accuracy=sample.accuracy(sample.scores(model.scores), export.card),
        torch_accuracy=sample.accuracy(sample.scores(partial(network_scores, export.network)), export.card),
        data=sample.data.name,
        origin=sample.data.origin,
        split=side,
        frames=len(sample.rows),
        checked_frames=export.checked_frames,
        median_error=export.median_error,
        int8_layers=quantised.int8_layers if quantised else None,
        float_layers=quantised.float_layers if quantised else None,
    )


def _least_s(model: Model, frames: NDArray[np.float32], repeats: int) -> float:
    return min(timeit.repeat(partial(model.scores, frames), number=1, repeat=repeats))
