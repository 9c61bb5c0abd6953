"""What the benchmarks of the scan and the networks share: inputs, mambapy's two scans, and a timer."""

import math
import time

import torch
from mambapy.mamba import MambaBlock, MambaConfig

SHAPES = ((400, 128), (16, 4096))  # batch and length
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


def best_times_ms(*steps, rounds=5):
    """Each step's least time. They take turns, so that a busy spell of the machine touches all alike.

    With one thread this is the process's CPU time, which other programs barely change.
    """
    clock = time.process_time if torch.get_num_threads() == 1 else time.perf_counter
    best_ms = [math.inf] * len(steps)
    for _ in range(rounds):
        for index, step in enumerate(steps):
            start_s = clock()
            step()
            best_ms[index] = min(best_ms[index], 1e3 * (clock() - start_s))
    return best_ms
