"""What an engineer would look at: envelope and frequency, spectral lines, the constellation."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from modsense.networks.field.phasors import Fourier, Phasors, nonzero, stack, turning
from modsense.networks.field.synchroniser import Synchroniser

TRACE_CHANNELS = 6
SPECTRUM_CHANNELS = 13
AXIS_BINS, RADIUS_BINS, PLANE_BINS = 64, 48, 12
CONSTELLATION_VALUES = 2 * (AXIS_BINS + RADIUS_BINS + PLANE_BINS**2 + 3) + 1
SWEEP_LAG_SAMPLES = 24
DITHER_DB = -52


class Features(NamedTuple):
    """A frame's gain changes none of these, and its phase can only swap the constellation's two axes."""

    traces: Tensor  # (batch, time, channel)
    present: Tensor  # (batch, time): 1 before the padding of a short signal
    spectra: Tensor  # (batch, time / 4, channel)
    constellation: Tensor  # (batch, value)


class FrontEnd(nn.Module):
    """Fixed features of (batch, 2, time) frames. It has nothing to learn."""

    position: Tensor
    dither: Tensor

    def __init__(self, length: int) -> None:
        super().__init__()
        self.synchroniser = Synchroniser(length)
        self.fourier, self.symbol_fourier = self.synchroniser.fourier, Fourier(length // 2)
        self.register_buffer("position", torch.linspace(-1, 1, length // 4).abs(), persistent=False)
        noise = torch.randn(2, length, generator=torch.Generator().manual_seed(0))
        self.register_buffer("dither", noise * (10 ** (DITHER_DB / 10) / 2) ** 0.5, persistent=False)

    def forward(self, frames: Tensor) -> Features:
        frames = frames / nonzero(frames.abs().amax(dim=(1, 2), keepdim=True))
        signal = Phasors(frames[:, 0], frames[:, 1])
        present = (signal.power() > 0).float()
        filled = present.sum(1, keepdim=True).clamp(min=1)
        signal = signal.scaled(torch.rsqrt(nonzero(signal.power().sum(1, keepdim=True) / filled)))
        signal = self._dithered(signal, present)
        power = signal.power()
        amplitude = power.sqrt()

        def centred(trace: Tensor) -> Tensor:
            return (trace - trace.sum(1, keepdim=True) / filled) * present

        # Softly limited, so that the phase of mere noise in a gap counts for little.
        limited = signal.scaled(torch.rsqrt(power + 0.1))
        step, stride = (limited.times_conjugate(limited.delayed(lag)) for lag in (1, 3))
        traces = torch.stack([amplitude - present, (power + 1e-3).log() * present / 3, *step, *stride], dim=2)

        envelope, frequency = centred(power), centred(step.imag)
        zeros, squared = torch.zeros_like(power), limited.times(signal)
        sources = [
            signal,
            Phasors(envelope, zeros),
            squared,  # lines of BPSK, MSK and OQPSK
            squared.times(limited.times(limited)),
            Phasors(frequency, zeros),
            Phasors(centred(frequency * frequency), zeros),  # the symbol rate of FSK
            limited.times_conjugate(limited.delayed(SWEEP_LAG_SAMPLES)),  # a sweep becomes a tone
        ]
        transforms = self.fourier(stack(sources))
        spectra = transforms.power()
        # A cyclic prefix shows in the autocorrelation.
        correlation = self.fourier(Phasors(spectra[:, 0].sqrt(), zeros)).power()[
            :, None, : power.shape[1] // 2
        ]

        spectrum = Phasors(transforms.real[:, 0], transforms.imag[:, 0])
        symbols, has_symbol = self.synchroniser.symbols(signal, spectrum, envelope, spectra[:, 1], filled)
        powers = _symbol_powers(Phasors(symbols.real[:, 0], symbols.imag[:, 0]))
        symbol_spectra = self.symbol_fourier(stack(powers)).power()
        upright, fourth_rate = self.synchroniser.derotate(symbols, powers[0], symbol_spectra[:, 0])

        pooled = torch.cat(
            [_log_peaks(spectra, 4), _log_peaks(symbol_spectra, 2)],
            dim=1,
        ).roll(self.position.shape[0] // 2, dims=2)
        position = self.position.expand(frames.shape[0], 1, -1)
        channels = torch.cat([pooled, _log_peaks(correlation, 2), position], dim=1)
        weights = has_symbol / has_symbol.sum(2, keepdim=True).clamp(min=1)
        # The fourth power of QPSK stands still, and that of pi/4-DQPSK flips at every symbol.
        stillness = turning(fourth_rate).real
        constellation = torch.cat([_histograms(upright, weights), _moments(upright, weights), stillness], 1)
        return Features(traces, present, channels.transpose(1, 2).contiguous(), constellation)

    def _dithered(self, signal: Phasors, present: Tensor) -> Phasors:
        """A simulated signal may have no noise at all, and its spectra would show only rounding errors."""
        # The noise takes its phase from the signal, so that turning a frame still changes nothing.
        pointer = Phasors(*((part * self.dither[0]).sum(1, keepdim=True) for part in signal))
        turned = Phasors(self.dither[0], self.dither[1]).times(pointer)
        noise = turned.scaled(present * torch.rsqrt(nonzero(pointer.power())))
        return Phasors(signal.real + noise.real, signal.imag + noise.imag)


def _symbol_powers(symbols: Phasors) -> list[Phasors]:
    """The 4th, 8th, 12th and 16th powers of the phase, weighted towards the outer points."""
    power = symbols.power()
    unit = symbols.scaled(torch.rsqrt(nonzero(power)))
    second = unit.times(unit)
    fourth = second.times(second)
    eighth = fourth.times(fourth)
    weight = power.clamp(max=2.5)
    return [
        each.scaled(weight * weight) for each in (fourth, eighth, eighth.times(fourth), eighth.times(eighth))
    ]


def _log_peaks(spectra: Tensor, pooled_bins: int) -> Tensor:
    peaks = torch.unflatten(spectra, 2, (-1, pooled_bins)).amax(3)
    return (peaks / nonzero(spectra.mean(2, keepdim=True)) + 1e-3).log() / 2


def _moments(symbols: Phasors, weights: Tensor) -> Tensor:
    """What still tells QAMs apart when noise has merged their points, scaled to a spread of about 1."""
    power, squared = symbols.power().clamp(max=5), symbols.times(symbols)
    terms = [4 * (power * power - 1.5), power**3 - 3, 3 * squared.times(squared).real.clamp(-25, 25)]
    return torch.cat([(term * weights).sum(2) for term in terms], dim=1).clamp(-4, 4)


def _histograms(symbols: Phasors, weights: Tensor) -> Tensor:
    """How the symbols spread along an axis, from the centre, and over one quadrant."""
    across, up = symbols.real.abs(), symbols.imag.abs()
    weights = weights.expand_as(across)

    def bin_of(values: Tensor, bins: int, top: float) -> Tensor:
        return (values * (bins / top)).clamp(max=bins - 1).long()

    def count(index: Tensor, bins: int) -> Tensor:
        return F.pad(weights[:, :, :1] * 0, (0, bins - 1)).scatter_add(2, index, weights) * bins

    axis = (
        count(bin_of(across, AXIS_BINS, 1.6), AXIS_BINS) + count(bin_of(up, AXIS_BINS, 1.6), AXIS_BINS)
    ) / 2
    radius = count(bin_of(symbols.power().sqrt(), RADIUS_BINS, 2.0), RADIUS_BINS)
    plane = count(bin_of(across, PLANE_BINS, 1.6) * PLANE_BINS + bin_of(up, PLANE_BINS, 1.6), PLANE_BINS**2)
    return (torch.cat([axis, radius, plane], dim=2).flatten(1) + 0.1).sqrt() - 1
