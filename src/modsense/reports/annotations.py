"""Signals as SigMF annotations, written without harm to what is already there."""

import errno
import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from modsense.drafts import drafted
from modsense.errors import RecordingError
from modsense.recordings.pairing import find_pair
from modsense.recordings.recording import Recording
from modsense.recordings.sidefiles import MAX_METADATA_BYTES
from modsense.recordings.sigmf_metadata import (
    NAMESPACE,
    NAMESPACE_VERSION,
    Metadata,
    load_document,
    parse_metadata,
)
from modsense.recordings.sigmf_names import is_archive
from modsense.recordings.storage import Blob
from modsense.reports.sidecar import Document, free_meta_path, mirror_file
from modsense.reports.signal_extension import signal_detail
from modsense.signals import Signal

_EXTENSIONS = {"signal": "1.0.0", NAMESPACE: NAMESPACE_VERSION}
_MEASUREMENTS = (
    "modulation",
    "confidence",
    "family",
    "family_confidence",
    "snr_db",
    "power_dbfs",
    "symbol_rate_hz",
    "deviation_hz",
)
_STANDARD_KEYS = {
    *("core:sample_start", "core:sample_count", "core:freq_lower_edge", "core:freq_upper_edge"),
    *("core:label", "core:generator", "signal:detail"),
}


def annotate(recording: Recording, channels: Sequence[Sequence[Signal]]) -> Path:
    """Write each channel's signals to the metadata of the file that `recording` came from.

    A file without metadata gets some beside it. Returns the metadata's path.
    """
    try:
        pair = find_pair(Path(recording.name))
        if is_archive(pair.data_path):
            raise RecordingError("that would rewrite the archive that holds the samples; unpack it first")
        document: Document = load_document(Blob.of(pair.meta_path)) if pair.meta_path else {}
        if pair.metadata is None or pair.metadata.mirror:
            mirror_file(document, pair, recording)
        metadata = parse_metadata(document)
        _declare_extensions(document["global"])
        document.setdefault("captures", [])
        annotations = _others(document) + _annotations(channels, metadata, recording)
        document["annotations"] = sorted(annotations, key=lambda annotation: annotation["core:sample_start"])
        meta_path = pair.meta_path or free_meta_path(pair.data_path)
        text = json.dumps(document, indent=4, ensure_ascii=False) + "\n"
        _replace(meta_path.resolve(), text.encode("utf-8", "surrogateescape"))
    except (RecordingError, OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise RecordingError(f"{recording.name}: cannot annotate: {cause}") from error
    return meta_path


def _annotations(
    channels: Sequence[Sequence[Signal]], metadata: Metadata, recording: Recording
) -> list[Document]:
    """Edges follow the metadata's own rate and centre, so that a viewer draws each box on its signal."""
    rate_hz = metadata.info.sample_rate or recording.sample_rate_hz
    generator = f"{NAMESPACE} {version('modsense')}"
    annotations = []
    for channel, signals in enumerate(channels):
        for signal in signals:
            start = metadata.first_index + signal.start_sample
            annotation: Document = {"core:sample_start": start, "core:sample_count": signal.sample_count}
            if rate_hz:
                center_hz = metadata.frequency_at(start) or 0.0
                annotation["core:freq_lower_edge"] = center_hz + signal.band[0] * rate_hz
                annotation["core:freq_upper_edge"] = center_hz + signal.band[1] * rate_hz
            annotation["core:label"] = _label(signal.modulation, signal.family)
            annotation["core:generator"] = generator
            if detail := signal_detail(signal):
                annotation["signal:detail"] = detail
            ours = {name: getattr(signal, name) for name in _MEASUREMENTS}
            ours["candidates"] = [asdict(candidate) for candidate in signal.candidates]
            ours["channel"] = channel if len(channels) > 1 else None
            annotation |= {f"{NAMESPACE}:{key}": value for key, value in ours.items() if value is not None}
            annotations.append(annotation)
    return annotations


def _label(modulation: str | None, family: str | None) -> str:
    return modulation or family or "unknown"


def _others(document: Document) -> list[Document]:
    annotations = document.get("annotations") or []
    if not isinstance(annotations, list) or not all(
        isinstance(annotation, dict) and isinstance(annotation.get("core:sample_start"), int | float)
        for annotation in annotations
    ):
        raise RecordingError("its annotations must be a list of objects, each with a core:sample_start")
    return [annotation for annotation in annotations if not _is_ours(annotation)]


def _is_ours(annotation: Document) -> bool:
    """One that someone has relabelled or added to has become theirs."""
    label = _label(annotation.get(f"{NAMESPACE}:modulation"), annotation.get(f"{NAMESPACE}:family"))
    return (
        f"{NAMESPACE}:candidates" in annotation
        and annotation.get("core:label") == label
        and all(key in _STANDARD_KEYS or key.startswith(f"{NAMESPACE}:") for key in annotation)
    )


def _declare_extensions(info: Document) -> None:
    declared = info.setdefault("core:extensions", [])
    if isinstance(declared, dict):
        info["core:extensions"] = dict.fromkeys(_EXTENSIONS, "optional") | declared
        return
    versions = {extension["name"]: extension.get("version", "") for extension in declared}
    if versions.get(NAMESPACE, NAMESPACE_VERSION).split(".")[0] != NAMESPACE_VERSION.split(".")[0]:
        raise RecordingError(f"its annotations have format {versions[NAMESPACE]}; upgrade modsense")
    declared += [
        {"name": name, "version": extension_version, "optional": True}
        for name, extension_version in _EXTENSIONS.items()
        if name not in versions
    ]


def _replace(path: Path, content: bytes) -> None:
    if len(content) > MAX_METADATA_BYTES:
        raise RecordingError(
            f"its metadata would pass the limit of {MAX_METADATA_BYTES >> 20} MiB; use --csv"
        )
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, f"{path.name} is read-only")
    with drafted(path) as draft:
        draft.write_bytes(content)
