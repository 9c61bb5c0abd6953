"""Band-limited resampling through the Fourier transform."""

import numpy as np
import scipy.fft

from modsense.dsp.spectra import Iq


def resample(iq: Iq, count: int) -> Iq:
    """The same periodic waveform in `count` samples; what lies outside the new band is cut off."""
    spectrum = scipy.fft.fft(iq, norm="forward")
    half = min(count, iq.size) // 2
    kept = np.zeros(count, np.complex64)
    kept[:half], kept[count - half :] = spectrum[:half], spectrum[iq.size - half :]
    resampled: Iq = scipy.fft.ifft(kept, norm="forward")
    return resampled


def soft_passband(frequencies: np.ndarray, low: float, high: float, transition: float) -> np.ndarray:
    """Gain that is 1 from `low` to `high` and falls to 0, as a raised cosine, over `transition`."""
    outside = np.clip(np.maximum(low - frequencies, frequencies - high) / transition, 0, 1)
    gain: np.ndarray = 0.5 + 0.5 * np.cos(np.pi * outside.astype(np.float32))
    return gain
