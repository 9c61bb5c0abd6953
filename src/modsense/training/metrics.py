"""Accuracy, its uncertainty, and calibration, from a model's answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modsense.datasets.frames import Indices
from modsense.reports.scorecard import ConfidenceBin, Reliability

Z_95 = 1.959964
CONFIDENCE_BINS = 10


@dataclass(frozen=True, eq=False)
class Outcomes:
    """One entry for each frame."""

    is_right: NDArray[np.bool_]
    labels: Indices
    groups: Indices

    def accuracy(self, chosen: NDArray[np.bool_] | slice = slice(None)) -> dict[str, Any]:
        """The fields of an `Accuracy` for the chosen frames."""
        is_right = self.is_right[chosen]
        share = float(is_right.mean())
        count = _independent_count(is_right, self.labels[chosen], self.groups[chosen])
        return {"frames": is_right.size, "accuracy": share, "interval": wilson_interval(share, count)}


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    """At 95%. scipy.stats has it only for whole counts."""
    pull = Z_95**2 / count
    middle = (share + pull / 2) / (1 + pull)
    reach = float(np.sqrt(pull * share * (1 - share) + pull**2 / 4)) / (1 + pull)
    return max(0.0, middle - reach), min(1.0, middle + reach)


def _independent_count(is_right: NDArray[np.bool_], labels: Indices, groups: Indices) -> float:
    """Frames of one recording tend to be right or wrong together, so they count for fewer (Kish)."""
    _, labels = np.unique(labels, return_inverse=True)
    _, groups = np.unique(groups, return_inverse=True)
    group_count, class_count = groups.max() + 1, labels.max() + 1
    # About each class's own mean, since a split fixes how many frames each class has.
    residuals = is_right - (np.bincount(labels, is_right) / np.bincount(labels))[labels]
    if group_count in (is_right.size, 1) or group_count <= class_count or not residuals.any():
        return float(group_count)
    between = np.square(np.bincount(groups, residuals)).sum() * group_count / (group_count - class_count)
    return float(
        np.clip(is_right.size * np.square(residuals).sum() / (between + 1e-12), group_count, is_right.size)
    )


def reliability(outcomes: Outcomes, confidences: NDArray[Any], truth_scores: NDArray[Any]) -> Reliability:
    """`truth_scores` are the log probabilities of the true classes."""
    places = np.minimum(confidences * CONFIDENCE_BINS, CONFIDENCE_BINS - 1).astype(int)
    bins = [
        ConfidenceBin(confidence=float(confidences[places == at].mean()), **outcomes.accuracy(places == at))
        for at in np.unique(places)
    ]
    error = sum(each.frames * abs(each.confidence - each.accuracy) for each in bins) / confidences.size
    return Reliability(expected_error=error, log_loss=-float(truth_scores.mean()), bins=bins)
