"""The layers that the blocks are made of.

All take and return time-major (batch, time, channel) tensors. In that layout a pointwise convolution
is one matrix product, which is what makes these narrow networks quick to train on a CPU.
"""

import copy
import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

HAS_AVX = torch.backends.cpu.get_cpu_capability().startswith("AVX")
MANY_VALUES = 1 << 16


def convolve(
    steps: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    stride: int = 1,
    dilation: int = 1,
    causal: bool = False,
) -> Tensor:
    """Convolve along time with a Conv1d weight, whose shape gives the groups; centred unless `causal`."""
    kernel = weight.shape[2]
    if weight.shape[1:] == (steps.shape[2], 1) and stride == 1:
        return _multiply(steps, weight, bias)
    if causal:
        return _convolve(F.pad(steps, (0, 0, dilation * (kernel - 1), 0)), weight, bias, stride, 0, dilation)
    return _convolve(steps, weight, bias, stride, dilation * (kernel // 2), dilation)


def _convolve(
    steps: Tensor, weight: Tensor, bias: Tensor | None, stride: int = 1, padding: int = 0, dilation: int = 1
) -> Tensor:
    groups = steps.shape[2] // weight.shape[1]
    # As an image one row high this memory is "channels last", so neither transpose copies anything.
    image = steps.unsqueeze(1).permute(0, 3, 1, 2)
    image = F.conv2d(image, weight.unsqueeze(2), bias, (1, stride), (0, padding), (1, dilation), groups)
    return image.permute(0, 2, 3, 1).squeeze(1)


def is_large_on_cpu(values: Tensor) -> bool:
    """Whether a detour to a faster kernel pays. An export or a compiler is given the plain operation."""
    return not torch.compiler.is_compiling() and values.is_cpu and values.numel() >= MANY_VALUES


def _multiply(steps: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if not (HAS_AVX and is_large_on_cpu(steps)):
        return F.linear(steps, weight.squeeze(2), bias)
    # On AMD's CPUs oneDNN's convolution is up to twice as fast as torch's matrix product. It is best
    # on few, long frames, but one thread of torch passes it a pointwise layer only from 16 frames up.
    batch, length, channels = steps.shape
    regrouped = steps.reshape(math.gcd(batch * length, 16), -1, channels)
    return _convolve(regrouped, weight, bias).reshape(batch, length, -1)


class Pointwise(nn.Linear):
    """A linear layer at every step, by whichever of torch's kernels is faster."""

    def forward(self, steps: Tensor) -> Tensor:
        return convolve(steps, self.weight.unsqueeze(2), self.bias)


class BatchNorm(nn.BatchNorm1d):
    """Batch normalisation of the last axis."""

    def forward(self, steps: Tensor) -> Tensor:
        return super().forward(steps.reshape(-1, self.num_features)).view(steps.shape)

    def fold(self, weight: Tensor, bias: Tensor | None) -> tuple[Tensor, Tensor]:
        """The weight and bias of one convolution that, outside training, equals the given one and this."""
        assert self.running_mean is not None
        assert self.running_var is not None
        scale = self.weight * torch.rsqrt(self.running_var + self.eps)
        shift = self.bias - self.running_mean * scale
        return weight * scale[:, None, None], shift if bias is None else shift + bias * scale


class Conv(nn.Module):
    """A centred convolution and, unless `norm` is off, a batch norm."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel: int = 1,
        *,
        stride: int = 1,
        dilation: int = 1,
        groups: int = 1,
        bias: bool = False,
        norm: bool = True,
    ) -> None:
        super().__init__()
        self.stride, self.dilation = stride, dilation
        bound = 1 / math.sqrt(kernel * in_channels / groups)  # as nn.Conv1d starts
        weight = torch.empty(out_channels, in_channels // groups, kernel)
        self.weight = nn.Parameter(weight.uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(out_channels).uniform_(-bound, bound)) if bias else None
        self.norm = BatchNorm(out_channels) if norm else None

    def forward(self, steps: Tensor) -> Tensor:
        steps = convolve(steps, self.weight, self.bias, stride=self.stride, dilation=self.dilation)
        return steps if self.norm is None else self.norm(steps)

    def folded(self) -> "Conv":
        return self if self.norm is None else self.with_weights(*self.norm.fold(self.weight, self.bias))

    def with_weights(self, weight: Tensor, bias: Tensor) -> "Conv":
        """A copy with these weights and no norm."""
        other = copy.deepcopy(self)
        other.weight, other.bias, other.norm = nn.Parameter(weight), nn.Parameter(bias), None
        return other


class Depthwise(Conv):
    """A `Conv` that filters each channel alone."""

    def __init__(
        self, channels: int, kernel: int = 3, *, stride: int = 1, dilation: int = 1, bias: bool = False
    ) -> None:
        super().__init__(
            channels, channels, kernel, stride=stride, dilation=dilation, groups=channels, bias=bias
        )


class Residual(nn.Sequential):
    """Layers in sequence, plus their input."""

    def forward(self, steps: Tensor) -> Tensor:
        branch: Tensor = super().forward(steps)  # type: ignore[no-untyped-call]
        return steps + branch


class MeanPool(nn.Module):
    """The mean over time: (batch, channel)."""

    def forward(self, steps: Tensor) -> Tensor:
        return steps.mean(dim=1)


class StatisticsPool(nn.Module):
    """The mean and the standard deviation over time, side by side: (batch, 2 x channel)."""

    def forward(self, steps: Tensor) -> Tensor:
        mean = steps.mean(dim=1, keepdim=True)
        variance = (steps - mean).square().mean(dim=1)
        # The floor keeps the gradient finite for a constant channel.
        return torch.cat([mean.squeeze(1), (variance + 1e-5).sqrt()], dim=1)


def fold_norms(network: nn.Module) -> nn.Module:
    """A copy for inference, in which each layer that has a `folded` method is replaced by its result."""

    def fold(module: nn.Module) -> nn.Module:
        if callable(folded := getattr(module, "folded", None)):
            simpler: nn.Module = folded()
            return simpler
        for name, child in module.named_children():
            setattr(module, name, fold(child))
        return module

    return fold(copy.deepcopy(network)).eval()
