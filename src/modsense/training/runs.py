"""A training run on disk: one checkpoint that holds the card and the weights, and a log."""

import pickle
from pathlib import Path

import torch
from pydantic import ValidationError
from torch import nn

from modsense.errors import ModelError
from modsense.models.card import Card
from modsense.networks import create_network

FORMAT_VERSION = 1
CHECKPOINT = "checkpoint.pt"
LOG = "log.csv"
MODEL = "model.onnx"


def save_run(run: Path, network: nn.Module, card: Card) -> None:
    """Replace the checkpoint in one step, so that a kill leaves the last whole one."""
    draft = run / f"{CHECKPOINT}.part"
    torch.save(
        {"format_version": FORMAT_VERSION, "card": card.model_dump(), "weights": network.state_dict()}, draft
    )
    draft.replace(run / CHECKPOINT)


def load_run(run: Path) -> tuple[nn.Module, Card]:
    """The network of a run, ready to predict. Loading runs no code from the file."""
    try:
        checkpoint = torch.load(run / CHECKPOINT, map_location="cpu", weights_only=True)
        if checkpoint["format_version"] != FORMAT_VERSION:
            raise ModelError(f"{run}: run format {checkpoint['format_version']} needs a newer modsense")
        card = Card.model_validate(checkpoint["card"])
        network = create_network(
            card.training.network, num_classes=len(card.labels), length=card.frame_samples
        )
        network.load_state_dict(checkpoint["weights"])
    except (FileNotFoundError, NotADirectoryError) as error:
        raise ModelError(f"{run}: not a training run, since it has no {CHECKPOINT}") from error
    except (OSError, EOFError, KeyError, RuntimeError, ValidationError, pickle.UnpicklingError) as error:
        raise ModelError(f"{run}: its {CHECKPOINT} is damaged or was not written by modsense") from error
    return network.eval(), card
