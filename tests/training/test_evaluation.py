"""The scorecard, against SciPy's intervals and models whose answers are known."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import log_softmax
from scipy.stats import binomtest

import modsense
from modsense.errors import DatasetError
from modsense.training.calibration import calibrate_on_frames
from modsense.training.evaluation import Subject, evaluate, load_subject
from modsense.training.metrics import Outcomes, reliability
from modsense.training.sources import Source


@pytest.mark.parametrize(("right", "count"), [(0, 10), (7, 10), (10, 10), (612, 1000)])
def test_independent_frames_get_wilsons_interval(right, count):
    result = Outcomes(np.arange(count) < right, np.arange(count) % 2, np.arange(count)).accuracy()
    assert result["interval"] == pytest.approx(
        binomtest(right, count).proportion_ci(method="wilson"), abs=1e-6
    )


def test_intervals_hold_when_the_frames_of_a_recording_agree():
    """Counting the 600 frames as independent would cover the truth about half of the time."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(30), 20)
    covered, widths = [], []
    for _ in range(400):
        is_right = rng.random(600) < rng.beta(0.8, 0.2, 30)[groups]
        low, high = Outcomes(is_right, groups % 3, groups).accuracy()["interval"]
        covered.append(low < 0.8 < high)
        widths.append(high - low)
    assert 0.91 < np.mean(covered) < 0.99
    assert np.mean(widths) < 0.25  # 0.28 if each recording counted as one frame


@pytest.mark.parametrize("excess", [0.0, 0.2])
def test_calibration_error_is_the_excess_of_confidence(excess):
    rng, count = np.random.default_rng(0), 50_000
    confidences = rng.uniform(0.3, 1, count)
    outcomes = Outcomes(rng.random(count) < confidences - excess, np.zeros(count, int), np.arange(count))
    assert reliability(outcomes, confidences, np.zeros(1)).expected_error == pytest.approx(excess, abs=0.01)


def test_calibration_undoes_a_known_overconfidence(write_tones, tmp_path):
    """A model that is right 80% of the time between two classes should give odds of 4."""
    opened = Source(location=str(write_tones(tmp_path / "two.npz", 5000, cycles={"a": 0, "b": 0.25}))).open()
    truth = {
        frame.tobytes(): label for frame, label in zip(opened.data.frames[:], opened.data.labels, strict=True)
    }
    rng = np.random.default_rng(0)

    class Boaster:
        def scores(self, frames):
            answers = np.array([truth[frame.tobytes()] for frame in frames]) ^ (rng.random(len(frames)) < 0.2)
            return log_softmax(5 * np.eye(2)[answers], axis=1)

    assert np.exp(5 * calibrate_on_frames(Boaster(), opened).gain) == pytest.approx(4, rel=0.2)


def answering(label, labels, tone_run):
    """A model that always gives one answer."""
    card = load_subject(str(tone_run)).card
    card = card.model_copy(update={"labels": labels, "families": (None,) * len(labels)})
    scores = log_softmax(9.0 * (np.array(labels) == label))
    return Subject("constant", card, lambda frames: np.tile(scores, (len(frames), 1)))


def test_classes_match_by_name_and_unknown_ones_count_as_wrong(tones, tone_run):
    subject = answering("16-qam", ("fast", "16-qam"), tone_run)
    card = evaluate(subject, subject.source(str(tones)), "test", [10, 3])
    assert {each.label: each.accuracy for each in card.per_class} == {"16QAM": 1, "=slow": 0, "fast": 0}
    assert (card.frames, card.accuracy) == (60, pytest.approx(1 / 3))
    assert [(each.snr_db, each.counts) for each in card.confusions] == [
        (None, [[0, 20]] * 3),
        (10, [[0, 10]] * 3),
    ]
    assert "does not know =slow" in card.warnings[0]
    assert "no frames at 3 dB" in card.warnings[1]
    with pytest.raises(DatasetError, match="knows none"):
        evaluate(answering("a", ("a", "b"), tone_run), subject.source(str(tones)))


def test_it_warns_when_the_model_may_have_seen_the_frames(write_tones, tones, tone_run, tmp_path):
    subject = load_subject(str(tone_run))
    grown, other = write_tones(tmp_path / "tones.npz", 330), write_tones(tmp_path / "other.npz", seed=1)
    for data, side, is_warned in [
        (tones, "test", 0),
        (tones, "all", 1),
        (grown, "test", 1),
        (other, "all", 0),
    ]:
        warnings = evaluate(subject, subject.source(str(data)), side).warnings
        assert sum("may have seen" in warning for warning in warnings) == is_warned


def test_a_model_file_is_scored_without_torch_on_the_held_out_frames(tones, tone_run):
    program = (
        "import sys; from modsense.cli.main import app; app(standalone_mode=False)\n"
        "assert {'torch', 'lightning', 'onnx'}.isdisjoint(sys.modules)"
    )
    command = [sys.executable, "-c", program, "evaluate", tone_run / "model.onnx", tones, "--json"]
    result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    opened = Source(location=str(tones)).open()
    rows = opened.split.test
    probabilities = modsense.load_model(tone_run / "model.onnx").predict(opened.data.frames[rows])
    truths = opened.data.labels[rows]
    assert result["accuracy"] == np.mean(probabilities.argmax(axis=1) == truths)
    assert result["calibration"]["log_loss"] == pytest.approx(
        -np.log(probabilities[range(60), truths]).mean(), 1e-4
    )
    noisy, clean = result["per_snr"]
    assert noisy["accuracy"] < 0.9 < clean["accuracy"]


def test_a_checkpoint_scores_as_its_model_file_does(call, tones, tone_run, tmp_path, capsys):
    shutil.copy(tone_run / "checkpoint.pt", tmp_path)
    capsys.readouterr()
    outputs = []
    for run in (tone_run, tmp_path):
        assert call("evaluate", run, tones, "--snr", -10, "--plot", run.parent / f"{run.name}.svg") == 0
        outputs.append(capsys.readouterr().out.partition("SNR, dB")[2])
    assert outputs[0] == outputs[1]
    assert "Answers at -10 dB" in outputs[0]
    assert "Answers at -10 dB" in (tmp_path.parent / f"{tmp_path.name}.svg").read_text()
