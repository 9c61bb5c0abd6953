import json
import os

import numpy as np
import pytest
import sigmf
import soundfile

from modsense.errors import RecordingError
from modsense.recordings import open_recording, open_recordings
from modsense.recordings.folders import find_recordings
from modsense.reports.annotations import annotate

# The sigmf library only warns of an undeclared namespace.
pytestmark = pytest.mark.filterwarnings("error:Found undeclared")

PAIRS = np.random.default_rng(0).integers(-128, 128, (2000, 2)) / 128
IQ = PAIRS.astype(np.float32).view(np.complex64)[:, 0]
THEIRS = {"core:sample_start": 5300, "core:label": "Hélène's burst", "lab:grade": [1, 2]}


def validated(meta_path):
    document = json.loads(meta_path.read_bytes())
    sigmf.validate.validate(document)
    return document


@pytest.fixture
def pair(tmp_path):
    IQ.tofile(tmp_path / "x.sigmf-data")
    info = {
        "core:datatype": "cf32_le",
        "core:version": "1.0.0",
        "core:sample_rate": 1e6,
        "core:offset": 5000,
        "core:extensions": [{"name": "lab", "version": "2.0.0", "optional": True}],
        "lab:bench": {"id": 2**60 + 1},
    }
    captures = [{"core:sample_start": 5000, "core:frequency": 1e8}, {"core:sample_start": 6000}]
    path = tmp_path / "x.sigmf-meta"
    path.write_text(json.dumps({"global": info, "captures": captures, "annotations": [THEIRS]}))
    return path


def test_annotations_are_valid_and_placed_on_their_signals(pair, make_signal):
    unsure = make_signal(1200, (-0.3, -0.1), modulation=None, confidence=None)
    annotate(open_recording(pair, center_hz=5.0), [[make_signal(100), unsure]])
    first, theirs, last = validated(pair)["annotations"]
    assert theirs == THEIRS
    assert (first["core:sample_start"], first["core:sample_count"], first["core:label"]) == (
        5100,
        500,
        "GMSK",
    )
    assert (first["core:freq_lower_edge"], first["core:freq_upper_edge"]) == (100.1e6, 100.2e6)
    assert first["signal:detail"] == {
        "type": "digital",
        "mod_class": "msk",
        "order": 2,
        "class_variant": "GMSK",
    }
    assert [first[f"modsense:{key}"] for key in ("confidence", "snr_db", "symbol_rate_hz")] == [
        0.9,
        20.4,
        9600,
    ]
    assert (last["core:freq_lower_edge"], last["core:label"]) == (-300e3, "fsk")
    assert last["signal:detail"] == {"type": "digital", "mod_class": "fsk"}


def test_a_rerun_replaces_only_our_own_and_keeps_every_key(pair, make_signal):
    before = json.loads(pair.read_text())
    pair.chmod(0o640)
    mode = pair.stat().st_mode
    annotate(open_recording(pair), [[make_signal(100), make_signal(200)]])
    once = pair.read_bytes()
    annotate(open_recording(pair), [[make_signal(100), make_signal(200)]])
    assert pair.read_bytes() == once
    annotate(open_recording(pair), [[]])
    after = validated(pair)
    assert [each["name"] for each in after["global"]["core:extensions"]] == ["lab", "signal", "modsense"]
    del after["global"]["core:extensions"][1:]
    assert after == before
    assert pair.stat().st_mode == mode
    assert pair.with_suffix(".sigmf-data").read_bytes() == IQ.tobytes()


@pytest.mark.parametrize("edit", [{"core:label": "QPSK"}, {"core:comment": "the doorbell"}])
def test_an_annotation_that_someone_edited_survives(pair, make_signal, edit):
    annotate(open_recording(pair), [[make_signal()]])
    document = validated(pair)
    document["annotations"][0] |= edit
    pair.write_text(json.dumps(document))
    annotate(open_recording(pair), [[]])
    assert validated(pair) == document


def test_text_in_another_encoding_is_not_damaged(pair, make_signal):
    pair.write_bytes(json.dumps(json.loads(pair.read_text()), ensure_ascii=False).encode("cp1252"))
    annotate(open_recording(pair), [[make_signal()]])
    assert THEIRS in json.loads(pair.read_text("cp1252"))["annotations"]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(pair, make_signal, monkeypatch):
    def run_out_of_space(_descriptor):
        raise OSError(28, "No space left on device")

    before = {path: path.read_bytes() for path in pair.parent.iterdir()}
    monkeypatch.setattr(os, "fsync", run_out_of_space)
    with pytest.raises(RecordingError, match="cannot annotate: No space"):
        annotate(open_recording(pair), [[make_signal()]])
    assert {path: path.read_bytes() for path in pair.parent.iterdir()} == before


def test_a_later_format_is_not_overwritten(pair):
    pair.write_text(pair.read_text().replace('"lab"', '"modsense"'))
    with pytest.raises(RecordingError, match=r"format 2\.0\.0"):
        annotate(open_recording(pair), [[]])


def test_an_archive_is_not_rewritten(tmp_path):
    sigmf.fromarray(IQ).tofile(tmp_path / "x.sigmf")
    with pytest.raises(RecordingError, match="unpack"):
        annotate(open_recording(tmp_path / "x.sigmf"), [[]])


WRITERS = {
    "x.cf32": IQ.tofile,
    "x.npy": lambda path: np.save(path, IQ),
    "x.wav": lambda path: soundfile.write(path, PAIRS, 8000, "FLOAT"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_sidecar_lets_the_sigmf_library_read_the_file(tmp_path, make_signal, name):
    WRITERS[name](tmp_path / name)
    meta_path = annotate(
        open_recording(tmp_path / name, sample_rate_hz=1e6, center_hz=1e8), [[make_signal()]]
    )
    assert meta_path == tmp_path / "x.sigmf-meta"
    assert len(validated(meta_path)["annotations"]) == 1
    np.testing.assert_array_equal(sigmf.fromfile(meta_path).read_samples(), IQ)
    for path in (meta_path, tmp_path / name):
        recording = open_recording(path)
        assert (recording.sample_rate_hz, recording.center_hz) == (1e6, 1e8)
    assert list(find_recordings([str(tmp_path)])) == [str(tmp_path / name)]


def test_a_file_that_sigmf_cannot_describe_gets_metadata_only(tmp_path, make_signal):
    soundfile.write(tmp_path / "x.wav", np.hstack([PAIRS, PAIRS]), 8000, "PCM_24")
    meta_path = annotate(open_recordings(tmp_path / "x.wav")[0], [[], [make_signal()]])
    document = validated(meta_path)
    assert document["global"]["core:metadata_only"]
    assert document["annotations"][0]["modsense:channel"] == 1
    np.testing.assert_array_equal(open_recordings(meta_path)[1].read(0, 5000), IQ)


def test_recordings_that_share_a_stem_get_a_sidecar_each(tmp_path):
    for name, write in WRITERS.items():
        write(tmp_path / name)
    for _ in range(2):
        names = [annotate(open_recording(tmp_path / name), [[]]).name for name in WRITERS]
        assert names == ["x.sigmf-meta", "x.npy.sigmf-meta", "x.wav.sigmf-meta"]


def test_a_sidecar_remembers_options_but_not_a_header_that_has_changed(tmp_path):
    path = tmp_path / "x.wav"
    soundfile.write(path, PAIRS, 8000)
    annotate(open_recording(path, center_hz=7e6), [[]])
    annotate(open_recording(path), [[]])
    soundfile.write(path, PAIRS, 96_000, "FLOAT")
    recording = open_recording(path)
    assert (recording.sample_rate_hz, recording.center_hz) == (96_000, 7e6)
    np.testing.assert_array_equal(recording.read(0, 5000), IQ)
    info = validated(annotate(recording, [[]]))["global"]
    assert (info["core:sample_rate"], info["core:datatype"]) == (96_000, "cf32_le")


def test_a_linked_recording_still_counts_once_when_annotated(tmp_path):
    IQ.tofile(tmp_path / "stored")
    link = tmp_path / "folder" / "x.cf32"
    link.parent.mkdir()
    link.symlink_to(tmp_path / "stored")
    for _ in range(2):
        annotate(open_recording(link), [[]])
    assert list(find_recordings([str(link.parent)])) == [str(link)]
