"""MAMCA's denoising unit, on (batch, time, channel) tensors."""

from torch import Tensor, nn

from modsense.networks.layers import BatchNorm, Conv, Residual


class Shrink(nn.Module):
    """Soft thresholding, with a threshold learned for each channel of each frame."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.share = nn.Sequential(
            nn.Linear(channels, channels),
            BatchNorm(channels),
            nn.ReLU(),
            nn.Linear(channels, channels),
            nn.Sigmoid(),
        )

    def forward(self, steps: Tensor) -> Tensor:
        magnitudes = steps.abs()
        levels = magnitudes.mean(dim=1, keepdim=True)
        thresholds: Tensor = self.share(levels) * levels.mean(dim=2, keepdim=True)
        return steps.detach().sign() * (magnitudes - thresholds).relu()


class ShrinkageBlock(nn.Sequential):
    """A residual block whose branch is soft-thresholded before it is added."""

    def __init__(self, channels: int) -> None:
        branch = Conv(channels, channels, 3), nn.ReLU(), Conv(channels, channels, 3), Shrink(channels)
        super().__init__(Residual(*branch), nn.ReLU())
