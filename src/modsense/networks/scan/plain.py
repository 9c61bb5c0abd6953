"""The selective scan as a loop of ordinary operations, for any device and precision."""

import torch
from torch import Tensor


def plain_scan(u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, D: Tensor) -> Tensor:
    state = u.new_zeros(u.shape[0], *A.shape)  # (batch, channel, state)
    outputs = []
    steps = (tensor.unbind(1) for tensor in (u[..., None], delta[..., None], B[:, :, None], C[:, :, None]))
    for u_t, delta_t, B_t, C_t in zip(*steps, strict=True):
        state = torch.exp(delta_t * A) * state + delta_t * u_t * B_t
        outputs.append((state * C_t).sum(dim=2))
    return torch.stack(outputs, dim=1) + D * u
