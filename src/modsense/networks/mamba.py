"""The Mamba layer (Gu and Dao, arXiv 2312.00752), on (batch, time, channel) tensors."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from modsense.networks.layers import convolve
from modsense.networks.scan import selective_scan

FIRST_STEP_RANGE = (0.001, 0.1)


class Mamba(nn.Module):
    """A gated, causal, selective state-space layer that keeps its width."""

    def __init__(self, width: int, *, states: int = 16, kernel: int = 4, expansion: int = 2) -> None:
        super().__init__()
        inner, step_rank = expansion * width, math.ceil(width / 16)
        # Separate projections, where the original splits one, leave each result contiguous.
        self.to_u = nn.Linear(width, inner, bias=False)
        self.to_gate = nn.Linear(width, inner, bias=False)
        self.conv = nn.Conv1d(inner, inner, kernel, groups=inner)
        self.to_step_code = nn.Linear(inner, step_rank, bias=False)
        self.to_B = nn.Linear(inner, states, bias=False)
        self.to_C = nn.Linear(inner, states, bias=False)
        self.to_step = nn.Linear(step_rank, inner)
        self.log_decay_rate = nn.Parameter(torch.arange(1.0, states + 1).log().repeat(inner, 1))
        self.skip = nn.Parameter(torch.ones(inner))
        self.output = nn.Linear(inner, width, bias=False)

        first_steps = torch.empty(inner).uniform_(*map(math.log, FIRST_STEP_RANGE)).exp()
        self.to_step.bias = nn.Parameter(first_steps.expm1().log())  # the inverse of softplus

    def forward(self, steps: Tensor) -> Tensor:
        u = F.silu(convolve(self.to_u(steps), self.conv.weight, self.conv.bias, causal=True))
        delta = F.softplus(self.to_step(self.to_step_code(u)))
        y = selective_scan(u, delta, -self.log_decay_rate.exp(), self.to_B(u), self.to_C(u), self.skip)
        mixed: Tensor = self.output(y * F.silu(self.to_gate(steps)))
        return mixed
