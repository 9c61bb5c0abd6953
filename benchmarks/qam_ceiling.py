"""The best accuracy that any classifier can have on the `qam` recipe.

    python benchmarks/qam_ceiling.py [LENGTH] [FRAMES_PER_CELL]

This one is told the timing, phase, gain and noise level, and picks the likeliest constellation. The matched
filter's outputs at the symbols hold all that a frame says, so only they are simulated.
"""

import sys

import numpy as np

from modsense.synthesis.dense_qam import ALPHABETS

SNRS_DB = range(-15, 25, 5)
SAMPLES_PER_SYMBOL = 2


def log_likelihoods(symbols, points, noise_power):
    """Of each (frame, symbol) row. The points lie on a grid, so the Gaussian splits into its two axes."""
    levels, places = np.unique(np.round([points.real, points.imag], 6), return_inverse=True)
    grid = np.zeros((levels.size, levels.size))
    grid[tuple(places.reshape(2, -1))] = 1 / points.size
    across, up = (
        np.exp(-np.square(axis[..., None] - levels) / noise_power) for axis in (symbols.real, symbols.imag)
    )
    return np.log(np.einsum("fsl,fsl->fs", across @ grid, up) + 1e-300).sum(axis=1)


def ceiling(snr_db, symbol_count, frames_per_class, rng):
    noise_power = 10 ** (-snr_db / 10) / SAMPLES_PER_SYMBOL
    shape, right = (frames_per_class, symbol_count), []
    for label, sent in enumerate(ALPHABETS.values()):
        noise = (rng.normal(size=shape) + 1j * rng.normal(size=shape)) * np.sqrt(noise_power / 2)
        symbols = rng.choice(sent, shape) + noise
        scores = [log_likelihoods(symbols, points, noise_power) for points in ALPHABETS.values()]
        right.append(np.argmax(scores, axis=0) == label)
    return np.mean(right)


if __name__ == "__main__":
    length, frames = (int(word) for word in [*sys.argv[1:], *["4096", "200"][len(sys.argv) - 1 :]])
    rng = np.random.default_rng(0)
    accuracies = [ceiling(snr_db, length // SAMPLES_PER_SYMBOL, frames, rng) for snr_db in SNRS_DB]
    for snr_db, accuracy in zip(SNRS_DB, accuracies, strict=True):
        print(f"{snr_db:4} dB  {accuracy:.1%}")
    print(f"   mean  {np.mean(accuracies):.1%}")
