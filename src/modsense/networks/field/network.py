"""MobileAmcT's blocks and MAMCA's denoiser over three views of a frame."""

import torch
from torch import Tensor, nn

from modsense.errors import UsageError
from modsense.networks.classifier import Classifier
from modsense.networks.field.features import CONSTELLATION_VALUES, SPECTRUM_CHANNELS, TRACE_CHANNELS, FrontEnd
from modsense.networks.layers import BatchNorm, Conv
from modsense.networks.shrinkage import ShrinkageBlock
from modsense.networks.tcc import TCC1, TCC2

LENGTH_STEP_SAMPLES = 64


class FieldNetwork(Classifier):
    """For signals that fill 0.4 of their band. One shorter than the frame is followed by zeros."""

    def __init__(self, num_classes: int, length: int) -> None:
        if length % LENGTH_STEP_SAMPLES:
            raise UsageError(f"this network takes a multiple of {LENGTH_STEP_SAMPLES} samples, got {length}")
        super().__init__(length=length)
        self.front_end = FrontEnd(length)
        self.symbol_scale = nn.Sequential(
            Conv(TRACE_CHANNELS, 32, 9, stride=4), nn.ReLU(), TCC2(32, 40, kernel=5), TCC2(40, 56, kernel=5)
        )
        self.packet_scale = nn.Sequential(
            TCC2(56, 64, kernel=5),
            TCC1(64, kernel=7),
            TCC2(64, 80, kernel=5),
            TCC1(80, kernel=7, dilation=2),
        )
        self.lines = nn.Sequential(
            Conv(SPECTRUM_CHANNELS, 32, 7, stride=4),
            nn.ReLU(),
            ShrinkageBlock(32),
            TCC2(32, 48, kernel=5),
            TCC2(48, 64, kernel=5),
            TCC1(64, kernel=7),
            TCC2(64, 80, kernel=5),
            TCC1(80, kernel=9, dilation=2),
        )
        self.constellation = nn.Sequential(*_dense(CONSTELLATION_VALUES, 128), *_dense(128, 96))
        width = 2 * (56 + 80 + 80) + SPECTRUM_CHANNELS + 96 + 1
        self.head = nn.Sequential(
            BatchNorm(width), *_dense(width, 256), *_dense(256, 192), nn.Linear(192, num_classes)
        )

    def forward(self, frames: Tensor) -> Tensor:
        self._check(frames)
        return self.judge(*self.prepare(frames))

    def prepare(self, frames: Tensor) -> tuple[Tensor, ...]:
        """The part with nothing to learn, whose output training can keep and use again."""
        # Half precision would blur the lines and the symbol timing.
        with torch.no_grad(), torch.autocast(frames.device.type, enabled=False):
            return tuple(self.front_end(frames))

    def judge(self, traces: Tensor, present: Tensor, spectra: Tensor, constellation: Tensor) -> Tensor:
        symbol_steps = self.symbol_scale(traces)
        lines = self.lines(spectra)
        summary = [
            _statistics(symbol_steps, present),
            _statistics(self.packet_scale(symbol_steps), present),
            lines.mean(dim=1),
            lines.amax(dim=1),
            spectra.amax(dim=1),
            self.constellation(constellation),
            (present.mean(dim=1, keepdim=True) + 0.01).log(),
        ]
        logits: Tensor = self.head(torch.cat(summary, dim=1))
        return logits


def _dense(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Linear(inputs, outputs, bias=False), BatchNorm(outputs), nn.SiLU()]


def _statistics(steps: Tensor, present: Tensor) -> Tensor:
    """Each channel's mean and spread over the steps that hold signal."""
    weights = torch.unflatten(present, 1, (steps.shape[1], -1)).mean(dim=2, keepdim=True) + 1e-6
    weights = weights / weights.sum(dim=1, keepdim=True)
    mean = (steps * weights).sum(dim=1, keepdim=True)
    variance = ((steps - mean).square() * weights).sum(dim=1)
    return torch.cat([mean.squeeze(1), (variance + 1e-5).sqrt()], dim=1)
