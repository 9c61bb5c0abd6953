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
SHORT_WINDOW_SAMPLES, SHORT_WINDOWS = 1 << 17, {"sample_rate_hz": 250e3, "latency_s": 1}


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


@pytest.mark.parametrize("settings", [{}, SHORT_WINDOWS])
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


def test_a_steady_signal_is_read_by_the_network_only_now_and_then(Air, monkeypatch):
    model, read_counts = modsense.load_model(), []
    scores = model.scores
    monkeypatch.setattr(model, "scores", lambda frames: read_counts.append(len(frames)) or scores(frames))
    air = Air(32 * SHORT_WINDOW_SAMPLES)
    air.add(air.qpsk(air.iq.size, 8), offset=-0.2, power_db=10)
    stream = modsense.SignalStream(model, **SHORT_WINDOWS)
    (sighting,) = stream.push(air.iq) + stream.flush()
    assert (sighting.signal.modulation, sighting.signal.sample_count) == ("QPSK", air.iq.size)
    assert sighting.signal.power_dbfs == pytest.approx(10, abs=0.1)
    assert sum(read_counts) < 32


def test_what_happens_beside_and_after_a_remembered_signal_is_still_seen(Air):
    air, part = Air(16 * SHORT_WINDOW_SAMPLES), 4 * SHORT_WINDOW_SAMPLES
    air.add(air.qpsk(part, 8), offset=-0.2, power_db=10)
    air.add(air.fsk(20_000, 40, 2), start=part // 2, offset=-0.05, power_db=-3)
    # After a short silence, another signal takes the channel, with the same spectrum and power.
    air.add(air.linear([-1, 1], part, 8), start=part + 10_000, offset=-0.2, power_db=10)
    air.add(air.ofdm(air.iq.size, 512, 64), offset=0.25, power_db=5)
    signals = sorted(
        (each.signal for each in run(air.iq, 50_000, **SHORT_WINDOWS)), key=lambda each: each.band
    )
    found = {each.modulation: (each.start_sample, each.sample_count) for each in signals}
    expected = {
        "QPSK": (0, part),
        "BPSK": (part + 10_000, part),
        "2FSK": (part // 2, 20_000),
        "OFDM": (0, air.iq.size),
    }
    assert len(signals) == len(expected)
    assert found == {name: pytest.approx(span, abs=300) for name, span in expected.items()}


@pytest.mark.parametrize("samples_per_chip", [8, 19])
def test_slow_lora_is_one_signal_with_its_whole_band(Air, samples_per_chip):
    count = 20 * 4096 * samples_per_chip
    air = Air(count + 100_000)
    air.add(air.lora(count, 4096, samples_per_chip), start=30_000, offset=0.2, power_db=5)
    (signal,) = modsense.classify(air.iq)
    assert (signal.modulation, signal.sample_count) == ("CSS", pytest.approx(count, rel=0.01))
    assert signal.band == pytest.approx(0.2 + np.array([-0.5, 0.5]) / samples_per_chip, abs=0.004)


def test_lora_in_neighbouring_channels_stays_apart(Air):
    air = Air(700_000)
    for offset in (0.1, 0.2):
        air.add(air.lora(600_000, 2048, 16), start=30_000, offset=offset, power_db=5)
    centres = sorted(np.mean(each.band) for each in modsense.classify(air.iq))
    assert centres == pytest.approx([0.1, 0.2], abs=0.004)
