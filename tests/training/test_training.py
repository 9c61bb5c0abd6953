"""From the recipe to a model file that classifies."""

import csv
from itertools import islice

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import modsense
from modsense.cli.main import app
from modsense.datasets.field import FRAME_SAMPLES, LABELS, field_examples, labelled_frames
from modsense.errors import ModelError, UsageError
from modsense.models.framing import split_iq
from modsense.networks import create_network
from modsense.training import fit as fitting
from modsense.training import steps
from modsense.training.export import export_run
from modsense.training.optimiser import Optimiser
from modsense.training.runs import load_run


@pytest.fixture(scope="module")
def examples():
    return list(islice(field_examples(np.random.default_rng(7)), 400))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "short"
    threads = torch.get_num_threads()
    fitting.fit("modsense-field", folder, minutes=0.05, seed=3)
    assert torch.get_num_threads() == threads
    return folder


def test_the_recipe_covers_every_label(examples):
    assert {example.label for example in examples} == set(LABELS)


def test_labels_belong_to_their_frames(examples):
    """Squaring leaves a line of BPSK and none of QPSK, whatever the detector did to them."""

    def lines(label):
        strong = [each for each in examples if each.label == label and each.source.snr_db > 10]
        frames = np.vstack([labelled_frames(each, np.random.default_rng(0))[0] for each in strong])
        return np.abs(np.fft.fft(frames**2)).max(axis=1) / np.sum(np.abs(frames) ** 2, axis=1)

    assert np.median(lines("BPSK")) > 0.6
    assert np.median(lines("QPSK")) < 0.2


def test_the_optimiser_moves_every_weight_and_learns():
    torch.manual_seed(0)
    network = create_network("mobileamct-s", num_classes=2)
    before = [weight.clone() for weight in network.parameters()]
    optimiser, labels = Optimiser(network), torch.arange(32) % 2
    for step in range(30):
        frames = torch.randn(32, 2, 128) + labels[:, None, None]
        loss = torch.nn.functional.cross_entropy(network(frames), labels)
        loss.backward()
        optimiser.step(step / 30)
    assert loss < 0.2
    assert not any(torch.equal(*pair) for pair in zip(before, network.parameters(), strict=True))


def test_a_run_exports_to_a_model_that_agrees_with_it(run, examples, tmp_path):
    export_run(run, tmp_path / "mine.onnx", calibration_signals=20)
    model, (network, card) = modsense.load_model(tmp_path / "mine.onnx"), load_run(run)
    assert (model.labels, model.card.frame_samples, model.card.training.seed) == (LABELS, FRAME_SAMPLES, 3)
    with (run / "log.csv").open() as log:
        assert int(list(csv.DictReader(log))[-1]["frames_seen"]) == card.training.frames_seen > 0
    frames = np.stack([labelled_frames(each, np.random.default_rng(0))[0][0] for each in examples[:24]])
    with torch.no_grad():
        expected = network(torch.from_numpy(split_iq(frames))).log_softmax(dim=1).numpy()
    # A near tie between two spectral lines may fall either way, so a rare frame can differ.
    assert np.quantile(np.abs(model.scores(frames) - expected).max(axis=1), 0.85) < 0.02


def test_an_existing_run_is_never_overwritten(run):
    before = (run / "checkpoint.pt").read_bytes()
    result = CliRunner().invoke(app, ["train", "field", "--out", str(run)])
    assert isinstance(result.exception, UsageError)
    assert "already exists" in str(result.exception)
    assert (run / "checkpoint.pt").read_bytes() == before


def test_weights_of_another_network_are_refused(run, tmp_path):
    with pytest.raises(UsageError, match="holds modsense-field"):
        fitting.fit("mamca", tmp_path / "new", minutes=1, init=run)


def test_a_diverged_run_stops_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(steps, "_loss", lambda logits, *_: logits.sum() * float("nan"))
    with pytest.raises(ModelError, match="diverged"):
        fitting.fit("modsense-field", tmp_path / "run", minutes=1e-4)
    assert not (tmp_path / "run" / "checkpoint.pt").exists()


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_checkpoint_cannot_run_code(tmp_path):
    with pytest.raises(ModelError, match="not a training run"):
        load_run(tmp_path)
    torch.save({"format_version": 1, "card": Trap(tmp_path / "sprung")}, tmp_path / "checkpoint.pt")
    with pytest.raises(ModelError, match="not written by modsense"):
        load_run(tmp_path)
    assert not (tmp_path / "sprung").exists()
