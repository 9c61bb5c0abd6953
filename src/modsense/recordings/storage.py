"""Samples that lie in stretches of a file, read without holding the file in memory."""

import tempfile
import threading
import weakref
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from modsense.errors import RecordingError
from modsense.recordings.formats import SampleFormat


class ScratchFile:
    """A nameless temporary file, gone once nothing refers to it or the process dies."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    @contextmanager
    def open(self, _mode: str) -> Iterator[IO[bytes]]:
        with self._lock:
            yield self._file


class Extent(NamedTuple):
    start_byte: int
    byte_count: int


@dataclass(frozen=True)
class Blob:
    """A whole file, or a member of an archive."""

    file: Path | ScratchFile
    extent: Extent

    @classmethod
    def of(cls, path: Path) -> "Blob":
        return cls(path, Extent(0, path.stat().st_size))

    def read(self) -> bytes:
        with self.file.open("rb") as stream:
            stream.seek(self.extent.start_byte)
            return stream.read(self.extent.byte_count)


class StoredSamples:
    """Interleaved channels in one or more extents of a file. A cut-off last sample is left out."""

    def __init__(
        self,
        file: Path | ScratchFile,
        extents: Iterable[Extent],
        sample_format: SampleFormat,
        channel_count: int = 1,
    ) -> None:
        self.file = file
        self.sample_format = sample_format
        self.channel_count = channel_count
        self.is_complex = sample_format.is_complex
        self.is_float = sample_format.kind == "f"
        self._frame_bytes = frame_bytes = sample_format.sample_bytes * channel_count
        self.extents = [
            Extent(start, size - size % frame_bytes) for start, size in extents if size >= frame_bytes
        ]
        self.first_samples = [0, *accumulate(size // frame_bytes for _, size in self.extents)]
        self.sample_count = self.first_samples[-1]

    def components(self, channel: int, start_sample: int, count: int) -> NDArray[np.float32]:
        stored = np.empty(count * self._frame_bytes, np.uint8)
        index = bisect_right(self.first_samples, start_sample) - 1
        skipped_bytes = (start_sample - self.first_samples[index]) * self._frame_bytes
        unfilled = stored.data
        with self.file.open("rb") as stream:
            while len(unfilled):
                start_byte, byte_count = self.extents[index]
                part = unfilled[: byte_count - skipped_bytes]
                stream.seek(start_byte + skipped_bytes)
                if stream.readinto(part) < len(part):  # type: ignore[attr-defined]
                    raise RecordingError(f"{self.file}: became shorter while it was being read")
                unfilled, index, skipped_bytes = unfilled[len(part) :], index + 1, 0
        by_channel = stored.reshape(count, self.channel_count, self.sample_format.sample_bytes)
        return self.sample_format.decode(by_channel[:, channel].ravel())
