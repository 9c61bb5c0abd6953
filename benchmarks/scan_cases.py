"""What the scan benchmarks share: their inputs, and mambapy's two scans."""

import torch
from mambapy.mamba import MambaBlock, MambaConfig

_BLOCK = MambaBlock(MambaConfig(d_model=16, n_layers=1))  # 32 channels and 16 states, as in MAMCA
PEER_SCANS = {"parallel": _BLOCK.selective_scan, "loop": _BLOCK.selective_scan_seq}


def scan_inputs(batch, length, channels=32, states=16, device="cpu"):
    """u, delta, A, B, C and D, with steps from 0.001 to 1, so that memories are both long and short."""
    generator = torch.Generator(device).manual_seed(0)
    draw = {"generator": generator, "device": device}
    u = torch.randn(batch, length, channels, **draw)
    delta = torch.logspace(-3, 0, channels, device=device) * (0.5 + torch.rand(u.shape, **draw))
    A = -torch.arange(1, states + 1, device=device) * (0.5 + torch.rand(channels, states, **draw))
    B, C = (torch.randn(batch, length, states, **draw) for _ in range(2))
    return [tensor.requires_grad_() for tensor in (u, delta, A, B, C, torch.randn(channels, **draw))]


def forward(scan, inputs):
    with torch.no_grad():
        return scan(*inputs)


def forward_and_backward(scan, inputs):
    """The output and all six gradients; u stands in for the gradient of the output."""
    y = scan(*inputs)
    return y, *torch.autograd.grad(y, inputs, inputs[0].detach())
