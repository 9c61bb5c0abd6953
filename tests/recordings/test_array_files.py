import numpy as np
import pytest
from scipy.io import savemat

from modsense.errors import RecordingError
from modsense.recordings import open_recording


def test_npy_layouts(tmp_path, counts, iq):
    pairs = (counts << 8).astype(np.int16)
    arrays = [iq, iq.astype(">c16"), iq[None], pairs, np.asfortranarray(pairs), pairs.T.copy()]
    for index, array in enumerate(arrays):
        np.save(tmp_path / f"{index}.npy", array)
        np.testing.assert_array_equal(open_recording(tmp_path / f"{index}.npy").read(5, 5000), iq[5:])


def test_npy_that_is_pickled_cut_off_or_frames_is_refused(tmp_path, iq):
    np.save(tmp_path / "pickled.npy", np.array([{}, {}]))
    np.save(tmp_path / "frames.npy", iq.reshape(30, 100))
    np.save(tmp_path / "cut.npy", iq)
    (tmp_path / "cut.npy").write_bytes((tmp_path / "cut.npy").read_bytes()[:1000])
    for name, cause in {"pickled": "array of numbers", "cut": "whole", "frames": "30, 100"}.items():
        with pytest.raises(RecordingError, match=cause):
            open_recording(tmp_path / f"{name}.npy")


@pytest.mark.parametrize("options", [{}, {"do_compression": True, "oned_as": "column"}, {"format": "4"}])
def test_mat_with_its_rate_and_centre(tmp_path, iq, options):
    variables = {"rx": iq.astype(complex), "t": np.arange(9.0), "Fs": 2e6, "fc": 868e6, "note": "hello"}
    savemat(tmp_path / "x.mat", variables, **options)
    recording = open_recording(tmp_path / "x.mat")
    np.testing.assert_array_equal(recording.read(0, 5000), iq)
    assert (recording.sample_rate_hz, recording.center_hz) == (2e6, 868e6)


def test_mat_that_is_ambiguous_or_unsupported_is_refused(tmp_path, iq):
    savemat(tmp_path / "two.mat", {"tx": iq, "rx": iq})
    (tmp_path / "hdf5.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(400))
    (tmp_path / "junk.mat").write_bytes(b"junk" * 100)
    for name, cause in {"two": r"holds 2 \(tx, rx\)", "hdf5": "-v7", "junk": "not a readable"}.items():
        with pytest.raises(RecordingError, match=cause):
            open_recording(tmp_path / f"{name}.mat")
