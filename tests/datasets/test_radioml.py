import os
import pickle
import tarfile
import zipfile

import numpy as np
import pytest

from modsense.datasets import cache, radioml
from modsense.datasets.opening import open_dataset
from modsense.datasets.splits import split
from modsense.errors import DatasetError


@pytest.fixture
def cells():
    rng = np.random.default_rng(0)
    keys = [("QAM16", 2), ("QAM16", -20), ("AM-DSB", 2), ("AM-DSB", -20)]
    return {key: rng.normal(size=(3 + index, 2, 128)).astype("f4") for index, key in enumerate(keys)}


def python2_pickle(cells):
    """What cPickle's default protocol writes, less its memo: text, with the samples as an escaped string."""
    text = "(d"
    for (name, snr_db), array in cells.items():
        text += (
            f"(S'{name}'\nI{snr_db}\ntcnumpy.core.multiarray\n_reconstruct\n(cnumpy\nndarray\n(I0\ntS'b'\ntR"
            f"(I1\n(L{len(array)}L\nI2\nI128\ntcnumpy\ndtype\n(S'f4'\nI0\nI1\ntR(I3\nS'<'\nNNNI-1\nI-1\nI0\ntb"
            f"I00\nS{repr(array.tobytes())[1:]}\ntbs"
        )
    return (text + ".").encode()


def assert_holds(data, cells):
    assert data.classes == ("AM", "16QAM")
    assert len(data) == sum(map(len, cells.values()))
    for (name, snr_db), array in cells.items():
        rows = np.flatnonzero((data.labels == (name == "QAM16")) & (data.snr_db == snr_db))
        np.testing.assert_array_equal(data.frames[rows], array)


WRITERS = {
    "python 2": python2_pickle,
    **{f"protocol {n}": lambda cells, n=n: pickle.dumps(cells, n) for n in (0, 2, 4, 5)},
    "bytes and NumPy keys": lambda cells: pickle.dumps(
        {(name.encode(), np.int64(snr)): array for (name, snr), array in cells.items()}
    ),
    "big-endian Fortran doubles": lambda cells: pickle.dumps(
        {key: np.asfortranarray(array, ">f8") for key, array in cells.items()}, 4
    ),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_a_pickle_reads_the_same_however_it_was_written(writer, cells, tmp_path):
    (path := tmp_path / "RML2016.10b.dat").write_bytes(WRITERS[writer](cells))
    data = open_dataset(path)
    assert_holds(data, cells)
    assert (data.name, data.origin, data.overlaps_previous) == ("RML2016.10b.dat", "genuine", None)


def test_rml22_fills_four_times_the_band(cells, tmp_path):
    for name in ("RML22", "RML2016.10a_dict.pkl"):
        (tmp_path / name).write_bytes(pickle.dumps(cells))
    wide, narrow = (open_dataset(tmp_path / name).band_share for name in ("RML22", "RML2016.10a_dict.pkl"))
    assert wide == 4 * narrow


@pytest.mark.parametrize("kind", ["tar", "tar.bz2", "tar.gz", "zip"])
def test_a_pickle_is_read_inside_its_archive(kind, cells, tmp_path):
    members = {
        "LICENSE.TXT": b"CC BY-NC-SA",
        "._2016.04C.multisnr.pkl": b"\0\5",
        "RML2016.04c.dat": pickle.dumps(np.zeros((2, 2, 128))),
        "2016.04C.multisnr.pkl": python2_pickle(cells),
    }
    path = tmp_path / f"download.{kind}"
    with zipfile.ZipFile(path, "w") if kind == "zip" else tarfile.open(path, f"w:{kind[4:]}") as archive:
        for name, content in members.items():
            (tmp_path / name).write_bytes(content)
            (archive.write if kind == "zip" else archive.add)(tmp_path / name, f"set/{name}")
    data = open_dataset(path)
    assert_holds(data, cells)
    assert data.origin == "genuine"


def test_opening_a_pickle_runs_none_of_its_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (path := tmp_path / "set.pkl").write_bytes(pickle.dumps({("BPSK", 0): MakesAFolder()}))
    with pytest.raises(DatasetError, match=r"asks to run '\w+\.mkdir'"):
        open_dataset(path)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is cut short, or is not"),
        (pickle.dumps({("BPSK", 0): np.zeros((9, 2, 128))})[:-200], "is cut short"),
        (pickle.dumps(np.zeros((9, 2, 128))), "without labels"),
        (pickle.dumps({}), "must hold a dictionary"),
        (pickle.dumps({"BPSK": np.zeros((9, 2, 128))}), "must hold a dictionary"),
        (pickle.dumps({("BPSK", 0): np.full((9, 2, 8), np.nan)}), "BPSK at 0 dB are not all finite"),
        (pickle.dumps({("BPSK", 0): np.full((9, 2, 8), None)}), "not of plain numbers"),
        (pickle.dumps({("BPSK", 0): np.zeros((0, 2, 8))}), "holds no frames"),
        (pickle.dumps({("A", 0): np.zeros((1, 2, 8)), ("B", 0): np.zeros((1, 2, 9))}), "differ in length"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_pickle_is_refused_with_its_cause(content, cause, tmp_path):
    (path := tmp_path / "set.pkl").write_bytes(content)
    with pytest.raises(DatasetError, match=rf"set\.pkl: .*{cause}"):
        open_dataset(path)


def test_a_slow_file_is_converted_once_and_again_when_it_changes(cells, tmp_path, cache_folder, monkeypatch):
    monkeypatch.setattr(cache, "LEAST_CACHED_BYTES", 0)
    reads, unpickle = [], radioml.unpickle
    monkeypatch.setattr(radioml, "unpickle", lambda stream: reads.append(1) or unpickle(stream))
    (path := tmp_path / "RML2016.10a_dict.pkl").write_bytes(pickle.dumps(cells))
    open_dataset(path)
    again = open_dataset(path)
    assert_holds(again, cells)
    assert (len(reads), again.name, again.origin) == (1, path.name, "genuine")

    cells["QAM16", 2] = cells["QAM16", 2][1:]
    path.write_bytes(pickle.dumps(cells))
    assert_holds(open_dataset(path), cells)
    (copy,) = cache_folder.iterdir()
    copy.write_bytes(b"damaged")
    assert_holds(open_dataset(path), cells)
    assert len(reads) == 3


def test_a_cache_that_cannot_be_written_is_done_without(cells, tmp_path, cache_folder, monkeypatch, caplog):
    monkeypatch.setattr(cache, "LEAST_CACHED_BYTES", 0)
    cache_folder.write_text("a file in the folder's way")
    (path := tmp_path / "set.pkl").write_bytes(pickle.dumps(cells))
    assert_holds(open_dataset(path), cells)
    assert "is not cached" in caplog.text


@pytest.mark.parametrize("is_cached", [False, True])
def test_frames_that_overlap_share_no_sample_across_a_split(is_cached, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "LEAST_CACHED_BYTES", 0 if is_cached else 1 << 40)
    rng = np.random.default_rng(0)
    streams = {(name, snr): rng.normal(size=(2, 64 * 201)) for name in ("QPSK", "WBFM") for snr in (0, 2)}
    windows = np.lib.stride_tricks.sliding_window_view
    cells = {key: windows(iq, 128, axis=1)[:, ::64].swapaxes(0, 1).copy() for key, iq in streams.items()}
    (path := tmp_path / "set.pkl").write_bytes(pickle.dumps(cells))
    data = open_dataset(path)
    sides = list(vars(split(data)).values())

    halves = [
        {half.tobytes() for frame in data.frames[rows] for half in np.hsplit(frame, 2)} for rows in sides
    ]
    assert sum(map(len, halves)) == len(set.union(*halves))
    for rows, share in zip(sides, (0.6, 0.2, 0.2), strict=True):
        np.testing.assert_allclose(np.bincount(rows // 200), 200 * share, atol=4)
    # The audio at one moment is the same at every SNR, so moments too must stay on one side.
    moments = [set(zip(data.labels[rows], rows % 200, strict=True)) for rows in sides]
    assert sum(map(len, moments)) == len(set.union(*moments))
