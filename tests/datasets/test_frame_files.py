import pickle
import tracemalloc

import h5py
import numpy as np
import pytest
from scipy.signal import firwin, lfilter

from modsense.datasets.opening import open_dataset
from modsense.datasets.splits import split
from modsense.errors import DatasetError, UsageError

FRAMES = np.random.default_rng(0).integers(-99, 99, (90, 2, 128)).astype("f4")
NUMBERS = np.arange(90) % 3
CLASSES = ["qpsk", "QAM16", "mine"]
NAMES = np.array(CLASSES)[NUMBERS]
SNR_DB = np.arange(90) // 30


def save_hdf5(path, **arrays):
    with h5py.File(path, "w") as file:
        for key, array in arrays.items():
            array = np.asarray(array)
            file[key] = array.astype(h5py.string_dtype()) if array.dtype.kind in "UO" else array


SAVERS = {"a.npz": np.savez, "b.npz": np.savez_compressed, "c.h5": save_hdf5}
LAYOUTS = {
    "plain": {"frames": FRAMES, "labels": NUMBERS, "classes": CLASSES, "snr_db": SNR_DB},
    "complex, named": {"iq": FRAMES[:, 0] + 1j * FRAMES[:, 1], "label": NAMES, "SNR": SNR_DB},
    "I/Q last, one-hot": {
        "X": FRAMES.swapaxes(1, 2).astype("i2"),
        "Y": np.eye(3)[NUMBERS],
        "Z": SNR_DB[:, None],
        "classes": np.array(CLASSES, "S"),
    },
    "from pandas": {"x": np.asfortranarray(FRAMES, ">f8"), "y": NAMES.astype(object), "snr": SNR_DB},
    "from Keras": {"x": FRAMES[..., None], "y": NUMBERS[:, None] * 1.0, "mods": CLASSES, "snrs": SNR_DB},
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", SAVERS)
def test_every_layout_reads_the_same(name, layout, tmp_path):
    SAVERS[name](tmp_path / name, **LAYOUTS[layout])
    data = open_dataset(tmp_path / name)
    in_a_worker = pickle.loads(pickle.dumps(data.frames))
    for rows in (np.array([7, 3, 4, 7, -1]), slice(5, 9), 2, np.array([], int), NUMBERS == 1):
        np.testing.assert_array_equal(in_a_worker[rows], FRAMES[rows], strict=True)
    assert [data.classes[label] for label in data.labels] == ["QPSK", "16QAM", "mine"] * 30
    np.testing.assert_array_equal(data.snr_db, SNR_DB)
    assert (data.name, data.origin, len(set(data.groups))) == (name, "user", 90)


def test_rml2018_is_read_lazily_in_the_corrected_class_order(tmp_path):
    count = 24 * 2000
    with h5py.File(path := tmp_path / "GOLD_XYZ_OSC.0001_1024.hdf5", "w") as file:
        file.create_dataset("X", (count, 1024, 2), "f4", chunks=(1, 1024, 2))[40_000] = [1, 2]
        file["Y"] = np.eye(24, dtype="i8")[np.arange(count) // 2000]
        file["Z"] = np.full((count, 1), 30)
    tracemalloc.start()
    data = open_dataset(path)
    frame = data.frames[np.array([40_000])][0]
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < count * 8192 / 10
    np.testing.assert_array_equal(frame, np.repeat([[1], [2]], 1024, axis=1))
    assert [data.classes[data.labels[2000 * n]] for n in (0, 3, 12, 20, 23)] == [
        *("OOK", "BPSK", "16QAM", "DSB-SC", "OQPSK")
    ]
    assert data.origin == "genuine"


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_the_share_of_the_band_is_measured_from_the_frames(share, tmp_path):
    signal, noise = np.random.default_rng(0).normal(size=(2, 120 * 512, 2)) @ [1, 1j]
    iq = lfilter(firwin(401, share), 1, signal) + 0.1 * noise
    np.savez(tmp_path / "set.npz", frames=iq.reshape(120, 512), labels=np.arange(120) % 2)
    assert open_dataset(tmp_path / "set.npz").band_share == pytest.approx(share, rel=0.1)


def test_frames_cut_from_recordings_with_an_overlap_stay_with_their_recording(tmp_path):
    rng = np.random.default_rng(0)
    streams = rng.normal(size=(10, 1000, 2)) @ [1, 1j]
    frames = np.lib.stride_tricks.sliding_window_view(streams, 100, axis=1)[:, ::30].reshape(-1, 100)
    frames = frames / np.abs(frames).sum(axis=1, keepdims=True)
    recordings = np.repeat(np.arange(10), 31)
    np.savez(tmp_path / "set.npz", frames=frames, labels=recordings % 2)
    sides = vars(split(open_dataset(tmp_path / "set.npz"))).values()
    assert [len(set(recordings[rows])) for rows in sides] == [6, 2, 2]


def test_given_groups_are_kept(tmp_path):
    np.savez(tmp_path / "set.npz", frames=FRAMES, labels=NAMES, groups=[f"day {n // 9}" for n in range(90)])
    np.testing.assert_array_equal(open_dataset(tmp_path / "set.npz").groups, np.arange(90) // 9)


OURS = {"name": "a", "origin": "user", "band_share": 0.4}


@pytest.mark.parametrize("name", ["a.npz", "c.h5"])
@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"frames": FRAMES}, "needs an array of labels named labels or y, but has frames"),
        ({"frames": FRAMES[:, 0], "labels": NUMBERS}, r"its frames must be .* shape \(90, 128\)"),
        ({"frames": FRAMES, "labels": NUMBERS[1:]}, r"has 90 frames but labels of shape \(89,\)"),
        ({"frames": FRAMES, "labels": NUMBERS / 2}, "its labels must be names, whole numbers"),
        ({"frames": FRAMES, "labels": np.ones((90, 3))}, "its labels have several columns"),
        ({"frames": FRAMES, "labels": NUMBERS + 1, "classes": CLASSES}, "its labels run from 1 to 3"),
        ({"frames": FRAMES, "labels": NUMBERS, "snr": NAMES}, "its SNRs must be numbers"),
        ({"frames": FRAMES * np.nan, "labels": NUMBERS}, "frame 0 holds NaN"),
        ({"frames": FRAMES[:0], "labels": NUMBERS[:0]}, "holds no frames"),
        ({"frames": FRAMES, "labels": NUMBERS, "band_share": 4}, "its band_share must be"),
        ({"format_version": 2, **OURS}, "is in data set format 2"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_bad_arrays_are_refused_with_their_cause(name, arrays, cause, tmp_path):
    SAVERS[name](tmp_path / name, **arrays)
    with pytest.raises(DatasetError, match=f"{name}: {cause}"):
        open_dataset(tmp_path / name)


@pytest.mark.parametrize("name", SAVERS)
def test_a_cut_off_download_is_named_as_one(name, tmp_path):
    SAVERS[name](path := tmp_path / name, **LAYOUTS["plain"])
    path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(DatasetError, match="damaged or cut-off"):
        open_dataset(path)


def test_a_wrong_source_is_refused(tmp_path):
    with pytest.raises(DatasetError, match=r"rml216: no such file, folder or recipe \(field, rml2016, qam\)"):
        open_dataset("rml216")
    with pytest.raises(UsageError, match="frame_count is an option of recipes"):
        open_dataset(tmp_path, frame_count=9)
