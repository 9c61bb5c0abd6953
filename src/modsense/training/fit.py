"""Train a network on the `field` recipe for a given time."""

import csv
import math
import os
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from modsense.datasets.field import BAND_SHARE, FRAME_SAMPLES, LABELS
from modsense.errors import ModelError, UsageError
from modsense.models.card import Card, Provenance
from modsense.modulations import FAMILY_OF
from modsense.networks import create_network
from modsense.networks.field.network import FieldNetwork
from modsense.training.optimiser import Optimiser
from modsense.training.replay import replayed_batches
from modsense.training.runs import LOG, load_run, save_run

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
    device = torch.device("cuda" if has_gpu else "cpu")
    batch_frames = 384 if has_gpu else 64
    network.to(device)
    optimiser = Optimiser(network)
    prepare, judge = _halves(network)
    # A GPU learns faster than all the cores can make frames; on a CPU the learning takes longer.
    cores = os.cpu_count() or 1
    workers = cores - 1 if has_gpu else cores // 2
    torch.set_num_threads(cores - workers)
    batches = replayed_batches(prepare, seed=seed, batch_frames=batch_frames, workers=workers, device=device)
    families = tuple(FAMILY_OF.get(label) for label in LABELS)
    is_kin = torch.tensor([[one == other for other in families] for one in families], device=device)
    device_name = torch.cuda.get_device_name() if has_gpu else "CPU"
    run.mkdir(parents=True, exist_ok=True)

    began = saved = time.monotonic()
    totals = torch.zeros(3, device=device)
    for step, (inputs, labels) in enumerate(batches, start=1):
        progress = (time.monotonic() - began) / (60 * minutes)
        with torch.autocast(device.type, torch.bfloat16, enabled=has_gpu and torch.cuda.is_bf16_supported()):
            logits = judge(*inputs)
        loss = _loss(logits, labels, is_kin)
        torch.autograd.backward(loss)
        optimiser.step(progress)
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


def _log(run: Path, status: Status) -> None:
    with (run / LOG).open("a", newline="") as file:
        writer = csv.DictWriter(file, list(asdict(status)))
        if not file.tell():
            writer.writeheader()
        writer.writerow(asdict(status))
