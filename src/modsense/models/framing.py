"""Cut an isolated signal into the frames that a network takes."""

import numpy as np
from numpy.typing import NDArray

from modsense.dsp.spectra import Iq


def frame_starts(sample_count: int, frame_samples: int) -> NDArray[np.intp]:
    """Where evenly spread frames begin that between them cover all but a sliver of the samples."""
    frames = max(1, int(np.ceil(sample_count / frame_samples - 0.15)))
    return np.linspace(0, max(0, sample_count - frame_samples), frames).astype(np.intp)


def cut_frames(baseband: Iq, starts: NDArray[np.intp], frame_samples: int) -> Iq:
    """(frame, time) samples; a signal shorter than a frame is followed by zeros."""
    frames = np.zeros((len(starts), frame_samples), np.complex64)
    for frame, start in zip(frames, starts, strict=True):
        frame[: baseband.size] = baseband[start : start + frame_samples]
    return frames


def split_iq(frames: NDArray[np.complexfloating]) -> NDArray[np.floating]:
    """(frame, time) complex samples as (frame, 2, time) real ones."""
    return np.stack([frames.real, frames.imag], axis=1)


def unit_peak(frames: np.ndarray) -> NDArray[np.float32]:
    """Networks scale to unit power, but single precision cannot square every level that files hold."""
    peaks = np.abs(frames).max(axis=(1, 2), keepdims=True)
    return np.asarray(frames / np.where(peaks > 0, peaks, 1), np.float32)
