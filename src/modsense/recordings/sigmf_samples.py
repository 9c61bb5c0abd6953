"""From SigMF metadata and a data set to a recording.

The sigmf library returns the headers of later captures as samples and ignores `core:offset`, so
the layout is worked out here.
"""

from dataclasses import replace
from pathlib import Path, PurePosixPath

from modsense.errors import RecordingError, UsageError
from modsense.recordings.archives import read_members
from modsense.recordings.formats import SampleFormat, parse_format
from modsense.recordings.recording import Origin, Recording, Segment
from modsense.recordings.sigmf_metadata import Capture, Metadata, load_metadata
from modsense.recordings.sigmf_names import DATA_SUFFIX, META_SUFFIX
from modsense.recordings.storage import Blob, Extent, StoredSamples


def declared_format(metadata: Metadata) -> SampleFormat:
    try:
        return parse_format(metadata.info.datatype)
    except UsageError:
        raise RecordingError(
            f"core:datatype {metadata.info.datatype[:40]!r} is not a SigMF datatype"
        ) from None


def read_dataset(name: str, metadata: Metadata, data: Blob, sample_format: SampleFormat | None) -> Recording:
    metadata.check_extensions()
    info, captures, first_index = metadata.info, metadata.captures, metadata.first_index
    sample_format = sample_format or declared_format(metadata)
    frame_bytes = sample_format.sample_bytes * info.num_channels
    if captures[0].sample_start > first_index:
        captures = [Capture().model_copy(update={"sample_start": first_index}), *captures]

    position = data.extent.start_byte
    end_byte = position + data.extent.byte_count - info.trailing_bytes
    extents: list[Extent] = []
    segments: list[Segment] = []
    lost_samples = 0
    for capture, following in zip(captures, [*captures[1:], None], strict=True):
        position += capture.header_bytes
        count = max(end_byte - position, 0) // frame_bytes
        stated_count = count if following is None else following.sample_start - capture.sample_start
        count = min(count, stated_count)
        if count:
            extents.append(Extent(position, count * frame_bytes))
            lost_before = lost_samples
            if capture.global_index is not None:
                lost_samples = capture.global_index - capture.sample_start
            if segments and segments[-1].center_hz == capture.frequency and lost_samples == lost_before:
                segments[-1] = replace(segments[-1], sample_count=segments[-1].sample_count + count)
            else:
                segments.append(Segment(capture.sample_start - first_index, count, capture.frequency))
        position += stated_count * frame_bytes

    recording = Recording(
        name, StoredSamples(data.file, extents, sample_format, info.num_channels), tuple(segments)
    )
    if recording.center_hz is not None:
        recording = replace(recording, center_origin=Origin.METADATA)
    return recording.tuned(Origin.METADATA, info.sample_rate, None)


def read_archive(path: Path, sample_format: SampleFormat | None) -> list[Recording]:
    members = {PurePosixPath(name): blob for name, blob in read_members(path).items()}
    recordings = []
    for member in sorted(members):
        # macOS adds a ._ twin of each file to the archives that it makes.
        if member.suffix.lower() != META_SUFFIX or member.name.startswith("._"):
            continue
        metadata = load_metadata(members[member])
        data = members.get(member.parent / (metadata.dataset_name or member.stem + DATA_SUFFIX))
        data = data or members.get(member.with_suffix(DATA_SUFFIX))
        if data is not None:
            recording = read_dataset(str(path), metadata, data, sample_format)
            recordings.append(replace(recording, member=str(member.with_suffix(""))))
        elif not metadata.info.metadata_only:
            raise RecordingError(f"has no data file for {str(member)!r}")
    if not recordings:
        raise RecordingError("holds no SigMF recording with samples")
    return recordings
