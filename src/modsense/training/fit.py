"""Train a network on the `field` recipe for a given time."""

import csv
import math
import os
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from lightning.fabric import Fabric
from torch import Tensor
from torch.nn import functional as F

from modsense.datasets.field import BAND_SHARE, FRAME_SAMPLES, LABELS
from modsense.errors import ModelError, UsageError
from modsense.models.card import Card, Provenance
from modsense.modulations import FAMILY_OF
from modsense.networks import create_network
from modsense.training.replay import replayed_batches
from modsense.training.runs import LOG, load_run, save_run

LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.03
WARM_UP_SHARE = 0.03
REUSE = 4
CHECKPOINT_INTERVAL_S = 20


@dataclass(frozen=True)
class Status:
    """Means over the training batches since the last checkpoint."""

    elapsed_s: float
    frames_seen: int
    loss: float
    accuracy: float


def fit(
    network_name: str,
    run: Path,
    *,
    minutes: float,
    seed: int = 0,
    init: Path | None = None,
    on_checkpoint: Callable[[Status], None] = lambda status: None,
) -> None:
    """Write a new run. It uses a GPU if there is one, and the spare cores to make frames."""
    if not 0 < minutes < math.inf:
        raise UsageError(f"minutes must be above 0, got {minutes}")
    if run.exists() and (run.is_file() or any(run.iterdir())):
        raise UsageError(f"{run} already exists; name a new folder")
    torch.manual_seed(seed)
    network = create_network(network_name, num_classes=len(LABELS), length=FRAME_SAMPLES)
    if init:
        network.load_state_dict(load_run(init)[0].state_dict())
    has_gpu = torch.cuda.is_available()
    fabric = Fabric(
        accelerator="cuda" if has_gpu else "cpu", devices=1, precision="bf16-mixed" if has_gpu else 32
    )
    batch_frames = 768 if has_gpu else 32
    model = fabric.setup_module(network)
    groups = [
        {"params": [each for each in network.parameters() if each.ndim > 1], "weight_decay": WEIGHT_DECAY},
        {"params": [each for each in network.parameters() if each.ndim <= 1], "weight_decay": 0},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    batches = replayed_batches(
        seed=seed,
        batch_frames=batch_frames,
        reuse=REUSE,
        pool_frames=500 * batch_frames,
        workers=(os.cpu_count() or 2) - 1 if has_gpu else 0,
        device=fabric.device,
    )
    families = tuple(FAMILY_OF.get(label) for label in LABELS)
    is_kin = torch.tensor([[one == other for other in families] for one in families], device=fabric.device)
    device_name = torch.cuda.get_device_name() if has_gpu else "CPU"
    run.mkdir(parents=True, exist_ok=True)

    began = saved = time.monotonic()
    totals = torch.zeros(3, device=fabric.device)
    for step, (frames, labels) in enumerate(batches, start=1):
        progress = (time.monotonic() - began) / (60 * minutes)
        for group in optimizer.param_groups:
            group["lr"] = LEARNING_RATE * max(0, min(progress / WARM_UP_SHARE, 1, (1 - progress) / 0.7))
        logits = model(frames)
        loss = _loss(logits, labels, is_kin)
        optimizer.zero_grad()
        fabric.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        accuracy = (logits.argmax(dim=1) == labels).float().mean()
        totals += torch.stack([loss.detach(), accuracy, torch.ones_like(accuracy)])

        if progress >= 1 or time.monotonic() - saved > CHECKPOINT_INTERVAL_S:
            saved = time.monotonic()
            status = Status(saved - began, step * batch_frames, *(totals[:2] / totals[2]).tolist())
            if not math.isfinite(status.loss):
                raise ModelError(f"{run}: training diverged; its checkpoint is from before that")
            training = Provenance(
                network=network_name,
                data="field",
                seed=seed,
                minutes=round(status.elapsed_s / 60, 2),
                frames_seen=status.frames_seen,
                device=device_name,
            )
            card = Card(
                labels=LABELS,
                families=families,
                frame_samples=FRAME_SAMPLES,
                band_share=BAND_SHARE,
                training=training,
            )
            save_run(run, network, card)
            _log(run, status)
            on_checkpoint(status)
            totals.zero_()
        if progress >= 1:
            return


def _loss(logits: Tensor, labels: Tensor, is_kin: Tensor) -> Tensor:
    """Cross-entropy of the modulation and of the family, since a wrong family is the worse mistake."""
    scores = logits.float().log_softmax(dim=1)
    family_scores = scores.masked_fill(~is_kin[labels], -math.inf).logsumexp(dim=1)
    return F.nll_loss(scores, labels) - 0.5 * family_scores.mean()


def _log(run: Path, status: Status) -> None:
    with (run / LOG).open("a", newline="") as file:
        writer = csv.DictWriter(file, list(asdict(status)))
        if not file.tell():
            writer.writeheader()
        writer.writerow(asdict(status))
