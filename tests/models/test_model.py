"""The model file, the evidence of many frames, and the decision."""

from importlib.resources import files

import numpy as np
import onnx
import pytest

import modsense
from modsense.errors import ModelError, UsageError
from modsense.models.card import METADATA_KEY
from modsense.models.decision import decide
from modsense.models.evidence import gather_evidence
from modsense.modulations import MODULATIONS

SHIPPED = files("modsense.models") / "field.onnx"


@pytest.fixture(scope="module")
def model():
    return modsense.load_model()


def test_the_shipped_model_is_small_and_knows_the_catalogue(model):
    assert len(SHIPPED.read_bytes()) <= 3_000_000
    assert model.labels == (*MODULATIONS, "noise")
    assert model.card.training.data == "field"


def test_predict_takes_complex_or_real_frames_of_any_gain(model, Air):
    air = Air(2 * 4096)
    frames = air.add(air.qpsk(2 * 4096, 3), power_db=20).iq.reshape(2, -1)
    probabilities = model.predict(frames)
    assert [model.labels[index] for index in probabilities.argmax(axis=1)] == ["QPSK", "QPSK"]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    for gain in (1e-20, 1e20):
        real = np.stack([frames.real, frames.imag], axis=1) * gain
        np.testing.assert_allclose(model.predict(real), probabilities, atol=1e-3)


@pytest.mark.parametrize(
    "frames",
    [np.ones(64, complex), np.ones((2, 64)), np.ones((1, 5000), complex), np.full((1, 2, 9), np.nan)],
)
def test_bad_frames_are_refused(model, frames):
    with pytest.raises(UsageError, match="frames must be"):
        model.predict(frames)


def test_a_file_that_is_no_model_of_ours_is_named_with_the_cause(tmp_path):
    graph = onnx.load_from_string(SHIPPED.read_bytes())
    card = graph.metadata_props[0].value
    (tmp_path / "text.onnx").write_text("hello")
    for name, properties in {
        "bare": {},
        "newer": {METADATA_KEY: card.replace('version":1', 'version":2')},
    }.items():
        onnx.helper.set_model_props(graph, properties)
        onnx.save(graph, tmp_path / f"{name}.onnx")
    causes = {
        "missing": "No such file",
        "text": "not an ONNX",
        "bare": "no modsense card",
        "newer": "format_version",
    }
    for name, cause in causes.items():
        with pytest.raises(ModelError, match=f"{name}.onnx: .*{cause}"):
            modsense.load_model(tmp_path / f"{name}.onnx")


def test_a_long_signal_is_judged_on_all_its_parts(model, Air):
    air = Air(40 * 4096)
    air.add(air.linear([-1, 1], 6 * 4096, 3), power_db=15)
    air.add(air.qpsk(34 * 4096, 3), start=6 * 4096, power_db=15)
    probabilities = gather_evidence(model, [air.iq])[0].probabilities(model.card.calibration)
    assert model.labels[probabilities.argmax()] == "QPSK"


@pytest.mark.parametrize(
    ("likely", "family", "modulation"),
    [
        ({"QPSK": 0.9, "16QAM": 0.1}, "psk", "QPSK"),
        ({"QPSK": 0.4, "8PSK": 0.35, "16QAM": 0.25}, "psk", None),
        ({"QPSK": 0.4, "16QAM": 0.35, "OFDM": 0.25}, None, None),
    ],
)
def test_an_unsure_answer_falls_back_to_the_family_and_then_to_nothing(model, likely, family, modulation):
    decision = decide(np.array([likely.get(label, 0.0) for label in model.labels]), model.card)
    assert (decision.family, decision.modulation) == (family, modulation)
    assert (decision.family_confidence is None, decision.confidence is None) == (not family, not modulation)
    assert [each.modulation for each in decision.candidates][:2] == list(likely)[:2]


@pytest.mark.parametrize("band_share", [0.4, 0.17])
def test_a_model_with_no_noise_class_reports_the_burst_and_not_the_floor(Air, model, tmp_path, band_share):
    graph = onnx.load_from_string(SHIPPED.read_bytes())
    card = model.card.model_copy(update={"labels": (*MODULATIONS, "doorbell"), "band_share": band_share})
    onnx.helper.set_model_props(graph, {METADATA_KEY: card.model_dump_json()})
    onnx.save(graph, tmp_path / "mine.onnx")
    air = Air(100_000)
    assert modsense.classify(air.iq, model=tmp_path / "mine.onnx") == []
    air.add(air.qpsk(30_000, 12), start=20_000, offset=0.2, power_db=-2)
    (signal,) = modsense.classify(air.iq, model=tmp_path / "mine.onnx")
    assert signal.start_sample == pytest.approx(20_000, abs=300)
