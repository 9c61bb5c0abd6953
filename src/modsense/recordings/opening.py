"""Opens any recording: picks its reader, then settles its rate and centre."""

import os
from dataclasses import replace
from pathlib import Path

from modsense.errors import RecordingError, UsageError
from modsense.recordings.archives import read_coco
from modsense.recordings.arrays import read_mat, read_npy
from modsense.recordings.formats import SampleFormat, parse_format
from modsense.recordings.names import parse_name
from modsense.recordings.pairing import Pair, find_pair
from modsense.recordings.raw import read_raw
from modsense.recordings.recording import Origin, Recording, check_tuning
from modsense.recordings.sigmf_names import DATA_SUFFIX, META_SUFFIX, is_archive
from modsense.recordings.storage import Blob
from modsense.recordings.wav import is_wav, read_wav

CONTAINER_SUFFIXES = (".wav", ".rf64", ".npy", ".mat", ".coco")


def open_recordings(
    path: str | os.PathLike[str],
    *,
    sample_rate_hz: float | None = None,
    center_hz: float | None = None,
    sample_format: str | None = None,
) -> list[Recording]:
    """Every channel of every recording in a file. An argument beats metadata, and metadata beats a name."""
    check_tuning(sample_rate_hz, center_hz)
    given_format = None if sample_format is None else parse_format(sample_format)
    name = os.fspath(path)
    try:
        pair = find_pair(Path(path))
        pair.check_confined()
        named = parse_name(pair.data_path.name)
        recordings = []
        for found in _read(pair, given_format):
            recording = found.tuned(Origin.NAME, named.sample_rate_hz, named.center_hz)
            recording = recording.tuned(Origin.OPTION, sample_rate_hz, center_hz)
            _check(recording)
            channels = range(recording.samples.channel_count)
            recordings += [replace(recording, name=name, channel=channel) for channel in channels]
    except (RecordingError, UsageError) as error:
        raise RecordingError(f"{name}: {error}") from error
    except OSError as error:
        raise RecordingError(f"{name}: {error.strerror or error}") from error
    return recordings


def open_recording(
    path: str | os.PathLike[str],
    *,
    sample_rate_hz: float | None = None,
    center_hz: float | None = None,
    sample_format: str | None = None,
) -> Recording:
    """The one recording in a file; see `open_recordings`."""
    first, *others = open_recordings(
        path, sample_rate_hz=sample_rate_hz, center_hz=center_hz, sample_format=sample_format
    )
    if others:
        raise RecordingError(
            f"{first.name}: holds {len(others) + 1} channels or recordings; "
            "choose among them with modsense.recordings.open_recordings"
        )
    return first


def _read(pair: Pair, sample_format: SampleFormat | None) -> list[Recording]:
    path, metadata = pair.data_path, pair.metadata
    if path.stat().st_size == 0:
        raise RecordingError("is empty" if metadata is None else "its data file is empty")
    if metadata is None and not is_archive(path):
        return [_read_container(path, sample_format) or read_raw(path, sample_format)]

    from modsense.recordings.sigmf_samples import declared_format, read_archive, read_dataset

    if metadata is None:
        return read_archive(path, sample_format)
    source = metadata.mirror
    if source is None:
        return [read_dataset(str(path), metadata, Blob.of(path), sample_format)]
    # Our own metadata only mirrors the file, which may have been recorded again since. So the file is
    # read afresh, and only what an option or an edit put in the metadata counts.
    recording = _read_container(path, sample_format) or read_raw(
        path, sample_format or declared_format(metadata)
    )
    rate_hz, center_hz = metadata.info.sample_rate, metadata.captures[0].frequency
    return [
        recording.tuned(
            Origin.METADATA,
            None if rate_hz == source.sample_rate_hz else rate_hz,
            None if center_hz == source.center_hz else center_hz,
        )
    ]


def _read_container(path: Path, sample_format: SampleFormat | None) -> Recording | None:
    """The recording in a file that describes itself, or None for a raw one."""
    if is_wav(path):
        return read_wav(path, sample_format)
    match path.suffix.lower():
        case ".npy":
            return read_npy(path)
        case ".mat":
            return read_mat(path)
        case ".coco":
            return read_coco(path, sample_format)
        case ".wav" | ".rf64" if sample_format is None:
            raise RecordingError("has no WAV header; if it holds raw samples, give --format")
        case suffix if suffix == DATA_SUFFIX and sample_format is None:
            raise RecordingError(f"its metadata file {path.stem + META_SUFFIX!r} is missing")
        case ".sigmf-collection":
            raise RecordingError("is a SigMF collection; give its folder or its recordings")
    return None


def _check(recording: Recording) -> None:
    if recording.sample_count == 0:
        raise RecordingError("holds no whole sample")
    try:
        check_tuning(recording.sample_rate_hz, None)
    except UsageError as error:
        raise RecordingError(f"{error} from its {recording.rate_origin}; give --rate") from error
    for segment in recording.segments:
        check_tuning(None, segment.center_hz)
