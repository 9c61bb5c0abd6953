"""Modulations that send shaped pulses: PSK, QAM, APSK and PAM."""

import numpy as np
import scipy.fft
from numpy.random import Generator

from modsense.dsp.constellations import CONSTELLATIONS, Points, apsk
from modsense.dsp.resampling import soft_passband
from modsense.dsp.spectra import Iq, Reals
from modsense.synthesis.payloads import payload
from modsense.synthesis.waveform import Waveform


def raised_cosine(cycles_per_symbol: Reals, roll_off: float) -> Reals:
    """The frequency response of a raised-cosine pulse."""
    return soft_passband(cycles_per_symbol, (roll_off - 1) / 2, (1 - roll_off) / 2, roll_off)


def shape_pulses(symbols: Points, response: np.ndarray) -> Iq:
    """One period of a pulse train, in as many samples as `response` has bins; symbol 0 is at sample 0."""
    harmonics = np.rint(np.fft.fftfreq(response.size) * response.size).astype(np.intp)
    spectrum = scipy.fft.fft(symbols.astype(np.complex64), norm="forward").take(harmonics, mode="wrap")
    iq: Iq = scipy.fft.ifft((spectrum * response).astype(np.complex64), norm="forward")
    return iq


def linear(name: str, count: int, width: float, rng: Generator) -> Waveform:
    roll_off = rng.uniform(0.15, 0.55) if rng.random() < 0.8 else rng.uniform(0.08, 1)
    # Only the simplest transmitters leave their pulses square.
    is_square = rng.random() < {"BPSK": 0.2, "QPSK": 0.08, "OQPSK": 0.08, "PAM4": 0.1}.get(name, 0.01)
    symbol_count = max(16, int(count * width / (2 if is_square else 1 + 0.5 * roll_off)))
    frequencies = np.fft.fftfreq(count) * count / symbol_count
    response: Reals
    if is_square:
        response = np.sinc(frequencies) * np.exp(-((frequencies / rng.uniform(0.8, 5)) ** 2))
    else:
        response = raised_cosine(frequencies, roll_off) ** (0.5 if rng.random() < 0.7 else 1)
    points = _points(name, rng)
    patterned = 0.45 if len(points) <= 4 else 0.3 if len(points) <= 16 else 0.1
    symbols = points[payload(symbol_count, len(points), rng, patterned=patterned)]
    if name == "PI4DQPSK":
        symbols = np.cumprod(symbols)
    if name == "OQPSK":
        half_symbol_late = response * np.exp(-1j * np.pi * frequencies)
        iq = shape_pulses(symbols.real + 0j, response)
        iq += shape_pulses(1j * symbols.imag, half_symbol_late)
    else:
        iq = shape_pulses(symbols, response)
    return Waveform(iq, symbol_count / count)


def _points(name: str, rng: Generator) -> Points:
    # The ratios of the rings depend on the code rate; these ranges cover DVB-S2's.
    turns = (0.5, 0.5, 0.0) if rng.random() < 0.5 else (0.0, 0.0, 0.0)
    if name == "16APSK":
        return apsk((4, 12), (1, rng.uniform(2.5, 3.2)), turns[:2])
    if name == "32APSK":
        middle = rng.uniform(2.5, 2.9)
        return apsk((4, 12, 16), (1, middle, middle * rng.uniform(1.65, 1.9)), turns)
    return CONSTELLATIONS["QPSK" if name in ("OQPSK", "PI4DQPSK") else name]
