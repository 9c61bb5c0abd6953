"""Signals that outlast a window, and chunks of any size."""

import tracemalloc

import numpy as np
import pytest

import modsense
from modsense.detection.windows import OVERLAP_SHARE, WINDOW_SAMPLES
from modsense.pipeline.stretches import OVERLAP_SAMPLES, STRETCH_SAMPLES

COUNT = 2_600_000
STEP = int(WINDOW_SAMPLES * (1 - OVERLAP_SHARE))
# Across the start of the second window, inside the overlap, and across the end of the first.
BURST_STARTS = (STEP - 15_000, STEP + 50_000, WINDOW_SAMPLES - 15_000)


@pytest.fixture(scope="module")
def band(Air):
    air = Air(COUNT)
    air.add(air.qpsk(COUNT, 50), offset=-0.2)
    air.add(air.fsk(1_500_000, 100, 2), start=500_000, offset=0.35)
    for start in BURST_STARTS:
        air.add(air.linear([-1, 1], 30_000, 20), start=start, offset=0.1, power_db=3)
    return air.iq


def run(iq, chunk_samples, **settings):
    stream = modsense.SignalStream(modsense.load_model(), **settings)
    found = [
        each for start in range(0, iq.size, chunk_samples) for each in stream.push(iq[start:][:chunk_samples])
    ]
    return sorted(found + stream.flush(), key=lambda each: each.signal.start_sample)


@pytest.mark.parametrize("settings", [{}, {"sample_rate_hz": 250e3, "latency_s": 1}])
def test_each_signal_is_reported_once_and_whole(band, settings):
    signals = [each.signal for each in run(band, COUNT, **settings)]
    expected = [("QPSK", 0, COUNT, 0), ("2FSK", 500_000, 1_500_000, 0)]
    expected += [("BPSK", start, 30_000, 3) for start in BURST_STARTS]
    assert [signal.modulation for signal in signals] == [name for name, *_ in expected]
    for signal, (_, start, count, power_db) in zip(signals, expected, strict=True):
        assert (signal.start_sample, signal.sample_count) == pytest.approx((start, count), abs=300)
        assert signal.power_dbfs == pytest.approx(power_db, abs=0.3)


@pytest.mark.parametrize("chunk_samples", [509, 65_536, WINDOW_SAMPLES + 1])
def test_chunk_size_changes_nothing(band, chunk_samples):
    assert run(band, chunk_samples) == run(band, COUNT)


def test_a_continuous_signal_keeps_its_id(band):
    stream = modsense.SignalStream(modsense.load_model(), first_sample=7000)
    stream.push(band[:WINDOW_SAMPLES])
    (early,) = (each for each in stream.ongoing() if each.signal.modulation == "QPSK")
    (last,) = (each for each in stream.push(band[WINDOW_SAMPLES:]) + stream.flush() if each.id == early.id)
    assert (early.final, last.final) == (False, True)
    assert (last.signal.start_sample, last.signal.sample_count) == (7000, COUNT)


def test_nothing_piles_up(Air):
    air = Air(1 << 16)
    air.add(air.qpsk(1 << 16, 16), offset=0.25)
    stream = modsense.SignalStream(modsense.load_model(), sample_rate_hz=100e3, latency_s=1)
    tracemalloc.start()
    held_bytes = []
    for _ in range(40):
        stream.push(air.iq)
        held_bytes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert np.median(held_bytes[30:]) < np.median(held_bytes[5:15]) + air.iq.nbytes


@pytest.mark.parametrize("extra_samples", [-1, 0, 1, 400_000])
def test_a_recording_searched_in_stretches_gives_what_a_stream_does(Air, extra_samples):
    air = Air(STRETCH_SAMPLES + OVERLAP_SAMPLES + extra_samples)
    air.add(air.qpsk(300_000, 50), start=air.iq.size - 300_000, offset=-0.2)
    air.add(air.fsk(30_000, 100, 2), start=STRETCH_SAMPLES - 15_000, offset=0.35)
    signals = modsense.classify(air.iq)
    assert len(signals) == 2
    assert signals == [each.signal for each in run(air.iq, 100_000)]
