"""How much of their band the signals in a set of frames fill."""

import numpy as np
from numpy.typing import NDArray

from modsense.datasets.frames import Frames, Indices
from modsense.dsp.spectra import power_edges, spectrogram

CLASS_FRAMES = 64
MOST_BINS = 256


def measure_band_share(frames: Frames, labels: Indices, snr_db: NDArray[np.float32] | None) -> float:
    """The median over classes of the width that holds 99% of the power above the noise."""
    bins = min(MOST_BINS, frames.shape[2])
    shares = []
    for label in np.unique(labels):
        rows = np.random.default_rng(0).permutation(np.flatnonzero(labels == label))
        if snr_db is not None:
            rows = rows[np.argsort(-snr_db[rows], kind="stable")]
        real = frames[np.sort(rows[:CLASS_FRAMES])][:, :, : frames.shape[2] // bins * bins]
        real = real / (np.abs(real).max(axis=(1, 2), keepdims=True) + np.float32(1e-30))
        power = spectrogram((real[:, 0] + 1j * real[:, 1]).ravel(), bins).mean(axis=0)
        excess = power - np.quantile(power, 0.1)
        # The noise's own ripple would otherwise stretch the edges to the ends of the band.
        excess[excess < 0.7 * np.quantile(power, 0.1)] = 0
        low, high = power_edges(excess, 0.99) if excess.any() else (0, bins)
        shares.append((high - low) / bins)
    return round(float(np.clip(np.median(shares), 0.01, 1)), 3)
