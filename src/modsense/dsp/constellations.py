"""The symbol alphabets of the linear modulations, each with a mean power of 1."""

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complexfloating]


def _unit_power(points: NDArray[np.number]) -> Points:
    scaled: Points = points.astype(np.complex128) / np.sqrt(np.mean(np.abs(points) ** 2))
    return scaled


def _ring(count: int, radius: float = 1.0, turn: float = 0.5) -> Points:
    return np.asarray(radius * np.exp(2j * np.pi * (np.arange(count) + turn) / count), np.complex128)


def _grid(side: int, corner: int = 0) -> Points:
    """A square grid, less a square of `corner` points on a side at each corner."""
    levels = np.arange(1 - side, side, 2)
    points = (levels[:, None] + 1j * levels).ravel()
    return _unit_power(points[np.minimum(abs(points.real), abs(points.imag)) < side - 2 * corner])


def apsk(counts: tuple[int, ...], radii: tuple[float, ...], turns: tuple[float, ...]) -> Points:
    """Rings of points; each ring is turned by that share of its own spacing."""
    return _unit_power(np.concatenate([_ring(*ring) for ring in zip(counts, radii, turns, strict=True)]))


CONSTELLATIONS: dict[str, Points] = {
    "OOK": _unit_power(np.arange(2)),
    "PAM4": _unit_power(np.arange(-3, 4, 2)),
    "BPSK": _ring(2, turn=0),
    "QPSK": _ring(4),
    "8PSK": _ring(8),
    "16PSK": _ring(16),
    "16QAM": _grid(4),
    "32QAM": _grid(6, corner=1),
    "64QAM": _grid(8),
    "128QAM": _grid(12, corner=2),
    "256QAM": _grid(16),
}
