"""What all the frames of a signal say together."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, softmax

from modsense.dsp.spectra import Iq, Reals, power_of
from modsense.models.card import Calibration
from modsense.models.framing import cut_frames, frame_starts
from modsense.models.model import Model
from modsense.modulations import NOISE

SIGNALS_AT_ONCE = 16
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

    def __mul__(self, weight: float) -> "Evidence":
        return Evidence(*(weight * each for each in vars(self).values()))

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


def gather_evidence(model: Model, basebands: Iterable[Iq], most_frames: int | None = None) -> list[Evidence]:
    """Read frames from all over each isolated signal, until the rest could not change its answer."""
    readings = [_Reading(baseband, model.card.frame_samples, most_frames) for baseband in basebands]
    # A network is much faster on the frames of several signals at once.
    while unsettled := [each for each in readings if each.wants_more][:SIGNALS_AT_ONCE]:
        batches = [each.next_frames() for each in unsettled]
        scores = iter(model.scores(np.concatenate(batches)).astype(np.float64))
        for reading, batch in zip(unsettled, batches, strict=True):
            reading.add(list(islice(scores, len(batch))))
    is_noise = np.array([label == NOISE for label in model.labels])
    return [each.evidence(is_noise) for each in readings]


class _Reading:
    """A signal's frames in an order that spreads over it, and the scores of those read so far."""

    def __init__(self, baseband: Iq, frame_samples: int, most_frames: int | None) -> None:
        self._baseband, self._frame_samples = baseband, frame_samples
        starts = frame_starts(baseband.size, frame_samples)
        energies = np.array([power_of(baseband[at : at + frame_samples]).sum() for at in starts]) + 1e-30
        # A frame counts for less when it is partly or wholly a pause.
        weights = np.minimum(1, energies / energies.mean())
        order = np.argsort(np.argsort(np.arange(starts.size) * (np.sqrt(5) - 1) / 2 % 1))
        order = order[weights[order] > 0.1][:most_frames]
        self._starts, self._weights = starts[order], weights[order]
        self._scores: list[Reals] = []
        self.wants_more = True

    def next_frames(self) -> Iq:
        read = len(self._scores)
        return cut_frames(
            self._baseband, self._starts[read : max(FIRST_FRAMES, 2 * read)], self._frame_samples
        )

    def add(self, scores: list[Reals]) -> None:
        self._scores += scores
        self.wants_more = len(self._scores) < self._starts.size and not _is_settled(np.array(self._scores))

    def evidence(self, is_noise: NDArray[np.bool]) -> Evidence:
        scores, weights = np.array(self._scores), self._weights[: len(self._scores)]
        noise = np.minimum(np.exp(scores[:, is_noise]).sum(axis=1), 1 - 1e-6)
        given_signal = scores - np.logaddexp.reduce(scores[:, ~is_noise], axis=1, keepdims=True)
        total = (weights * (1 - noise)) @ np.maximum(given_signal, LEAST_SCORE)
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
