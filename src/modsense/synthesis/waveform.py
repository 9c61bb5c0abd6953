"""What a modulator makes, and the draws that all modulators share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from modsense.dsp.spectra import Iq, Reals


@dataclass(frozen=True)
class Waveform:
    """A clean baseband signal, with its symbols per sample if it is keyed."""

    iq: Iq
    symbol_rate: float | None = None


# Takes a length in samples and a rough bandwidth in cycles per sample; draws all else at random.
Modulator = Callable[[int, float, Generator], Waveform]


def log_uniform(low: float, high: float, rng: Generator) -> float:
    """A draw that favours no order of magnitude. `high` wins if the two are crossed."""
    return float(np.exp(rng.uniform(np.log(min(low, high)), np.log(high))))


def wander(count: int, knots: int, rng: Generator) -> Reals:
    """A random walk through `knots` points, with zero mean and a spread of about 1."""
    steps = np.cumsum(rng.standard_normal(knots + 1))
    steps = (steps - steps.mean()) / np.sqrt(knots / 6)
    walk: Reals = np.interp(np.linspace(0, knots, count), np.arange(knots + 1), steps)
    return walk


def white_noise(count: int, rng: Generator) -> Iq:
    """Circular Gaussian noise of power 1."""
    return (rng.standard_normal(2 * count, np.float32) * np.float32(0.5**0.5)).view(np.complex64)
