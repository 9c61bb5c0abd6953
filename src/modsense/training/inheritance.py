"""Start a network from a trained one, whose classes may be others."""

import onnx
from torch import nn

from modsense.errors import ModelError, UsageError
from modsense.models.card import Card
from modsense.models.model import load_model
from modsense.training.layout import model_path
from modsense.training.onnx_weights import recover_weights
from modsense.training.runs import Checkpoint, blank_network, load_checkpoint


def load_parent(init: str) -> Checkpoint:
    """A run, a model file, or the shipped model."""
    path = model_path(init)
    if path.is_dir():
        return load_checkpoint(path)
    model = load_model(path)
    card = model.card
    network = blank_network(card.training.network, len(card.labels), card.frame_samples, is_folded=True)
    try:
        weights = recover_weights(
            onnx.load(path, format="protobuf", load_external_data=False), network, model
        )
    except ModelError as error:
        raise ModelError(f"{init}: {error}") from error
    return Checkpoint(card, weights, is_folded=True)


def inherit(parent: Checkpoint, card: Card) -> nn.Module:
    """The parent's network for the classes of `card`. A class that both have keeps its output weights."""
    name, length, class_count = card.training.network, card.frame_samples, len(card.labels)
    network = blank_network(name, class_count, length, parent.is_folded)
    wider = blank_network(name, class_count + 1, length, parent.is_folded).state_dict()
    for key, own in network.state_dict().items():
        inherited = parent.weights[key]
        is_output = own.shape != wider[key].shape
        if own.shape[is_output:] != inherited.shape[is_output:]:
            raise UsageError(
                f"this {name} is tied to frames of {parent.card.frame_samples} samples, not {length}"
            )
        if not is_output:
            own.copy_(inherited)
            continue
        # Zeros, so that a new class's random weights send no gradient back through the rest.
        own.zero_()
        for index, label in enumerate(card.labels):
            if label in parent.card.labels:
                own[index] = inherited[parent.card.labels.index(label)]
    return network
