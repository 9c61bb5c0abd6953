"""OFDM as broadcasters, wireless LANs and cellular networks send it."""

import numpy as np
import scipy.fft
from numpy.random import Generator

from modsense.dsp.constellations import CONSTELLATIONS, Points
from modsense.dsp.resampling import resample
from modsense.dsp.spectra import Iq
from modsense.synthesis.waveform import Waveform, log_uniform


def ofdm_symbols(grid: Points, fft_size: int, prefix_samples: int) -> Iq:
    """Send a (symbol, subcarrier) grid on the middle subcarriers, each symbol after its cyclic prefix."""
    spectrum = np.zeros((len(grid), fft_size), np.complex64)
    spectrum[:, np.arange(grid.shape[1]) - grid.shape[1] // 2] = grid
    bodies = scipy.fft.ifft(spectrum, norm="ortho")
    return np.hstack([bodies[:, fft_size - prefix_samples :], bodies]).ravel()


def ofdm(count: int, width: float, rng: Generator) -> Waveform:
    style = str(rng.choice(["broadcast", "packets", "cellular", "uplink"], p=[0.35, 0.22, 0.33, 0.1]))
    most_carriers = max(30.0, count * width / (12 if style in ("cellular", "uplink") else 5))
    if style == "packets" and rng.random() < 0.7:
        carriers = int(rng.choice([53, 57]))
    else:
        carriers = int(log_uniform(60 if style == "cellular" else 20, min(most_carriers, 1800), rng))
    fft_size = scipy.fft.next_fast_len(int(carriers * rng.uniform(1.12, 2)))
    prefix = {"packets": 4, "cellular": 14, "uplink": 14}.get(style) or rng.choice([4, 4, 8, 9, 16, 32])
    native_count = scipy.fft.next_fast_len(int(count * width * fft_size / carriers))
    points = CONSTELLATIONS[str(rng.choice(["BPSK", "QPSK", "QPSK", "16QAM", "64QAM"]))]
    grid = points[rng.integers(len(points), size=(native_count // fft_size + 2, carriers))]
    {"broadcast": _add_pilots, "packets": _cut_packets, "cellular": _schedule, "uplink": _spread}[style](
        grid, rng
    )
    if rng.random() < 0.7:
        grid[:, carriers // 2] = 0
    return Waveform(resample(ofdm_symbols(grid, fft_size, fft_size // prefix)[:native_count], count))


def _add_pilots(grid: Points, rng: Generator) -> None:
    symbol, carrier = np.indices(grid.shape)
    is_pilot = (carrier + rng.integers(4) * symbol) % rng.integers(6, 40) == 0
    pilots = rng.uniform(1, 1.4) * rng.choice([-1, 1], grid.shape[1])
    grid[is_pilot] = np.broadcast_to(pilots, grid.shape)[is_pilot]


def _cut_packets(grid: Points, rng: Generator) -> None:
    training = rng.choice([-1, 1], grid.shape[1]).astype(np.complex128)
    short_training = 2 * training * ((np.arange(grid.shape[1]) - grid.shape[1] // 2) % 4 == 0)
    grid[:, 5 :: grid.shape[1] // 4] = rng.choice([-1, 1], (len(grid), 1))
    gap_symbols, spread_db, start = rng.choice([0, 2, 6, 20]), rng.choice([0, 6, 20]), 0
    while start < len(grid):
        stop = start + int(log_uniform(7, 150, rng))
        grid[start : start + 2], grid[start + 2 : start + 4] = short_training, training
        grid[start:stop] *= 10 ** (-rng.uniform(0, spread_db) / 20)
        start = stop + int(gap_symbols * rng.uniform(0.5, 1.5))
        grid[stop:start] = 0


def _spread(grid: Points, rng: Generator) -> None:
    """A handset spreads its data over the carriers to steady its envelope, between Zadoff-Chu references."""
    grid[:] = np.fft.fft(grid, norm="ortho")
    carrier = np.arange(grid.shape[1])
    root = rng.integers(1, grid.shape[1])
    grid[2 :: rng.choice([3, 7])] = np.exp(-1j * np.pi * root * carrier * (carrier + 1) / (grid.shape[1] | 1))


def _schedule(grid: Points, rng: Generator) -> None:
    """A cell sends its reference symbols always, and data only where it has any."""
    symbol, carrier = np.indices(grid.shape)
    symbol = symbol + rng.integers(14)
    load = rng.choice([0, 0.1, 0.4, 0.9])
    block = 12 * int(rng.integers(1, 2 + grid.shape[1] // 40))
    is_data = (rng.random((symbol.max() // 14 + 1, grid.shape[1] // block + 1)) < load)[
        symbol // 14, carrier // block
    ]
    is_control = (symbol % 14 < rng.integers(1, 3)) & (rng.random(grid.shape) < rng.uniform(0.1, 0.7))
    is_sync = np.isin(symbol % 70, range(5, 11)) & (abs(carrier - grid.shape[1] // 2) < 36)
    spacing = rng.choice([3, 6])
    is_reference = np.isin(symbol % 7, (0, 4)) & ((carrier + 3 * (symbol % 7 == 4)) % spacing == 0)
    grid *= is_data | is_control | is_sync
    grid[is_reference] = rng.uniform(1, 2) * rng.choice(
        CONSTELLATIONS["QPSK"], np.count_nonzero(is_reference)
    )
