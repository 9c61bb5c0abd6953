"""Frequency sweeps: LoRa's keyed ones and a radar's plain ones."""

import numpy as np
from numpy.random import Generator

from modsense.dsp.spectra import tone
from modsense.synthesis.waveform import Waveform, log_uniform


def css(count: int, width: float, rng: Generator) -> Waveform:
    chips = 2 ** int(np.log2(log_uniform(32, np.clip(count * width / 3, 64, 8000), rng)))
    time_symbols = np.arange(count) * (width / chips) + rng.random()
    shifts = rng.integers(chips, size=int(time_symbols[-1]) + 2) / chips
    slopes = np.ones(shifts.size)
    if shifts.size > 8 and rng.random() < 0.6:
        # A preamble of plain sweeps, two of a sync word, then two and a quarter the other way.
        preamble = min(int(rng.integers(6, 13)), shifts.size - 6)
        shifts[:preamble] = shifts[preamble + 2 : preamble + 4] = 0
        shifts[preamble : preamble + 2] = np.array([8, 16]) / chips
        slopes[preamble + 2 : preamble + 4] = -1
    symbol = time_symbols.astype(np.intp)
    frequency = slopes[symbol] * ((time_symbols + shifts[symbol]) % 1 - 0.5) * width
    return Waveform(tone(np.cumsum(frequency)), width / chips)


def lfm(count: int, width: float, rng: Generator) -> Waveform:
    time_sweeps = np.arange(count) * width / log_uniform(20, np.clip(count * width / 2, 30, 4000), rng)
    style = rng.choice(["sawtooth", "triangle", "pulsed"], p=[0.6, 0.15, 0.25])
    progress = time_sweeps % (rng.uniform(1.3, 6) if style == "pulsed" else 2 if style == "triangle" else 1)
    frequency = (np.minimum(progress, 2 - progress) - 0.5) * width
    return Waveform(tone(np.cumsum(frequency)) * ((progress < 1) | (style == "triangle")))
