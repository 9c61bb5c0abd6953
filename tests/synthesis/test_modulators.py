"""The modulators, held to textbook results."""

import numpy as np
import pytest
from scipy.signal import welch
from scipy.special import erfc

from modsense.dsp.constellations import CONSTELLATIONS
from modsense.modulations import FAMILIES, MODULATIONS
from modsense.synthesis.fsk import STEPS_PER_SYMBOL, gaussian_steps, shift_frequency
from modsense.synthesis.linear import raised_cosine, shape_pulses
from modsense.synthesis.modulators import MODULATORS
from modsense.synthesis.ofdm import ofdm_symbols
from modsense.synthesis.waveform import white_noise


def q(x):
    return erfc(x / np.sqrt(2)) / 2


def occupied_width(iq):
    frequencies, power = welch(iq, nperseg=4096, return_onesided=False, detrend=False)
    share = np.cumsum(np.fft.fftshift(power)) / power.sum()
    return np.ptp(np.interp([0.005, 0.995], share, np.fft.fftshift(frequencies)))


def square_qam_errors(order, es_n0):
    return 1 - (1 - 2 * (1 - order**-0.5) * q(np.sqrt(3 * es_n0 / (order - 1)))) ** 2


def psk_errors(order, es_n0):
    return 2 * q(np.sqrt(2 * es_n0) * np.sin(np.pi / order))


SYMBOL_ERROR_RATES = {
    "OOK": (7, lambda es_n0: q(np.sqrt(es_n0))),
    "BPSK": (3, lambda es_n0: q(np.sqrt(2 * es_n0))),
    "PAM4": (11, lambda es_n0: 1.5 * q(np.sqrt(0.4 * es_n0))),
    "QPSK": (7, lambda es_n0: square_qam_errors(4, es_n0)),
    "8PSK": (12, lambda es_n0: psk_errors(8, es_n0)),
    "16PSK": (18, lambda es_n0: psk_errors(16, es_n0)),
    "16QAM": (14, lambda es_n0: square_qam_errors(16, es_n0)),
    "64QAM": (20, lambda es_n0: square_qam_errors(64, es_n0)),
    "256QAM": (26, lambda es_n0: square_qam_errors(256, es_n0)),
}


@pytest.mark.parametrize("name", SYMBOL_ERROR_RATES)
def test_symbol_error_rate_through_a_matched_filter(name):
    es_n0_db, theory = SYMBOL_ERROR_RATES[name]
    rng, points, count, samples_per_symbol = np.random.default_rng(0), CONSTELLATIONS[name], 30_000, 4
    sent = rng.integers(len(points), size=count)
    response = np.sqrt(raised_cosine(np.fft.fftfreq(count * samples_per_symbol) * samples_per_symbol, 0.35))
    iq = shape_pulses(points[sent], response)
    iq += white_noise(iq.size, rng) * np.sqrt(samples_per_symbol / 10 ** (es_n0_db / 10))
    received = np.fft.ifft(np.fft.fft(iq) * response)[::samples_per_symbol]
    measured = np.mean(np.abs(received[:, None] - points).argmin(axis=1) != sent)
    expected = theory(10 ** (es_n0_db / 10))
    assert abs(measured - expected) < 4 * np.sqrt(expected / count)


@pytest.mark.parametrize(("name", "order", "mean_energy"), [("32QAM", 32, 20), ("128QAM", 128, 82)])
def test_crosses_have_the_textbook_spacing(name, order, mean_energy):
    points = CONSTELLATIONS[name]
    distances = np.abs(points[:, None] - points)
    assert len(points) == order
    assert distances[distances > 0].min() == pytest.approx(2 / np.sqrt(mean_energy))


# Murota and Hirade (1981) give the bands that hold 99% of the power, in bit rates.
@pytest.mark.parametrize(("bandwidth_time", "expected"), [(0.25, 0.86), (0.5, 1.04), (20, 1.2)])
def test_occupied_bandwidth_of_minimum_shift_keying(bandwidth_time, expected):
    levels = np.random.default_rng(0).choice([-1.0, 1.0], 20_001)
    iq = shift_frequency(gaussian_steps(levels, bandwidth_time), 0.5, 1 / 8, 160_000)
    assert occupied_width(iq) * 8 == pytest.approx(expected, rel=0.025)


def test_orthogonal_fsk_error_rate_without_a_phase_reference():
    rng, count, samples_per_symbol, es_n0 = np.random.default_rng(0), 30_000, 8, 6.0
    levels = rng.choice([-1.0, 1.0], count + 1)
    iq = shift_frequency(np.repeat(levels, STEPS_PER_SYMBOL), 2, 1 / samples_per_symbol, count * 8)
    iq += white_noise(iq.size, rng) * np.sqrt(samples_per_symbol / es_n0)
    tones = np.abs(np.fft.fft(iq.reshape(count, -1)))
    measured = np.mean(np.sign(tones[:, 1] - tones[:, -1]) != levels[:count])
    expected = np.exp(-es_n0 / 2) / 2
    assert abs(measured - expected) < 4 * np.sqrt(expected / count)


def test_ofdm_is_undone_by_a_transform_anywhere_in_its_prefix():
    grid = np.random.default_rng(0).choice(CONSTELLATIONS["16QAM"], (5, 52))
    symbols = ofdm_symbols(grid, 64, 16).reshape(5, 80)
    carriers = np.arange(52) - 26
    for early in (0, 16):
        spectrum = np.fft.fft(symbols[:, 16 - early : 80 - early], norm="ortho")[:, carriers]
        np.testing.assert_allclose(spectrum * np.exp(2j * np.pi * carriers * early / 64), grid, atol=1e-5)


@pytest.mark.parametrize("name", [name for name in MODULATIONS if name != "CW"])
def test_every_modulator_is_about_as_wide_as_asked(name):
    waveforms = [MODULATORS[name](40_000, 0.1, np.random.default_rng(seed)) for seed in range(5)]
    assert all(each.iq.dtype == np.complex64 and each.iq.shape == (40_000,) for each in waveforms)
    # Speech seldom fills its channel, and square keying spills out of its own.
    carries_speech = name in ("AM", "DSB-SC", "SSB", "FM")
    least, most = (0.01, 0.1) if carries_speech else (0.05, 0.4) if name == "OOK" else (0.06, 0.14)
    assert least < np.median([occupied_width(each.iq) for each in waveforms]) < most


@pytest.mark.parametrize("name", ["BPSK", "QPSK", "PI4DQPSK", *FAMILIES["qam"]])
def test_the_stated_symbol_rate_is_the_envelope_s_line(name):
    waveform = MODULATORS[name](60_000, 0.2, np.random.default_rng(3))
    lines = np.abs(np.fft.rfft(np.abs(waveform.iq) ** 2))
    first = int(0.8 * waveform.symbol_rate * 60_000)
    assert (first + lines[first:].argmax()) / 60_000 == pytest.approx(waveform.symbol_rate)


def test_single_sideband_has_no_twin_and_double_sideband_has():
    def imbalance(name):
        power = np.abs(np.fft.fft(MODULATORS[name](40_000, 0.1, np.random.default_rng(1)).iq)) ** 2
        return np.abs(power[1:] - power[:0:-1]).sum() / power.sum()

    assert imbalance("DSB-SC") < 1e-3
    assert imbalance("SSB") > 1
