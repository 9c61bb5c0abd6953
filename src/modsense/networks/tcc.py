"""MobileAmcT's token-and-channel convolution blocks, on (batch, time, channel) tensors."""

from torch import Tensor, nn
from torch.nn import functional as F

from modsense.networks.layers import BatchNorm, Conv, Depthwise, MeanPool, Residual, convolve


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
    """Two depthwise branches and the input, summed and normalised: one convolution outside training."""

    def __init__(self, channels: int, kernel: int = 3, dilation: int = 1) -> None:
        super().__init__()
        self.wide = Depthwise(channels, kernel, dilation=dilation)
        self.narrow = Conv(channels, channels, groups=channels, bias=True, norm=False)
        self.norm = BatchNorm(channels)

    def forward(self, steps: Tensor) -> Tensor:
        assert self.wide.norm is not None
        assert self.narrow.bias is not None
        direct = self.narrow.weight + 1  # the narrow branch and the input are one gain for each channel
        if self.norm.training:
            mixed: Tensor = self.norm(self.wide(steps).addcmul(steps, direct.flatten()) + self.narrow.bias)
            return mixed
        weight, bias = self.wide.norm.fold(self.wide.weight, None)
        reach = weight.shape[2] // 2
        weight, bias = self.norm.fold(weight + F.pad(direct, (reach, reach)), bias + self.narrow.bias)
        return convolve(steps, weight, bias, dilation=self.wide.dilation)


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
