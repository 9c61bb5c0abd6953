"""One step of a network, and the time and memory that it takes."""

import os
import statistics
import time
from collections.abc import Callable
from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional as F

Step = Callable[[], object]

MAX_REPEATS = 9
ENOUGH_S = 0.3


def training_step(network: nn.Module, frames: Tensor) -> Step:
    """Forward, backward and an update by Adam, on two alternating labels."""
    optimiser = torch.optim.Adam(network.train().parameters())
    labels = torch.arange(len(frames), device=frames.device) % 2

    def step() -> None:
        torch.autograd.backward(F.cross_entropy(network(frames), labels))
        optimiser.step()
        optimiser.zero_grad()

    return step


def inference_step(network: nn.Module, frames: Tensor) -> Step:
    network.eval()
    return torch.inference_mode()(lambda: network(frames))


def step_time_s(step: Step, device: torch.device) -> float:
    """The median wall time, after one call to compile kernels and fill caches."""

    def once_s() -> float:
        start_s = time.perf_counter()
        step()
        if device.type != "cpu":
            torch.accelerator.synchronize(device)
        return time.perf_counter() - start_s

    once_s()
    times_s = [once_s()]
    while len(times_s) < MAX_REPEATS and sum(times_s) < ENOUGH_S:
        times_s.append(once_s())
    return statistics.median(times_s)


def peak_bytes(step: Step, device: torch.device) -> int:
    """The most that torch holds during a step, over what it held before."""
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
        before = torch.cuda.memory_allocated(device)
        step()
        return torch.cuda.max_memory_allocated(device) - before
    # Elsewhere only the profiler sees allocations; unless told, it announces every start and stop.
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        step()
    assert profile.kineto_results is not None
    changes = [event for event in profile.kineto_results.events() if event.name() == "[memory]"]
    changes.sort(key=lambda event: event.start_ns())
    return max(accumulate((event.nbytes() for event in changes), initial=0))
