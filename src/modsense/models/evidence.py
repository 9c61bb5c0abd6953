"""What all the frames of a signal say together."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_softmax, logit, softmax

from modsense.dsp.spectra import Iq, Reals, power_of
from modsense.models.card import Calibration
from modsense.models.framing import cut_frames, frame_starts
from modsense.models.model import Model
from modsense.modulations import NOISE

FIRST_FRAMES = 2
PLAIN_LEAD = 4.0  # the first frames suffice if each makes the same label this much likelier, as a logarithm
SETTLED_ERRORS = 4  # the lead, in standard errors, that more frames will not overturn
MOST_COUNTED_FRAMES = 16  # frames share one channel and one transmitter, so more add no certainty
LEAST_SCORE = -12.0  # bounds what one spoilt frame can do
NOISE_BOUNDS = (0.002, 0.998)  # and so do these


@dataclass(frozen=True)
class Evidence:
    """Sums over frames, so that the parts of a signal add up."""

    scores: Reals  # (label,) log probabilities, given that there is a signal, times their frame's weight
    signal_weight: float
    noise_weight: float
    signal_log_odds: float  # against noise, times their frame's weight

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(
            self.scores + other.scores,
            self.signal_weight + other.signal_weight,
            self.noise_weight + other.noise_weight,
            self.signal_log_odds + other.signal_log_odds,
        )

    @property
    def presence(self) -> float:
        """The probability that this is a signal and not noise."""
        weight = self.signal_weight + self.noise_weight
        # The first suits a signal with pauses, and the second one that only some frames can tell from noise.
        return max(self.signal_weight / weight, float(expit(self.signal_log_odds / weight)))

    def probabilities(self, calibration: Calibration) -> Reals:
        """Of each label, given that this is a signal."""
        probabilities: Reals = softmax(self._gain(calibration) * self.scores)
        return probabilities

    def scaled(self, log_factors: Reals, calibration: Calibration) -> "Evidence":
        """With each label's probability multiplied by its factor."""
        return replace(self, scores=self.scores + log_factors / self._gain(calibration))

    def _gain(self, calibration: Calibration) -> float:
        frames = min(max(self.signal_weight, 1), MOST_COUNTED_FRAMES)
        return float(calibration.gain * frames**calibration.exponent / self.signal_weight)


def gather_evidence(model: Model, baseband: Iq, most_frames: int | None = None) -> Evidence:
    """Read frames from all over an isolated signal, until the rest could not change the answer."""
    length = model.card.frame_samples
    starts = frame_starts(baseband.size, length)
    energies = np.array([power_of(baseband[start : start + length]).sum() for start in starts]) + 1e-30
    # A frame counts for less when it is partly or wholly a pause.
    weights = np.minimum(1, energies / energies.mean())
    spread = np.argsort(np.arange(starts.size) * (np.sqrt(5) - 1) / 2 % 1)
    order = np.argsort(spread)
    order = order[weights[order] > 0.1][:most_frames]
    is_noise = np.array([label == NOISE for label in model.labels])

    scores = np.empty((0, len(model.labels)))
    while True:
        batch = order[len(scores) : max(FIRST_FRAMES, 2 * len(scores))]
        scores = np.vstack([scores, model.scores(cut_frames(baseband, starts[batch], length))])
        if len(scores) == order.size or _is_settled(scores):
            break
    weights = weights[order[: len(scores)]]
    noise = np.minimum(np.exp(scores[:, is_noise]).sum(axis=1), 1 - 1e-6)
    given_signal = np.maximum(log_softmax(np.where(is_noise, -np.inf, scores), axis=1), LEAST_SCORE)
    total = (weights * (1 - noise)) @ given_signal
    log_odds = -logit(noise.clip(*NOISE_BOUNDS))
    sums = (float(weights @ each) for each in (1 - noise, noise, log_odds))
    return Evidence(np.where(is_noise, -np.inf, total), *sums)


def _is_settled(scores: Reals) -> bool:
    second, best = np.argsort(scores.mean(axis=0))[-2:]
    leads = scores[:, best] - scores[:, second]
    if len(leads) <= FIRST_FRAMES:
        return bool(leads.min() > PLAIN_LEAD)
    is_sure = leads.mean() > 3 or len(leads) >= MOST_COUNTED_FRAMES
    return bool(is_sure and leads.mean() > SETTLED_ERRORS * leads.std(ddof=1) / np.sqrt(len(leads)))
