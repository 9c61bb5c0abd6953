"""Fit a model's confidence to how often it is right, on signals that it was not trained on."""

from itertools import islice

import numpy as np
from scipy.optimize import minimize

from modsense.datasets.field import field_examples
from modsense.models.card import Calibration
from modsense.models.evidence import gather_evidence
from modsense.models.model import Model

CALIBRATION_STREAM = 1  # training draws from stream 0


def calibrate(model: Model, signal_count: int) -> Calibration:
    """The calibration that makes the true labels of new `field` signals likeliest."""
    rng = np.random.default_rng([CALIBRATION_STREAM, model.card.training.seed])
    signals = islice(
        (example for example in field_examples(rng) if example.source and not example.is_mixture),
        signal_count,
    )
    cases = [
        (gather_evidence(model, each.detection.baseband), model.labels.index(each.label)) for each in signals
    ]

    def surprise(parameters: np.ndarray) -> float:
        calibration = Calibration(gain=parameters[0], exponent=parameters[1])
        return -float(
            np.mean([np.log(seen.probabilities(calibration)[label] + 1e-6) for seen, label in cases])
        )

    gain, exponent = minimize(surprise, [1.0, 0.3], bounds=[(0.1, 5), (0, 1)], method="L-BFGS-B").x
    return Calibration(gain=round(gain, 3), exponent=round(exponent, 3))
