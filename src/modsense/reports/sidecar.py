"""SigMF metadata that describes a raw, WAV or other file where it lies."""

from pathlib import Path
from typing import Any

from modsense.errors import RecordingError
from modsense.recordings.pairing import Pair
from modsense.recordings.recording import Origin, Recording
from modsense.recordings.sigmf_names import DATA_SUFFIX, META_SUFFIX
from modsense.recordings.storage import StoredSamples

Document = dict[str, Any]

_SIGMF_VERSION = "1.2.0"
_LAYOUT_KEYS = ("core:dataset", "core:num_channels", "core:trailing_bytes", "core:metadata_only")
_CAPTURE_KEYS = ("core:sample_start", "core:header_bytes", "core:frequency")


def free_meta_path(data_path: Path) -> Path:
    """x.sigmf-meta for x.cu8, or x.cu8.sigmf-meta when another recording has that stem."""
    for base in (data_path.with_suffix(""), data_path):
        meta_path = Path(f"{base}{META_SUFFIX}")
        if not (meta_path.exists() or meta_path.is_symlink() or Path(f"{base}{DATA_SUFFIX}").exists()):
            return meta_path
    raise RecordingError(f"{meta_path.name} belongs to another recording")


def mirror_file(document: Document, pair: Pair, recording: Recording) -> None:
    """Bring the layout, rate and centre in `document` up to date with the file. Other keys stay."""
    info = document.setdefault("global", {"core:version": _SIGMF_VERSION})
    earlier = info.get("modsense:source", {})
    source: Document = {"file": pair.data_path.name}
    info["modsense:source"] = source
    stored_rate_hz = pair.metadata and pair.metadata.info.sample_rate
    stored_center_hz = pair.metadata and pair.metadata.captures[0].frequency
    for key, value, origin, stored in (
        ("sample_rate_hz", recording.sample_rate_hz, recording.rate_origin, stored_rate_hz),
        ("center_hz", recording.center_hz, recording.center_origin, stored_center_hz),
    ):
        was_chosen = origin == Origin.OPTION or stored not in (None, earlier.get(key))
        if value is not None and not was_chosen:
            source[key] = value

    layout, captures = _layout(pair.data_path, recording)
    for key in (*_LAYOUT_KEYS, "core:sample_rate"):
        info.pop(key, None)
    info |= layout
    if recording.sample_rate_hz is not None:
        info["core:sample_rate"] = recording.sample_rate_hz
    for capture in document.get("captures", []):
        if added := {key: value for key, value in capture.items() if key not in _CAPTURE_KEYS}:
            captures.setdefault(int(capture.get("core:sample_start", 0)), {}).update(added)
    tuning = {} if recording.center_hz is None else {"core:frequency": recording.center_hz}
    document["captures"] = [{"core:sample_start": at, **tuning, **captures[at]} for at in sorted(captures)]


def _layout(data_path: Path, recording: Recording) -> tuple[Document, dict[int, Document]]:
    """Global keys, and captures by their first sample, that let any SigMF reader find the samples."""
    samples = recording.samples
    layout: Document = {"core:num_channels": samples.channel_count}
    if not (
        isinstance(samples, StoredSamples) and samples.file == data_path and samples.sample_format.datatype
    ):
        # SigMF cannot point into a compressed file, or name 24-bit samples.
        datatype = "cf32_le" if samples.is_complex else "rf32_le"
        return layout | {"core:datatype": datatype, "core:metadata_only": True}, {0: {}}
    layout |= {"core:datatype": samples.sample_format.datatype, "core:dataset": data_path.name}
    captures = {}
    position = 0
    for first_sample, (start_byte, byte_count) in zip(samples.first_samples, samples.extents, strict=False):
        captures[first_sample] = {"core:header_bytes": start_byte - position} if start_byte > position else {}
        position = start_byte + byte_count
    if trailing_bytes := data_path.stat().st_size - position:
        layout["core:trailing_bytes"] = trailing_bytes
    return layout, captures
