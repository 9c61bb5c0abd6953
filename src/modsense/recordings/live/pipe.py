"""Samples on standard input, or any other file descriptor."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from threading import Event

from modsense.errors import UsageError
from modsense.recordings.formats import SampleFormat
from modsense.recordings.live.source import READ_BYTES, SourceEvent


class PipeSource:
    name = "standard input"

    def __init__(self, descriptor: int, sample_format: SampleFormat, sample_rate_hz: float | None) -> None:
        if os.isatty(descriptor):
            raise UsageError("standard input is a terminal; pipe a receiver into it, such as rtl_sdr -")
        self._descriptor = descriptor
        self.sample_format = sample_format
        self.sample_rate_hz = sample_rate_hz
        is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
        self.can_wait = True if is_file or sample_rate_hz is None else None
        if sys.platform == "linux":
            import fcntl

            # The default 64 KiB is under 2 ms of a HackRF, less than a thread may wait for its turn.
            with suppress(OSError):
                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, READ_BYTES)

    def events(self, stop: Event) -> Iterator[SourceEvent]:
        while not stop.is_set() and (data := os.read(self._descriptor, READ_BYTES)):
            yield data
