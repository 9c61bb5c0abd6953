"""Training on a data set: budgets, presets, the choice of checkpoint, and refusals."""

import csv
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch

from modsense.errors import ModelError, UsageError
from modsense.networks import create_network
from modsense.training import loop
from modsense.training.augmentation import MOST_OFFSET, augment
from modsense.training.batches import Place, StoredBatches
from modsense.training.fit import fit
from modsense.training.inference import network_scores
from modsense.training.optimiser import Optimiser
from modsense.training.presets import PRESETS
from modsense.training.runs import Checkpoint, claimed, load_checkpoint, load_run, run_data, save_checkpoint
from modsense.training.sources import Source


def log_of(run):
    with (run / "log.csv").open() as file:
        return [{key: float(value or "nan") for key, value in row.items()} for row in csv.DictReader(file)]


@pytest.mark.parametrize("preset", ["default", "mobileamct"])
def test_the_optimiser_moves_every_weight_and_learns(preset):
    torch.manual_seed(0)
    network = create_network("cvcnn", num_classes=2)
    before = [weight.clone() for weight in network.parameters()]
    optimiser, labels = Optimiser(network, PRESETS[preset]), torch.arange(16) % 2
    for step in range(20):
        loss = torch.nn.functional.cross_entropy(
            network(torch.randn(16, 2, 64) + labels[:, None, None]), labels
        )
        loss.backward()
        optimiser.step(step / 20)
    assert loss < 0.2
    assert not any(torch.equal(*pair) for pair in zip(before, network.parameters(), strict=True))


def test_the_papers_schedules_have_their_shapes():
    progress = np.linspace(0, 1, 1000, endpoint=False)
    stairs, teeth = (np.array([*map(PRESETS[name].schedule, progress)]) for name in ("mobileamct", "mamca"))
    levels = np.unique(stairs)
    np.testing.assert_allclose(levels[:-1] / levels[1:], 0.8)
    peaks = teeth[1:-1][(teeth[1:-1] > teeth[:-2]) & (teeth[1:-1] > teeth[2:])]
    assert teeth[0] == 0
    assert len(peaks) > 5
    assert np.all(np.diff(peaks[1:]) < 0)


@pytest.mark.parametrize(("kind", "phases"), [("none", 1), ("quarter", 4), ("phase", 64), ("carrier", 64)])
def test_augmentation_only_turns_a_frame(kind, phases):
    frames = np.random.default_rng(0).normal(size=(64, 2, 50)).astype("f4")
    turned = augment(frames, kind, 0.4, np.random.default_rng(1))
    ratios = (turned[:, 0] + 1j * turned[:, 1]) / (frames[:, 0] + 1j * frames[:, 1])
    np.testing.assert_allclose(np.abs(ratios), 1, atol=1e-5)
    assert np.unique(ratios[:, 0].round(4)).size == phases
    offset = np.abs(np.angle(ratios[:, 1:] / ratios[:, :-1])).max() / (2 * np.pi)
    assert offset == pytest.approx(0.4 * MOST_OFFSET if kind == "carrier" else 0, abs=4e-4)


def test_an_epoch_draws_each_training_frame_once_and_no_other(tones):
    opened = Source(location=str(tones)).open()
    numbered = replace(opened.data, labels=np.arange(300), classes=tuple(map(str, range(300))))
    batches = StoredBatches(numbered, opened.split.train, 20, "phase", 0, Place(torch.device("cpu")))
    drawn = [
        labels for _, labels in islice(batches.draw(lambda frames: (frames,), 0), 2 * batches.epoch_steps)
    ]
    first, second = torch.cat(drawn).view(2, -1).tolist()
    assert sorted(first) == sorted(second) == opened.split.train.tolist()
    assert first != second


def test_the_checkpoint_is_the_best_on_validation_frames(on_tones, tmp_path, monkeypatch):
    """The steps go uphill near the end, which spoils the last weights."""
    spoiling = replace(PRESETS["default"], schedule=lambda progress: 1 if progress < 0.9 else -10)
    monkeypatch.setitem(PRESETS, "default", spoiling)
    fit(on_tones(epochs=10), tmp_path)
    accuracies = [row["validation_accuracy"] for row in log_of(tmp_path)]
    opened = run_data(tmp_path)
    rows = opened.split.validation
    answers = network_scores(load_run(tmp_path)[0], opened.data.frames[rows]).argmax(axis=1)
    assert np.mean(answers == opened.data.labels[rows]) == np.nanmax(accuracies) > accuracies[-1]


def test_a_time_budget_ends_the_run(on_tones, tmp_path, monkeypatch):
    ticks = iter(range(1, 1000))
    monkeypatch.setattr(loop, "time", type("Clock", (), {"monotonic": lambda: 5.0 * next(ticks)}))
    messages = []
    fit(on_tones(epochs=None, minutes=1, batch_frames=10, precision="bf16"), tmp_path, messages.append)
    assert [(row["elapsed_s"], row["frames_seen"]) for row in log_of(tmp_path)] == [
        (25, 50),
        (50, 100),
        (60, 120),
    ]
    assert messages[1].endswith("0.6 min left")


def test_the_seed_decides_the_weights_and_not_the_split(on_tones, tmp_path):
    for name, seed in {"a": 0, "b": 0, "c": 1}.items():
        fit(on_tones(seed=seed, epochs=1), tmp_path / name)
    a, b, c = (load_checkpoint(tmp_path / name) for name in "abc")
    assert all(torch.equal(a.weights[key], b.weights[key]) for key in a.weights)
    assert not torch.equal(a.weights["context.weight"], c.weights["context.weight"])
    assert a.card.training.data_digest == c.card.training.data_digest


def test_a_diverged_run_stops_and_says_so(on_tones, tmp_path):
    with pytest.raises(ModelError, match="diverged"):
        fit(on_tones(learning_rate=1e9, epochs=1), tmp_path)
    assert not (tmp_path / "checkpoint.pt").exists()


def test_nothing_is_overwritten(call, tones, tone_run, tmp_path, capsys):
    (tmp_path / "log.csv").write_text("mine")
    for folder in (tone_run, tmp_path):
        before = {path: path.read_bytes() for path in folder.iterdir()}
        assert call("train", tones, "--network", "modsense-short", "--epochs", 30, "--out", folder) == 2
        assert "already exists" in capsys.readouterr().err
        assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_two_trainings_cannot_share_a_run(on_tones, tmp_path):
    with claimed(tmp_path), pytest.raises(UsageError, match="another process"):
        fit(on_tones(), tmp_path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--epochs 1 --minutes 1", "not both"),
        ("--minutes nan", "minutes must be above 0"),
        ("--epochs 0", "epochs must be above 0"),
        ("--network nameless", "unknown network"),
        ("--preset nameless", "unknown preset"),
        ("--shares 8:2", "three numbers"),
        ("--shares 8:0:2", "validation"),
        ("--batch 1", "2 frames or more"),
        ("--length 64", "frames of 32 samples"),
    ],
)
def test_a_wrong_call_is_named_and_leaves_nothing(call, tones, tmp_path, capsys, options, cause):
    assert call("train", tones, "--out", tmp_path / "run", *options.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "run").exists()


def test_a_card_and_weights_make_a_run(tone_run, tmp_path):
    network, card = load_run(tone_run)
    save_checkpoint(tmp_path, Checkpoint(card, network.state_dict()))
    assert torch.equal(load_run(tmp_path)[0].context.weight, network.context.weight)
    torch.save({"format_version": 2}, tmp_path / "checkpoint.pt")
    with pytest.raises(ModelError, match="newer modsense"):
        load_run(tmp_path)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_checkpoint_cannot_run_code(tmp_path):
    with pytest.raises(ModelError, match="not a training run"):
        load_run(tmp_path)
    torch.save({"format_version": 1, "card": Trap(tmp_path / "sprung")}, tmp_path / "checkpoint.pt")
    with pytest.raises(ModelError, match="not written by"):
        load_run(tmp_path)
    assert not (tmp_path / "sprung").exists()
