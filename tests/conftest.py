"""Test signals made here with SciPy, so that they owe nothing to the product's synthesiser."""

import numpy as np
import pytest
from scipy.signal import firwin, upfirdn


class Air:
    """Noise of power 1, to which signals are added."""

    def __init__(self, count, seed=0):
        self.rng = np.random.default_rng(seed)
        self.iq = (self.rng.normal(size=count) + 1j * self.rng.normal(size=count)).astype("c8") * np.float32(
            0.5**0.5
        )

    def add(self, signal, *, start=0, offset=0.0, power_db=0.0):
        signal = signal / np.sqrt(np.mean(np.abs(signal) ** 2)) * 10 ** (power_db / 20)
        self.iq[start : start + signal.size] += signal * np.exp(2j * np.pi * offset * np.arange(signal.size))
        return self

    def linear(self, points, count, samples_per_symbol):
        """Nyquist pulses from a windowed sinc, about 1.1 symbol rates wide."""
        taps = firwin(10 * samples_per_symbol + 1, 1 / samples_per_symbol, window=("kaiser", 7))
        symbols = self.rng.choice(points, count // samples_per_symbol + 12)
        return upfirdn(taps, symbols, samples_per_symbol)[taps.size : taps.size + count]

    def qpsk(self, count, samples_per_symbol):
        return self.linear([1, 1j, -1, -1j], count, samples_per_symbol)

    def fsk(self, count, samples_per_symbol, index):
        levels = np.repeat(self.rng.choice([-1, 1], count // samples_per_symbol + 1), samples_per_symbol)
        return np.exp(1j * np.pi * index / samples_per_symbol * np.cumsum(levels[:count]))

    def pulses(self, count, pulse_samples):
        """Bits in the distance from one pulse to the next, as weather sensors send them."""
        gaps = self.rng.choice([4, 8], count // pulse_samples)
        chips = np.concatenate([[1] + [0] * gap for gap in gaps])
        return np.trim_zeros(np.repeat(chips, pulse_samples)[:count]).astype(complex)

    def ofdm(self, count, fft_size, carriers):
        grid = np.zeros((count // fft_size + 1, fft_size), complex)
        grid[:, np.arange(carriers) - carriers // 2] = self.rng.choice(
            [1, 1j, -1, -1j], (len(grid), carriers)
        )
        bodies = np.fft.ifft(grid)
        return np.hstack([bodies[:, -fft_size // 4 :], bodies]).ravel()[:count]

    def lora(self, count, chips, samples_per_chip):
        time = np.arange(count) / (chips * samples_per_chip)
        shifts = self.rng.integers(chips, size=int(time[-1]) + 1) / chips
        return np.exp(
            2j * np.pi * np.cumsum(((time + shifts[time.astype(int)]) % 1 - 0.5) / samples_per_chip)
        )


@pytest.fixture(name="Air", scope="session")
def air_class():
    return Air
