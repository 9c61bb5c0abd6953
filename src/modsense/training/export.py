"""A training run as one ONNX file with its card inside."""

from pathlib import Path

import onnx

from modsense.errors import ModelError
from modsense.models.card import METADATA_KEY, Card
from modsense.models.model import Model
from modsense.networks.export import to_onnx
from modsense.training.calibration import calibrate
from modsense.training.runs import load_run

CALIBRATION_SIGNALS = 3000


def export_run(run: Path, out: Path, *, calibration_signals: int = CALIBRATION_SIGNALS) -> Card:
    """Calibrate a run's network and write it to `out`."""
    network, card = load_run(run)
    graph = to_onnx(network, card.frame_samples)
    calibration = calibrate(Model(_with_card(graph, card), str(run)), calibration_signals)
    card = card.model_copy(update={"calibration": calibration})
    try:
        out.write_bytes(_with_card(graph, card))
    except OSError as error:
        raise ModelError(f"{out}: {error.strerror}") from error
    return card


def _with_card(graph: onnx.ModelProto, card: Card) -> bytes:
    onnx.helper.set_model_props(graph, {METADATA_KEY: card.model_dump_json()})
    content: bytes = graph.SerializeToString()
    return content
