"""Fine-tune the shipped model on 20 recordings of each of three new classes, then classify others.

    python benchmarks/fine_tuning.py [modulations|devices]

The recordings are made here with SciPy, not by modsense's synthesiser. An "unknown" counts as wrong.
"""

import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy.signal import firwin, upfirdn

import modsense

TRAINING_RECORDINGS, TEST_RECORDINGS = 20, 100


def linear(points, count, samples_per_symbol, rng):
    taps = firwin(8 * samples_per_symbol + 1, 1 / samples_per_symbol, window=("kaiser", rng.uniform(4, 8)))
    return upfirdn(taps, rng.choice(points, count), samples_per_symbol), 1.2


def keyed(tones, index, count, samples_per_symbol, rng, *, manchester=False):
    levels = 2 * rng.integers(tones, size=count) - (tones - 1)
    if manchester:
        levels[1::2] = -levels[:-1:2]
    phase_rad = np.pi * index / samples_per_symbol * np.cumsum(np.repeat(levels, samples_per_symbol))
    return np.exp(1j * phase_rad), (tones - 1) * index + 1


# Each gives samples, and their bandwidth in symbol rates.
TASKS = {
    "modulations": {
        "3FSK": partial(keyed, 3, 1.0),
        "4ASK": partial(linear, [0, 1, 2, 3]),
        "8QAM": partial(linear, [x + y for x in (-3, -1, 1, 3) for y in (-1j, 1j)]),
    },
    # All of them 2FSK to the shipped model.
    "devices": {
        "meter": partial(keyed, 2, 1.0),
        "doorbell": partial(keyed, 2, 1.0, manchester=True),
        "sensor": partial(keyed, 2, 1.5),
    },
}


def recording(modulate, rng):
    """One burst of 300 to 3,000 symbols, anywhere in the band, 10 to 30 dB above the noise in its own."""
    samples_per_symbol = int(rng.integers(8, 33))
    burst, width = modulate(int(rng.integers(300, 3000)), samples_per_symbol, rng)
    power = 10 ** rng.uniform(1, 3) * width / samples_per_symbol
    turns = rng.uniform(-0.3, 0.3) * np.arange(burst.size) + rng.random()
    burst = burst * np.sqrt(power / np.mean(np.abs(burst) ** 2)) * np.exp(2j * np.pi * turns)
    iq = np.pad(burst, rng.integers(5000, 30_000, 2))
    return (iq + (rng.normal(size=iq.size) + 1j * rng.normal(size=iq.size)) / np.sqrt(2)).astype(np.complex64)


def write_captures(folder, classes, count, rng):
    for name, modulate in classes.items():
        (folder / name).mkdir(parents=True)
        for number in range(count):
            recording(modulate, rng).tofile(folder / name / f"{number}.cf32")


def name_of(iq, model):
    signals = modsense.classify(iq, model=model)
    return max(signals, key=lambda signal: signal.power_dbfs).modulation if signals else None


def main(task):
    classes, rng = TASKS[task], np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        captures, run = Path(scratch, "captures"), Path(scratch, "run")
        write_captures(captures, classes, TRAINING_RECORDINGS, rng)
        began_s = time.monotonic()
        command = [sys.executable, "-m", "modsense", "train", captures, "--init", "shipped", "--out", run]
        subprocess.run(command, check=True)
        cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        print(f"{task}: trained in {time.monotonic() - began_s:.0f} s, {cpu_s:.0f} s of CPU time")
        model = modsense.load_model(run / "model.onnx")
    for name, modulate in classes.items():
        right = sum(name_of(recording(modulate, rng), model) == name for _ in range(TEST_RECORDINGS))
        print(f"{name}: {right} of {TEST_RECORDINGS}")


if __name__ == "__main__":
    main(*sys.argv[1:] or ["modulations"])
