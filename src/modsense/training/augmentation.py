"""Changes to a frame that leave its class as it was."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from modsense.models.framing import split_iq
from modsense.training.presets import Augmentation

MOST_OFFSET = 0.01  # of the signal's band; about how far the detector misses the centre


def augment(
    frames: NDArray[np.float32], kind: Augmentation, band_share: float, rng: Generator
) -> NDArray[np.float32]:
    """Turn each (2, time) frame by quarter turns, by any phase, or by that and a small carrier offset.

    Nothing is mirrored or reversed, since that would swap sidebands and the directions of chirps.
    """
    if kind == "none":
        return frames
    count, _, length = frames.shape
    turns = rng.integers(4, size=(count, 1)) / 4 if kind == "quarter" else rng.random((count, 1))
    if kind == "carrier":
        turns = turns + MOST_OFFSET * band_share * rng.uniform(-1, 1, (count, 1)) * np.arange(length)
    iq = frames[:, 0] + 1j * frames[:, 1]
    return np.asarray(split_iq(iq * np.exp(2j * np.pi * turns).astype(np.complex64)), np.float32)
