"""Samples in, signals out, in memory that does not grow."""

import math

import numpy as np

from modsense.detection.windows import WINDOW_SAMPLES, Windows
from modsense.dsp.spectra import Iq
from modsense.models.model import Model
from modsense.pipeline.findings import Searcher
from modsense.pipeline.linking import Linker
from modsense.signals import Sighting

SHORTEST_WINDOW_SAMPLES = 1 << 13


class SignalStream:
    """Finds and names the signals in chunks of samples, which may be of any size.

    With `latency_s` and a sample rate, a signal is reported within about that long of its end. The price
    is shorter windows, which see less of a weak or slow signal at once.
    """

    def __init__(
        self,
        model: Model,
        *,
        sample_rate_hz: float | None = None,
        center_hz: float | None = None,
        first_sample: int = 0,
        latency_s: float | None = None,
    ) -> None:
        self._searcher = Searcher(model)
        window_samples = WINDOW_SAMPLES
        if latency_s and sample_rate_hz:
            window_samples = 2 ** math.floor(math.log2(latency_s * sample_rate_hz / 1.25))
            window_samples = min(WINDOW_SAMPLES, max(SHORTEST_WINDOW_SAMPLES, window_samples))
        self._windows = Windows(window_samples, first_sample)
        self._linker = Linker(model.card, self._windows.overlap_samples, sample_rate_hz, center_hz)

    def push(self, chunk: Iq) -> list[Sighting]:
        """The signals that have now ended."""
        windows = self._windows.push(np.asarray(chunk))
        return [each for window in windows for each in self._linker.add(self._searcher.search(window))]

    def ongoing(self) -> list[Sighting]:
        """What is known so far of the signals that have not ended."""
        return self._linker.ongoing()

    def flush(self) -> list[Sighting]:
        """End the stream, and with it every signal."""
        return self._linker.add(self._searcher.search(self._windows.flush())) + self._linker.close()
