"""Ties a stream's sample count to the time of day."""

from collections import deque

_WINDOW_S = 1.0
_TOLERANCE_S = 0.1
# Twice the error of a poor crystal.
_MAX_DRIFT = 2e-4


class SampleClock:
    """Estimates when sample 0 was taken, from the times at which chunks arrive.

    A chunk can arrive late but never early, so the least delayed recent chunk tells the time. That
    follows a drifting crystal and samples lost unannounced. A replay faster than real time cannot
    pull the estimate back further than a crystal could.
    """

    def __init__(self) -> None:
        self.epoch_s: float | None = None
        self._first_epoch_s = 0.0
        # (arrival, epoch) with rising epochs, so that the first is the window's least.
        self._recent: deque[tuple[float, float]] = deque()

    def observe(self, arrival_s: float, stream_s: float) -> None:
        """The samples up to `stream_s` into the stream had come by the POSIX time `arrival_s`."""
        epoch_s = arrival_s - stream_s
        if self.epoch_s is None:
            self.epoch_s = self._first_epoch_s = epoch_s
        while self._recent and self._recent[-1][1] >= epoch_s:
            self._recent.pop()
        self._recent.append((arrival_s, epoch_s))
        while self._recent[0][0] < arrival_s - _WINDOW_S:
            self._recent.popleft()
        earliest_s = self._first_epoch_s - _MAX_DRIFT * (arrival_s - self._first_epoch_s)
        estimate_s = max(self._recent[0][1], earliest_s)
        if abs(estimate_s - self.epoch_s) > _TOLERANCE_S:
            self.epoch_s = estimate_s
