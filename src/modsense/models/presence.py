"""Tells a signal from noise for models that were never shown any noise."""

from modsense.dsp.resampling import resample
from modsense.dsp.spectra import Iq
from modsense.models.evidence import gather_evidence
from modsense.models.model import load_model

# Every window offers its steady noise to the model, so that takes more to be believed than a burst does.
LEAST_PRESENCE = 0.6
LEAST_STEADY_PRESENCE = 0.9
MOST_FRAMES = 4


def shipped_presence(baseband: Iq, band_share: float) -> float:
    """The probability, by the shipped model, that what fills `band_share` of `baseband` is not noise."""
    model = load_model()
    count = max(2, round(baseband.size * band_share / model.card.band_share))
    refitted = baseband if count == baseband.size else resample(baseband, count)
    return gather_evidence(model, [refitted], MOST_FRAMES)[0].presence
