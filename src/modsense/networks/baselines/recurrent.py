"""CLDNN2, MCLDNN and PET-CGDNN, as AMR-Benchmark defines them."""

import torch
from torch import Tensor, nn

from modsense.networks.baselines.keras_style import (
    AsImage,
    AsSteps,
    LastStep,
    Recurrent,
    conv_relu,
    dense,
)
from modsense.networks.classifier import Classifier, require_length


def cldnn2(num_classes: int, length: int) -> Classifier:
    shapes = [(1, 256, (1, 3)), (256, 256, (2, 3)), (256, 80, (1, 3)), (80, 80, (1, 3))]
    require_length(length, 9)
    remaining = length - 8
    return Classifier(
        AsImage(),
        *(nn.Sequential(conv_relu(*shape, "valid"), nn.Dropout(0.5)) for shape in shapes),
        AsSteps(),
        # The original reshapes where one would expect a transpose, and its parameter count depends on that.
        *(nn.Flatten(), nn.Unflatten(1, (80, remaining))),
        *(Recurrent(nn.LSTM, remaining, 50), LastStep()),
        *(dense(50, 128), nn.ReLU(), nn.Dropout(0.5)),
        dense(128, num_classes),
        length=length,
    )


class _ThreeStreams(nn.Module):
    """Features of I and Q together, beside features of each alone."""

    def __init__(self) -> None:
        super().__init__()
        self.joint = conv_relu(1, 50, (2, 8))
        self.in_phase = conv_relu(1, 50, (1, 8), "causal")
        self.quadrature = conv_relu(1, 50, (1, 8), "causal")
        self.separate = conv_relu(50, 50, (1, 8))

    def forward(self, image: Tensor) -> Tensor:
        rows = torch.cat([self.in_phase(image[:, :, :1]), self.quadrature(image[:, :, 1:])], dim=2)
        return torch.cat([self.joint(image), self.separate(rows)], dim=1)


def mcldnn(num_classes: int, length: int) -> Classifier:
    require_length(length, 5)
    return Classifier(
        *(AsImage(), _ThreeStreams(), conv_relu(100, 100, (2, 5), "valid"), AsSteps()),
        *(Recurrent(nn.LSTM, 100, 128, depth=2), LastStep()),
        *(nn.Sequential(dense(128, 128), nn.SELU(), nn.Dropout(0.5)) for _ in range(2)),
        dense(128, num_classes),
        min_length=5,
    )


class _Derotate(nn.Module):
    """Turns each frame back by an angle estimated from the whole of it."""

    def __init__(self, length: int) -> None:
        super().__init__()
        self.angle_rad = dense(2 * length, 1)

    def forward(self, steps: Tensor) -> Tensor:
        angle_rad = self.angle_rad(steps.flatten(1))
        cos, sin = angle_rad.cos(), angle_rad.sin()
        i, q = steps.unbind(2)
        return torch.stack([i * cos + q * sin, q * cos - i * sin], dim=2)


def petcgdnn(num_classes: int, length: int) -> Classifier:
    require_length(length, 12)
    return Classifier(
        _Derotate(length),
        *(AsImage(), conv_relu(1, 75, (2, 8), "valid"), conv_relu(75, 25, (1, 5), "valid"), AsSteps()),
        *(Recurrent(nn.GRU, 25, 128), LastStep()),
        dense(128, num_classes),
        length=length,
    )
