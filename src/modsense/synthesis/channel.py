"""What happens between two antennas, and between two clocks."""

import numpy as np
import scipy.fft
from numpy.random import Generator
from scipy.ndimage import map_coordinates

from modsense.dsp.spectra import Iq, Reals, tone
from modsense.synthesis.waveform import log_uniform, white_noise


def add_echoes(iq: Iq, delays_samples: Reals, gains: Iq) -> Iq:
    """Add delayed copies to the direct path. Delays may be fractions of a sample, and wrap round."""
    frequencies = np.fft.fftfreq(iq.size)
    response = 1 + sum(
        gain * tone(-frequencies * delay) for delay, gain in zip(delays_samples, gains, strict=True)
    )
    echoed: Iq = scipy.fft.ifft(scipy.fft.fft(iq) * response)
    return echoed


def rician_gain(count: int, *, k_factor: float, doppler: float, rng: Generator, paths: int = 8) -> Iq:
    """Flat fading of mean power 1 as a sum of sinusoids; `doppler` is in cycles per sample."""
    knots = np.linspace(0, count, 2 + int(32 * doppler * count))
    shifts = doppler * np.cos(2 * np.pi * rng.random((paths, 1)))
    scattered = tone(shifts * knots + rng.random((paths, 1))).sum(axis=0) / np.sqrt(paths)
    gain = (np.sqrt(k_factor) + scattered) / np.sqrt(k_factor + 1)
    return np.asarray(np.interp(np.arange(count), knots, gain), np.complex64)


def offset_clock(iq: Iq, offset_ppm: float) -> Iq:
    """Sample a periodic waveform with a clock that is slow by `offset_ppm`."""
    times = np.arange(iq.size) * (1 + offset_ppm * 1e-6)
    sampled: Iq = map_coordinates(iq, times[None], order=3, mode="grid-wrap")
    return sampled


def offset_frequency(iq: Iq, offset: float, phase_turns: float = 0.0) -> Iq:
    """Move a signal up by `offset` cycles per sample."""
    return iq * tone(np.arange(iq.size) * offset + phase_turns)


def propagate(iq: Iq, width: float, rng: Generator) -> Iq:
    """A random path for a signal about `width` cycles per sample wide."""
    if rng.random() < 0.35:
        echoes = int(rng.integers(1, 4))
        # Wide signals resolve long echoes; most narrow ones see next to none.
        spread_samples = log_uniform(0.1, 3, rng) / width
        gains = white_noise(echoes, rng) * np.float32(log_uniform(0.03, 0.45, rng))
        iq = add_echoes(iq, rng.uniform(0.2, 1, echoes) * spread_samples, gains)
    if rng.random() < 0.2:
        doppler = width * log_uniform(1e-5, 1e-3, rng)
        iq = iq * rician_gain(iq.size, k_factor=log_uniform(3, 100, rng), doppler=doppler, rng=rng)
    if width < 0.3 and rng.random() < 0.05:
        iq = offset_clock(iq, rng.uniform(-250, 250))
    return iq
