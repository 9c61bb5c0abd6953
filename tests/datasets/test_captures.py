import json
import shutil
import tarfile

import numpy as np
import pytest

import modsense
from modsense.datasets import harvest
from modsense.datasets.opening import open_dataset
from modsense.datasets.splits import split
from modsense.errors import DatasetError


def named_families(data):
    """What the shipped model, which knows nothing of these labels, makes of each class's frames."""
    model = modsense.load_model()
    guesses = model.predict(data.frames).argmax(axis=1)
    return {
        name: {model.card.families[guess] for guess in guesses[data.labels == label]}
        for label, name in enumerate(data.classes)
    }


@pytest.fixture
def folder(Air, tmp_path):
    for index in range(3):
        for name in ("qpsk", "my remote"):
            air = Air(80_000, seed=index)
            signal = air.qpsk(40_000, 10) if name == "qpsk" else air.fsk(40_000, 40, 2.0)
            air.add(signal, start=20_000, offset=0.1 * index - 0.3, power_db=12)
            air.add(air.pulses(6000, 100), start=70_000, offset=0.3, power_db=-3)
            (tmp_path / "set" / name).mkdir(parents=True, exist_ok=True)
            air.iq.tofile(tmp_path / "set" / name / f"{index}.cf32")
    return tmp_path / "set"


def test_a_folder_for_each_class_gives_isolated_frames_of_each_recording_s_main_signal(folder, Air, caplog):
    Air(80_000).iq.tofile(folder / "qpsk" / "empty.cf32")
    shutil.copy(folder / "qpsk" / "0.cf32", folder / "qpsk" / "0 (copy).cf32")
    (folder / "qpsk" / "notes.txt").write_text("not a recording")
    data = open_dataset(folder)
    assert named_families(data) == {"QPSK": {"psk"}, "my remote": {"fsk"}}
    assert (data.name, len(set(data.groups))) == ("set", 6)
    assert "empty.cf32: no signal was found" in caplog.text
    assert [len(set(data.groups[rows])) for rows in vars(split(data)).values()] == [2, 2, 2]


def test_frames_are_cut_to_the_length_and_share_asked_for_and_within_a_limit(folder, monkeypatch):
    monkeypatch.setattr(harvest, "MARK_SAMPLES", 20 * 256)
    data = open_dataset(folder, frame_samples=256, band_share=0.2)
    assert (data.frames.shape, data.band_share) == ((6 * 20, 2, 256), 0.2)
    real = data.frames[data.labels == data.classes.index("QPSK")]
    power = np.mean(abs(np.fft.fft((real[:, 0] + 1j * real[:, 1]) * np.hanning(256))) ** 2, axis=0)
    assert np.mean(power > power.max() / 20) == pytest.approx(0.2, rel=0.2)


def test_a_signal_that_fills_the_band_and_never_stops_is_not_taken_for_noise(Air, tmp_path):
    for name in ("ofdm", "noise"):
        air = Air(60_000)
        (tmp_path / name).mkdir()
        air.add(air.ofdm(60_000, 64, 60), power_db=20 if name == "ofdm" else -99).iq.tofile(
            tmp_path / name / "a.cf32"
        )
    data = open_dataset(tmp_path)
    assert data.classes == ("OFDM", "noise")
    assert named_families(data)["OFDM"] == {"ofdm"}


@pytest.mark.parametrize("name", ["band.sigmf-meta", "band.sigmf-data", "band.sigmf"])
def test_annotations_pick_their_signals_in_time_and_frequency(name, Air, tmp_path, caplog):
    air, annotations = Air(240_000), []
    for start in (10_000, 90_000, 170_000):
        for label, signal, offset in (
            ("PSK4", air.qpsk(40_000, 10), -0.2),
            ("2-fsk", air.fsk(40_000, 40, 2), 0.25),
        ):
            air.add(signal, start=start, offset=offset, power_db=10)
            edges = {
                "core:freq_lower_edge": 1e8 + 1e6 * (offset - 0.07),
                "core:freq_upper_edge": 1e8 + 1e6 * (offset + 0.07),
            }
            annotations.append(
                {"core:sample_start": 500 + start, "core:sample_count": 40_000, "core:label": label} | edges
            )
    document = {
        "global": {"core:datatype": "cf32_le", "core:sample_rate": 1e6, "core:offset": 500},
        "captures": [{"core:sample_start": 500, "core:frequency": 1e8}],
        "annotations": [*annotations, {"core:sample_start": 500, "core:comment": "unlabelled"}],
    }
    (tmp_path / "band.sigmf-meta").write_text(json.dumps(document))
    air.iq.tofile(tmp_path / "band.sigmf-data")
    with tarfile.open(tmp_path / "band.sigmf", "w") as archive:
        for member in ("band.sigmf-meta", "band.sigmf-data"):
            archive.add(tmp_path / member, f"./band/{member}")

    data = open_dataset(tmp_path / name)
    assert named_families(data) == {"QPSK": {"psk"}, "2FSK": {"fsk"}}
    assert len(set(data.groups)) == 3
    assert "its test accuracy may flatter" in caplog.text


def test_a_folder_that_cannot_be_used_is_refused_with_the_cause(Air, tmp_path):
    with pytest.raises(DatasetError, match="holds no recordings"):
        open_dataset(tmp_path)
    Air(20_000).iq.tofile(tmp_path / "a.cf32")
    with pytest.raises(DatasetError, match="has no labels: use a folder for each class"):
        open_dataset(tmp_path)
    (tmp_path / "BPSK").mkdir()
    (tmp_path / "a.cf32").rename(tmp_path / "BPSK" / "a.cf32")
    with pytest.raises(DatasetError, match="no signal was found in any recording of BPSK"):
        open_dataset(tmp_path)
