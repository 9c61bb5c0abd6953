"""The network's evidence on a signal, with a second look at the whole signal where frames leave doubt."""

import numpy as np

from modsense.detection.measurement import Detection
from modsense.models.evidence import Evidence, gather_evidence
from modsense.models.model import Model
from modsense.models.rings import ring_likelihoods
from modsense.models.sweeps import sweep_likelihoods

SECOND_LOOKS = {"qam": ring_likelihoods, "chirp": sweep_likelihoods}
BEYOND_DOUBT = 0.97


def judge(model: Model, detection: Detection, most_frames: int | None = None) -> Evidence:
    """A second look only moves probability among the modulations of one family."""
    card, evidence = model.card, gather_evidence(model, detection.baseband, most_frames)
    before = evidence.probabilities(card.calibration)
    look = SECOND_LOOKS.get(card.families[before.argmax()] or "")
    if look is None or before.max() > BEYOND_DOUBT or evidence.presence < 0.5:
        return evidence
    likelihoods = look(detection, card.band_share)
    members = [index for index, label in enumerate(card.labels) if label in likelihoods]
    if before.argmax() not in members:
        return evidence
    log_factors = np.zeros(len(card.labels))
    log_factors[members] = [likelihoods[card.labels[index]] for index in members]
    log_factors[members] -= np.log(np.average(np.exp(log_factors[members]), weights=before[members]))
    return evidence.scaled(log_factors, card.calibration)
