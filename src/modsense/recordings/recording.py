"""One channel of samples, with its rate and centre and where those came from."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from modsense.errors import RecordingError, UsageError
from modsense.recordings.analytic import read_analytic
from modsense.recordings.screening import Screen

CHUNK_SAMPLES = 1 << 18
# SigMF's bound on rates and frequencies.
MAX_HZ = 1e12


class Origin(StrEnum):
    """Where a rate or a centre frequency was found, from the most trusted to the least."""

    OPTION = "option"
    METADATA = "metadata"
    HEADER = "header"
    NAME = "name"


class Samples(Protocol):
    """What a Recording reads from."""

    sample_count: int
    channel_count: int
    is_complex: bool
    is_float: bool

    def components(self, channel: int, start_sample: int, count: int) -> NDArray[np.float32]:
        """Contiguous values with a full scale of 1: I and Q in turn, or real samples."""


@dataclass(frozen=True)
class Segment:
    """An unbroken stretch of samples at one tuning."""

    start_sample: int
    sample_count: int
    center_hz: float | None


def check_tuning(sample_rate_hz: float | None, center_hz: float | None) -> None:
    if sample_rate_hz is not None and not 1 / MAX_HZ <= sample_rate_hz <= MAX_HZ:
        raise UsageError(f"the sample rate must be above 0 and at most 1 THz, got {sample_rate_hz:g} Hz")
    if center_hz is not None and not math.fabs(center_hz) <= MAX_HZ:
        raise UsageError(f"the centre frequency must be within 1 THz of zero, got {center_hz:g} Hz")


@dataclass(frozen=True)
class Recording:
    """One channel of a file or array. Real samples are read as their analytic signal.

    `name` is what messages call it, and `member` its name inside an archive.
    """

    name: str
    samples: Samples = field(repr=False)
    segments: tuple[Segment, ...]
    sample_rate_hz: float | None = None
    rate_origin: Origin | None = None
    center_origin: Origin | None = None
    channel: int = 0
    member: str | None = None

    @classmethod
    def of(cls, name: str, samples: Samples) -> Self:
        """The first channel, with no rate or centre yet."""
        return cls(name, samples, (Segment(0, samples.sample_count, None),))

    @property
    def sample_count(self) -> int:
        return self.samples.sample_count

    @property
    def center_hz(self) -> float | None:
        """The first known centre; `segments` has each."""
        return next((part.center_hz for part in self.segments if part.center_hz is not None), None)

    @property
    def saw_non_finite(self) -> bool:
        """Whether any NaN or infinite value has been read as zero so far."""
        return self._screen.saw_non_finite

    def note_non_finite(self) -> None:
        """For when a copy of this recording, in another process, has read one."""
        self._screen.saw_non_finite = True

    def tuned(self, origin: Origin, sample_rate_hz: float | None, center_hz: float | None) -> Self:
        """With each value that is given, unless a more trusted source has set it."""
        trust = [*Origin, None].index
        tuned = self
        if sample_rate_hz is not None and trust(origin) <= trust(self.rate_origin):
            tuned = replace(tuned, sample_rate_hz=float(sample_rate_hz), rate_origin=origin)
        if center_hz is not None and trust(origin) <= trust(self.center_origin):
            segments = tuple(replace(part, center_hz=float(center_hz)) for part in self.segments)
            tuned = replace(tuned, segments=segments, center_origin=origin)
        return tuned

    def read(self, start_sample: int, count: int) -> NDArray[np.complex64]:
        """Up to `count` finite samples with a full scale of 1; fewer where the recording ends."""
        if start_sample < 0 or count < 0:
            raise UsageError(f"start_sample and count cannot be negative, got {start_sample} and {count}")
        count = min(count, self.sample_count - start_sample)
        if count <= 0:
            return np.empty(0, np.complex64)
        if self.samples.is_complex:
            return self._components(start_sample, count).view(np.complex64)
        return read_analytic(self._components, self.sample_count, start_sample, count)

    def chunks(self, segment: Segment, chunk_samples: int = CHUNK_SAMPLES) -> Iterator[NDArray[np.complex64]]:
        stop = segment.start_sample + segment.sample_count
        for start in range(segment.start_sample, stop, chunk_samples):
            yield self.read(start, min(chunk_samples, stop - start))

    @cached_property
    def _screen(self) -> Screen:
        return Screen(self.name)

    def _components(self, start_sample: int, count: int) -> NDArray[np.float32]:
        try:
            components = self.samples.components(self.channel, start_sample, count)
        except OSError as error:
            raise RecordingError(f"{self.name}: {error.strerror}") from error
        return self._screen(components) if self.samples.is_float else components
