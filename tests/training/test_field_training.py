"""From the `field` recipe to a model file that classifies."""

import csv
from itertools import islice

import numpy as np
import pytest
import torch

import modsense
from modsense.datasets.field import FRAME_SAMPLES, LABELS, field_examples, labelled_frames
from modsense.models.framing import split_iq
from modsense.training import replay
from modsense.training.batches import Place
from modsense.training.export import export_run
from modsense.training.fit import fit
from modsense.training.plan import make_plan
from modsense.training.runs import load_run
from modsense.training.settings import Settings
from modsense.training.sources import Source

FIELD = Source(location="field")


@pytest.fixture(scope="module")
def examples():
    return list(islice(field_examples(np.random.default_rng(7)), 400))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "short"
    threads = torch.get_num_threads()
    fit(Settings(source=FIELD, minutes=0.03, seed=3), folder)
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


@pytest.mark.parametrize(("device", "batch_frames"), [("cpu", 64), ("cuda", 384)])
def test_the_shipped_recipe_is_the_default(device, batch_frames, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "a GPU")
    plan = make_plan(Settings(source=FIELD), None, None, Place(torch.device(device)))
    assert (plan.card.training.network, plan.batches.batch_frames) == ("modsense-field", batch_frames)
    assert (plan.preset.optimiser, plan.preset.learning_rate, plan.preset.family_weight) == (
        "muon",
        2e-3,
        0.5,
    )
    assert (plan.steps, plan.duration_s) == (None, 900)


def test_a_published_network_trains_on_it(tmp_path):
    fit(Settings(source=FIELD, network="mamca-pooled", epochs=0.0005, batch_frames=4), tmp_path)
    assert load_run(tmp_path)[1].training.frames_seen == 8


def test_resumed_batches_are_those_of_an_unbroken_run(monkeypatch):
    monkeypatch.setattr(replay, "POOL_PARCELS", 3)
    batches = replay.ReplayedBatches(4, 0, Place(torch.device("cpu")))

    def frames_from(step):
        return torch.stack(
            [each[0][0] for each in islice(batches.draw(lambda frames: (frames,), step), 8 - step)]
        )

    whole = frames_from(0)
    assert torch.equal(frames_from(5), whole[5:])
    assert len(whole.flatten(0, 1).unique(dim=0)) > 6  # more than the pool holds at once
