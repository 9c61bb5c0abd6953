"""The 1-D ResNet, Transformer and complex-valued CNN. The MAMCA paper gives no layers; these are ordinary."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from modsense.networks.attention import TransformerLayer
from modsense.networks.classifier import Classifier
from modsense.networks.layers import BatchNorm, Conv, MeanPool, convolve


class _BasicBlock(nn.Module):
    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        stride = 1 if in_channels == out_channels else 2
        self.branch = nn.Sequential(
            Conv(in_channels, out_channels, 3, stride=stride), nn.ReLU(), Conv(out_channels, out_channels, 3)
        )
        self.shortcut = nn.Identity() if stride == 1 else Conv(in_channels, out_channels, stride=stride)

    def forward(self, steps: Tensor) -> Tensor:
        return torch.relu(self.branch(steps) + self.shortcut(steps))


def resnet1d(num_classes: int) -> Classifier:
    """ResNet-18 without its max-pool."""
    widths = (64, 64, 64, 128, 128, 256, 256, 512, 512)
    blocks = (_BasicBlock(*pair) for pair in pairwise(widths))
    return Classifier(Conv(2, 64, 7, stride=2), nn.ReLU(), *blocks, MeanPool(), nn.Linear(512, num_classes))


class _SinusoidalPositions(nn.Module):
    def forward(self, steps: Tensor) -> Tensor:
        _, length, channels = steps.shape
        rates_rad = 10_000 ** (-torch.arange(0, channels, 2, device=steps.device) / channels)
        angles_rad = torch.arange(length, device=steps.device)[:, None] * rates_rad
        return steps + torch.cat([angles_rad.sin(), angles_rad.cos()], dim=1).to(steps.dtype)


def transformer(num_classes: int) -> Classifier:
    """One token for each sample, and sized to come near the paper's 38,400 parameters."""
    return Classifier(
        *(nn.Linear(2, 32), _SinusoidalPositions()),
        *(TransformerLayer(32, inner_channels=32, expansion=4) for _ in range(3)),
        *(nn.LayerNorm(32), MeanPool(), nn.Linear(32, num_classes)),
    )


class ComplexConv(nn.Module):
    """A convolution with complex weights. Channels hold all the real parts, then all the imaginary ones."""

    def __init__(self, in_channels: int, out_channels: int, kernel: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        spread = (2 * in_channels * kernel) ** -0.5
        self.weight = nn.Parameter(spread * torch.randn(2, out_channels, in_channels, kernel))

    def forward(self, steps: Tensor) -> Tensor:
        real, imag = self.weight[0], self.weight[1]
        weight = torch.cat([torch.cat([real, -imag], dim=1), torch.cat([imag, real], dim=1)])
        return convolve(steps, weight, stride=self.stride)


def cvcnn(num_classes: int) -> Classifier:
    """Five complex convolutions that each halve the length; norm and ReLU act on each part alone."""
    layers = (
        nn.Sequential(ComplexConv(narrow, wide, 5, stride=2), BatchNorm(2 * wide), nn.ReLU())
        for narrow, wide in pairwise((1, 32, 32, 64, 64, 128))
    )
    return Classifier(*layers, MeanPool(), nn.Linear(256, num_classes))
