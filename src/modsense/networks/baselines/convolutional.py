"""ResNet, DenseNet and IC-AMCNet, as AMR-Benchmark defines them."""

import torch
from torch import Tensor, nn

from modsense.networks.baselines.keras_style import AsImage, conv, conv_relu, dense
from modsense.networks.classifier import Classifier, require_length
from modsense.networks.layers import Residual


def _flattening_head(features: int, num_classes: int, dropout: float, *extra: nn.Module) -> nn.Module:
    hidden = dense(features, 128), nn.ReLU(), nn.Dropout(dropout)
    return nn.Sequential(nn.Dropout(dropout), nn.Flatten(), *hidden, *extra, dense(128, num_classes))


def resnet(num_classes: int, length: int) -> Classifier:
    return Classifier(
        AsImage(),
        Residual(conv_relu(1, 256, (1, 3)), conv(256, 256, (2, 3))),
        nn.ReLU(),
        conv_relu(256, 80, (1, 3)),
        conv_relu(80, 80, (1, 3)),
        _flattening_head(2 * length * 80, num_classes, 0.6),
        length=length,
    )


class _Grow(nn.Module):
    """Appends the channels that `layer` makes to its input."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, image: Tensor) -> Tensor:
        return torch.cat([image, self.layer(image)], dim=1)


def densenet(num_classes: int, length: int) -> Classifier:
    return Classifier(
        AsImage(),
        conv_relu(1, 256, (1, 3)),
        _Grow(conv_relu(256, 256, (2, 3))),
        _Grow(conv_relu(512, 80, (1, 3))),
        conv_relu(592, 80, (1, 3)),
        _flattening_head(2 * length * 80, num_classes, 0.6),
        length=length,
    )


class _GaussianNoise(nn.Module):
    def forward(self, features: Tensor) -> Tensor:
        return features + torch.randn_like(features) if self.training else features


def icamcnet(num_classes: int, length: int) -> Classifier:
    require_length(length, 2)
    return Classifier(
        AsImage(),
        conv_relu(1, 64, (1, 8)),
        nn.MaxPool2d(2),
        conv_relu(64, 64, (1, 4)),
        conv_relu(64, 128, (1, 8)),
        nn.Dropout(0.4),
        conv_relu(128, 128, (1, 8)),
        _flattening_head(length // 2 * 128, num_classes, 0.4, _GaussianNoise()),
        length=length,
    )
