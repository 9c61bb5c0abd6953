"""`modsense-qam`: tells dense constellations apart by the characteristic function of many symbols."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from modsense.networks.carrier import upright
from modsense.networks.classifier import Classifier, require_length
from modsense.networks.layers import BatchNorm, convolve

SAMPLES_PER_SYMBOL, ROLL_OFF, TAPS = 2, 0.35, 33
# In radians for each unit of amplitude. The grid of 256QAM repeats at 41.
PLANE_FREQUENCIES, AXIS_FREQUENCIES, FREQUENCY_STEP = 7, 32, 1.4
WIDTH = 128


class _Statistics(nn.Module):
    """How a frame's symbols differ from those of an endlessly dense square in the same noise."""

    filters: Tensor
    frequencies: Tensor
    pairs: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("filters", _filters(), persistent=False)
        self.register_buffer(
            "frequencies", FREQUENCY_STEP * torch.arange(1.0, AXIS_FREQUENCIES + 1), persistent=False
        )
        rows, columns = torch.triu_indices(PLANE_FREQUENCIES, PLANE_FREQUENCIES)
        self.register_buffer("pairs", rows * PLANE_FREQUENCIES + columns, persistent=False)

    def forward(self, steps: Tensor) -> Tensor:
        with torch.no_grad(), torch.autocast(steps.device.type, enabled=False):
            filtered = convolve(steps, self.filters, stride=SAMPLES_PER_SYMBOL)
            power = filtered[..., :2].square().sum(dim=2).mean(dim=1, keepdim=True).clamp(min=1e-12)
            noise = (filtered[..., 2:].square().sum(dim=2).mean(dim=1, keepdim=True) / power).clamp(
                1e-4, 0.999
            )
            i, q = upright(filtered[..., 0] * power.rsqrt(), filtered[..., 1] * power.rsqrt())
            across, up = ((axis[..., None] * self.frequencies).cos() for axis in (i, q))

            # A uniform axis of the signal's power, blurred by the noise.
            edge = self.frequencies * (1.5 * (1 - noise)).sqrt()
            dense = edge.sin() / edge * (-self.frequencies.square() * noise / 4).exp()
            axis = (across.mean(dim=1) + up.mean(dim=1)) / 2 - dense
            across, up = (
                (each[..., :PLANE_FREQUENCIES] - dense[:, None, :PLANE_FREQUENCIES]) for each in (across, up)
            )
            plane = across.transpose(1, 2) @ up / i.shape[1]
            plane = (plane + plane.transpose(1, 2)).flatten(1)[:, self.pairs] / 2

            # In standard errors, and squeezed so that a sharp grid does not drown the faint signs.
            errors = torch.cat([axis, plane], dim=1) * math.sqrt(i.shape[1])
            return torch.cat([errors * (1 + errors.square() / 9).rsqrt(), noise.log(), noise], dim=1)


def _filters() -> Tensor:
    """Weights that give I and Q through the matched filter, then through one that passes only noise."""
    size = 16 * TAPS
    beyond = (torch.fft.rfftfreq(size) * SAMPLES_PER_SYMBOL - (1 - ROLL_OFF) / 2) / ROLL_OFF
    responses = torch.stack([(math.pi / 2 * beyond.clamp(0, 1)).cos(), (beyond > 1.25).float()])
    taps = torch.fft.irfft(responses, size).roll(TAPS // 2, dims=1)[:, :TAPS]
    taps[1] *= torch.hann_window(TAPS, periodic=False)
    return torch.einsum("ft,oi->foit", F.normalize(taps, dim=1), torch.eye(2)).flatten(0, 1)


def qam_network(num_classes: int, length: int) -> Classifier:
    """For the `qam` recipe's pulse and timing. It finds the gain, the phase and the noise level itself."""
    width = AXIS_FREQUENCIES + PLANE_FREQUENCIES * (PLANE_FREQUENCIES + 1) // 2 + 2
    require_length(length, TAPS)
    return Classifier(
        *(_Statistics(), BatchNorm(width)),
        *(
            nn.Linear(width, WIDTH),
            nn.SiLU(),
            nn.Linear(WIDTH, WIDTH),
            nn.SiLU(),
            nn.Linear(WIDTH, num_classes),
        ),
        length=length,
    )
