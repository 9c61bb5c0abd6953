"""`modsense reproduce`."""

import json

import pytest

from modsense.networks import NETWORKS
from modsense.training.evaluation import evaluate, load_subject
from modsense.training.runs import load_checkpoint
from modsense.workflows.papers import PAPERS, PaperTable


def test_every_table_names_real_networks():
    named = {name for tables in PAPERS.values() for table in tables.values() for name in table.networks}
    assert named <= set(NETWORKS)


@pytest.mark.parametrize(
    ("data", "percent"), [("RML2016.10a_dict.pkl", 60.79), ("RML2016.10b.dat", 64.05), ("qam", 89.67)]
)
def test_the_published_figure_is_that_of_the_likest_data(data, percent):
    assert PAPERS["mamca"]["comparison"].published_beside(data)[1]["mamca"] == percent


def test_a_table_is_the_mean_of_its_runs_and_keeps_them(call, tones, tmp_path, capsys):
    words = ["reproduce", "mamca", tones, "--table", "ablations", "--epochs", 1, "--out", tmp_path]
    assert call(*words) == 0
    assert "The published figures are the paper's, on RML2016.10a" in capsys.readouterr().out
    first = tmp_path / "runs/mamca-seed0/checkpoint.pt"
    written = first.stat().st_mtime_ns
    assert call(*words, "--seeds", 2, "--json") == 0
    (table,) = json.loads(capsys.readouterr().out)["tables"]
    assert first.stat().st_mtime_ns == written

    subjects = [load_subject(str(tmp_path / f"runs/mamca-seed{seed}")) for seed in (0, 1)]
    accuracies = [evaluate(each, each.source(str(tones))).accuracy for each in subjects]
    assert [each.card.training.seed for each in subjects] == [0, 1]
    assert [entry["published_accuracy"] for entry in table["entries"]] == [0.4761, 0.4335, 0.6079]
    assert table["entries"][2]["accuracy"] == pytest.approx(sum(accuracies) / 2)
    assert {"ablations.md", "ablations.json", "ablations.png", "confusions.png"} < {
        p.name for p in tmp_path.iterdir()
    }
    assert call(*words, "--epochs", 2) == 2


def test_the_length_study_is_labelled_a_replica_and_shares_the_minutes(call, tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(
        PAPERS["mamca"], "lengths", PaperTable("Lengths", others=("modsense-qam",), lengths=(64, 96))
    )
    words = ["reproduce", "mamca", "qam", "--frames", 240, "--table", "lengths", "--minutes", 0.004]
    assert call(*words, "--out", tmp_path) == 0
    assert "Lengths: qam (replica)" in capsys.readouterr().out
    runs = [load_checkpoint(run) for run in sorted((tmp_path / "runs").iterdir())]
    assert [(run.card.frame_samples, run.settings.minutes) for run in runs] == [(64, 0.002), (96, 0.002)]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("nature qam", "mobileamct or mamca"),
        ("mamca qam --table sizes", "no table"),
        ("mamca field", "--frames"),
    ],
)
def test_a_wrong_call_is_named(call, tmp_path, capsys, words, cause):
    assert call("reproduce", *words.split(), "--out", tmp_path) == 2
    assert cause in capsys.readouterr().err
