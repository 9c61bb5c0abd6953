"""What every live source gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from threading import Event
from typing import Protocol

from modsense.recordings.formats import SampleFormat

READ_BYTES = 1 << 20


@dataclass(frozen=True)
class Lost:
    """Samples that the sender counted but never delivered."""

    sample_count: int


@dataclass(frozen=True)
class Disconnected:
    """The stream broke for an unknown number of samples."""

    message: str


# Bytes of samples, which may end inside one; a break in them; or a message for the user.
SourceEvent = bytes | Lost | Disconnected | str


class Source(Protocol):
    name: str
    sample_format: SampleFormat
    sample_rate_hz: float | None
    # Whether the sender waits for us; None where only its pace can tell.
    can_wait: bool | None

    def events(self, stop: Event) -> Iterator[SourceEvent]:
        """Until the stream ends for good or `stop` is set."""
