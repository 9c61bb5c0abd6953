"""Ways to train: ours, and each paper's."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from modsense.errors import UsageError

Augmentation = Literal["none", "quarter", "phase", "carrier"]

WARM_UP_SHARE = 0.02
DECAY_SHARE = 0.85
STAGES = 10  # of a paper's schedule; neither paper gives the number


def trapezium(progress: float) -> float:
    return max(0, min(progress / WARM_UP_SHARE, 1, (1 - progress) / DECAY_SHARE))


def staircase(progress: float) -> float:
    return math.pow(0.8, min(int(progress * STAGES), STAGES - 1))


def saw_tooth(progress: float) -> float:
    """After a warm-up, teeth that each fall to a tenth, from peaks that fall towards nothing."""
    tooth, within = divmod(min(progress, 1) * STAGES, 1)
    return min(progress / WARM_UP_SHARE, 1) * (1 - tooth / STAGES) * (1 - 0.9 * within)


@dataclass(frozen=True)
class Preset:
    """`schedule` takes the progress, from 0 to 1, to a share of `learning_rate`."""

    optimiser: Literal["muon", "adam"]
    learning_rate: float
    weight_decay: float
    schedule: Callable[[float], float]
    batch_frames: int
    epochs: int
    augmentation: Augmentation
    fewest_steps: int = 400  # that a small data set gets when no budget is given
    gpu_batch_frames: int | None = None
    adapts_batch: bool = False  # to long frames and to small data sets
    family_weight: float = 0.0  # of the family's cross-entropy in the loss
    freezes_norms: bool = False
    adamw_factor: float = 1.0  # beside Muon, times the rate: for biases, norms and a narrow output layer


PRESETS = {
    "default": Preset("muon", 6e-3, 0.03, trapezium, 256, 20, "phase", adapts_batch=True),
    # A few recordings give poor statistics for the batch norms, and large steps undo what was learned.
    # Only the new output layer has far to go.
    "fine-tune": Preset(
        "muon",
        1e-3,
        0.0,
        trapezium,
        256,
        10,
        "carrier",
        fewest_steps=150,
        adapts_batch=True,
        freezes_norms=True,
        adamw_factor=10,
    ),
    "field": Preset("muon", 2e-3, 0.03, trapezium, 64, 20, "none", gpu_batch_frames=384, family_weight=0.5),
    "mobileamct": Preset("adam", 4e-3, 0.0, staircase, 400, 100, "none"),
    "mamca": Preset("adam", 3e-2, 2e-3, saw_tooth, 400, 100, "none"),
}


def find_preset(name: str) -> Preset:
    if name not in PRESETS:
        raise UsageError(f"unknown preset {name!r}; the presets are {', '.join(PRESETS)}")
    return PRESETS[name]
