import gzip
import io
import tarfile

import numpy as np
import pytest
import sigmf

from modsense.errors import RecordingError
from modsense.recordings import open_recording, open_recordings


def pack(path, members, mode="w"):
    with tarfile.open(path, mode) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


@pytest.mark.parametrize("suffix", [".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip"])
def test_archives_from_the_sigmf_library(tmp_path, iq, suffix):
    written = sigmf.fromarray(iq)
    written.sample_rate = 1e6
    written.tofile(tmp_path / f"pass{suffix}")
    recording = open_recording(tmp_path / "pass")
    np.testing.assert_array_equal(recording.read(100, 5000), iq[100:])
    assert recording.sample_rate_hz == 1e6


def test_each_recording_of_an_archive_is_read(tmp_path, write_sigmf, iq):
    members = {"./a/._one.sigmf-meta": b"\0\5\26\7"}
    for stem, count in (("./a/one", 100), ("two", 200)):
        members[f"{stem}.sigmf-meta"] = write_sigmf(b"", {"core:sample_rate": count}).read_bytes()
        members[f"{stem}.sigmf-data"] = iq[:count].tobytes()
    recordings = open_recordings(pack(tmp_path / "both.sigmf", members))
    found = [(each.member, each.sample_rate_hz, each.sample_count) for each in recordings]
    assert found == [("a/one", 100, 100), ("two", 200, 200)]


def test_a_link_in_an_archive_is_not_followed(tmp_path, write_sigmf, iq):
    meta_path = write_sigmf(iq)
    path = pack(tmp_path / "link.sigmf", {"x.sigmf-meta": meta_path.read_bytes()})
    link = tarfile.TarInfo("x.sigmf-data")
    link.type, link.linkname = tarfile.SYMTYPE, str(meta_path.with_suffix(".sigmf-data"))
    with tarfile.open(path, "a") as archive:
        archive.addfile(link)
    with pytest.raises(RecordingError, match="no data file"):
        open_recording(path)


def test_urh_coco(tmp_path, iq):
    path = pack(tmp_path / "x.coco", {"tmp/tmpfile": iq.tobytes()}, "w:bz2")
    np.testing.assert_array_equal(open_recording(path).read(0, 5000), iq)


@pytest.mark.parametrize(
    ("kind", "cause"), [(tarfile.REGTYPE, "limit of 512 MiB"), (tarfile.XHDTYPE, "16 MiB")]
)
def test_a_huge_member_is_refused_on_its_declared_size(tmp_path, kind, cause):
    member = tarfile.TarInfo("x.sigmf-data")
    member.type, member.size = kind, 1 << 32
    path = tmp_path / "x.sigmf.gz"
    path.write_bytes(gzip.compress(member.tobuf()))
    with pytest.raises(RecordingError, match=cause):
        open_recording(path)


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:bz2", "w:xz"])
def test_a_cut_off_archive_is_refused(tmp_path, iq, mode):
    path = pack(tmp_path / "x.coco", {"samples": iq.tobytes()}, mode)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(RecordingError, match=r"^[^\n]*not a readable archive[^\n]*$"):
        open_recording(path)
