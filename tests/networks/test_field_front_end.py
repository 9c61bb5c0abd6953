"""The shipped network's fixed features."""

import numpy as np
import pytest
import torch

from modsense.networks.field.features import AXIS_BINS, PLANE_BINS, RADIUS_BINS, FrontEnd
from modsense.networks.field.phasors import Fourier, Phasors


def as_frames(iq):
    return torch.tensor(np.stack([iq.real, iq.imag])[None], dtype=torch.float32)


def histograms_of(features):
    return features.constellation[0, : 2 * (AXIS_BINS + RADIUS_BINS + PLANE_BINS**2)].view(2, -1)


@pytest.mark.parametrize("length", [64, 96, 2048, 4096])
def test_the_matrix_transform_is_the_dft(length):
    signal = torch.randn(3, 2, length, dtype=torch.complex64, generator=torch.Generator().manual_seed(0))
    transformed = torch.complex(*Fourier(length)(Phasors(signal.real, signal.imag)))
    torch.testing.assert_close(transformed, torch.fft.fft(signal, norm="ortho"), atol=1e-5, rtol=0)


def qam16(Air):
    """Three samples a symbol, off tune and late."""
    points = [complex(i, q) for i in (-3, -1, 1, 3) for q in (-3, -1, 1, 3)]
    air = Air(4096)
    return air.add(air.linear(points, 5 * 4096 + 2, 15)[2::5], offset=0.0123, power_db=30).iq


def test_timing_and_carrier_recovery_find_the_levels_of_16qam(Air):
    histograms = histograms_of(FrontEnd(4096)(as_frames(qam16(Air))))
    shares = ((histograms[1, :AXIS_BINS] + 1) ** 2 - 0.1).numpy() / AXIS_BINS
    levels = (np.arange(AXIS_BINS) + 0.5) * 1.6 / AXIS_BINS * np.sqrt(10)
    for level in (1, 3):
        assert shares[np.abs(levels - level) < 0.45].sum() == pytest.approx(0.5, abs=0.04)


def test_features_ignore_gain_and_phase(Air):
    front_end, iq = FrontEnd(4096), qam16(Air)
    plain, turned = front_end(as_frames(iq)), front_end(as_frames(iq * (3e-4 - 2e-4j)))
    assert (plain.traces - turned.traces).abs().mean() < 1e-3
    assert (plain.spectra - turned.spectra).abs().mean() < 1e-3
    difference = histograms_of(plain) - histograms_of(turned)
    assert difference[:, : AXIS_BINS + RADIUS_BINS].abs().mean() < 1e-3


def test_the_moments_of_16qam_are_the_textbook_ones(Air):
    *_, kurtosis, _, sixth, _, fourth_power, stillness = FrontEnd(4096)(as_frames(qam16(Air))).constellation[
        0
    ]
    assert kurtosis / 4 + 1.5 == pytest.approx(1.32, abs=0.03)
    assert sixth + 3 == pytest.approx(1.96, abs=0.1)
    assert fourth_power / 3 == pytest.approx(-0.68, abs=0.06)
    assert stillness == pytest.approx(np.cos(2 * np.pi * 4 * 3 * 0.0123), abs=0.01)
