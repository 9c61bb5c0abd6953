"""Tells a signal from noise, also for models that were never shown any."""

from modsense.detection.measurement import Detection
from modsense.dsp.resampling import resample
from modsense.dsp.spectra import Iq
from modsense.models.evidence import gather_evidence
from modsense.models.model import load_model

# Steady noise and faint swells of it are offered all the time, so they take more to be believed.
LEAST_PRESENCE, LEAST_DOUBTFUL_PRESENCE = 0.6, 0.8
FAINT_SNR = 2.0
MOST_FRAMES = 4


def least_presence(detection: Detection) -> float:
    """The probability of not being noise from which a detection counts as a signal."""
    return LEAST_DOUBTFUL_PRESENCE if detection.is_steady or detection.snr < FAINT_SNR else LEAST_PRESENCE


def shipped_presence(baseband: Iq, band_share: float) -> float:
    """The probability, by the shipped model, that what fills `band_share` of `baseband` is not noise."""
    model = load_model()
    count = max(2, round(baseband.size * band_share / model.card.band_share))
    refitted = baseband if count == baseband.size else resample(baseband, count)
    return gather_evidence(model, [refitted], MOST_FRAMES)[0].presence
