"""MobileNet's block, on (batch, time, channel) tensors."""

from torch import nn

from modsense.networks.layers import Conv, Depthwise, Residual
from modsense.networks.tcc import SqueezeExcite


def inverted_residual(
    in_channels: int,
    hidden: int,
    out_channels: int,
    *,
    kernel: int = 3,
    stride: int = 1,
    activation: type[nn.Module] = nn.SiLU,
    excite: bool = False,
) -> nn.Module:
    """Widen to `hidden`, filter each channel, and narrow again; residual wherever the shape is kept."""
    layers: list[nn.Module] = [] if hidden == in_channels else [Conv(in_channels, hidden), activation()]
    layers += [Depthwise(hidden, kernel, stride=stride), activation()]
    if excite:
        layers.append(SqueezeExcite(hidden, gate=nn.Hardsigmoid))
    layers.append(Conv(hidden, out_channels))
    return Residual(*layers) if stride == 1 and in_channels == out_channels else nn.Sequential(*layers)
