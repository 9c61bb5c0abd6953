"""Train a network on the `field` recipe for a given time, and keep the run on disk."""

import csv
import math
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import torch

from modsense.datasets.field import BAND_SHARE, FRAME_SAMPLES, LABELS
from modsense.errors import ModelError, UsageError
from modsense.models.card import Card, Provenance
from modsense.modulations import FAMILY_OF
from modsense.networks import create_network
from modsense.training.runs import LOG, load_run, save_run
from modsense.training.steps import Status, train_for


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
        network, earlier = load_run(init)
        if earlier.training.network != network_name:
            raise UsageError(f"{init} holds {earlier.training.network}, not {network_name}")
    try:
        run.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"{run}: {error.strerror}") from error
    has_gpu = torch.cuda.is_available()
    device = torch.device("cuda" if has_gpu else "cpu")
    families = tuple(FAMILY_OF.get(label) for label in LABELS)

    for status in train_for(network, families, duration_s=60 * minutes, seed=seed, device=device):
        if not math.isfinite(status.loss):
            raise ModelError(f"{run}: training diverged; any checkpoint there is from before that")
        training = Provenance(
            network=network_name,
            data="field",
            seed=seed,
            minutes=round(status.elapsed_s / 60, 2),
            frames_seen=status.frames_seen,
            device=torch.cuda.get_device_name() if has_gpu else "CPU",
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


def _log(run: Path, status: Status) -> None:
    with (run / LOG).open("a", newline="") as file:
        writer = csv.DictWriter(file, list(asdict(status)))
        if not file.tell():
            writer.writeheader()
        writer.writerow(asdict(status))
