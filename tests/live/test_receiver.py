import re
from threading import Event

import numpy as np
import pytest

from modsense.recordings.formats import parse_format
from modsense.recordings.live.clock import SampleClock
from modsense.recordings.live.receiver import MAX_BACKLOG_BYTES, Receiver

BLOCK_SAMPLES = 1 << 17
BLOCK_COUNT = 100


class CountingSource:
    """Each sample holds the number of its block. It floods the receiver once `go` is set."""

    name = "counter"
    sample_format = parse_format("cf32")

    def __init__(self, can_wait, sample_rate_hz):
        self.can_wait, self.sample_rate_hz = can_wait, sample_rate_hz
        self.go, self.overflowed = Event(), Event()

    def events(self, stop):
        for number in range(BLOCK_COUNT):
            if (number - 1) * BLOCK_SAMPLES * 8 == MAX_BACKLOG_BYTES and self.can_wait is not False:
                self.overflowed.set()
            yield np.full(BLOCK_SAMPLES, number, np.complex64).tobytes()
            self.go.wait()
        self.overflowed.set()


def read_too_slowly(source):
    """How many samples arrive, and the messages, when the consumer stalls after its first chunk."""
    messages, count = [], 0
    for chunk in filter(None, Receiver(source, messages.append).chunks(Event())):
        source.go.set()
        source.overflowed.wait()
        blocks = (chunk.first_sample + np.array([0, chunk.iq.size - 1])) // BLOCK_SAMPLES
        assert list(chunk.iq[[0, -1]]) == list(blocks)
        count += chunk.iq.size
    return count, messages


def test_falling_behind_drops_whole_chunks_and_keeps_the_count_right():
    count, (message,) = read_too_slowly(CountingSource(False, 1e6))
    chunks, samples = map(int, re.findall(r"\d+", message))
    assert samples == chunks * BLOCK_SAMPLES == BLOCK_COUNT * BLOCK_SAMPLES - count
    assert (count - BLOCK_SAMPLES) * 8 <= MAX_BACKLOG_BYTES


@pytest.mark.parametrize("can_wait", [True, None], ids=["file", "replay through a pipe"])
def test_a_sender_that_can_wait_loses_nothing(can_wait):
    assert read_too_slowly(CountingSource(can_wait, 1e3)) == (BLOCK_COUNT * BLOCK_SAMPLES, [])


def epoch_after(arrivals_s, stream_s):
    clock = SampleClock()
    for arrival, stream in zip(arrivals_s, stream_s, strict=True):
        clock.observe(1e9 + arrival, stream)
    return clock.epoch_s - 1e9


@pytest.mark.parametrize("error", [-1e-4, 0, 1e-4])
def test_the_clock_follows_a_crystal_for_hours_through_jitter(error):
    true_s = np.arange(0, 4 * 3600, 0.25)
    delays_s = np.random.default_rng(0).exponential(0.02, true_s.size)
    epoch_s = epoch_after(true_s + delays_s, true_s * (1 + error))
    assert epoch_s == pytest.approx(-error * true_s[-1], abs=0.15)


def test_the_clock_tells_a_loss_from_a_delay():
    stream_s = np.arange(0, 20, 0.1)
    assert epoch_after(stream_s + 5 * (stream_s > 10), stream_s) == pytest.approx(5)
    held_up_s = np.where((stream_s > 10) & (stream_s < 15), 15, stream_s)
    assert epoch_after(held_up_s, stream_s) == pytest.approx(0, abs=0.11)


def test_a_fast_replay_keeps_the_spacing_of_its_samples():
    stream_s = np.arange(0, 100, 0.1)
    assert epoch_after(stream_s / 50, stream_s) == 0
