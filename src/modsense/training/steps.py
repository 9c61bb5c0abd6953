"""The training loop itself."""

import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from modsense.networks.field.network import FieldNetwork
from modsense.training.optimiser import Optimiser
from modsense.training.replay import replayed_batches

REPORT_INTERVAL_S = 20


@dataclass(frozen=True)
class Status:
    """`loss` and `accuracy` are means over the training batches since the last status."""

    elapsed_s: float
    frames_seen: int
    loss: float
    accuracy: float


def train_for(
    network: nn.Module,
    families: tuple[str | None, ...],
    *,
    duration_s: float,
    seed: int,
    device: torch.device,
) -> Iterator[Status]:
    """Train in place, and report at intervals and at the end. `families` has one for each class."""
    is_gpu = device.type == "cuda"
    batch_frames = 384 if is_gpu else 64
    # A GPU learns faster than all the cores can make frames; on a CPU the two take about as long.
    cores = os.cpu_count() or 1
    workers = cores - 1 if is_gpu else cores // 2
    autocast = torch.autocast(device.type, torch.bfloat16, enabled=is_gpu and torch.cuda.is_bf16_supported())
    optimiser = Optimiser(network.to(device).train())
    prepare, judge = _halves(network)
    batches = replayed_batches(prepare, seed=seed, batch_frames=batch_frames, workers=workers, device=device)
    is_kin = torch.tensor([[one == other for other in families] for one in families], device=device)

    began_s = reported_s = time.monotonic()
    totals = torch.zeros(3, device=device)
    with _threads(cores - workers):
        for step, (inputs, labels) in enumerate(batches, start=1):
            now_s = time.monotonic()
            progress = (now_s - began_s) / duration_s
            with autocast:
                logits = judge(*inputs)
            loss = _loss(logits, labels, is_kin)
            torch.autograd.backward(loss)
            optimiser.step(progress)
            accuracy = (logits.argmax(dim=1) == labels).float().mean()
            totals += torch.stack([loss.detach(), accuracy, torch.ones_like(accuracy)])
            if progress >= 1 or now_s - reported_s > REPORT_INTERVAL_S:
                yield Status(now_s - began_s, step * batch_frames, *(totals[:2] / totals[2]).tolist())
                reported_s = now_s
                totals.zero_()
            if progress >= 1:
                return


@contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _halves(network: nn.Module) -> tuple[Callable[[Tensor], tuple[Tensor, ...]], Callable[..., Tensor]]:
    """A network's fixed front end, if it has one, and the rest."""
    if isinstance(network, FieldNetwork):
        return network.prepare, network.judge
    return (lambda frames: (frames,)), network


def _loss(logits: Tensor, labels: Tensor, is_kin: Tensor) -> Tensor:
    """Cross-entropy of the modulation and of the family, since a wrong family is the worse mistake."""
    scores = logits.float().log_softmax(dim=1)
    family_scores = scores.masked_fill(~is_kin[labels], -math.inf).logsumexp(dim=1)
    return F.nll_loss(scores, labels) - 0.5 * family_scores.mean()
