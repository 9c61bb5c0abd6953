"""Blind timing and carrier recovery, done as if every frame held PSK or QAM.

For other modulations the result is a blur, which is evidence too.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from modsense.networks.field.phasors import Fourier, Phasors, nonzero, stack, turning

# Symbols per sample of a linear modulation that fills 0.4 of the band, from square pulses to the sharpest.
SYMBOL_RATES = (0.125, 0.45)
ROLL_OFF = 0.35
BLOCKS = 32


class Synchroniser(nn.Module):
    """Finds up to `length / 2` symbols in each frame."""

    time: Tensor
    frequency: Tensor

    def __init__(self, length: int) -> None:
        super().__init__()
        self.length = length
        self.fourier = Fourier(length)
        self.register_buffer("time", torch.arange(length, dtype=torch.float32), persistent=False)
        self.register_buffer("frequency", torch.fft.fftfreq(length).abs(), persistent=False)

    def symbols(
        self, signal: Phasors, spectrum: Phasors, envelope: Tensor, envelope_spectrum: Tensor, filled: Tensor
    ) -> tuple[Phasors, Tensor]:
        """(batch, 2, symbol) values of unit power, and (batch, 1, symbol) ones where there is a symbol.

        The first of the two has been through a matched filter. The second has not, which suits a
        transmitter that does all the shaping itself. `filled` counts the samples before any padding.
        """
        first, last = (int(rate * self.length) for rate in SYMBOL_RATES)
        lines = envelope_spectrum[:, None, first:last]
        background = F.avg_pool1d(lines, 129, 1, 64, count_include_pad=False)
        # The floor keeps a faint line in the stop band from winning.
        prominence = (lines / nonzero(background + 0.3 * lines.mean(2, keepdim=True)))[:, 0]
        coarse = (prominence.argmax(1, keepdim=True) + first) / self.length
        rate, phase_turns = self._refine(Phasors(envelope, torch.zeros_like(envelope)), coarse)

        outside = ((self.frequency / rate - (1 - ROLL_OFF) / 2) / ROLL_OFF).clamp(0, 1)
        shaped = spectrum.scaled((outside * (math.pi / 2)).cos())
        # Swapping the parts before and after turns a transform into its inverse.
        imag, real = self.fourier(Phasors(shaped.imag, shaped.real))
        instants = (self.time[: self.length // 2] + 2 - phase_turns) / rate
        present = (instants < filled - 3).float()[:, None]
        views = stack([Phasors(real, imag), signal])
        symbols = Phasors(
            *(_interpolate(part, instants.clamp(max=self.length - 3)) * present for part in views)
        )
        count = present.sum(2, keepdim=True).clamp(min=1)
        return symbols.scaled(torch.rsqrt(nonzero(symbols.power().sum(2, keepdim=True) / count))), present

    def derotate(
        self, symbols: Phasors, fourth_power: Phasors, fourth_spectrum: Tensor
    ) -> tuple[Phasors, Tensor]:
        """Symbols that stand still and square, and the turns per symbol that their fourth power had."""
        count = self.length // 2
        coarse = fourth_spectrum.argmax(1, keepdim=True) / count
        rate, phase_turns = self._refine(fourth_power, coarse)
        # Each quarter of that line's frequency leaves a constellation that is the same under a quarter turn.
        turns = (rate * self.time[:count] + phase_turns - 0.5) / 4
        return symbols.times_conjugate(turning(turns[:, None])), rate

    def _refine(self, signal: Phasors, coarse: Tensor) -> tuple[Tensor, Tensor]:
        """The frequency, to a sixteenth of a bin, and starting phase of a line within a bin of `coarse`."""
        count = signal.real.shape[1]
        time = self.time[:count]
        still = signal.times_conjugate(turning(coarse * time))
        real, imag = (torch.unflatten(part, 1, (BLOCKS, -1)).sum(2) for part in still)
        offsets = (self.time[:25] - 12) / (16 * count)
        probe = turning(time.view(BLOCKS, -1).mean(1, keepdim=True) * offsets)
        line = Phasors(real @ probe.real + imag @ probe.imag, imag @ probe.real - real @ probe.imag)
        best = line.power().argmax(1, keepdim=True)
        angle_rad = torch.atan2(line.imag.gather(1, best), line.real.gather(1, best) + 1e-6)
        return coarse + offsets[best], angle_rad / (2 * math.pi)


def _interpolate(values: Tensor, instants: Tensor) -> Tensor:
    """Cubic Lagrange interpolation of (batch, view, time) values at (batch, symbol) instants."""
    whole = instants.floor()
    x = (instants - whole)[:, None]
    index = whole.long()[:, None].expand(-1, values.shape[1], -1)
    before, at, after, later = (values.gather(2, index + step) for step in (-1, 0, 1, 2))
    outer = x * (x - 1) / 6 * ((x + 1) * later - (x - 2) * before)
    return outer + (x + 1) * (x - 2) / 2 * ((x - 1) * at - x * after)
