"""`--init`: a run, a model file or the shipped model, on new classes."""

import json

import fine_tuning
import numpy as np
import onnx
import pytest
import torch

import modsense
from modsense.errors import ModelError, UsageError
from modsense.networks import create_network
from modsense.networks.export import to_onnx
from modsense.training.fit import fit
from modsense.training.inference import network_scores
from modsense.training.inheritance import inherit, load_parent
from modsense.training.layout import model_path
from modsense.training.onnx_weights import METADATA_KEY, keep_weights
from modsense.training.runs import load_run
from modsense.training.sources import Source


def test_the_shipped_file_alone_gives_back_its_network(Air):
    air = Air(4096)
    iq = np.stack([air.qpsk(4096, 3), air.fsk(4096, 6, 1.0), air.lora(4096, 128, 2)]) + 0.1 * air.iq
    frames = np.stack([iq.real, iq.imag], axis=1).astype("f4")
    recovered = np.exp(network_scores(load_parent("shipped").network(), frames))
    np.testing.assert_allclose(recovered, np.exp(modsense.load_model().scores(frames)), atol=0.01)
    assert METADATA_KEY not in {entry.key for entry in onnx.load(model_path("shipped")).metadata_props}


def test_weights_that_the_exporter_rewrites_come_back_too(tone_run, tmp_path):
    """ONNX has its own order for the gates of a GRU."""
    card = load_run(tone_run)[1]
    card = card.model_copy(update={"training": card.training.model_copy(update={"network": "petcgdnn"})})
    network = create_network("petcgdnn", num_classes=3, length=32)
    graph = to_onnx(network, 32)
    graph.metadata_props.add(key="modsense.card", value=card.model_dump_json())
    onnx.save(graph, tmp_path / "bare.onnx")
    with pytest.raises(ModelError, match="cannot be read back"):
        load_parent(str(tmp_path / "bare.onnx"))
    keep_weights(graph, network)
    onnx.save(graph, tmp_path / "whole.onnx")
    torch.testing.assert_close(load_parent(str(tmp_path / "whole.onnx")).weights, network.state_dict())


@pytest.mark.parametrize("inside", ["", "model.onnx"])
def test_a_shared_class_keeps_its_output_and_a_new_one_starts_at_zero(tone_run, inside):
    network, card = load_run(tone_run)
    new = card.model_copy(update={"labels": ("fast", "new"), "families": (None, None)})
    frames = torch.randn(5, 2, 32)
    logits = inherit(load_parent(str(tone_run / inside)), new).eval()(frames)
    torch.testing.assert_close(
        logits[:, 0], network(frames)[:, card.labels.index("fast")], atol=1e-4, rtol=1e-4
    )
    assert not logits[:, 1].any()


def test_a_parent_that_does_not_fit_is_refused(on_tones, write_tones, tone_run, tmp_path):
    with pytest.raises(UsageError, match="holds modsense-short, not mamca"):
        fit(on_tones(network="mamca", init=str(tone_run)), tmp_path / "other")
    fit(on_tones(network="mamca", epochs=0.1), tmp_path / "parent")
    longer = Source(location=str(write_tones(tmp_path / "longer.npz", length=64)))
    with pytest.raises(UsageError, match="tied to frames of 32 samples"):
        fit(on_tones(source=longer, network=None, init=str(tmp_path / "parent")), tmp_path / "child")


def test_a_folder_of_captures_becomes_a_model_that_classifies(call, tmp_path, capsys):
    classes, rng = fine_tuning.TASKS["modulations"], np.random.default_rng(5)
    fine_tuning.write_captures(tmp_path / "captures", classes, 8, rng)
    fine_tuning.write_captures(tmp_path / "others", classes, 4, rng)
    assert (
        call("train", tmp_path / "captures", "--init", "shipped", "--epochs", 20, "--out", tmp_path / "run")
        == 0
    )
    model = capsys.readouterr().out.strip()
    assert call("classify", tmp_path / "others", "--model", model, "--json", "--jobs", 1) == 0
    results = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    answers = [
        (each["path"], max(each["signals"], key=lambda signal: signal["power_dbfs"])) for each in results
    ]
    assert sum(f"{signal['modulation']}/" in path.replace("\\", "/") for path, signal in answers) >= 11
