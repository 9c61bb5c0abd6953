"""Spectra, and where their power lies. Frequencies are in cycles per sample throughout."""

import numpy as np
import scipy.fft
from numpy.typing import NDArray

Iq = NDArray[np.complex64]
Reals = NDArray[np.floating]

# Neighbouring bins of a Hann-windowed transform are correlated: this many count as one.
HANN_BINS_PER_LOOK = 1.94


def power_of(iq: NDArray[np.complexfloating]) -> Reals:
    """The squared magnitude of each sample."""
    power: Reals = np.abs(iq)
    return np.square(power, out=power)


def spectrogram(iq: Iq, frame_samples: int) -> Reals:
    """Power of back-to-back Hann-windowed frames as (frame, bin), from -0.5 to 0.5 cycles per sample.

    It is scaled as a density: white noise of power 1 averages 1 in every bin.
    """
    window = np.hanning(frame_samples + 2)[1:-1]
    window /= np.sqrt(np.sum(window**2))
    window[1::2] *= -1  # moves zero frequency to the middle without a copy
    frames = iq[: iq.size // frame_samples * frame_samples].reshape(-1, frame_samples)
    return power_of(scipy.fft.fft(frames * window.astype(np.complex64), overwrite_x=True))


def power_edges(power: Reals, share: float) -> tuple[float, float]:
    """Edges of the middle `share` of the power, where bin k covers k to k + 1."""
    total = np.maximum.accumulate(np.concatenate([[0.0], np.cumsum(power, dtype=np.float64)]))
    tail = (1 - share) / 2 * total[-1]
    low, high = np.interp([tail, total[-1] - tail], total, np.arange(total.size))
    return float(low), float(high)


def tone(turns: Reals) -> Iq:
    """The unit phasor at each phase, given in turns."""
    # Whole turns go first, so that fast single-precision trigonometry loses nothing.
    angle_rad = (turns - np.rint(turns)).astype(np.float32) * np.float32(2 * np.pi)
    phasor = np.empty(angle_rad.shape, np.complex64)
    phasor.real, phasor.imag = np.cos(angle_rad), np.sin(angle_rad)
    return phasor
