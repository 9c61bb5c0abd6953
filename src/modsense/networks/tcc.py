"""MobileAmcT's token-and-channel convolution blocks, on (batch, time, channel) tensors."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from modsense.networks.layers import BatchNorm, Conv, Depthwise, MeanPool, Residual


class SqueezeExcite(nn.Module):
    """Scales each channel by a gate computed from the means of all channels."""

    def __init__(self, channels: int, gate: type[nn.Module] = nn.Sigmoid) -> None:
        super().__init__()
        hidden = max(8, (channels + 16) // 32 * 8)  # a quarter, to the nearest multiple of 8
        self.gate = nn.Sequential(
            MeanPool(), nn.Linear(channels, hidden), nn.ReLU(), nn.Linear(hidden, channels), gate()
        )

    def forward(self, steps: Tensor) -> Tensor:
        gate: Tensor = self.gate(steps)
        return steps * gate.unsqueeze(1)


class ChannelMixer(Residual):
    """A residual pair of pointwise layers, twice as wide in the middle."""

    def __init__(self, channels: int) -> None:
        super().__init__(Conv(channels, 2 * channels), nn.GELU(), Conv(2 * channels, channels))


class TokenMixer(nn.Module):
    """Two depthwise branches and the input, summed and normalised: one convolution once folded."""

    def __init__(self, channels: int, kernel: int = 3, dilation: int = 1) -> None:
        super().__init__()
        self.wide = Depthwise(channels, kernel, dilation=dilation)
        # A depthwise convolution of one tap is a gain and a bias for each channel.
        self.narrow_gain = nn.Parameter(torch.empty(channels).uniform_(-1, 1))
        self.narrow_bias = nn.Parameter(torch.empty(channels).uniform_(-1, 1))
        self.norm = BatchNorm(channels)

    def forward(self, steps: Tensor) -> Tensor:
        mixed: Tensor = self.norm(self.wide(steps).addcmul(steps, self.narrow_gain + 1) + self.narrow_bias)
        return mixed

    def folded(self) -> Conv:
        wide = self.wide.folded()
        assert wide.bias is not None
        reach = wide.weight.shape[2] // 2
        middle_tap = F.pad(self.narrow_gain[:, None, None] + 1, (reach, reach))
        return wide.with_weights(*self.norm.fold(wide.weight + middle_tap, wide.bias + self.narrow_bias))


class TCC1(nn.Sequential):
    """Keeps width and length. The paper's has kernel 3 and no dilation."""

    def __init__(self, channels: int, *, kernel: int = 3, dilation: int = 1) -> None:
        super().__init__(
            TokenMixer(channels, kernel, dilation), SqueezeExcite(channels), ChannelMixer(channels)
        )


class TCC2(nn.Sequential):
    """Changes the width and divides the length by `stride`, rounding up."""

    def __init__(self, in_channels: int, out_channels: int, *, kernel: int = 3, stride: int = 2) -> None:
        super().__init__(
            Depthwise(in_channels, kernel, stride=stride),
            SqueezeExcite(in_channels),
            Conv(in_channels, out_channels),
            ChannelMixer(out_channels),
        )
