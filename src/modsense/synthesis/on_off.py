"""On-off keying: remote controls, sensors, time signals, transponders."""

import numpy as np
import scipy.fft
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d

from modsense.dsp.spectra import Reals, tone
from modsense.synthesis.linear import linear
from modsense.synthesis.payloads import payload
from modsense.synthesis.waveform import Waveform, log_uniform


def on_off(count: int, width: float, rng: Generator) -> Waveform:
    if rng.random() < 0.18:
        return linear("OOK", count, width, rng)
    chip_rate = min(1.0, width / 2 if width < 0.5 else 1.1 * width)
    chips = _line_code(int(count * chip_rate) + 2, rng)
    chip_of_sample = (np.arange(count) * chip_rate).astype(np.intp)
    # Differencing the running total averages over each sample, as a receiver's filter does.
    total = np.interp(
        np.arange(count + 1) * chip_rate, np.arange(chips.size + 1), np.append(0, np.cumsum(chips))
    )
    envelope = uniform_filter1d(np.diff(total) / chip_rate, 1 + int(log_uniform(0.005, 0.5, rng) / chip_rate))
    if rng.random() < 0.2:
        # A resonator rings up and dies away.
        decay_samples = log_uniform(0.03, 0.4, rng) / chip_rate
        ringing = 1 / (1 + 2j * np.pi * decay_samples * np.fft.rfftfreq(count))
        envelope = np.abs(scipy.fft.irfft(scipy.fft.rfft(envelope) * ringing, count))
    if rng.random() < 0.15:
        envelope += rng.uniform(0.02, 0.3) * (1 - envelope)
        # Some time signals also carry a small, fast phase code.
        code_rate = min(0.3, chip_rate * log_uniform(10, 80, rng))
        code = rng.choice([-1, 1], int(count * code_rate) + 1)[(np.arange(count) * code_rate).astype(np.intp)]
        depth_turns = rng.uniform(0.02, 0.05) if chip_rate < 0.02 and rng.random() < 0.6 else 0
        return Waveform(tone(depth_turns * code) * envelope.astype(np.float32), chip_rate)

    is_edge = np.diff(chips, prepend=0) > 0
    pulse = np.cumsum(is_edge)
    turns = np.zeros(count)
    if rng.random() < 0.5:
        # An oscillator that is itself keyed starts at any phase, and is pulled as it warms up.
        turns += rng.random(pulse[-1] + 1)[pulse][chip_of_sample]
    if rng.random() < 0.45:
        age_chips = (
            np.arange(count) * chip_rate - np.append(0, np.flatnonzero(is_edge))[pulse][chip_of_sample]
        )
        settling_chips = log_uniform(0.1, 4, rng)
        turns += log_uniform(0.05, 4, rng) * rng.choice([-1, 1]) * np.exp(-age_chips / settling_chips)
    if rng.random() < (0.7 if width > 0.5 else 0.1):
        # Replies from many transponders: each packet has its own level and frequency.
        packet = np.cumsum(uniform_filter1d(chips, 9) < 0.01)
        envelope *= (10 ** rng.uniform(-0.7, 0, packet[-1] + 1))[packet][chip_of_sample]
        turns += np.cumsum(rng.normal(0, 0.03 * chip_rate, packet[-1] + 1)[packet][chip_of_sample])
    return Waveform(tone(turns) * envelope.astype(np.float32), chip_rate)


def _line_code(count: int, rng: Generator) -> Reals:
    """`count` chips of 0 or 1, as repeated packets with silence between."""
    short = int(rng.integers(1, 5))
    wide = int(rng.integers(3, 6))
    second = int(rng.integers(5, 11))
    codes = (
        ([0], [1]),
        ([1, 0], [0, 1]),
        ([1] + [0] * (wide - 1), [1] * (wide - 1) + [0]),  # pulse width, fixed period
        ([1] + [0] * short, [1] * (wide - 1) + [0] * short),  # pulse width, fixed gap
        ([1] + [0] * short, [1] + [0] * (2 * short + int(rng.integers(2)))),  # pulse distance
        ([0] + [1] * second, [0, 0] + [1] * (second - 1)),  # time signals
    )
    code = codes[rng.choice(len(codes), p=[0.18, 0.22, 0.17, 0.1, 0.24, 0.09])]
    is_repeated = rng.random() < 0.5
    bit_count = int(log_uniform(20, 130, rng)) if rng.random() < 0.75 else min(count, 3000)
    gap_chips = log_uniform(3, min(count / 4, 60 if rng.random() < 0.8 else 1500), rng)
    lead = [1] * int(rng.integers(2, 17)) + [0] * int(rng.integers(2, 9)) if rng.random() < 0.3 else []
    packets = [
        lead + [chip for bit in payload(bit_count, 2, rng, patterned=0.4) for chip in code[bit]]
        for _ in range(1 if is_repeated else 4)
    ]
    chips: list[int] = []
    while len(chips) < count:
        chips += packets[rng.integers(len(packets))] + [0] * int(gap_chips * rng.uniform(0.7, 1.3))
    keyed = np.array(chips[:count], np.float64)
    keyed[0] = 1
    return keyed
