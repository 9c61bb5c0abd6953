"""MAMCA (arXiv 2405.11263): denoising units, a Mamba layer and a linear head."""

from torch import nn

from modsense.errors import UsageError
from modsense.networks.classifier import Classifier
from modsense.networks.layers import Conv, Residual, StatisticsPool
from modsense.networks.mamba import Mamba
from modsense.networks.shrinkage import ShrinkageBlock

DROPOUT = 0.15
NORM_EPSILON = 1e-5


class Mamca(Classifier):
    """With the defaults, the released model.

    `depth` repeats the pair of a denoising unit and an SSM unit. `hidden` puts a layer of that width in
    the head, as the paper's parameter count implies. `pooled` replaces flattening by each channel's mean
    and standard deviation, which frees the weights from `length`.
    """

    def __init__(
        self,
        num_classes: int,
        length: int,
        *,
        depth: int = 1,
        width: int = 16,
        hidden: int | None = None,
        pooled: bool = False,
        denoising: bool = True,
        ssm: bool = True,
    ) -> None:
        for name, value in {"depth": depth, "width": width, "hidden": hidden}.items():
            if value is not None and value < 1:
                raise UsageError(f"{name} must be 1 or more, got {value}")

        layers: list[nn.Module] = [Conv(2, width, 3), nn.ReLU()]
        for _ in range(depth):
            if denoising:
                layers += [ShrinkageBlock(width), ShrinkageBlock(width)]
            if ssm:
                layers += [nn.Dropout(DROPOUT), Residual(nn.RMSNorm(width, NORM_EPSILON), Mamba(width))]
        if ssm:
            layers.append(nn.RMSNorm(width, NORM_EPSILON))

        layers += [StatisticsPool() if pooled else nn.Flatten(), nn.Dropout(DROPOUT)]
        features = width * (2 if pooled else length)
        if hidden is not None:
            layers += [nn.Linear(features, hidden), nn.ReLU()]
        layers.append(nn.Linear(hidden or features, num_classes))
        super().__init__(*layers, length=None if pooled else length)
