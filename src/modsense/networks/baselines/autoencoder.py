"""The LSTM auto-encoder, DAE, as AMR-Benchmark defines it."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from modsense.networks.baselines.keras_style import Recurrent, dense
from modsense.networks.classifier import Classifier
from modsense.networks.layers import BatchNorm

# The published loss is 0.1 x cross-entropy + 0.9 x squared error; Adam ignores a common factor.
RECONSTRUCTION_WEIGHT = 0.9 / 0.1


class _Polar(nn.Module):
    """Amplitude of unit norm, and phase stretched to span -1 to 1."""

    def forward(self, steps: Tensor) -> Tensor:
        amplitude = F.normalize(steps.norm(dim=2), dim=1)
        # Quantised samples often lie on an axis, where the exported arctangent and torch's disagree.
        i, q = torch.where(steps == 0, 1e-20, steps).unbind(2)
        phase_rad = torch.atan2(q, i)
        low, high = phase_rad.amin(dim=1, keepdim=True), phase_rad.amax(dim=1, keepdim=True)
        return torch.stack([amplitude, 2 * (phase_rad - low) / (high - low).clamp(min=1e-6) - 1], dim=2)


class _AddToLoss(torch.autograd.Function):
    """Returns `features`, and back-propagates as if `penalty` had been added to the final loss."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, penalty: Tensor) -> Tensor:
        return features.clone()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        return gradients[0], gradients[0].new_ones(())


class _Encoder(nn.Module):
    """The last state of two LSTMs. In training their outputs must also reconstruct their input.

    That loss travels with the gradient, so a loop that knows only cross-entropy trains the published model.
    """

    def __init__(self) -> None:
        super().__init__()
        self.encode = Recurrent(nn.LSTM, 2, 32, depth=2)
        self.decode = dense(32, 2)

    def forward(self, steps: Tensor) -> Tensor:
        codes: Tensor = self.encode(steps)
        if not self.training:
            return codes[:, -1]
        penalty = RECONSTRUCTION_WEIGHT * F.mse_loss(self.decode(codes), steps)
        last: Tensor = _AddToLoss.apply(codes[:, -1], penalty)  # type: ignore[no-untyped-call]
        return last


def dae(num_classes: int) -> Classifier:
    return Classifier(
        *(_Polar(), _Encoder()),
        *(dense(32, 32), nn.ReLU(), BatchNorm(32)),
        *(dense(32, 16), nn.ReLU(), BatchNorm(16)),
        dense(16, num_classes),
    )
