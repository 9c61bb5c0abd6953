"""Join the findings of successive windows into signals."""

import math
from itertools import count

from modsense.models.card import Card
from modsense.pipeline.continuity import belongs_with, idles_as, longest_pause
from modsense.pipeline.description import describe
from modsense.pipeline.findings import Findings
from modsense.pipeline.tracks import Track
from modsense.signals import Sighting


class Linker:
    """Holds the signals that may yet go on. `overlap_samples` is how far the windows overlap."""

    def __init__(
        self, card: Card, overlap_samples: int, sample_rate_hz: float | None, center_hz: float | None
    ) -> None:
        self._card, self._overlap_samples = card, overlap_samples
        self._sample_rate_hz, self._center_hz = sample_rate_hz, center_hz
        self._tracks: dict[int, Track] = {}
        self._ids = count()

    def add(self, findings: Findings) -> list[Sighting]:
        """The signals that have now ended."""
        announced = set(self._tracks)
        for piece in findings.pieces:
            self._file(piece, findings.start_sample, announced)
        for key, track in self._tracks.items():
            if any(idles_as(track, tone, findings.start_sample) for tone in findings.tones):
                self._tracks[key] = track.lasting_until(findings.stop_sample)
        return self.close(before_sample=findings.next_start_sample)

    def ongoing(self) -> list[Sighting]:
        return [self._sighting(key, track, final=False) for key, track in self._tracks.items()]

    def close(self, before_sample: float = math.inf) -> list[Sighting]:
        """End the signals that nothing from `before_sample` on could continue."""
        ended = [
            key
            for key, track in self._tracks.items()
            if track.stop_sample + longest_pause(track, self._overlap_samples) < before_sample
        ]
        return [self._sighting(key, self._tracks.pop(key), final=True) for key in ended]

    def _file(self, piece: Track, window_start_sample: int, announced: set[int]) -> None:
        """Add a piece to the signal that it belongs to, which may then reach another.

        A track in `announced` may have been seen under its id, so it has to end under that id too.
        """
        own_key = None
        for key, track in list(self._tracks.items()):
            is_free = own_key is None or key not in announced
            if is_free and belongs_with(track, piece, window_start_sample, self._overlap_samples):
                piece = track.joined(piece, self._card)
                if own_key is None:
                    own_key = key
                else:
                    del self._tracks[key]
        self._tracks[next(self._ids) if own_key is None else own_key] = piece

    def _sighting(self, key: int, track: Track, *, final: bool) -> Sighting:
        return Sighting(key, describe(track, self._card, self._sample_rate_hz, self._center_hz), final)
