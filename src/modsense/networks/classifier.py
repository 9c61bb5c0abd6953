"""What the published networks share: a check of their input, and scaling to unit power."""

import torch
from torch import Tensor, nn

from modsense.errors import UsageError


class Classifier(nn.Sequential):
    """Maps (batch, 2, time) I/Q frames of any power to (batch, class) logits.

    The first of `layers` receives frames of unit power as (batch, time, 2). A network whose weights
    are tied to one length gives it as `length`; any other takes `min_length` samples or more.
    """

    def __init__(self, *layers: nn.Module, length: int | None = None, min_length: int = 1) -> None:
        super().__init__(*layers)
        self.length, self.min_length = length, min_length

    def forward(self, frames: Tensor) -> Tensor:
        self._check(frames)
        power = 2 * frames.square().mean(dim=(1, 2), keepdim=True)
        # The floor only keeps silence finite: it is 200 dB below full scale.
        steps = (frames * torch.rsqrt(power.clamp(min=1e-20))).transpose(1, 2).contiguous()
        logits: Tensor = super().forward(steps)  # type: ignore[no-untyped-call]
        return logits

    def _check(self, frames: Tensor) -> None:
        if frames.ndim != 3 or frames.shape[1] != 2 or not frames.is_floating_point():
            raise UsageError(
                "frames must be floating-point I and Q of shape (batch, 2, time), "
                f"got {frames.dtype} of shape {tuple(frames.shape)}"
            )
        length = frames.shape[2]
        if self.length is not None and length != self.length:
            raise UsageError(
                f"this network was built for frames of {self.length} samples and takes no other, got {length}"
            )
        require_length(length, self.min_length)


def require_length(length: int, min_length: int) -> None:
    if length < min_length:
        raise UsageError(f"this network takes frames of {min_length} samples or more, got {length}")
