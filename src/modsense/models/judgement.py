"""The network's evidence on a signal, with a second look at the whole signal for what frames cannot show."""

import numpy as np

from modsense.detection.measurement import Detection
from modsense.models.card import Card
from modsense.models.evidence import Evidence, gather_evidence
from modsense.models.model import Model
from modsense.models.rings import ring_likelihoods
from modsense.models.sweeps import sweep_likelihoods

BEYOND_DOUBT = 0.97
LEAST_SWEEP_SHARE = 0.15  # the network is sure of plain sweeps in frames too short to hold any keying


def judge(model: Model, detections: list[Detection], most_frames: int | None = None) -> list[Evidence]:
    gathered = gather_evidence(model, (each.baseband for each in detections), most_frames)
    return [_look_again(*pair, model.card) for pair in zip(gathered, detections, strict=True)]


def _look_again(evidence: Evidence, detection: Detection, card: Card) -> Evidence:
    """This only moves probability among the modulations of one family."""
    before = evidence.probabilities(card.calibration)
    family = card.families[before.argmax()] if evidence.presence > 0.5 else None
    if family == "chirp":
        likelihoods = sweep_likelihoods(detection, card.band_share)
        prior = np.maximum(before, LEAST_SWEEP_SHARE * before.max())
    elif family == "qam" and before.max() < BEYOND_DOUBT:
        likelihoods, prior = ring_likelihoods(detection, card.band_share), before
    else:
        return evidence
    members = [index for index, label in enumerate(card.labels) if label in likelihoods]
    if before.argmax() not in members:
        return evidence
    after = prior[members] * np.exp([likelihoods[card.labels[index]] for index in members])
    log_factors = np.zeros(len(card.labels))
    log_factors[members] = np.log(after / after.sum() * before[members].sum() / before[members])
    return evidence.scaled(log_factors, card.calibration)
