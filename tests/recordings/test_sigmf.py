import json

import numpy as np
import pytest
import sigmf
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from modsense.errors import RecordingError
from modsense.recordings import Segment, open_recording, open_recordings
from modsense.recordings.sidefiles import MAX_METADATA_BYTES

WIDE = ("f32", "f64", "i32", "i16", "u32", "u16")
COMPONENTS = ["i8", "u8", *(f"{name}_{order}" for name in WIDE for order in ("le", "be"))]
SEEDED = settings(
    derandomize=True,
    max_examples=80,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def capture(start, **keys):
    return {"core:sample_start": start} | {f"core:{key}": value for key, value in keys.items()}


@pytest.mark.parametrize("domain", "cr")
@pytest.mark.parametrize("component", COMPONENTS)
def test_every_datatype_and_channel_agrees_with_the_sigmf_library(write_sigmf, domain, component):
    bits = int(component[1:].partition("_")[0])
    dtype = np.dtype(f"{'>' if component.endswith('be') else '<'}{component[0]}{bits // 8}")
    rng = np.random.default_rng(0)
    data = (
        rng.normal(size=600).astype(dtype).tobytes() if dtype.kind == "f" else rng.bytes(600 * dtype.itemsize)
    )
    path = write_sigmf(data, {"core:datatype": domain + component, "core:num_channels": 3})
    expected = sigmf.fromfile(path).read_samples()
    ours = np.stack([recording.read(0, 1000) for recording in open_recordings(path)], axis=1)
    np.testing.assert_allclose(ours if domain == "c" else ours.real, expected, atol=2e-7)


@pytest.mark.parametrize("name", ["pass.v2.sigmf-meta", "pass.v2.sigmf-data", "pass.v2"])
def test_either_name_or_the_stem_opens_a_pair(write_sigmf, tmp_path, iq, name):
    write_sigmf(iq, {"core:sample_rate": 1e6}, [capture(0, frequency=915e6)], stem="pass.v2")
    recording = open_recording(tmp_path / name)
    assert (recording.sample_rate_hz, recording.center_hz, recording.sample_count) == (1e6, 915e6, iq.size)


def test_segments_break_at_retunes_and_lost_samples_only(write_sigmf, iq):
    captures = [
        capture(0, frequency=1e6, global_index=34),
        capture(500, frequency=1e6, global_index=534),
        capture(1000, frequency=1e6, global_index=5000),
        capture(1500, frequency=2e6),
        capture(2000),
        capture(9000, frequency=3e6),
    ]
    expected = [(0, 1000, 1e6), (1000, 500, 1e6), (1500, 500, 2e6), (2000, 1000, None)]
    assert open_recording(write_sigmf(iq, {}, captures)).segments == tuple(
        Segment(*each) for each in expected
    )


@SEEDED
@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(1, 40)), min_size=1, max_size=5),
    st.integers(0, 20),
    st.sampled_from([(0, 0), (1000, 1000), (1000, 0)]),
)
def test_headers_trailers_and_offsets_are_never_samples(write_sigmf, iq, parts, trailing_bytes, indexing):
    offset, first_index = indexing
    data, captures, count = b"", [], 0
    for header_bytes, length in parts:
        captures.append(capture(first_index + count, header_bytes=header_bytes, frequency=count))
        data += b"H" * header_bytes + iq[count : count + length].tobytes()
        count += length
    info = {"core:offset": offset, "core:trailing_bytes": trailing_bytes}
    recording = open_recording(write_sigmf(data + b"T" * trailing_bytes, info, captures))
    np.testing.assert_array_equal(recording.read(0, 1000), iq[:count])
    assert [segment.start_sample for segment in recording.segments] == [c["core:frequency"] for c in captures]


def test_a_non_conforming_data_set_opens_by_either_name(write_sigmf, tmp_path, iq):
    meta_path = write_sigmf(b"", {"core:dataset": "pass.dat"}, [capture(0, header_bytes=3)])
    (tmp_path / "pass.dat").write_bytes(b"abc" + iq.tobytes())
    for path in (meta_path, tmp_path / "pass.dat"):
        np.testing.assert_array_equal(open_recording(path).read(0, 5000), iq)


def test_a_renamed_pair_still_opens(write_sigmf, iq):
    assert open_recording(write_sigmf(iq, {"core:dataset": "old.sigmf-data"})).sample_count == iq.size


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_the_text_encoding_does_not_matter(write_sigmf, iq, encoding):
    path = write_sigmf(iq, {"core:author": "Hélène", "core:sample_rate": 48_000})
    text = json.dumps(json.loads(path.read_text()), indent=2, ensure_ascii=False)
    path.write_text(text, encoding, newline="\r\n")
    assert open_recording(path).sample_rate_hz == 48_000


@pytest.mark.parametrize("kind", ["relative", "absolute", "link"])
def test_metadata_cannot_lead_outside_its_folder(write_sigmf, tmp_path, iq, kind):
    outside = tmp_path / "private.dat"
    iq.tofile(outside)
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner" / "link.dat").symlink_to(outside)
    dataset = {"relative": "../private.dat", "absolute": str(outside), "link": "link.dat"}[kind]
    with pytest.raises(RecordingError, match="folder"):
        open_recording(write_sigmf(iq, {"core:dataset": dataset}, stem="inner/pass"))


@pytest.mark.parametrize(
    ("info", "cause"),
    [
        ({"core:datatype": "cq15"}, "'cq15' is not a SigMF datatype"),
        ({"core:sample_rate": 0}, "got 0 Hz from its metadata"),
        ({"core:sample_rate": "fast"}, "core:sample_rate"),
        ({"core:sample_rate": True}, "core:sample_rate"),
        ({"core:num_channels": 10**9}, "core:num_channels"),
        ({"core:trailing_bytes": 10**9}, "no whole sample"),
        ({"core:dataset": "gone.dat"}, "'gone.dat' is missing"),
        ({"core:extensions": [{"name": "zip", "version": "1.0.0", "optional": False}]}, "extension 'zip'"),
    ],
)
def test_bad_metadata_names_its_cause(write_sigmf, iq, info, cause):
    with pytest.raises(RecordingError, match=rf"pass\.sigmf-meta: .*{cause}"):
        open_recording(write_sigmf(iq, info))


@pytest.mark.parametrize("text", ["", '{"global": {', "[]", "[" * 100_000], ids=len)
def test_text_that_is_not_sigmf_is_refused(write_sigmf, iq, text):
    path = write_sigmf(iq)
    path.write_text(text)
    with pytest.raises(RecordingError, match="metadata is not valid"):
        open_recording(path)


def test_oversized_metadata_is_refused(write_sigmf, iq):
    path = write_sigmf(iq)
    with path.open("r+b") as stream:
        stream.truncate(MAX_METADATA_BYTES + 1)
    with pytest.raises(RecordingError, match="limit of 128 MiB"):
        open_recording(path)


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 50) | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("name"), inner),
    max_leaves=2,
)


def junk_under(*keys):
    return st.dictionaries(st.sampled_from([f"core:{key}" for key in keys]), JUNK, max_size=2)


@SEEDED
@given(
    junk_under(
        "datatype", "sample_rate", "num_channels", "offset", "dataset", "trailing_bytes", "extensions"
    ),
    st.lists(junk_under("sample_start", "frequency", "header_bytes", "global_index"), max_size=3),
)
def test_any_metadata_is_read_consistently_or_refused(write_sigmf, iq, info, captures):
    try:
        recordings = open_recordings(write_sigmf(iq, {"core:datatype": "ci8"} | info, captures))
    except RecordingError:
        return
    recording = recordings[-1]
    chunks = [chunk for segment in recording.segments for chunk in recording.chunks(segment)]
    np.testing.assert_array_equal(np.concatenate(chunks), recording.read(0, recording.sample_count))
