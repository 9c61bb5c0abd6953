"""MobileAmcT (Drones 8(8), 357, 2024): three sizes and four ablations from one definition."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from modsense.networks.attention import ShuffleFormerLayer, TransformerLayer
from modsense.networks.classifier import Classifier
from modsense.networks.inverted_residual import inverted_residual
from modsense.networks.layers import BatchNorm, Conv, Depthwise, MeanPool, Pointwise
from modsense.networks.tcc import TCC1, TCC2

LAYERS_PER_BLOCK = (2, 4, 3)
TRANSFORMER_EXPANSIONS = (2, 4, 4)


@dataclass(frozen=True)
class Size:
    """The paper's Table 2: `widths` is its list T, and `former_widths` its list D."""

    widths: tuple[int, ...]
    former_widths: tuple[int, int, int]


SMALL = Size((8, 8, 16, 16, 24, 24, 32, 32, 48, 48, 256), (48, 64, 80))
MEDIUM = Size((16, 16, 24, 24, 48, 48, 64, 64, 80, 80, 320), (64, 80, 96))
LARGE = Size((32, 32, 48, 48, 64, 64, 80, 80, 96, 96, 384), (96, 120, 144))

LocalUnit = Callable[[int, int, int], nn.Module]  # from input width, output width and stride
GlobalUnit = Callable[[int, int], nn.Module]  # from width and the index of its block


def tcc_unit(in_channels: int, out_channels: int, stride: int) -> nn.Module:
    return TCC1(out_channels) if stride == 1 else TCC2(in_channels, out_channels)


def mobilenet_unit(in_channels: int, out_channels: int, stride: int) -> nn.Module:
    return inverted_residual(in_channels, 2 * in_channels, out_channels, stride=stride)


def widening_unit(in_channels: int, out_channels: int, stride: int) -> nn.Module:
    """The least that joins the blocks once the TCCs are gone: no downsampling, only a change of width."""
    return nn.Identity() if stride == 1 else Conv(in_channels, out_channels)


def shuffle_former_unit(channels: int, block: int) -> nn.Module:
    return ShuffleFormerLayer(channels)


def transformer_unit(channels: int, block: int) -> nn.Module:
    layer = TransformerLayer(channels, inner_channels=128, expansion=TRANSFORMER_EXPANSIONS[block])
    return nn.Sequential(BatchNorm(channels), layer)


def stem(channels: int) -> nn.Module:
    return nn.Sequential(Conv(2, channels, 3), nn.SiLU())


def head(channels: int, hidden: int, num_classes: int) -> nn.Module:
    return nn.Sequential(
        Conv(channels, hidden), nn.SiLU(), MeanPool(), nn.Linear(hidden, num_classes, bias=False)
    )


class Fusion(nn.Module):
    """Runs `layers`, brings their `inner_channels` back to `channels`, and merges that with the input."""

    def __init__(self, channels: int, inner_channels: int, *layers: nn.Module) -> None:
        super().__init__()
        self.branch = nn.Sequential(*layers, Conv(inner_channels, channels), nn.SiLU())
        self.merge = nn.Sequential(Conv(2 * channels, channels, 3), nn.SiLU())

    def forward(self, steps: Tensor) -> Tensor:
        merged: Tensor = self.merge(torch.cat([self.branch(steps), steps], dim=2))
        return merged


class MobileAmcTBlock(Fusion):
    """An embedding, a local representation, then `global_layers`, fused with the input."""

    def __init__(self, channels: int, inner_channels: int, *global_layers: nn.Module) -> None:
        super().__init__(
            channels,
            inner_channels,
            Conv(channels, inner_channels, 3, bias=True),
            Depthwise(inner_channels, bias=True),
            Pointwise(inner_channels, inner_channels),
            nn.GELU(),
            Pointwise(inner_channels, inner_channels),
            *global_layers,
        )


class MobileAmcT(Classifier):
    """Takes any length. The ablations replace `local_unit`, or replace or drop `global_unit`."""

    def __init__(
        self,
        num_classes: int,
        size: Size = MEDIUM,
        *,
        local_unit: LocalUnit = tcc_unit,
        global_unit: GlobalUnit | None = shuffle_former_unit,
    ) -> None:
        widths = size.widths

        def local(index: int, stride: int) -> nn.Module:
            return local_unit(widths[index - 1], widths[index], stride)

        def block(index: int) -> nn.Module:
            inner = size.former_widths[index]
            layers = [global_unit(inner, index) for _ in range(LAYERS_PER_BLOCK[index]) if global_unit]
            return MobileAmcTBlock(widths[5 + 2 * index], inner, *layers)

        super().__init__(
            stem(widths[0]),
            *(local(1, stride=1), local(2, stride=2)),
            *(local(3, stride=1), local(3, stride=1), local(4, stride=2)),
            *(block(0), local(6, stride=2)),
            *(block(1), local(8, stride=2)),
            block(2),
            head(widths[9], widths[10], num_classes),
        )
