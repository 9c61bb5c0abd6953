"""What the user asks of a training run."""

import math
from typing import Literal

from pydantic import BaseModel, ConfigDict

from modsense.errors import UsageError
from modsense.training.presets import Augmentation, find_preset
from modsense.training.sources import Source

Precision = Literal["32", "bf16"]


class Settings(BaseModel):
    """None leaves a choice to the data, the preset or the machine."""

    model_config = ConfigDict(frozen=True)

    source: Source
    network: str | None = None
    init: str | None = None  # a run, a model file or "shipped"
    preset: str | None = None
    epochs: float | None = None
    minutes: float | None = None
    seed: int = 0
    batch_frames: int | None = None
    learning_rate: float | None = None
    augmentation: Augmentation | None = None
    precision: Precision | None = None

    @property
    def preset_name(self) -> str:
        if self.preset:
            return self.preset
        if self.source.is_endless:
            return "field"
        return "fine-tune" if self.init else "default"

    def check(self) -> None:
        find_preset(self.preset_name)
        if self.epochs is not None and self.minutes is not None:
            raise UsageError("give either epochs or minutes, not both")
        for name in ("epochs", "minutes", "learning_rate"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise UsageError(f"{name} must be above 0, got {value}")
        if self.batch_frames is not None and self.batch_frames < 2:
            raise UsageError(f"a batch must hold 2 frames or more, got {self.batch_frames}")
        if not min(self.source.shares[:2]) > 0:
            raise UsageError(f"the training and validation shares must be above 0, got {self.source.shares}")
        if self.source.is_endless and self.augmentation:
            raise UsageError("the field recipe makes new frames without end, so it takes no augmentation")

    def differences(self, other: "Settings") -> list[str]:
        """Each setting in which `other` differs, with the value that it has here."""
        ours, theirs = (
            each.model_dump(exclude={"source"}) | {f"data {key}": value for key, value in each.source}
            for each in (self, other)
        )
        return [
            f"{key} {'unset' if value is None else value}"
            for key, value in ours.items()
            if value != theirs[key]
        ]
