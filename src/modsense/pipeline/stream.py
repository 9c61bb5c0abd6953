"""Samples in, signals out, in memory that does not grow."""

import math
from itertools import count

import numpy as np

from modsense.detection.detector import detect
from modsense.detection.windows import WINDOW_SAMPLES, Window, Windows
from modsense.dsp.spectra import Iq
from modsense.models.evidence import gather_evidence
from modsense.models.model import Model
from modsense.pipeline.description import describe
from modsense.pipeline.tracks import Track
from modsense.signals import Sighting

SHORTEST_WINDOW_SAMPLES = 1 << 13
# Every window offers its steady noise to the model, so that takes more to be believed than a burst does.
LEAST_PRESENCE = 0.6
LEAST_STEADY_PRESENCE = 0.9
LEAST_UNKNOWN_SNR = 2.0  # what rises less than this and looks like nothing is a swell in the noise


class SignalStream:
    """Finds and names the signals in chunks of samples, which may be of any size.

    With `latency_s` and a sample rate, a signal is reported within about that long of its end. The price
    is shorter windows, which see less of a weak or slow signal at once.
    """

    def __init__(
        self,
        model: Model,
        *,
        sample_rate_hz: float | None = None,
        center_hz: float | None = None,
        first_sample: int = 0,
        latency_s: float | None = None,
    ) -> None:
        self._model, self._sample_rate_hz, self._center_hz = model, sample_rate_hz, center_hz
        window_samples = WINDOW_SAMPLES
        if latency_s and sample_rate_hz:
            window_samples = 2 ** math.floor(math.log2(latency_s * sample_rate_hz / 1.25))
            window_samples = min(WINDOW_SAMPLES, max(SHORTEST_WINDOW_SAMPLES, window_samples))
        self._windows = Windows(window_samples, first_sample)
        self._tracks: dict[int, Track] = {}
        self._ids = count()

    def push(self, chunk: Iq) -> list[Sighting]:
        """The signals that have now ended."""
        ended = []
        for window in self._windows.push(np.asarray(chunk)):
            self._search(window)
            ended += self._close(before_sample=window.next_start_sample)
        return ended

    def ongoing(self) -> list[Sighting]:
        """What is known so far of the signals that have not ended."""
        return [self._sighting(key, track, final=False) for key, track in self._tracks.items()]

    def flush(self) -> list[Sighting]:
        """End the stream, and with it every signal."""
        self._search(self._windows.flush())
        return self._close(before_sample=math.inf)

    def _search(self, window: Window) -> None:
        card = self._model.card
        found = []
        starting_before = window.next_start_sample - window.start_sample
        for detection in detect(window.iq, card.band_share, starting_before=starting_before):
            evidence = gather_evidence(self._model, detection.baseband)
            piece = Track.of(detection, evidence, window.start_sample, card)
            if _is_believed(piece, is_steady=detection.is_steady):
                found.append(piece)
        announced = set(self._tracks)
        for piece in sorted(found, key=lambda each: -each.energy):
            self._file(piece, window, announced)

    def _file(self, piece: Track, window: Window, announced: set[int]) -> None:
        """Add a piece to the signal that it belongs to, which may then reach another.

        A track in `announced` may have been seen under its id, so it has to end under that id too.
        """
        own_key = None
        for key, track in list(self._tracks.items()):
            is_free = own_key is None or key not in announced
            if is_free and track.belongs_with(piece, window.start_sample, self._windows.overlap_samples):
                piece = track.joined(piece, self._model.card)
                if own_key is None:
                    own_key = key
                else:
                    del self._tracks[key]
        self._tracks[next(self._ids) if own_key is None else own_key] = piece

    def _close(self, before_sample: float) -> list[Sighting]:
        pause_samples = self._windows.overlap_samples
        ended = [
            key
            for key, track in self._tracks.items()
            if track.stop_sample + track.longest_pause(pause_samples) < before_sample
        ]
        return [self._sighting(key, self._tracks.pop(key), final=True) for key in ended]

    def _sighting(self, key: int, track: Track, *, final: bool) -> Sighting:
        return Sighting(key, describe(track, self._model.card, self._sample_rate_hz, self._center_hz), final)


def _is_believed(piece: Track, *, is_steady: bool) -> bool:
    is_present = piece.evidence.presence >= (LEAST_STEADY_PRESENCE if is_steady else LEAST_PRESENCE)
    return is_present and (piece.decision.family is not None or piece.snr > LEAST_UNKNOWN_SNR)
