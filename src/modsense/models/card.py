"""What a model file says about itself."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

METADATA_KEY = "modsense.card"


class Calibration(BaseModel):
    """Mean log probabilities over n frames are multiplied by `gain * n ** exponent`."""

    model_config = ConfigDict(frozen=True)

    gain: float = Field(default=1.0, gt=0)
    exponent: float = Field(default=0.0, ge=0, le=1)


class Provenance(BaseModel):
    """How a network was trained."""

    model_config = ConfigDict(frozen=True)

    network: str
    data: str
    seed: int
    minutes: float
    frames_seen: int
    device: str
    preset: str | None = None
    init: str | None = None  # the model that it started from
    # These let an evaluation find the frames that were held out.
    data_seed: int = 0
    data_options: dict[str, int | bool] = {}
    data_digest: str | None = None  # None for endless frames
    shares: tuple[float, float, float] = (0.6, 0.2, 0.2)


class Card(BaseModel):
    model_config = ConfigDict(frozen=True)

    format_version: Literal[1] = 1
    labels: tuple[str, ...] = Field(min_length=2)  # in the order of the logits
    families: tuple[str | None, ...]  # of each label
    frame_samples: int = Field(gt=0)
    band_share: float = Field(gt=0, le=1)  # of its band that a signal fills in the training frames
    calibration: Calibration = Calibration()
    training: Provenance

    @model_validator(mode="after")
    def _check_families(self) -> Self:
        if len(self.families) != len(self.labels):
            raise ValueError("there must be one family, or null, for each label")
        return self
