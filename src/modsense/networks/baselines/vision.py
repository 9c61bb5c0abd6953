"""MobileNet-V2, MobileNet-V3-Small and MobileViT-XS made one-dimensional, with MobileAmcT's stem."""

from torch import Tensor, nn
from torch.nn import functional as F

from modsense.networks.attention import TransformerLayer
from modsense.networks.classifier import Classifier
from modsense.networks.inverted_residual import inverted_residual
from modsense.networks.layers import Conv, MeanPool
from modsense.networks.mobileamct import Fusion, head, stem

# Expansion, width, repeats, stride.
V2_STAGES = (
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
)
# Kernel, hidden width, width, squeeze-excite, activation, stride. Dropping the standard model's first two
# strides, and a head of 1,280 rather than 1,024, bring it near the paper's operations and parameters.
V3_SMALL_BLOCKS = (
    (3, 16, 16, True, nn.ReLU, 1),
    (3, 72, 24, False, nn.ReLU, 1),
    (3, 88, 24, False, nn.ReLU, 1),
    (5, 96, 40, True, nn.Hardswish, 2),
    (5, 240, 40, True, nn.Hardswish, 1),
    (5, 240, 40, True, nn.Hardswish, 1),
    (5, 120, 48, True, nn.Hardswish, 1),
    (5, 144, 48, True, nn.Hardswish, 1),
    (5, 288, 96, True, nn.Hardswish, 2),
    (5, 576, 96, True, nn.Hardswish, 1),
    (5, 576, 96, True, nn.Hardswish, 1),
)


def mobilenet_v2(num_classes: int) -> Classifier:
    blocks, channels = [], 32
    for expansion, width, repeats, first_stride in V2_STAGES:
        for stride in [first_stride] + [1] * (repeats - 1):
            hidden = expansion * channels
            blocks.append(inverted_residual(channels, hidden, width, stride=stride, activation=nn.ReLU6))
            channels = width
    return Classifier(
        *(stem(32), *blocks, Conv(channels, 1280), nn.ReLU6(), MeanPool()),
        *(nn.Dropout(0.2), nn.Linear(1280, num_classes)),
    )


def mobilenet_v3_small(num_classes: int) -> Classifier:
    blocks, channels = [], 16
    for kernel, hidden, width, excite, activation, stride in V3_SMALL_BLOCKS:
        blocks.append(
            inverted_residual(
                channels, hidden, width, kernel=kernel, stride=stride, activation=activation, excite=excite
            )
        )
        channels = width
    return Classifier(
        *(stem(16), *blocks, Conv(channels, 576), nn.Hardswish(), MeanPool()),
        *(nn.Linear(576, 1280), nn.Hardswish(), nn.Dropout(0.2), nn.Linear(1280, num_classes)),
    )


class _AcrossPatches(nn.Sequential):
    """Patches of two steps: the layers relate even steps to even ones, and odd to odd."""

    def forward(self, steps: Tensor) -> Tensor:
        batch, length, channels = steps.shape
        phases = F.pad(steps, (0, 0, 0, length % 2)).view(batch, -1, 2, channels).transpose(1, 2)
        related: Tensor = super().forward(phases.flatten(0, 1))  # type: ignore[no-untyped-call]
        return related.view(batch, 2, -1, channels).transpose(1, 2).flatten(1, 2)[:, :length]


def _mobilevit_block(channels: int, inner: int, depth: int, expansion: int) -> nn.Module:
    """Four heads of 8 and these expansions give the paper's count of parameters exactly."""
    layers = (TransformerLayer(inner, inner_channels=32, expansion=expansion) for _ in range(depth))
    local = Conv(channels, channels, 3), nn.SiLU(), Conv(channels, inner), nn.SiLU()
    return Fusion(channels, inner, *local, _AcrossPatches(*layers))


def mobilevit_xs(num_classes: int) -> Classifier:
    def local(channels: int, width: int, stride: int = 1) -> nn.Module:
        return inverted_residual(channels, 4 * channels, width, stride=stride)

    return Classifier(
        *(stem(16), local(16, 32)),
        *(local(32, 48, stride=2), local(48, 48), local(48, 48)),
        *(local(48, 64, stride=2), _mobilevit_block(64, 96, depth=2, expansion=2)),
        *(local(64, 80, stride=2), _mobilevit_block(80, 120, depth=4, expansion=4)),
        *(local(80, 96, stride=2), _mobilevit_block(96, 144, depth=3, expansion=4)),
        head(96, 384, num_classes),
    )
