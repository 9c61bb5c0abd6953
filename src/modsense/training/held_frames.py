"""The frames of a run that an export is calibrated, checked and scored on."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from modsense.datasets.frames import Indices, LabelledFrames
from modsense.datasets.recipes import generate
from modsense.models.card import Card
from modsense.training.scoring import MOST_VALIDATION_FRAMES, Scorer, Scores, score_rows
from modsense.training.sources import ENDLESS_RECIPE, SplitData

Side = Literal["train", "validation", "test"]
SIDES: tuple[Side, ...] = ("train", "validation", "test")


@dataclass(frozen=True)
class Sample:
    """Some rows of a data set."""

    data: LabelledFrames
    rows: Indices

    def frames(self) -> NDArray[np.float32]:
        return self.data.frames[self.rows]

    def scores(self, scorer: Scorer) -> Scores:
        return score_rows(scorer, self.data, self.rows)

    def accuracy(self, scores: Scores, card: Card) -> float:
        truths = np.array(self.data.classes)[self.data.labels[self.rows]]
        return float(np.mean(np.array(card.labels)[scores.argmax(axis=1)] == truths))


@dataclass(frozen=True)
class HeldFrames:
    """A run's split. For the endless recipe there is none, and each side is up to `fresh_frames` new ones."""

    opened: SplitData | None
    fresh_frames: int

    def sample(self, side: Side, most_frames: int = MOST_VALIDATION_FRAMES) -> Sample:
        if self.opened is None:
            count = min(most_frames, self.fresh_frames)
            return Sample(
                generate(ENDLESS_RECIPE, seed=SIDES.index(side), frame_count=count), np.arange(count)
            )
        rows = np.random.default_rng(0).permutation(getattr(self.opened.split, side))
        return Sample(self.opened.data, np.sort(rows[:most_frames]))
