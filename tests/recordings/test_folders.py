from pathlib import Path

from modsense.recordings.folders import find_recordings


def test_a_walk_finds_each_recording_once(tmp_path, write_sigmf, iq):
    write_sigmf(iq)
    write_sigmf(iq, stem="broken").write_text("{")
    write_sigmf(iq, {"core:dataset": "other.dat"}, stem="described").with_suffix(".sigmf-data").unlink()
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    for name in ("other.dat", "deep/b.C16", "deep/b.TXT", "deep/._b.C16", "vague.bin", "notes.md"):
        (tmp_path / name).write_bytes(b"abcdabcd")
    found = find_recordings([str(tmp_path), str(tmp_path / "pass.sigmf-data")])
    assert [Path(path).relative_to(tmp_path).as_posix() for path in found] == [
        "broken.sigmf-meta",
        "deep/b.C16",
        "described.sigmf-meta",
        "pass.sigmf-meta",
        "vague.bin",
    ]


def test_an_empty_folder_is_a_failure_and_a_missing_file_is_left_to_the_reader(tmp_path):
    assert find_recordings([str(tmp_path), "gone.cu8"]) == {
        str(tmp_path): "holds no recordings",
        "gone.cu8": None,
    }
