"""Classifies a live source for as long as it runs."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from threading import Event

from modsense.errors import RecordingError
from modsense.models.model import Model
from modsense.pipeline import SignalStream
from modsense.recordings.live.receiver import Chunk, Receiver
from modsense.recordings.live.source import Source
from modsense.reports.results import TimedSighting
from modsense.signals import Sighting

LATENCY_S = 0.5
UPDATE_S = 0.5
# Stands in for UPDATE_S when the rate is unknown.
UPDATE_SAMPLES = 1 << 20


def listen(
    source: Source, model: Model, *, center_hz: float | None, stop: Event, notify: Callable[[str], None]
) -> Iterator[TimedSighting]:
    """Each signal when it ends, and provisionally while it lasts, until the source ends or `stop` is set."""
    tracker = Tracker(model, source.sample_rate_hz, center_hz)
    try:
        for chunk in Receiver(source, notify).chunks(stop):
            yield from tracker.flush() if chunk is None else tracker.push(chunk)
    except RecordingError:
        yield from tracker.flush()
        raise
    yield from tracker.flush()


class Tracker:
    """One SignalStream for each unbroken run of samples, with ids and times that carry on across them."""

    def __init__(self, model: Model, sample_rate_hz: float | None, center_hz: float | None) -> None:
        self._model = model
        self._sample_rate_hz = sample_rate_hz
        self._center_hz = center_hz
        self._update_samples = UPDATE_S * sample_rate_hz if sample_rate_hz else UPDATE_SAMPLES
        self._stream: SignalStream | None = None
        self._samples_since_update = 0
        self._epoch_s: float | None = None
        self._first_id = self._next_id = 0

    def push(self, chunk: Chunk) -> list[TimedSighting]:
        if self._stream is None:
            self._stream = SignalStream(
                self._model,
                sample_rate_hz=self._sample_rate_hz,
                center_hz=self._center_hz,
                first_sample=chunk.first_sample,
                latency_s=LATENCY_S,
            )
            self._first_id = self._next_id
        self._epoch_s = chunk.epoch_s
        reports = self._report(self._stream.push(chunk.iq))
        self._samples_since_update += chunk.iq.size
        if self._samples_since_update >= self._update_samples:
            self._samples_since_update = 0
            reports += self._report(self._stream.ongoing())
        return reports

    def flush(self) -> list[TimedSighting]:
        stream, self._stream = self._stream, None
        return self._report(stream.flush()) if stream else []

    def _report(self, sightings: list[Sighting]) -> list[TimedSighting]:
        return [self._stamp(sighting) for sighting in sightings]

    def _stamp(self, sighting: Sighting) -> TimedSighting:
        sighting = replace(sighting, id=self._first_id + sighting.id)
        self._next_id = max(self._next_id, sighting.id + 1)
        start_s = sighting.signal.start_s
        if self._epoch_s is None or start_s is None:
            return TimedSighting(datetime.now(UTC), sighting)
        return TimedSighting(datetime.fromtimestamp(self._epoch_s + start_s, UTC), sighting)
