"""The channel, the faults and the scenes."""

import numpy as np
import pytest
from scipy.special import j0

from modsense.synthesis.channel import add_echoes, offset_clock, rician_gain
from modsense.synthesis.field import field_scene
from modsense.synthesis.modulators import MODULATORS
from modsense.synthesis.receiver import digitise
from modsense.synthesis.scenes import mix, place
from modsense.synthesis.transmitter import compress, unbalance
from modsense.synthesis.waveform import white_noise

TIME = np.arange(4096)
TONE = np.exp(2j * np.pi * 100 / 4096 * TIME).astype(np.complex64)


def line_db(iq, line, reference=100):
    spectrum = np.abs(np.fft.fft(iq))
    return 20 * np.log10(spectrum[line] / spectrum[reference])


@pytest.mark.parametrize("name", ["QPSK", "GMSK", "OFDM", "CSS"])
def test_delivered_snr_is_over_the_occupied_band(name):
    rng = np.random.default_rng(0)
    sent = place(name, MODULATORS[name](50_000, 0.1, rng), start_sample=50_000, offset=0.2, snr_db=8)
    iq = mix([sent], 100_000, rng)
    frequencies = np.fft.fftfreq(50_000)
    in_band = (frequencies > sent.band[0]) & (frequencies < sent.band[1])
    noise, both = (np.sum(np.abs(np.fft.fft(half)[in_band]) ** 2) for half in iq.reshape(2, -1))
    assert 10 * np.log10(both / noise - 1) == pytest.approx(8, abs=0.25)


def test_rayleigh_fading_has_clarke_s_autocorrelation():
    rng = np.random.default_rng(0)
    gains = np.array([rician_gain(1000, k_factor=0, doppler=1e-3, rng=rng) for _ in range(3000)])
    lags = np.array([0, 200, 383, 600])
    measured = np.mean(gains[:, lags] * gains[:, :1].conj(), axis=0).real
    np.testing.assert_allclose(measured, j0(2 * np.pi * 1e-3 * lags), atol=0.06)


def test_rician_fading_keeps_the_direct_path_s_share():
    rng = np.random.default_rng(0)
    gains = np.array([rician_gain(2, k_factor=4, doppler=1e-3, rng=rng)[0] for _ in range(4000)])
    assert abs(gains.mean()) ** 2 / gains.var() == pytest.approx(4, rel=0.08)


def test_an_echo_is_a_delayed_copy():
    iq = white_noise(512, np.random.default_rng(0))
    echoed = add_echoes(iq, np.array([3.0]), np.array([0.5j], np.complex64))
    np.testing.assert_allclose(echoed, iq + 0.5j * np.roll(iq, 3), atol=1e-5)


def test_a_slow_clock_raises_every_frequency():
    np.testing.assert_allclose(offset_clock(TONE, 500), np.exp(2j * np.pi * 100.05 / 4096 * TIME), atol=1e-4)


def test_imbalance_puts_an_image_at_the_stated_level():
    assert line_db(unbalance(TONE, -30, 0.2), -100) == pytest.approx(-30, abs=0.01)


def test_hard_clipping_makes_a_square_wave_s_harmonics():
    clipped = digitise(TONE, 1e-3, 8)
    assert line_db(clipped, -300) == pytest.approx(20 * np.log10(1 / 3), abs=0.1)
    assert line_db(clipped, 500) == pytest.approx(20 * np.log10(1 / 5), abs=0.1)


def test_quantisation_noise_is_a_twelfth_of_a_step_squared():
    iq = white_noise(50_000, np.random.default_rng(0))
    error = digitise(iq, 8, 8) * 8 - iq
    assert np.mean(np.abs(error) ** 2) == pytest.approx(2 * (8 / 128) ** 2 / 12, rel=0.02)


def test_an_amplifier_never_passes_its_saturation():
    iq = white_noise(50_000, np.random.default_rng(0))
    assert 1.9 < np.max(np.abs(compress(iq, 3)) ** 2) < 2.02


def test_field_scenes_are_finite_and_follow_their_seed():
    for seed in range(60):
        iq, transmissions = field_scene(np.random.default_rng(seed))
        assert np.isfinite(iq).all()
        assert all(each.stop_sample <= iq.size for each in transmissions)
        np.testing.assert_array_equal(iq, field_scene(np.random.default_rng(seed))[0])
