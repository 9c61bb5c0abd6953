"""Complex arithmetic on pairs of real tensors, since ONNX has no complex numbers."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn


def nonzero(values: Tensor) -> Tensor:
    """Safe to divide by. Adding a tiny constant would not do: the ONNX optimiser drops it as zero."""
    return values.clamp(min=1e-12)


class Phasors(NamedTuple):
    """Complex values as their real and imaginary parts."""

    real: Tensor
    imag: Tensor

    def times(self, other: "Phasors") -> "Phasors":
        return Phasors(
            self.real * other.real - self.imag * other.imag, self.real * other.imag + self.imag * other.real
        )

    def times_conjugate(self, other: "Phasors") -> "Phasors":
        return Phasors(
            self.real * other.real + self.imag * other.imag, self.imag * other.real - self.real * other.imag
        )

    def scaled(self, gain: Tensor) -> "Phasors":
        return Phasors(self.real * gain, self.imag * gain)

    def power(self) -> Tensor:
        return self.real * self.real + self.imag * self.imag

    def delayed(self, samples: int) -> "Phasors":
        return Phasors(*(nn.functional.pad(part[..., :-samples], (samples, 0)) for part in self))


def stack(signals: list[Phasors]) -> Phasors:
    """(batch, time) signals as one (batch, signal, time)."""
    return Phasors(*(torch.stack(parts, dim=1) for parts in zip(*signals, strict=True)))


def turning(turns: Tensor) -> Phasors:
    angle_rad = (turns - turns.round()) * (2 * math.pi)
    return Phasors(angle_rad.cos(), angle_rad.sin())


class Fourier(nn.Module):
    """The unitary DFT of the last axis as two matrix products, which beat ONNX Runtime's own DFT."""

    first: Tensor
    second: Tensor
    twiddle: Tensor

    def __init__(self, length: int) -> None:
        super().__init__()
        self.rows = max(rows for rows in range(1, math.isqrt(length) + 1) if length % rows == 0)
        self.columns = length // self.rows
        self.register_buffer("first", _dft_matrix(self.rows), persistent=False)
        self.register_buffer("second", _dft_matrix(self.columns), persistent=False)
        turns = -torch.outer(torch.arange(self.columns), torch.arange(self.rows)).double() / length
        self.register_buffer("twiddle", torch.stack(turning(turns)).float(), persistent=False)

    def forward(self, signal: Phasors) -> Phasors:
        grid = Phasors(*(torch.unflatten(part, -1, (self.rows, self.columns)) for part in signal))
        halfway = _transform_columns(grid, self.first).times(Phasors(self.twiddle[0], self.twiddle[1]))
        return Phasors(
            *(part.transpose(-1, -2).flatten(-2) for part in _transform_columns(halfway, self.second))
        )


def _transform_columns(grid: Phasors, matrix: Tensor) -> Phasors:
    """Transform each column of a grid, and return the results as rows."""
    return Phasors(*(torch.cat(list(grid), dim=-2).transpose(-1, -2) @ matrix).chunk(2, dim=-1))


def _dft_matrix(length: int) -> Tensor:
    """Takes real parts followed by imaginary parts to the same of their transform."""
    real, imag = turning(-torch.outer(torch.arange(length), torch.arange(length)).double() / length)
    return (torch.cat([torch.cat([real, imag], 1), torch.cat([-imag, real], 1)]) / math.sqrt(length)).float()
