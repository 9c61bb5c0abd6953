"""How well a model did on labelled frames: the record that `evaluate --json` prints."""

from typing import Literal

from pydantic import BaseModel

from modsense.datasets.frames import Origin

Side = Literal["test", "validation", "all"]


class Accuracy(BaseModel):
    frames: int
    accuracy: float
    interval: tuple[float, float]  # 95%


class SnrAccuracy(Accuracy):
    snr_db: float


class ClassAccuracy(Accuracy):
    label: str


class Confusion(BaseModel):
    """A row for each of the scorecard's `classes`, and a column for each of its `answers`."""

    snr_db: float | None  # None for all frames
    counts: list[list[int]]


class ConfidenceBin(Accuracy):
    confidence: float  # the mean


class Reliability(BaseModel):
    """`expected_error` is the mean gap between a bin's confidence and its accuracy."""

    expected_error: float
    log_loss: float
    bins: list[ConfidenceBin]


class Scorecard(Accuracy):
    format_version: Literal[1] = 1
    model: str
    data: str
    origin: Origin
    split: Side
    frame_samples: int
    per_snr: list[SnrAccuracy]
    per_class: list[ClassAccuracy]
    classes: list[str]
    answers: list[str]
    confusions: list[Confusion]
    calibration: Reliability
    warnings: list[str]

    @property
    def title(self) -> str:
        return f"{self.model} on {self.data} ({self.origin}), {self.split} frames"
