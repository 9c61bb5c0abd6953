"""Time the `qam` recipe beside TorchSig 2 making the same signals, on one thread. No frame is kept.

In a virtual environment that sees this one's packages:
pip install --no-deps torchsig tqdm opencv-python-headless && python benchmarks/synthesis.py
"""

import sys
from functools import partial
from itertools import product
from types import ModuleType

import numpy as np
import torch
from scan_cases import best_times_ms

from modsense.datasets.recipes import generate

# TorchSig imports this only for spectrograms, and it loads beside just one build of torch.
sys.modules["torchaudio"] = ModuleType("torchaudio")

from torchsig.signals.builders.constellation import constellation_modulator, constellation_modulator_baseband  # noqa: E402
from torchsig.transforms.functional import awgn  # noqa: E402

CLASSES = ("32qam_cross", "64qam", "128qam_cross", "256qam", "512qam_cross", "1024qam")
SNRS_DB = range(-15, 25, 5)
CELL_FRAMES = 32


def as_its_data_sets_do(name, length, samples_per_symbol, rng):
    return constellation_modulator(name, "srrc", 1 / samples_per_symbol, 1, length, 0.35, rng)


def without_its_resampler(name, length, samples_per_symbol, rng):
    return constellation_modulator_baseband(name, "srrc", length, samples_per_symbol, 0.35, rng)


def torchsig_frames(modulate, length, samples_per_symbol):
    rng = np.random.default_rng(0)
    cases = product(CLASSES, SNRS_DB, range(CELL_FRAMES))
    return np.stack(
        [awgn(modulate(name, length, samples_per_symbol, rng), -snr, rng) for name, snr, _ in cases]
    )


def main():
    torch.set_num_threads(1)
    count = len(CLASSES) * len(SNRS_DB) * CELL_FRAMES
    for length, samples_per_symbol in ((128, 2), (1024, 2), (4096, 2), (4096, 8)):
        options = {"frame_count": count, "frame_samples": length, "samples_per_symbol": samples_per_symbol}
        ours_ms, whole_ms, bare_ms = best_times_ms(
            partial(generate, "qam", **options),
            partial(torchsig_frames, as_its_data_sets_do, length, samples_per_symbol),
            partial(torchsig_frames, without_its_resampler, length, samples_per_symbol),
            rounds=3,
        )
        print(
            f"{length} samples, {samples_per_symbol} a symbol: {1e3 * count / ours_ms:,.0f} frames/s, "
            f"{whole_ms / ours_ms:.1f}x TorchSig, and {bare_ms / ours_ms:.1f}x it without its resampler"
        )


if __name__ == "__main__":
    main()
