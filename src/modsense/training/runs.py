"""A training run on disk: one checkpoint, a log, and in the end a model file."""

import csv
import io
import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from torch import Tensor, nn

from modsense.drafts import DRAFT_PATTERN, drafted
from modsense.errors import DatasetError, ModelError, UsageError
from modsense.models.card import Card
from modsense.networks import create_network
from modsense.networks.layers import fold_norms
from modsense.training.layout import CHECKPOINT, LOCK, LOG
from modsense.training.settings import Settings
from modsense.training.sources import Source, SplitData

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    """`weights` are the best so far. A card and weights alone are a run that cannot be resumed."""

    card: Card
    weights: dict[str, Tensor]
    is_folded: bool = False  # it began from a model file, whose batch norms are folded away
    settings: Settings | None = None
    source: Source | None = None  # with the frame length that the network needs
    unfinished: dict[str, Any] | None = None  # the loop's state

    def network(self) -> nn.Module:
        card = self.card
        network = blank_network(card.training.network, len(card.labels), card.frame_samples, self.is_folded)
        network.load_state_dict(self.weights)
        return network.eval()


def blank_network(name: str, class_count: int, frame_samples: int, is_folded: bool) -> nn.Module:
    network = create_network(name, num_classes=class_count, length=frame_samples)
    return fold_norms(network) if is_folded else network


def save_checkpoint(run: Path, checkpoint: Checkpoint) -> None:
    content = {"format_version": FORMAT_VERSION} | vars(checkpoint)
    for key in ("card", "settings", "source"):
        content[key] = (model := getattr(checkpoint, key)) and model.model_dump()
    buffer = io.BytesIO()
    torch.save(content, buffer)
    replace_file(run / CHECKPOINT, buffer.getvalue())


def save_log(run: Path, rows: Sequence[dict[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    replace_file(run / LOG, text.getvalue().encode())


def replace_file(path: Path, content: bytes) -> None:
    try:
        with drafted(path) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error


def load_checkpoint(run: Path) -> Checkpoint:
    """Loading runs no code from the file."""
    try:
        content = dict(torch.load(run / CHECKPOINT, map_location="cpu", weights_only=True))
        if (version := content.pop("format_version")) != FORMAT_VERSION:
            raise ModelError(f"{run}: run format {version} needs a newer modsense")
        for key, model in {"card": Card, "settings": Settings, "source": Source}.items():
            if content.get(key) is not None:
                content[key] = model.model_validate(content[key])  # type: ignore[attr-defined]
        checkpoint = Checkpoint(**content)
        checkpoint.network()
    except (FileNotFoundError, NotADirectoryError) as error:
        raise ModelError(f"{run}: not a training run, since it has no {CHECKPOINT}") from error
    except (OSError, EOFError, LookupError, RuntimeError, TypeError, ValueError, pickle.PickleError) as error:
        raise ModelError(f"{run}: its {CHECKPOINT} is damaged or was not written by this modsense") from error
    return checkpoint


def load_run(run: Path) -> tuple[nn.Module, Card]:
    """The best network of a run, ready to predict."""
    checkpoint = load_checkpoint(run)
    return checkpoint.network(), checkpoint.card


def run_data(run: Path) -> SplitData | None:
    """The frames that a run was trained on, split as they were then. None if they were endless."""
    checkpoint = load_checkpoint(run)
    if checkpoint.source is None or checkpoint.source.is_endless:
        return None
    opened = checkpoint.source.open()
    check_same_data(run, checkpoint.card, opened)
    return opened


def check_same_data(run: Path, card: Card, opened: SplitData) -> None:
    if opened.digest != card.training.data_digest:
        raise DatasetError(f"{opened.data.name} has changed since {run} was trained on it")


def find_checkpoint(run: Path) -> Checkpoint | None:
    """None if `run` is free for a new run."""
    if (run / CHECKPOINT).exists():
        return load_checkpoint(run)
    # What a run leaves if it is killed before its first checkpoint.
    leftovers = {run / LOCK, run / LOG, *run.glob(DRAFT_PATTERN)} if (run / LOCK).exists() else set()
    if run.exists() and (not run.is_dir() or set(run.iterdir()) - leftovers):
        raise UsageError(f"{run} already exists; name a new folder")
    return None


@contextmanager
def claimed(run: Path) -> Iterator[None]:
    """Make the folder, and keep a second training out of it. A kill frees it."""
    lock = FileLock(run / LOCK)
    try:
        run.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
        for leftover in run.glob(DRAFT_PATTERN):
            leftover.unlink()
    except Timeout as error:
        raise UsageError(f"{run} is being trained by another process") from error
    except OSError as error:
        raise UsageError(f"{run}: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()
