"""Fit a model's confidence to how often it is right, on signals that it was not trained on."""

from itertools import islice

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax

from modsense.datasets.field import field_examples
from modsense.models.card import Calibration
from modsense.models.evidence import gather_evidence
from modsense.models.model import Model
from modsense.training.scoring import score_rows, thinned
from modsense.training.sources import SplitData

CALIBRATION_STREAM = 1  # training draws from stream 0
GAINS = (0.1, 5)


def calibrate(model: Model, signal_count: int) -> Calibration:
    """The calibration that makes the true labels of new `field` signals likeliest."""
    rng = np.random.default_rng([CALIBRATION_STREAM, model.card.training.seed])
    signals = islice(
        (example for example in field_examples(rng) if example.source and not example.is_mixture),
        signal_count,
    )
    cases = [
        (gather_evidence(model, [each.detection.baseband])[0], model.labels.index(each.label))
        for each in signals
    ]

    def surprise(parameters: np.ndarray) -> float:
        calibration = Calibration(gain=parameters[0], exponent=parameters[1])
        return -float(
            np.mean([np.log(seen.probabilities(calibration)[label] + 1e-6) for seen, label in cases])
        )

    gain, exponent = minimize(surprise, [1.0, 0.3], bounds=[GAINS, (0, 1)], method="L-BFGS-B").x
    return Calibration(gain=round(gain, 3), exponent=round(exponent, 3))


def calibrate_on_frames(model: Model, opened: SplitData) -> Calibration:
    """The gain that makes the labels of the validation frames likeliest. More frames add no confidence."""
    rows = thinned(opened.split.validation)
    scores = score_rows(model.scores, opened.data, rows).astype(np.float64)
    # As in Platt's method: without this doubt, a few frames that were all right would prove certainty.
    doubt = 1 / (len(rows) + 2)
    targets = np.full(scores.shape, doubt / (scores.shape[1] - 1))
    targets[np.arange(len(rows)), opened.data.labels[rows]] = 1 - doubt
    best = minimize_scalar(lambda gain: -np.sum(targets * log_softmax(gain * scores, axis=1)), bounds=GAINS)
    return Calibration(gain=round(best.x, 3))
