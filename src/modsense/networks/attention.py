"""Layers that relate every step to every other, on (batch, time, channel) tensors."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from modsense.networks.layers import (
    BatchNorm,
    Conv,
    Depthwise,
    Pointwise,
    Residual,
    fold_norms,
    is_large_on_cpu,
)


def _unit_length(vectors: Tensor, dim: int) -> Tensor:
    if dim == 2 and is_large_on_cpu(vectors):
        # Weight normalisation is this same sum, and torch has it fused, gradient included.
        rows = vectors.flatten(0, 1)
        return torch._weight_norm(rows, rows.new_ones(len(rows), 1)).view(vectors.shape)
    return vectors * torch.rsqrt(vectors.square().sum(dim, keepdim=True).clamp(min=1e-24))


class AdditiveAttention(nn.Module):
    """SwiftFormer's efficient additive attention: one pooled query, so the cost is linear in length."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.query = Pointwise(channels, channels)
        self.key = Pointwise(channels, channels)
        self.attention_vector = nn.Parameter(torch.randn(channels, 1))
        self.context = Pointwise(channels, channels)
        self.output = Pointwise(channels, channels)

    def forward(self, steps: Tensor) -> Tensor:
        query = _unit_length(self.query(steps), dim=2)
        key = _unit_length(self.key(steps), dim=2)
        # Normalising over time cancels the paper's division by the root of the width.
        weights = _unit_length(query @ self.attention_vector, dim=1)
        pooled = weights.transpose(1, 2) @ query
        attended: Tensor = self.output(self.context(pooled * key) + query)
        return attended

    def after(self, norm: BatchNorm) -> "AdditiveAttention":
        """A copy that, outside training, does the work of `norm` on its input as well."""
        other = copy.deepcopy(self)
        scale, shift = norm.fold(self.query.bias.new_ones(norm.num_features, 1, 1), None)
        for layer in (other.query, other.key):
            layer.bias = nn.Parameter(layer.bias + layer.weight @ shift)
            layer.weight = nn.Parameter(layer.weight * scale.flatten())
        return other


class ShuffleConvMLP(nn.Module):
    """Interleaves the two halves of the channels, then convolves the second half of the result."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        half = channels // 2
        self.branch = nn.Sequential(Conv(half, half), nn.ReLU(), Depthwise(half), Conv(half, half), nn.ReLU())

    def forward(self, steps: Tensor) -> Tensor:
        kept, convolved = torch.stack(steps.chunk(2, dim=2), dim=3).flatten(2).chunk(2, dim=2)
        return torch.cat([kept, self.branch(convolved)], dim=2)


class ShuffleFormerLayer(nn.Sequential):
    """One layer of MobileAmcT's EfficientShuffleFormer."""

    def __init__(self, channels: int) -> None:
        super().__init__(
            Residual(BatchNorm(channels), AdditiveAttention(channels)), Residual(ShuffleConvMLP(channels))
        )

    def folded(self) -> nn.Module:
        norm, attention = self.get_submodule("0.0"), self.get_submodule("0.1")
        assert isinstance(norm, BatchNorm)
        assert isinstance(attention, AdditiveAttention)
        return nn.Sequential(Residual(attention.after(norm)), fold_norms(self[1]))


class SelfAttention(nn.Module):
    """Ordinary multi-head attention, `inner_channels` wide over all its heads."""

    def __init__(self, channels: int, inner_channels: int, num_heads: int) -> None:
        super().__init__()
        self.num_heads = num_heads
        self.project = Pointwise(channels, 3 * inner_channels, bias=False)
        self.output = Pointwise(inner_channels, channels)

    def forward(self, steps: Tensor) -> Tensor:
        query, key, value = self.project(steps).unflatten(2, (3, self.num_heads, -1)).permute(2, 0, 3, 1, 4)
        heads = F.scaled_dot_product_attention(query, key, value)  # (batch, head, time, channel)
        attended: Tensor = self.output(torch.cat(heads.unbind(1), dim=2))
        return attended


class TransformerLayer(nn.Sequential):
    """Self-attention and a two-layer perceptron, each residual and normalised at its input."""

    def __init__(self, channels: int, *, inner_channels: int, expansion: int, num_heads: int = 4) -> None:
        hidden = expansion * channels
        super().__init__(
            Residual(nn.LayerNorm(channels), SelfAttention(channels, inner_channels, num_heads)),
            Residual(
                nn.LayerNorm(channels), Pointwise(channels, hidden), nn.SiLU(), Pointwise(hidden, channels)
            ),
        )
