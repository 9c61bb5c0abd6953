"""Frequency-shift keying, from minimum shift to tones far apart."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from modsense.dsp.spectra import Iq, Reals, tone
from modsense.synthesis.linear import raised_cosine, shape_pulses
from modsense.synthesis.payloads import payload
from modsense.synthesis.waveform import Waveform, log_uniform

STEPS_PER_SYMBOL = 32
ORDERS = {"4FSK": 4, "8FSK": 8}
FEWEST_SYMBOLS = 24


def gaussian_steps(levels: Reals, bandwidth_time: float) -> Reals:
    """Levels held for a symbol each, through a Gaussian filter with that 3 dB bandwidth-time product."""
    sigma_symbols = np.sqrt(np.log(2)) / (2 * np.pi * bandwidth_time)
    held = np.repeat(levels.astype(np.float64), STEPS_PER_SYMBOL)
    steps: Reals = gaussian_filter1d(held, sigma_symbols * STEPS_PER_SYMBOL, mode="nearest")
    return steps


def shift_frequency(steps: Reals, index: float, symbol_rate: float, count: int) -> Iq:
    """Continuous-phase keying: a level of 1 turns the phase by `index` half turns in a symbol."""
    turns = np.cumsum(steps) * (index / 2 / STEPS_PER_SYMBOL)
    return tone(np.interp(np.arange(count) * (symbol_rate * STEPS_PER_SYMBOL), np.arange(turns.size), turns))


def fsk(name: str, count: int, width: float, rng: Generator) -> Waveform:
    order = ORDERS.get(name, 2)
    index = _draw_index(
        name, max(1.0, (count * width / FEWEST_SYMBOLS / np.log2(order) - 1) / (order - 1)), rng
    )
    symbol_rate = min(width / (index * (order - 1) + 0.7), 0.5)
    symbol_count = int(count * symbol_rate) + 2
    symbols = payload(symbol_count, order, rng, patterned=0.6 if order == 2 else 0.3)
    levels = 2.0 * symbols - (order - 1)
    if rng.random() < 0.2:
        # Many transmitters rest on the carrier, or on one tone, while their oscillator settles.
        levels[: int(min(symbol_count * rng.uniform(0, 0.25), 100))] = rng.choice([0, levels[0]])
    steps = _shape(name, levels, index, rng)
    iq = shift_frequency(steps, index, symbol_rate, count)
    if index > 1.5 and rng.random() < 0.25:
        # A pulled crystal is not equally loud on each tone.
        position = (np.arange(count) * (symbol_rate * STEPS_PER_SYMBOL)).astype(np.intp)
        iq *= 1 + rng.uniform(-0.3, 0.3) * steps[position] / (order - 1)
    return Waveform(iq, symbol_rate)


def _draw_index(name: str, most: float, rng: Generator) -> float:
    if name in ("MSK", "GMSK"):
        return 0.5 if rng.random() < 0.7 else rng.uniform(0.47, 0.53)
    if name in ("2FSK", "GFSK") and rng.random() < 0.07:
        return rng.uniform(0.25, 0.4)
    if name == "GFSK":
        return log_uniform(0.62, min(most, 1.5 if rng.random() < 0.7 else 5), rng)
    if name == "2FSK":
        return log_uniform(0.62, min(most, 5 if rng.random() < 0.7 else 80), rng)
    if name == "4FSK" and rng.random() < 0.35:
        return rng.uniform(0.23, 0.36)  # land-mobile radio: DMR, P25, NXDN
    return log_uniform(0.24, min(most, 4), rng)


def _shape(name: str, levels: Reals, index: float, rng: Generator) -> Reals:
    if name in ("GFSK", "GMSK"):
        return gaussian_steps(levels, rng.uniform(0.27, 0.55 if name == "GMSK" else 0.65))
    if name in ORDERS and rng.random() < (0.6 if index < 0.4 else 0.15):
        frequencies = np.fft.fftfreq(levels.size * STEPS_PER_SYMBOL) * STEPS_PER_SYMBOL
        response = raised_cosine(frequencies, rng.uniform(0.2, 0.35)) ** rng.choice([0.5, 1])
        if rng.random() < 0.4:
            response /= np.sinc(
                np.clip(frequencies, -0.7, 0.7)
            )  # C4FM's allowance for an integrating receiver
        return shape_pulses(levels + 0j, response).real
    if name in ORDERS and rng.random() < 0.2:
        return gaussian_steps(levels, rng.uniform(0.4, 1))
    return gaussian_steps(levels, 20 if rng.random() < 0.6 else log_uniform(1.2, 6, rng))
