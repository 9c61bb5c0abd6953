"""A training run as one ONNX file with its card inside."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from torch import nn

from modsense.errors import ModelError
from modsense.models.card import METADATA_KEY, Card
from modsense.models.model import Model
from modsense.networks.export import to_onnx
from modsense.training.calibration import calibrate, calibrate_on_frames
from modsense.training.held_frames import HeldFrames, Sample
from modsense.training.inference import network_scores
from modsense.training.onnx_weights import keep_weights
from modsense.training.quantisation import Quantised, quantise
from modsense.training.runs import load_run, replace_file, run_data

CALIBRATION_SIGNALS = 3000
CHECK_FRAMES = 128
TOLERANCE = 0.01  # of a log probability, both absolute and relative
# A front end that picks a peak or a timing may settle a near tie the other way.
MOST_DIFFERING_SHARE = 0.05


@dataclass(frozen=True)
class Export:
    """A checked model file, and what it was made from."""

    content: bytes
    card: Card
    network: nn.Module
    held: HeldFrames
    checked_frames: int
    median_error: float  # of the float graph's log probabilities against torch's
    quantised: Quantised | None


def export_run(run: Path, out: Path, *, calibration_signals: int = CALIBRATION_SIGNALS) -> Card:
    """Calibrate a run's network and write it to `out`."""
    export = build_export(run, calibration_signals=calibration_signals)
    replace_file(out, export.content)
    return export.card


def build_export(run: Path, *, int8: bool = False, calibration_signals: int = CALIBRATION_SIGNALS) -> Export:
    """Raises ModelError if the graph does not give torch's answers on the run's validation frames."""
    network, card = load_run(run)
    data = run_data(run)  # None for the endless `field` recipe
    held = HeldFrames(data, calibration_signals)

    def load(graph: onnx.ModelProto) -> Model:
        return Model(_with_card(graph, card), str(run))

    graph = to_onnx(network, card.frame_samples)
    checked = held.sample("validation", CHECK_FRAMES)
    median_error = _check(run, load(graph), network, checked)
    quantised = quantise(graph, held, load) if int8 else None
    if quantised:
        graph = quantised.graph
    else:
        keep_weights(graph, network)  # for `train --init FILE`
    model = load(graph)
    calibration = calibrate_on_frames(model, data) if data else calibrate(model, calibration_signals)
    card = card.model_copy(update={"calibration": calibration})
    return Export(_with_card(graph, card), card, network, held, len(checked.rows), median_error, quantised)


def _check(run: Path, model: Model, network: nn.Module, sample: Sample) -> float:
    found, expected = sample.scores(model.scores), sample.scores(partial(network_scores, network))
    differing = np.count_nonzero(~np.isclose(found, expected, TOLERANCE, TOLERANCE).all(axis=1))
    if differing > np.ceil(MOST_DIFFERING_SHARE * (len(found) - 1)) or not np.isfinite(found).all():
        raise ModelError(
            f"{run}: ONNX Runtime disagrees with torch on {differing} of {len(found)} frames, "
            "so no file was written"
        )
    return float(np.median(np.abs(found - expected).max(axis=1)))


def _with_card(graph: onnx.ModelProto, card: Card) -> bytes:
    others = {entry.key: entry.value for entry in graph.metadata_props}
    onnx.helper.set_model_props(graph, others | {METADATA_KEY: card.model_dump_json()})
    content: bytes = graph.SerializeToString()
    return content
