"""Symbol sequences as transmitters send them, which is seldom at random."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from modsense.synthesis.waveform import log_uniform

Symbols = NDArray[np.int64]


def payload(count: int, order: int, rng: Generator, *, patterned: float) -> Symbols:
    """`count` symbols below `order`; `patterned` is the chance that they are more than random data."""
    symbols = rng.integers(order, size=count)
    if rng.random() >= patterned:
        return symbols
    bits_per_symbol = int(np.log2(order))
    style = rng.choice(["random", "text", "padded", "manchester", "spread"], p=[0.35, 0.2, 0.2, 0.15, 0.1])
    if style == "text":
        letters = np.where(rng.random(count) < 0.17, 32, rng.integers(97, 123, size=count)).astype(np.uint8)
        bits = np.unpackbits(letters).reshape(-1, 8)[:, rng.integers(2) :].ravel()
        bits = np.resize(bits, (count, bits_per_symbol))
        symbols = rng.permutation(order)[bits @ (1 << np.arange(bits_per_symbol))]
    elif style == "padded":
        is_filler = rng.random(count // 8 + 1) < rng.uniform(0.1, 0.6) / bits_per_symbol
        symbols[np.repeat(is_filler, 8)[:count]] = rng.integers(order)
    elif style == "manchester" and order == 2:
        symbols[1::2] = 1 - symbols[: count // 2 * 2 : 2]
    elif style == "spread" and order <= 4:
        codes = rng.integers(order, size=(rng.choice([4, 16]), rng.choice([8, 16, 32])))
        symbols = codes[rng.integers(len(codes), size=count // 8 + 1)].ravel()[:count]
    packet = min(count, int(log_uniform(100, 4000, rng)))
    header = _preamble(int(packet * log_uniform(0.03, 0.7 if order == 2 else 0.3, rng)), order, rng)
    if rng.random() < 0.25:
        symbols = np.resize(symbols[:packet], count)
    position = np.arange(count) % packet
    symbols[position < header.size] = header[position[position < header.size]]
    return symbols


def _preamble(count: int, order: int, rng: Generator) -> Symbols:
    patterns = ([0, order - 1], [0, order // 2], [0, 0, order - 1, order - 1], rng.integers(order, size=32))
    return np.resize(patterns[rng.choice(4, p=[0.5, 0.2, 0.1, 0.2])], count)
