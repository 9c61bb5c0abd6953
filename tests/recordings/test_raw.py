import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modsense.errors import RecordingError, UsageError
from modsense.recordings import open_recording
from modsense.recordings.names import NameFacts, parse_name

STORED = {
    ".cu8 .CU8 .data .complex16u": lambda counts: (counts + 128).astype("u1"),
    ".cs8 .C8 .complex16s": lambda counts: counts.astype("i1"),
    ".cs16 .C16 .sc16 .complex32s": lambda counts: (counts << 8).astype("<i2"),
    ".cu16 .complex32u": lambda counts: (counts + 128 << 8).astype("<u2"),
    ".cs32": lambda counts: (counts << 24).astype("<i4"),
    ".cf32 .fc32 .cfile .Complex": lambda counts: (counts / 128).astype("<f4"),
    ".cf64": lambda counts: (counts / 128).astype("<f8"),
}


@pytest.mark.parametrize(("suffix", "store"), [(s, f) for names, f in STORED.items() for s in names.split()])
def test_each_suffix_is_read_and_a_cut_off_sample_left_out(tmp_path, counts, iq, suffix, store):
    path = tmp_path / f"x{suffix}"
    path.write_bytes(store(counts).tobytes()[:-1])
    np.testing.assert_array_equal(open_recording(path).read(0, iq.size), iq[:-1], strict=True)


@pytest.mark.parametrize(
    ("name", "sample_format", "rate_hz", "center_hz"),
    [
        ("g001_433.92M_250k.cu8", "cu8", 250e3, 433.92e6),
        ("G001_868M_1024K.CS16", "cs16", 1024e3, 868e6),
        ("g001_868m_1024k.cu8", "cu8", 1024e3, 868e6),
        ("door 433,92 MHz 2Msps.cs8", "cs8", 2e6, 433.92e6),
        ("HackRF-20200101_120000-433_92MHz-2_5MSps-2MHz.complex16s", "cs8", 2.5e6, 433.92e6),
        ("RTL-SDR-433_920MHz-1MSps-1MHz.complex", "cf32", 1e6, 433.92e6),
        ("gqrx_20240102_030405_145800000_1800000_fc.raw", "cf32", 1.8e6, 145.8e6),
        ("sigdigger_20240102_030405Z_250000_7100000_float32_iq.raw", "cf32", 250e3, 7.1e6),
        ("iq_pcm16_ch1_cf800000_sr2000000_dt20251123-173458.raw", "cs16", 2e6, 800e3),
        ("baseband_100000000Hz_12-00-00_01-02-2024.wav", None, None, 100e6),
        ("audio_100000000Hz_12-00-00_01-02-2024.wav", None, None, None),
        ("SDRSharp_20240102_030405Z_433920kHz_IQ.wav", None, None, 433.92e6),
        ("HDSDR_20240102_030405Z_7100kHz_RF.wav", None, None, 7.1e6),
        ("SDRuno_20240102_030405Z_1125kHz.wav", None, None, 1.125e6),
        ("SDRconnect_IQ_20251123_173458_800000HZ.wav", None, None, 800e3),
        ("20171127T104156Z_77500_STATION_iq.wav", None, None, 77.5e3),
        ("cupboard.sr400.cf32", "cf32", 400, None),
        ("speech_48kHz.wav", None, None, None),
        ("ft8_40m.cs16", "cs16", None, None),
        ("x_433.92M_2.4M.cu8", "cu8", None, None),
        ("pm25k_cf13270.bin", None, None, None),
    ],
)
def test_names(name, sample_format, rate_hz, center_hz):
    assert parse_name(name) == NameFacts(sample_format, rate_hz, center_hz)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(1, 6_000_000), st.integers(1, 60_000), st.text("abcxyz é()[]"))
def test_rtl_433_names_round_trip_exactly(center_khz, rate_khz, words):
    name = f"{words}_{center_khz // 1000}.{center_khz % 1000:03}M_{rate_khz}k.cu8"
    assert parse_name(name) == NameFacts("cu8", rate_khz * 1000, center_khz * 1000)


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "cp1252", "utf-16"])
def test_an_option_beats_metadata_which_beats_the_name(tmp_path, counts, encoding):
    path = tmp_path / "x_100M_250k.C16"
    counts.astype("<i2").tofile(path)
    named = open_recording(path)
    assert (named.sample_rate_hz, named.center_hz, named.rate_origin) == (250e3, 100e6, "name")
    text = "sample_rate=500000\r\nplace=Besançon\r\ncenter_frequency=433920000\r\n"
    path.with_suffix(".TXT").write_bytes(text.encode(encoding, "ignore"))
    recording = open_recording(path, center_hz=1e6)
    assert (recording.sample_rate_hz, recording.rate_origin) == (500e3, "metadata")
    assert (recording.center_hz, recording.center_origin) == (1e6, "option")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("x.bin", b"abcd", "--format cu8, cs8"),
        ("x.iq", b"abcd", "--format"),
        ("x.cu8", b"", "is empty"),
        ("x.cf32", b"abc", "no whole sample"),
        ("x_0k.cu8", b"abcd", "got 0 Hz from its name"),
        ("x.wav", b"abcd", "no WAV header"),
        ("x.sigmf-data", b"abcd", "'x.sigmf-meta' is missing"),
        ("x.cu8", None, "no such file"),
    ],
)
def test_an_unreadable_file_gives_its_name_and_the_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(RecordingError, match=f"{name}: .*{cause}"):
        open_recording(tmp_path / name)


def test_a_portapack_value_that_is_no_number_is_named(tmp_path):
    (tmp_path / "x.C8").write_bytes(b"abcd")
    (tmp_path / "x.TXT").write_text("sample_rate=500,000\n")
    with pytest.raises(RecordingError, match=r"sample_rate in x\.TXT .*'500,000'"):
        open_recording(tmp_path / "x.C8")


def test_the_format_option_beats_the_suffix(tmp_path, counts, iq):
    path = tmp_path / "x.cu8"
    (counts << 8).astype(">i2").tofile(path)
    np.testing.assert_array_equal(open_recording(path, sample_format="CI16_BE").read(0, iq.size), iq)
    with pytest.raises(UsageError, match="choices are cu8"):
        open_recording(path, sample_format="int16")
