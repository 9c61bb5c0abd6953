"""Spectra, and where their power lies. Frequencies are in cycles per sample throughout."""

import numpy as np
import scipy.fft
from numpy.typing import NDArray

Iq = NDArray[np.complex64]
Reals = NDArray[np.floating]

# Neighbouring bins of a Hann-windowed transform are correlated: this many count as one.
HANN_BINS_PER_LOOK = 1.94
CACHED_SAMPLES = 1 << 16  # a block that stays in the processor's cache


def power_of(iq: NDArray[np.complexfloating]) -> Reals:
    """The squared magnitude of each sample."""
    power: Reals = np.abs(iq)
    return np.square(power, out=power)


def spectrogram(iq: Iq, frame_samples: int, less: complex = 0) -> Reals:
    """Power of back-to-back Hann-windowed frames as (frame, bin), from -0.5 to 0.5 cycles per sample.

    It is scaled as a density: white noise of power 1 averages 1 in every bin. `less` is taken off first.
    """
    window = np.hanning(frame_samples + 2)[1:-1]
    window /= np.sqrt(np.sum(window**2))
    window[1::2] *= -1  # moves zero frequency to the middle without a copy
    frames = iq[: iq.size // frame_samples * frame_samples].reshape(-1, frame_samples)
    gains, power = window.astype(np.float32).repeat(2), np.empty(frames.shape, np.float32)
    step = max(1, CACHED_SAMPLES // frame_samples)
    for start in range(0, len(frames), step):
        block = power[start : start + step]
        tapered = np.subtract(frames[start : start + step], less, dtype=np.complex64)
        tapered.view(np.float32)[:] *= gains
        np.abs(scipy.fft.fft(tapered, overwrite_x=True), out=block)
        block *= block
    return power


def power_edges(power: Reals, share: float) -> tuple[float, float]:
    """Edges of the middle `share` of the power, where bin k covers k to k + 1."""
    return edges_of(cumulative_power(power), share)


def cumulative_power(power: Reals) -> Reals:
    """The power below each edge of a bin. It never falls, even where noise was taken off too well."""
    total = np.zeros(power.size + 1)
    np.add.accumulate(power, dtype=np.float64, out=total[1:])
    return np.maximum.accumulate(total)


def edges_of(cumulative: Reals, share: float) -> tuple[float, float]:
    tail = (1 - share) / 2 * cumulative[-1]
    low, high = np.interp([tail, cumulative[-1] - tail], cumulative, np.arange(cumulative.size))
    return float(low), float(high)


def median(values: Reals) -> float:
    return quantile(values, 0.5)


def quantile(values: Reals, share: float) -> float:
    """As NumPy's, which on a short array spends most of its time on checks."""
    ordered, (index, rest) = np.sort(values), divmod(share * (values.size - 1), 1)
    return float(ordered[int(index)]) * (1 - rest) + float(ordered[int(index) + (rest > 0)]) * rest


def tone(turns: Reals) -> Iq:
    """The unit phasor at each phase, given in turns."""
    # Whole turns go first, so that fast single-precision trigonometry loses nothing.
    angle_rad = (turns - np.rint(turns)).astype(np.float32) * np.float32(2 * np.pi)
    phasor = np.empty(angle_rad.shape, np.complex64)
    phasor.real, phasor.imag = np.cos(angle_rad), np.sin(angle_rad)
    return phasor
