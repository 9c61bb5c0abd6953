"""Where the labelled signals are in the user's recordings: by folder name, or by SigMF annotation."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, Field, ValidationError

from modsense.detection.isolation import Band
from modsense.errors import DatasetError
from modsense.modulations import canonical_name
from modsense.recordings import Recording, open_recordings
from modsense.recordings.archives import read_members
from modsense.recordings.folders import find_recordings
from modsense.recordings.pairing import find_pair
from modsense.recordings.sigmf_metadata import load_document, parse_metadata
from modsense.recordings.sigmf_names import META_SUFFIX
from modsense.recordings.storage import Blob

NO_LABELS = ("", "unknown")


@dataclass(frozen=True)
class Mark:
    """A stretch of a recording that holds a signal of one class. Without a band it may be anywhere."""

    label: str
    start_sample: int
    stop_sample: int
    band: Band | None = None
    is_annotation: bool = False


class _Annotation(BaseModel):
    start: int = Field(alias="core:sample_start")
    count: int | None = Field(None, alias="core:sample_count")
    low_hz: float | None = Field(None, alias="core:freq_lower_edge")
    high_hz: float | None = Field(None, alias="core:freq_upper_edge")
    label: str | int | None = Field(None, alias="core:label")
    channel: int | None = Field(None, alias="modsense:channel")


class _Annotated(BaseModel):
    annotations: list[_Annotation] = []


def marked_recordings(source: Path, sample_format: str | None) -> Iterator[tuple[Recording, list[Mark]]]:
    """A recording in a subfolder takes that folder's name, and any other its annotations' labels."""
    for found, cause in find_recordings([str(source)]).items():
        if cause:
            raise DatasetError(cause if Path(found) == source else f"{found}: {cause}")
        *folders, _ = Path(found).relative_to(source).parts or [""]
        if "__MACOSX" in folders:
            continue
        for recording in open_recordings(found, sample_format=sample_format):
            if folders:
                yield recording, [Mark(canonical_name(folders[0]), 0, recording.sample_count)]
            elif marks := _annotations(Path(found), recording):
                yield recording, marks
            elif source.is_dir():
                logging.getLogger(__name__).warning(
                    "%s is left out: no folder or annotation labels it", found
                )


def _annotations(path: Path, recording: Recording) -> list[Mark]:
    if recording.member is not None:
        members = {str(PurePosixPath(name)).lower(): blob for name, blob in read_members(path).items()}
        blob = members[(recording.member + META_SUFFIX).lower()]
    elif meta_path := find_pair(path).meta_path:
        blob = Blob.of(meta_path)
    else:
        return []
    document = load_document(blob)
    metadata = parse_metadata(document)
    try:
        annotations = _Annotated.model_validate(document).annotations
    except ValidationError as error:
        fault = error.errors()[0]
        raise DatasetError(
            f"{path.name}: {' > '.join(map(str, fault['loc'][:3]))}: {fault['msg']}"
        ) from error
    marks = []
    for each in annotations:
        label = "" if each.label is None else canonical_name(str(each.label))
        if label.lower() in NO_LABELS or each.channel not in (None, recording.channel):
            continue
        stop = each.start + each.count if each.count else None
        if stop is None:
            later = (
                capture.sample_start for capture in metadata.captures if capture.sample_start > each.start
            )
            stop = next(later, metadata.first_index + recording.sample_count)
        band, rate_hz = None, recording.sample_rate_hz
        if each.low_hz is not None and each.high_hz is not None and rate_hz:
            center_hz = metadata.frequency_at(each.start) or 0.0
            if abs(each.low_hz - center_hz) > rate_hz >= abs(each.low_hz):
                center_hz = 0.0  # some tools give edges at baseband even when the centre is known
            band = (each.low_hz - center_hz) / rate_hz, (each.high_hz - center_hz) / rate_hz
        marks.append(Mark(label, each.start - metadata.first_index, stop - metadata.first_index, band, True))
    return marks
