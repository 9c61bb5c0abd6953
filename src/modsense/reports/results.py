"""What the reports describe: a classified file, a failed one, or a signal heard live."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import datetime

from modsense.recordings.recording import Origin, Segment
from modsense.signals import Sighting, Signal


@dataclass(frozen=True)
class Result:
    """One recording. `channels` holds each channel's signals, and `member` its name inside an archive."""

    path: str
    channels: tuple[tuple[Signal, ...], ...]
    segments: tuple[Segment, ...]
    sample_rate_hz: float | None = None
    center_hz: float | None = None
    rate_origin: Origin | None = None
    center_origin: Origin | None = None
    member: str | None = None
    notes: tuple[str, ...] = ()

    def center_at(self, sample: int) -> float | None:
        index = bisect_right(self.segments, sample, key=lambda segment: segment.start_sample)
        return self.segments[index - 1].center_hz


@dataclass(frozen=True)
class Failure:
    path: str
    cause: str

    @property
    def message(self) -> str:
        return f"{self.path}: {self.cause}"


Outcome = Result | Failure


@dataclass(frozen=True)
class TimedSighting:
    """`time` is when the signal began, in UTC; without a sample rate, when it was reported."""

    time: datetime
    sighting: Sighting
