"""From samples to named signals, with the shipped model."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import resample_poly

import modsense

QAM16 = [complex(i, q) for i in (-3, -1, 1, 3) for q in (-3, -1, 1, 3)]
SIGNALS = {
    "BPSK": lambda air, count: air.linear([-1, 1], count, 12),
    "QPSK": lambda air, count: air.qpsk(count, 12),
    "8PSK": lambda air, count: air.linear(np.exp(0.25j * np.pi * np.arange(8)), count, 12),
    "16QAM": lambda air, count: air.linear(QAM16, count, 12),
    "2FSK": lambda air, count: air.fsk(count, 60, 3),
    "MSK": lambda air, count: air.fsk(count, 12, 0.5),
    "OOK": lambda air, count: air.pulses(count, 100),
    "OFDM": lambda air, count: air.ofdm(count, 512, 52),
    "CSS": lambda air, count: air.lora(count, 128, 10),
    "CW": lambda air, count: np.ones(count),
}


def burst(Air, name):
    air = Air(70_000)
    return air.add(SIGNALS[name](air, 40_000), start=15_000, offset=0.13, power_db=10).iq


def labels(signals):
    return [signal.modulation for signal in signals]


@pytest.mark.parametrize("name", SIGNALS)
def test_a_burst_is_named(Air, name):
    assert labels(modsense.classify(burst(Air, name))) == [name]


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(
    name=st.sampled_from(list(SIGNALS)),
    gain_db=st.floats(-100, 80),
    phase_rad=st.floats(0, 6.28),
    shift=st.floats(-0.1, 0.7),
    is_swapped=st.booleans(),
    up=st.integers(3, 8),
)
def test_the_label_does_not_depend_on_how_it_was_recorded(
    Air, name, gain_db, phase_rad, shift, is_swapped, up
):
    iq = resample_poly(burst(Air, name), up, 4)
    iq = iq * 10 ** (gain_db / 20) * np.exp(1j * (phase_rad + 2 * np.pi * shift * np.arange(iq.size)))
    assert labels(modsense.classify(iq.imag + 1j * iq.real if is_swapped else iq)) == [name]


def test_measurements_are_in_the_user_s_units(Air):
    (signal,) = modsense.classify(burst(Air, "QPSK"), sample_rate_hz=2.4e6, center_hz=100e6)
    assert (signal.start_s, signal.duration_s) == pytest.approx((15_000 / 2.4e6, 40_000 / 2.4e6), rel=0.005)
    assert (signal.offset_hz, signal.frequency_hz) == pytest.approx((312e3, 100.312e6), abs=3e3)
    assert signal.symbol_rate_hz == pytest.approx(200e3, rel=1e-3)
    assert signal.power_dbfs == pytest.approx(10, abs=0.2)
    assert signal.snr_db == pytest.approx(10 - 10 * np.log10(signal.bandwidth_hz / 2.4e6), abs=0.5)
    assert signal.candidates[0].modulation == "QPSK"
    assert signal.family_confidence >= signal.confidence


@pytest.mark.parametrize(("samples_per_symbol", "index"), [(12, 0.5), (20, 1), (60, 3), (300, 25)])
def test_fsk_gives_its_symbol_rate_and_deviation(Air, samples_per_symbol, index):
    air = Air(70_000)
    air.add(air.fsk(40_000, samples_per_symbol, index), start=15_000, offset=0.13, power_db=10)
    (signal,) = modsense.classify(air.iq, sample_rate_hz=1e6)
    assert signal.symbol_rate_hz == pytest.approx(1e6 / samples_per_symbol, rel=0.002)
    assert signal.deviation_hz == pytest.approx(index / 2 * 1e6 / samples_per_symbol, rel=0.03)


def test_without_a_rate_only_the_units_are_missing(Air):
    iq = burst(Air, "2FSK")
    (timed,) = modsense.classify(iq, sample_rate_hz=48e3, center_hz=7e6)
    units = (
        "start_s",
        "duration_s",
        "offset_hz",
        "frequency_hz",
        "bandwidth_hz",
        "symbol_rate_hz",
        "deviation_hz",
    )
    assert modsense.classify(iq) == [replace(timed, **dict.fromkeys(units))]


@pytest.mark.parametrize("count", [1, 100, 300, 4000, 50_000, 3_000_000])
def test_white_noise_gives_no_signal(Air, count):
    assert modsense.classify(Air(count).iq) == []


@pytest.mark.parametrize("level", [0, 1, -0.0039 + 0.3j, 0.7071 - 0.013j, 1234.567j])
def test_silence_gives_no_signal(level):
    assert modsense.classify(np.full(50_000, level, np.complex64)) == []


@pytest.mark.parametrize("name", SIGNALS)
def test_a_burst_with_no_noise_at_all_is_named(Air, name):
    air = Air(70_000)
    air.iq[:] = 0
    assert labels(modsense.classify(air.add(SIGNALS[name](air, 40_000), start=15_000, offset=0.13).iq)) == [
        name
    ]


@pytest.mark.parametrize("name", ["BPSK", "QPSK", "MSK"])
def test_a_packet_of_100_symbols_is_named(Air, name):
    air = Air(30_000)
    air.add(SIGNALS[name](air, 1200), start=11_000, offset=-0.2, power_db=10)
    assert labels(modsense.classify(air.iq)) == [name]


def test_a_signal_that_fills_the_recording_is_named(Air):
    air = Air(100_000)
    assert labels(modsense.classify(air.add(air.ofdm(100_000, 128, 128), power_db=15).iq)) == ["OFDM"]


def test_offsets_spurs_images_and_harmonics_are_not_signals(Air):
    air = Air(200_000)
    air.add(air.fsk(80_000, 100, 1), start=50_000, offset=0.11, power_db=30)
    air.add(np.ones(200_000), offset=-0.42, power_db=-10)
    iq = air.iq + 0.05 * air.iq.conj() + (2 + 3j)
    (signal,) = modsense.classify(
        np.clip(iq.real, -20, 20) + 1j * np.clip(iq.imag, -20, 20), sample_rate_hz=1
    )
    assert (signal.family, signal.offset_hz) == ("fsk", pytest.approx(0.11, abs=0.003))


def test_a_spur_that_a_clipping_burst_pushes_down_is_not_a_signal(Air):
    air = Air(200_000)
    air.add(air.fsk(70_000, 100, 1), start=100_000, offset=0.11, power_db=40)
    air.add(np.ones(200_000), offset=-0.42, power_db=-9)
    iq = np.clip(air.iq.real, -20, 20) + 1j * np.clip(air.iq.imag, -20, 20)
    assert [signal.family for signal in modsense.classify(iq)] == ["fsk"]


def test_a_filter_s_pedestal_is_not_a_signal(Air):
    assert modsense.classify(resample_poly(Air(30_000).iq, 5, 1) + 0.01 * Air(150_000, seed=1).iq) == []


def test_the_family_is_named_when_the_modulation_cannot_be(Air):
    air = Air(30_000)
    qam64 = [complex(i, q) for i in range(-7, 8, 2) for q in range(-7, 8, 2)]
    (signal,) = modsense.classify(air.add(air.linear(qam64, 4000, 12), start=9000, offset=0.1, power_db=2).iq)
    assert (signal.family, signal.modulation, signal.confidence) == ("qam", None, None)
    assert len(signal.candidates) == 3


def test_classifying_does_not_load_the_training_stack():
    program = "import sys, modsense, numpy; modsense.classify(numpy.ones(999, complex)); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"torch", "numba", "matplotlib", "scipy.signal"}.isdisjoint(loaded)
