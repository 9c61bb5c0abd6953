import tracemalloc

import numpy as np
import pytest
from scipy.signal import hilbert

from modsense.errors import RecordingError, UsageError
from modsense.recordings import from_array, open_recording


def test_every_array_layout_gives_the_same_samples(counts, iq):
    pairs = counts / 128
    layouts = [iq, iq.astype(">c16"), iq[:, None], np.repeat(iq, 2)[::2], list(iq), pairs, pairs.T]
    for array in [*layouts, counts.astype(np.int8), (counts + 128).astype(np.uint8)]:
        np.testing.assert_array_equal(from_array(array).read(0, iq.size), iq, strict=True)


@pytest.mark.parametrize("array", [np.zeros((3, 5)), np.zeros((2, 9), complex), ["a", "b"], None])
def test_an_array_that_is_not_samples_is_refused(array):
    with pytest.raises(UsageError, match="must be a vector"):
        from_array(array)


@pytest.mark.parametrize("rate_hz", [0, -1, float("nan"), float("inf")])
def test_an_impossible_rate_is_refused(iq, rate_hz):
    with pytest.raises(UsageError, match="sample rate"):
        from_array(iq, sample_rate_hz=rate_hz)


def test_a_read_stops_where_the_recording_ends(iq):
    recording = from_array(iq)
    np.testing.assert_array_equal(recording.read(2990, 100), iq[2990:])
    assert recording.read(4000, 10).size == 0


def test_real_samples_give_their_analytic_signal():
    rng = np.random.default_rng(1)
    spectrum = np.zeros(25_001, complex)
    spectrum[200:24_800] = np.exp(2j * np.pi * rng.random(24_600))
    real = np.fft.irfft(spectrum) * 50
    inner = slice(1024, -1024)
    analytic = from_array(real).read(0, real.size)
    np.testing.assert_allclose(analytic[inner], hilbert(real)[inner], atol=1e-4)


@pytest.mark.parametrize("chunk_samples", [509, 14_336, 20_000])
def test_the_analytic_signal_does_not_depend_on_chunking(chunk_samples):
    recording = from_array(np.random.default_rng(2).normal(size=40_000))
    chunks = list(recording.chunks(recording.segments[0], chunk_samples))
    np.testing.assert_array_equal(np.concatenate(chunks), recording.read(0, 40_000))


def test_non_finite_values_become_zero_without_touching_the_array():
    array = np.array([1 + 2j, complex(np.nan, 3), complex(4, -np.inf)], np.complex64)
    recording = from_array(array)
    recording.read(0, 1)
    assert not recording.saw_non_finite
    assert list(recording.read(0, 3)) == [1 + 2j, 3j, 4]
    assert recording.saw_non_finite
    assert np.isnan(array[1])


def test_bytes_taken_for_floats_are_not_silently_misread(tmp_path, counts):
    path = tmp_path / "really_cu8.cf32"
    (counts + 128).astype(np.uint8).tofile(path)
    with pytest.raises(RecordingError, match=r"really_cu8.*another format"):
        open_recording(path).read(0, 100)


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = tmp_path / "long.cu8"
    with path.open("wb") as stream:
        stream.truncate(64 << 20)
    recording = open_recording(path)
    tracemalloc.start()
    count = sum(chunk.size for chunk in recording.chunks(recording.segments[0]))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 32 << 20
    assert peak_bytes < 8 << 20


def test_a_file_that_shrinks_is_an_error(tmp_path, iq):
    path = tmp_path / "x.cf32"
    iq.tofile(path)
    recording = open_recording(path)
    iq[:10].tofile(path)
    with pytest.raises(RecordingError, match="shorter"):
        recording.read(0, 100)
