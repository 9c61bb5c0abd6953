import struct

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from modsense.errors import RecordingError
from modsense.recordings import open_recording, open_recordings


def chunk(name, payload, size=None):
    return (
        name + struct.pack("<I", len(payload) if size is None else size) + payload + bytes(len(payload) % 2)
    )


def riff(*chunks, rate_hz=48_000):
    body = (
        b"WAVE" + chunk(b"fmt ", struct.pack("<HHIIHH", 1, 2, rate_hz, 4 * rate_hz, 4, 16)) + b"".join(chunks)
    )
    return b"RIFF" + struct.pack("<I", len(body)) + body


def auxi(center_hz):
    time = struct.pack("<8H", 2024, 11, 2, 5, 12, 0, 0, 0)
    return chunk(b"auxi", time + time + struct.pack("<I", center_hz) + bytes(128))


@pytest.fixture
def pcm(counts):
    return (counts << 8).astype("<i2").tobytes()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "SDRuno_20240102_030405Z_1125kHz.wav"


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_samples_agree_with_libsndfile(path, container, subtype):
    written = np.random.default_rng(0).uniform(-1, 1, (1001, 2))
    soundfile.write(path, written, 192_000, subtype, format=container)
    recording = open_recording(path)
    expected, _ = soundfile.read(path, dtype="float32")
    np.testing.assert_array_equal(recording.read(0, 2000), expected.view(np.complex64)[:, 0])
    assert (recording.sample_rate_hz, recording.rate_origin) == (192_000, "header")


def test_mono_is_real(path):
    phase_rad = 2 * np.pi * 0.1 * np.arange(5001)
    soundfile.write(path, np.cos(phase_rad) / 2, 8000, "PCM_24")
    analytic = open_recording(path).read(2000, 1000)
    np.testing.assert_allclose(analytic, np.exp(1j * phase_rad[2000:3000]) / 2, atol=1e-4)


def test_four_channels_are_two_tuners(path, counts, iq):
    soundfile.write(path, np.hstack([counts, counts[::-1]]) / 128, 8000, "FLOAT")
    first, second = open_recordings(path)
    np.testing.assert_array_equal(first.read(0, iq.size), iq)
    np.testing.assert_array_equal(second.read(0, iq.size), iq[::-1])
    with pytest.raises(RecordingError, match="2 channels"):
        open_recording(path)


def test_stereo_audio_is_not_taken_for_iq(tmp_path, pcm):
    path = tmp_path / "audio_100000000Hz_12-00-00_01-02-2024.wav"
    path.write_bytes(riff(chunk(b"data", pcm)))
    assert [recording.samples.is_complex for recording in open_recordings(path)] == [False, False]


@pytest.mark.parametrize(
    ("extra", "center_hz", "origin"),
    [
        (auxi(7_100_000), 7.1e6, "header"),
        (auxi(0), 1.125e6, "name"),
        (chunk(b"auxi", '<?xml version="1.0"?><SDR-XML-Root/>'.encode("utf-16-le")), 1.125e6, "name"),
    ],
)
def test_the_centre_comes_from_auxi_or_else_the_name(path, pcm, extra, center_hz, origin):
    path.write_bytes(riff(chunk(b"odd ", b"x"), extra, chunk(b"data", pcm)))
    recording = open_recording(path)
    assert (recording.center_hz, recording.center_origin, recording.sample_count) == (center_hz, origin, 3000)


@pytest.mark.parametrize("size", [0, 6000, 6001, 11_996, 12_000, 50_000, 0xFFFFFFFF])
@pytest.mark.parametrize("trailer", [b"", chunk(b"LIST", b"INFO1") + auxi(5000)])
def test_a_wrong_length_neither_loses_nor_invents_samples(path, pcm, iq, size, trailer):
    path.write_bytes(riff(chunk(b"data", pcm, size), trailer))
    recording = open_recording(path)
    np.testing.assert_array_equal(recording.read(0, 10_000), iq)
    assert recording.center_hz == (5000 if trailer else 1.125e6)


@pytest.mark.parametrize(
    ("cut_bytes", "count"), [(0, 3000), (101, 2974), (2003, 2500), (2015, 2500), (2024, 2500)]
)
def test_kiwi_blocks_are_joined_even_when_cut_off(path, pcm, iq, cut_bytes, count):
    blocks = [
        chunk(b"kiwi", bytes(10)) + chunk(b"data", pcm[at : at + 2000]) for at in range(0, 12_000, 2000)
    ]
    content = riff(*blocks)
    path.write_bytes(content[: len(content) - cut_bytes])
    recording = open_recording(path)
    np.testing.assert_array_equal(recording.read(499, 10_000), iq[499:count])


def test_a_rate_of_zero_is_an_error_that_an_option_mends(path, pcm):
    path.write_bytes(riff(chunk(b"data", pcm), rate_hz=0))
    with pytest.raises(RecordingError, match="got 0 Hz from its header"):
        open_recording(path)
    assert open_recording(path, sample_rate_hz=1e6).sample_rate_hz == 1e6


def test_companded_audio_is_refused(path):
    soundfile.write(path, np.zeros((100, 2)), 8000, "ULAW")
    with pytest.raises(RecordingError, match="neither plain PCM nor float"):
        open_recording(path)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.dictionaries(st.integers(0, 230), st.integers(0, 255), max_size=5), st.integers(1, 320))
def test_a_damaged_file_is_read_in_full_or_refused(tmp_path_factory, changes, length):
    content = bytearray(riff(auxi(1000), chunk(b"data", bytes(range(100)))))
    for position, value in changes.items():
        content[position] = value
    path = tmp_path_factory.getbasetemp() / "damaged.wav"
    path.write_bytes(content[:length])
    try:
        for recording in open_recordings(path):
            assert recording.read(0, 1000).size == recording.sample_count > 0
    except RecordingError as error:
        assert "\n" not in str(error)  # noqa: PT017
