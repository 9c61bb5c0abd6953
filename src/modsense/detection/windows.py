"""Regroup chunks of any size into the fixed, overlapping windows that the detector works on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from modsense.dsp.spectra import Iq

WINDOW_SAMPLES = 1 << 20
OVERLAP_SHARE = 1 / 8


@dataclass(frozen=True)
class Window:
    """Signals that start at `next_start_sample` or later are left to the next window."""

    iq: Iq
    start_sample: int
    next_start_sample: int


class Windows:
    """Windows begin at set sample counts, so results cannot depend on how the samples arrive."""

    def __init__(self, window_samples: int, first_sample: int) -> None:
        self.overlap_samples = int(window_samples * OVERLAP_SHARE)
        self._buffer = np.empty(window_samples, np.complex64)
        self._filled, self._start_sample = 0, first_sample

    def push(self, chunk: Iq) -> Iterator[Window]:
        """Each window's samples are valid only until the next is asked for."""
        size = self._buffer.size
        while chunk.size:
            taken = min(chunk.size, size - self._filled)
            self._buffer[self._filled : self._filled + taken] = chunk[:taken]
            self._filled, chunk = self._filled + taken, chunk[taken:]
            if self._filled == size:
                next_start_sample = self._start_sample + size - self.overlap_samples
                yield Window(self._buffer, self._start_sample, next_start_sample)
                self._buffer[: self.overlap_samples] = self._buffer[-self.overlap_samples :]
                self._filled, self._start_sample = self.overlap_samples, next_start_sample

    def flush(self) -> Window:
        """Whatever is left."""
        stop_sample = self._start_sample + self._filled
        window = Window(self._buffer[: self._filled], self._start_sample, stop_sample)
        self._filled, self._start_sample = 0, stop_sample
        return window
