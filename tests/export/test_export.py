import json

import numpy as np
import onnx
import pytest
import torch
from torch import nn
from typer.testing import CliRunner

import modsense
from modsense.cli.main import app
from modsense.datasets.frames import LabelledFrames
from modsense.datasets.splits import split
from modsense.errors import ModelError, UsageError
from modsense.models.card import METADATA_KEY, Card, Provenance
from modsense.models.model import Model
from modsense.networks import registry
from modsense.networks.classifier import Classifier
from modsense.networks.export import to_onnx
from modsense.networks.layers import Conv, MeanPool
from modsense.training import export
from modsense.training.held_frames import HeldFrames
from modsense.training.quantisation import quantise
from modsense.training.runs import Checkpoint, save_checkpoint
from modsense.training.sources import Source, SplitData

LABELS = ("low", "middle", "high")
TRAINING = Provenance(network="tiny", data="tones.npz", seed=0, minutes=0, frames_seen=0, device="CPU")
CARD = Card(labels=LABELS, families=(None,) * 3, frame_samples=32, band_share=0.4, training=TRAINING)


def tiny(num_classes, length):
    hidden = Conv(2, 16, 5), nn.ReLU(), Conv(16, 64, 3), nn.ReLU(), Conv(64, 128), nn.ReLU()
    return Classifier(*hidden, MeanPool(), nn.Linear(128, num_classes))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A run on noisy tones that it tells apart most of the time, its frames, and its graph."""
    folder, rng = tmp_path_factory.mktemp("export"), np.random.default_rng(0)
    labels = np.arange(3000) % 3
    iq = np.exp(2j * np.pi * (0.04 * labels[:, None] * np.arange(32) + rng.random((3000, 1))))
    frames = (np.stack([iq.real, iq.imag], axis=1) + rng.normal(0, 0.9, (3000, 2, 32))).astype("f4")
    np.savez(folder / "tones.npz", frames=frames, labels=labels, classes=LABELS)
    source = Source(location=str(folder / "tones.npz"))
    opened = source.open()

    torch.manual_seed(0)
    network = tiny(3, 32)
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    for rows in rng.choice(opened.split.train, (60, 64)):
        optimiser.zero_grad()
        nn.functional.cross_entropy(
            network(torch.tensor(frames[rows])), torch.tensor(labels[rows])
        ).backward()
        optimiser.step()
    card = CARD.model_copy(update={"training": TRAINING.model_copy(update={"data_digest": opened.digest})})
    save_checkpoint(folder, Checkpoint(card, network.state_dict(), source=source))
    return folder, opened, network.eval(), to_onnx(network, 32).SerializeToString()


@pytest.fixture
def call(trained, monkeypatch):
    run, _, _, graph = trained
    monkeypatch.setitem(registry.NETWORKS, "tiny", registry.Architecture(tiny))
    # Tracing takes seconds, and gives the same graph each time.
    monkeypatch.setattr(export, "to_onnx", lambda network, length: onnx.load_from_string(graph))
    return lambda out, *options: CliRunner().invoke(app, ["export", str(run), "--out", str(out), *options])


def test_the_printed_figures_are_the_file_s_and_int8_loses_under_half_a_point(trained, call, tmp_path):
    _, opened, network, _ = trained
    frames, labels = opened.data.frames[opened.split.test], opened.data.labels[opened.split.test]
    torch_accuracy = np.mean(network(torch.tensor(frames)).argmax(dim=1).numpy() == labels)
    assert 0.7 < torch_accuracy < 0.99
    sizes = []
    for name, options in (("float.onnx", []), ("int8.onnx", ["--int8"])):
        figures = json.loads(call(tmp_path / name, "--json", *options).stdout)
        accuracy = np.mean(modsense.load_model(tmp_path / name).predict(frames).argmax(axis=1) == labels)
        assert (figures["accuracy"], figures["torch_accuracy"]) == (accuracy, torch_accuracy)
        assert (figures["size_bytes"], figures["frames"]) == ((tmp_path / name).stat().st_size, 600)
        assert accuracy > torch_accuracy - 0.005
        sizes.append(figures["size_bytes"])
    assert sizes[1] < 0.5 * sizes[0]


def test_a_file_is_replaced_only_when_told(call, tmp_path):
    (out := tmp_path / "mine.onnx").write_text("precious")
    assert isinstance(call(out).exception, UsageError)
    assert out.read_text() == "precious"
    printed = call(out, "--force").stdout
    assert [line.split()[0] for line in printed.splitlines()[1:4]] == ["size", "latency", "accuracy"]
    assert modsense.load_model(out).labels == LABELS


def test_a_graph_that_disagrees_with_torch_is_not_written(trained, call, tmp_path, monkeypatch):
    graph = onnx.load_from_string(trained[3])
    bias = next(each for each in graph.graph.initializer if list(each.dims) == [3] and each.data_type == 1)
    wrong = onnx.numpy_helper.to_array(bias) + np.float32([0.2, 0, 0])
    bias.CopyFrom(onnx.numpy_helper.from_array(wrong, bias.name))
    monkeypatch.setattr(export, "to_onnx", lambda network, length: graph)
    error = call(tmp_path / "mine.onnx").exception
    assert isinstance(error, ModelError)
    assert "disagrees with torch" in str(error)
    assert list(tmp_path.iterdir()) == []


def test_a_layer_whose_input_is_lost_in_8_bits_stays_in_float():
    """The first layer reads faint samples beside a loud one that it ignores."""
    rng = np.random.default_rng(0)
    frames = rng.normal(0, 0.002, (500, 2, 32)).astype("f4")
    frames[:, 0, 0] = 1
    weights = {"a": rng.normal(0, 60, (64, 256)), "b": rng.normal(0, 0.1, (256, 3))}
    weights["a"][0] = 0
    graph = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["" : 18]>
        g (float[n, 2, 32] frames) => (float[n, 3] logits) {
            rows = Flatten(frames)  hidden = MatMul(rows, a)  logits = MatMul(hidden, b)
        }""")
    graph.graph.initializer.extend(
        onnx.numpy_helper.from_array(w.astype("f4"), k) for k, w in weights.items()
    )
    onnx.helper.set_model_props(graph, {METADATA_KEY: CARD.model_dump_json()})
    data = LabelledFrames(frames, np.arange(500) % 3, LABELS, None, np.arange(500), 0.4, "faint")
    held = HeldFrames(SplitData(data, split(data)), 0)

    result = quantise(graph, held, lambda each: Model(each.SerializeToString(), "trial"))
    assert (result.int8_layers, result.float_layers) == (1, 1)
    assert {each.name for each in result.graph.graph.initializer} & {"a", "b"} == {"a"}
