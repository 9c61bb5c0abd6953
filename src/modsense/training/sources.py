"""Where a run's frames come from, in enough detail to find the same split again."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict

from modsense.datasets.frames import LabelledFrames
from modsense.datasets.opening import open_dataset
from modsense.datasets.recipes import RECIPES
from modsense.datasets.splits import Split, split

ENDLESS_RECIPE = "field"


class Source(BaseModel):
    """A recipe, a file or a folder. `seed` deals the split, and makes a recipe's frames."""

    model_config = ConfigDict(frozen=True)

    location: str
    seed: int = 0
    shares: tuple[float, float, float] = (0.6, 0.2, 0.2)
    frame_samples: int | None = None
    band_share: float | None = None
    sample_format: str | None = None
    options: dict[str, int | bool] = {}

    @property
    def is_recipe(self) -> bool:
        return self.location in RECIPES

    @property
    def is_endless(self) -> bool:
        return self.location == ENDLESS_RECIPE and not self.options

    def absolute(self) -> "Source":
        """The same source from any working folder."""
        if self.is_recipe:
            return self
        return self.model_copy(update={"location": str(Path(self.location).absolute())})

    def cut_for(self, frame_samples: int, band_share: float | None = None) -> "Source":
        """With frames that suit a network, where the source has a choice and the user has made none."""
        if self.is_recipe and self.location != "qam":
            return self
        choices = {"frame_samples": self.frame_samples or frame_samples, "band_share": band_share}
        return self.model_copy(update=choices)

    def read(self) -> LabelledFrames:
        return open_dataset(
            self.location,
            seed=self.seed,
            frame_samples=self.frame_samples,
            band_share=self.band_share,
            sample_format=self.sample_format,
            **self.options,
        )

    def open(self) -> "SplitData":
        data = self.read()
        return SplitData(data, split(data, shares=self.shares, seed=self.seed))


@dataclass(frozen=True, eq=False)
class SplitData:
    data: LabelledFrames
    split: Split

    @property
    def digest(self) -> str:
        """Changes when frames are added, removed, relabelled or dealt otherwise. It reads no samples."""
        digest = hashlib.sha256(repr((self.data.classes, self.data.frame_samples)).encode())
        for column in (self.data.labels, self.data.groups, self.split.train, self.split.validation):
            digest.update(np.asarray(column, "<i8").tobytes())
        return digest.hexdigest()[:16]
