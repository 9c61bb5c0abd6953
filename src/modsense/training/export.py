"""A training run as one ONNX file with its card inside."""

from pathlib import Path

import onnx

from modsense.models.card import METADATA_KEY, Card
from modsense.models.model import Model
from modsense.networks.export import to_onnx
from modsense.training.calibration import calibrate, calibrate_on_frames
from modsense.training.onnx_weights import keep_weights
from modsense.training.runs import load_run, replace_file, run_data

CALIBRATION_SIGNALS = 3000


def export_run(run: Path, out: Path, *, calibration_signals: int = CALIBRATION_SIGNALS) -> Card:
    """Calibrate a run's network and write it to `out`."""
    network, card = load_run(run)
    data = run_data(run)  # None for the endless `field` recipe
    graph = to_onnx(network, card.frame_samples)
    keep_weights(graph, network)  # for `train --init FILE`
    model = Model(_with_card(graph, card), str(run))
    calibration = calibrate_on_frames(model, data) if data else calibrate(model, calibration_signals)
    card = card.model_copy(update={"calibration": calibration})
    replace_file(out, _with_card(graph, card))
    return card


def _with_card(graph: onnx.ModelProto, card: Card) -> bytes:
    others = {entry.key: entry.value for entry in graph.metadata_props}
    onnx.helper.set_model_props(graph, others | {METADATA_KEY: card.model_dump_json()})
    content: bytes = graph.SerializeToString()
    return content
