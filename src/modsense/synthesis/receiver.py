"""The faults of real receivers. Their own noise has a power of 1 when it reaches these functions."""

import numpy as np
import scipy.fft
from numpy.random import Generator

from modsense.dsp.resampling import soft_passband
from modsense.dsp.spectra import Iq, power_of, tone
from modsense.synthesis.transmitter import unbalance
from modsense.synthesis.waveform import log_uniform, wander, white_noise


def digitise(iq: Iq, full_scale: float, bits: int) -> Iq:
    """Clip I and Q at `full_scale`, round them to `bits`, and scale the rails to 1."""
    steps = 2 ** (bits - 1)
    levels = np.clip(np.rint(iq.view(np.float32) * np.float32(steps / full_scale)), -steps, steps - 1)
    digitised: Iq = (levels / np.float32(steps)).view(np.complex64)
    return digitised


def receive(iq: Iq, band: tuple[float, float], rng: Generator, *, overdrive_chance: float) -> Iq:
    """Add random faults. A channel filter, if there is one, passes `band`."""
    iq = iq + _clutter(iq.size, rng)
    if rng.random() < 0.06:
        # Interference from outside the band makes the gain flutter.
        flutter = rng.standard_normal(int(log_uniform(10, iq.size / 30, rng))) * rng.uniform(0.03, 0.25)
        iq *= np.exp(
            np.interp(np.linspace(0, flutter.size, iq.size), np.arange(flutter.size), flutter),
            dtype=np.float32,
        )
    if rng.random() < 0.45:
        iq = _filter(iq, band, rng)
    if rng.random() < 0.1:
        steps = np.sort(rng.integers(iq.size, size=rng.integers(1, 4)))
        gains = (10 ** rng.uniform(-0.35, 0.35, steps.size + 1)).astype(np.float32)
        iq *= np.repeat(gains, np.diff(steps, prepend=0, append=iq.size))
    elif rng.random() < 0.12:
        iq *= _automatic_gain(iq, rng)
    if rng.random() < 0.3:
        iq = unbalance(iq, rng.uniform(-50, -22), rng.random())
    if rng.random() < 0.5:
        offset = log_uniform(0.05, 10, rng) * np.exp(2j * np.pi * rng.random())
        flicker = wander(iq.size, int(log_uniform(2, 2 + iq.size / 100, rng)), rng) * log_uniform(
            1e-3, 0.1, rng
        )
        iq += (offset * (1 + flicker * np.exp(2j * np.pi * rng.random()))).astype(np.complex64)
    peak = float(np.abs(iq.view(np.float32)).max())
    if rng.random() < overdrive_chance and peak > 10:
        return digitise(iq, max(4.0, peak * log_uniform(0.1, 0.9, rng)), 8)
    if rng.random() < 0.3 and peak < 250:
        return digitise(iq, min(peak * log_uniform(1, 20, rng), 250), 8)
    return digitise(iq, peak * 1.1, 16)


def _clutter(count: int, rng: Generator) -> Iq:
    """Spurs, clicks, bursts of hash and humps of noise."""
    clutter = np.zeros(count, np.complex64)
    if rng.random() < 0.2:
        for _ in range(rng.integers(1, 5)):
            clutter += log_uniform(0.02, 0.5, rng) * tone(np.arange(count) * rng.uniform(-0.5, 0.5))
    if rng.random() < 0.2:
        longest, strongest = log_uniform(2, 600, rng), log_uniform(1, 12, rng)
        for start in rng.integers(count, size=int(log_uniform(1, 2 + count / longest / 8, rng)) % 200):
            click = clutter[start : start + int(log_uniform(1, longest, rng))]
            click += white_noise(click.size, rng) * np.float32(strongest * rng.random() / longest**0.25)
    if rng.random() < 0.15:
        centre = rng.uniform(-0.5, 0.5) * rng.integers(2)
        distance = (np.fft.fftfreq(count) - centre) / log_uniform(0.001, 0.1, rng)
        hump = log_uniform(0.7, 4, rng) / (1 + distance**2) ** rng.uniform(0.3, 1.5)
        clutter += scipy.fft.ifft(white_noise(count, rng) * hump.astype(np.float32), norm="ortho")
    return clutter


def swell(count: int, rng: Generator) -> Iq:
    """Noise that comes and goes in a part of the band, as from a power supply or a signal out of sight."""
    distance = ((np.fft.fftfreq(count) - rng.random()) % 1 - 0.5) / log_uniform(0.004, 0.25, rng)
    shape = 1 / np.sqrt(1 + np.abs(distance) ** log_uniform(2, 12, rng))
    noise = scipy.fft.ifft(white_noise(count, rng) * shape.astype(np.float32), norm="ortho")
    knots = int(log_uniform(2, 300, rng))
    levels = rng.random(knots) ** log_uniform(0.3, 3, rng) * (rng.random(knots) < rng.uniform(0.3, 1.2))
    positions = np.linspace(0, knots - 1, count) + rng.random()
    envelope = np.interp(positions if rng.random() < 0.5 else positions // 1, np.arange(knots), levels)
    swelling: Iq = noise * (envelope * log_uniform(0.9, 2.6, rng) / (levels.max() + 1e-9)).astype(np.float32)
    return swelling


def _filter(iq: Iq, band: tuple[float, float], rng: Generator) -> Iq:
    frequencies = np.fft.fftfreq(iq.size).astype(np.float32)
    if rng.random() < 0.5:
        # The anti-alias filter droops towards the edges of the band, and is never quite level.
        edge = rng.uniform(0.25, 0.47)
        gain = soft_passband(frequencies, -edge, edge, rng.uniform(0.5 - edge, 0.4))
        gain *= 1 + rng.uniform(-0.4, 0.4) * frequencies
    else:
        low, high = band
        below, above = ((high - low) * (log_uniform(0.08, 3, rng) - 0.2) for _ in range(2))
        gain = soft_passband(frequencies, low - below, high + above, (high - low) * rng.uniform(0.15, 0.5))
    filtered: Iq = scipy.fft.ifft(
        scipy.fft.fft(iq) * np.maximum(gain, np.float32(log_uniform(1e-3, 0.3, rng)))
    )
    return filtered


def _automatic_gain(iq: Iq, rng: Generator) -> np.ndarray:
    """A gain that turns down, a little late, when the input is strong."""
    step_samples = max(1, int(iq.size / log_uniform(8, 200, rng)))
    level = power_of(iq[: iq.size // step_samples * step_samples]).reshape(-1, step_samples).mean(axis=1)
    gain = (level / level.min()) ** -rng.uniform(0.1, 0.45)
    return np.asarray(
        np.interp(np.arange(iq.size), (np.arange(gain.size) + 1) * step_samples, gain), np.float32
    )
