"""What a picture or a page of a report shows: one channel of a recording, with its signals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest

from modsense.recordings import Recording
from modsense.reports.emitters import gather
from modsense.reports.overview import Overview, survey
from modsense.reports.units import printable
from modsense.signals import Signal


@dataclass(frozen=True)
class Scale:
    """An axis, on which samples or cycles per sample read as `origin + step * value`."""

    name: str
    unit: str
    step: float = 1.0
    origin: float = 0.0

    def __call__(self, value: float) -> float:
        return self.origin + self.step * value


@dataclass(frozen=True)
class Subject:
    recording: Recording
    signals: Sequence[Signal]
    on_progress: Callable[[float], None] = lambda _share: None

    @cached_property
    def overview(self) -> Overview:
        return survey(self.recording, self.on_progress)

    @cached_property
    def ranked(self) -> list[Signal]:
        """Who gets room first: the strongest burst of every emitter, then the second of each, and so on."""
        emitters = gather(self.signals)
        for bursts in emitters:
            bursts.sort(key=lambda signal: -signal.snr_db)
        emitters.sort(key=lambda bursts: -bursts[0].snr_db)
        return [signal for signal in chain.from_iterable(zip_longest(*emitters)) if signal]

    @property
    def title(self) -> str:
        recording = self.recording
        channel = recording.channel if recording.samples.channel_count > 1 else None
        return title_of(recording.name, recording.member, channel)

    @property
    def breaks(self) -> list[int]:
        """The samples at which the receiver was retuned or restarted."""
        return [segment.start_sample for segment in self.recording.segments[1:]]

    @property
    def time(self) -> Scale:
        rate_hz = self.recording.sample_rate_hz
        return Scale("Time", "s", 1 / rate_hz) if rate_hz else Scale("Time", "samples")

    @property
    def frequency(self) -> Scale:
        """Absolute only when one centre holds for the whole recording."""
        rate_hz = self.recording.sample_rate_hz
        center_hz, *others = {segment.center_hz for segment in self.recording.segments}
        if rate_hz is None:
            return Scale("Offset from centre", "fs")
        if center_hz is None or others:
            return Scale("Offset from centre", "Hz", rate_hz)
        return Scale("Frequency", "Hz", rate_hz, center_hz)


def title_of(path: str, member: str | None, channel: int | None) -> str:
    title = printable(path if member is None else f"{path}: {member}")
    return title if channel is None else f"{title}, channel {channel}"
