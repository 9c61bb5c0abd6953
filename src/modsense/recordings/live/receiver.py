"""Reads a source in a thread of its own, so that a slow consumer costs whole chunks and not the clock."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from threading import Condition, Event, Thread
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from modsense.errors import RecordingError
from modsense.recordings.live.clock import SampleClock
from modsense.recordings.live.source import Disconnected, Lost, Source
from modsense.recordings.recording import CHUNK_SAMPLES
from modsense.recordings.screening import Screen

MAX_BACKLOG_BYTES = 32 << 20
MAX_BACKLOG_S = 2.0
# Longer than the 0.6 s between an RTL-SDR's buffers at its lowest rate.
PAUSE_S = 0.9

_POLL_S = 0.1
# A pipe that delivers this much faster than its sample rate holds a replay, not a receiver.
_REPLAY_PACE = 1.5


@dataclass(frozen=True)
class Chunk:
    """`first_sample` counts dropped samples too. `epoch_s` is the POSIX time of sample 0, given a rate."""

    iq: NDArray[np.complex64]
    first_sample: int
    epoch_s: float | None


class _Arrival(NamedTuple):
    data: bytes
    first_sample: int
    epoch_s: float | None
    monotonic_s: float


class Receiver:
    """`notify` gets one-line messages for the user, always on the thread that reads `chunks`."""

    def __init__(self, source: Source, notify: Callable[[str], None]) -> None:
        self._source = source
        self._notify = notify
        self._sample_bytes = source.sample_format.sample_bytes
        self._screen = Screen(source.name)
        self._clock = SampleClock()
        self._can_wait = source.can_wait
        self._started_s: float | None = None
        self._next_sample = 0
        self._changed = Condition()
        self._backlog: deque[_Arrival] = deque()
        self._backlog_bytes = 0
        self._messages: deque[str] = deque(maxlen=100)
        self._dropped_chunks = self._dropped_samples = 0
        self._has_ended = False
        self._error: Exception | None = None

    def chunks(self, stop: Event) -> Iterator[Chunk | None]:
        """Chunks, and None when the stream breaks or pauses, until it ends or `stop` is set."""
        finished = Event()
        # A daemon, because a read of standard input cannot be interrupted.
        Thread(target=self._read, args=(finished,), daemon=True).start()
        next_sample: int | None = None
        heard_s = 0.0
        try:
            while True:
                if stop.is_set():
                    finished.set()
                arrivals, has_ended = self._take()
                if arrivals:
                    if next_sample not in (None, arrivals[0].first_sample):
                        yield None
                    chunk = self._decode(arrivals)
                    next_sample, heard_s = chunk.first_sample + chunk.iq.size, arrivals[-1].monotonic_s
                    yield chunk
                elif has_ended or finished.is_set():
                    break
                elif next_sample is not None and time.monotonic() - heard_s > PAUSE_S:
                    next_sample = None
                    yield None
        finally:
            finished.set()
        if isinstance(self._error, OSError | UnicodeError):
            cause = getattr(self._error, "strerror", None) or self._error
            raise RecordingError(f"{self._source.name}: {cause}") from self._error
        if self._error is not None:
            raise self._error

    def _take(self) -> tuple[list[_Arrival], bool]:
        """Unbroken arrivals that make about one chunk, and whether the source has ended."""
        arrivals: list[_Arrival] = []
        count = 0
        with self._changed:
            self._changed.wait_for(lambda: self._backlog or self._has_ended, _POLL_S)
            while self._backlog and count < CHUNK_SAMPLES:
                if arrivals and self._backlog[0].first_sample != arrivals[0].first_sample + count:
                    break
                arrivals.append(self._backlog.popleft())
                count += len(arrivals[-1].data) // self._sample_bytes
            self._backlog_bytes -= count * self._sample_bytes
            if self._dropped_chunks:
                amount = f"{self._dropped_chunks} chunks ({self._dropped_samples} samples)"
                self._messages.append(f"fell behind: dropped {amount}")
                self._dropped_chunks = self._dropped_samples = 0
            has_ended = self._has_ended
            self._changed.notify_all()
        while self._messages:
            self._notify(self._messages.popleft())
        return arrivals, has_ended

    def _decode(self, arrivals: list[_Arrival]) -> Chunk:
        stored = np.frombuffer(bytearray().join(arrival.data for arrival in arrivals), np.uint8)
        components = self._source.sample_format.decode(stored)
        if self._source.sample_format.kind == "f":
            was_clean = not self._screen.saw_non_finite
            components = self._screen(components)
            if was_clean and self._screen.saw_non_finite:
                self._notify("NaN or infinite samples are read as zero")
        return Chunk(components.view(np.complex64), arrivals[0].first_sample, arrivals[-1].epoch_s)

    def _read(self, finished: Event) -> None:
        partial = b""
        was_disconnected = False
        try:
            for event in self._source.events(finished):
                match event:
                    case bytes():
                        data = partial + event
                        whole = len(data) - len(data) % self._sample_bytes
                        partial = data[whole:]
                        if whole:
                            self._put(self._stamp(data[:whole], was_disconnected), finished)
                            was_disconnected = False
                    case Lost(sample_count):
                        self._next_sample += sample_count
                        self._messages.append(f"the sender dropped {sample_count} samples")
                    case Disconnected(message):
                        partial, was_disconnected = b"", True
                        self._messages.append(message)
                    case str():
                        self._messages.append(event)
        except Exception as error:
            self._error = error
        with self._changed:
            self._has_ended = True
            self._changed.notify_all()

    def _stamp(self, data: bytes, was_disconnected: bool) -> _Arrival:
        count = len(data) // self._sample_bytes
        rate_hz, now_s = self._source.sample_rate_hz, time.time()
        if was_disconnected and self._next_sample:
            # Only the time of day tells how long the break was. One sample at least marks it as a break.
            epoch_s = self._clock.epoch_s
            due = round((now_s - epoch_s) * rate_hz) - count if rate_hz and epoch_s else 0
            self._next_sample = max(self._next_sample + 1, due)
        first_sample = self._next_sample
        self._next_sample += count
        if rate_hz:
            self._clock.observe(now_s, self._next_sample / rate_hz)
        return _Arrival(data, first_sample, self._clock.epoch_s, time.monotonic())

    def _put(self, arrival: _Arrival, finished: Event) -> None:
        self._started_s = self._started_s or arrival.monotonic_s
        with self._changed:
            if self._backlog and self._is_behind(arrival):
                if self._can_wait is None:
                    stream_s = arrival.first_sample / (self._source.sample_rate_hz or 1)
                    self._can_wait = stream_s > _REPLAY_PACE * (arrival.monotonic_s - self._started_s)
                if not self._can_wait:
                    self._drop_backlog()
            while self._backlog_bytes >= MAX_BACKLOG_BYTES and not finished.is_set():
                self._changed.wait(_POLL_S)
            self._backlog.append(arrival)
            self._backlog_bytes += len(arrival.data)
            self._changed.notify_all()

    def _is_behind(self, arrival: _Arrival) -> bool:
        waited_s = arrival.monotonic_s - self._backlog[0].monotonic_s
        return self._backlog_bytes >= MAX_BACKLOG_BYTES or waited_s > MAX_BACKLOG_S

    def _drop_backlog(self) -> None:
        """All of it: one long gap cuts fewer signals than many short ones, and what follows is fresh."""
        self._dropped_chunks += len(self._backlog)
        self._dropped_samples += self._backlog_bytes // self._sample_bytes
        self._backlog.clear()
        self._backlog_bytes = 0
