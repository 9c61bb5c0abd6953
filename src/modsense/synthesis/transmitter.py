"""The faults of real transmitters."""

import numpy as np
from numpy.random import Generator

from modsense.dsp.spectra import Iq, power_of, tone
from modsense.synthesis.waveform import log_uniform, wander, white_noise


def compress(iq: Iq, back_off_db: float) -> Iq:
    """Rapp's model of an amplifier that saturates `back_off_db` above the signal's mean power."""
    power = power_of(iq)
    drive = power / (power.mean() * 10 ** (back_off_db / 10) + 1e-30)
    compressed: Iq = iq / np.sqrt(np.sqrt(1 + drive**2))
    return compressed


def unbalance(iq: Iq, image_db: float, phase_turns: float) -> Iq:
    """Unequal I and Q paths, which add a mirror image `image_db` from the signal."""
    return iq + np.complex64(10 ** (image_db / 20) * np.exp(2j * np.pi * phase_turns)) * iq.conj()


def in_packets(iq: Iq, width: float, rng: Generator) -> Iq:
    """Send a waveform in bursts, each with its own phase and timing; they may all be the same packet."""
    packet_samples = int(min(log_uniform(80, 1200, rng) / width, iq.size / 2))
    gap_samples, is_repeated, spread_db = (
        packet_samples * log_uniform(0.05, 1.5, rng),
        rng.random() < 0.5,
        rng.choice([0, 0, 5]),
    )
    packets, start = np.zeros_like(iq), 0
    while start < iq.size:
        packet = packets[start : start + packet_samples]
        source = 0 if is_repeated else int(rng.integers(iq.size - packet.size + 1))
        gain = 10 ** (rng.uniform(0, spread_db) / 20) * np.exp(2j * np.pi * rng.random())
        packet[:] = iq[source : source + packet.size] * gain
        start += packet_samples + int(gap_samples * rng.uniform(0.9, 1.1))
    return packets


def transmit(iq: Iq, width: float, rng: Generator, *, is_cheap: bool) -> Iq:
    """Add random faults. A cheap transmitter has no crystal, and can drift by many times its width."""
    count, cycles = iq.size, iq.size * width
    turns = np.zeros(count)
    if rng.random() < 0.35:
        knots = int(np.clip(cycles * log_uniform(0.01, 0.5, rng), 2, count))
        turns += (
            wander(count, knots, rng)
            * log_uniform(2e-4, 8e-3 if is_cheap else 2e-3, rng)
            * np.sqrt(cycles / 6)
        )
    if rng.random() < (0.5 if is_cheap else 0.2):
        drift = width * (log_uniform(1e-3, 1.5, rng) if is_cheap else log_uniform(1e-5, 5e-3, rng))
        turns += np.cumsum(wander(count, int(rng.integers(1, 8)), rng)) * min(drift, 0.04)
    if is_cheap and rng.random() < 0.25:
        pull = min(width * log_uniform(0.05, 3, rng), 0.15) * rng.choice([-1, 1])
        turns += np.cumsum(pull * np.exp(-np.arange(count) / (count * log_uniform(0.003, 0.1, rng))))
    if rng.random() < 0.15:
        iq = unbalance(iq, rng.uniform(-45, -24), rng.random())
    if rng.random() < 0.15:
        iq = iq + np.float32(np.sqrt(power_of(iq).mean()) * 10 ** rng.uniform(-2.2, -1))
    if rng.random() < (0.25 if is_cheap else 0.05):
        # A noisy amplifier raises the floor of the whole band for as long as it is keyed.
        iq = iq * (
            1 + white_noise(count, rng) * np.float32(log_uniform(0.02, 0.35 if is_cheap else 0.1, rng))
        )
    if rng.random() < 0.2:
        iq = compress(iq, rng.uniform(2, 12))
    if rng.random() < 0.4:
        ramp_samples = min(log_uniform(0.5, 20, rng) / width, count / 10)
        time = np.arange(count, dtype=np.float32)
        iq = iq * np.minimum(1, np.minimum(time + 1, count - time) / np.float32(ramp_samples))
    return iq * tone(turns)
