"""Files that hold nothing but samples, and the .TXT that a PortaPack writes beside them."""

import re
from pathlib import Path

from modsense.errors import RecordingError
from modsense.recordings.formats import FORMAT_CHOICES, SampleFormat, parse_format
from modsense.recordings.names import parse_name
from modsense.recordings.recording import Origin, Recording
from modsense.recordings.sidefiles import find_sibling, read_text
from modsense.recordings.storage import Blob, StoredSamples

_PORTAPACK_SUFFIXES = (".c8", ".c16")
_PORTAPACK_LINE = re.compile(r"\s*(sample_rate|center_frequency)\s*=(.*)", re.IGNORECASE)


def read_raw(path: Path, sample_format: SampleFormat | None) -> Recording:
    if sample_format is None:
        named_format = parse_name(path.name).sample_format
        if named_format is None:
            raise RecordingError(f"its name does not tell the sample format; give --format {FORMAT_CHOICES}")
        sample_format = parse_format(named_format)
    recording = Recording.of(str(path), StoredSamples(path, [Blob.of(path).extent], sample_format))
    if path.suffix.lower() in _PORTAPACK_SUFFIXES and (text := find_sibling(path.with_suffix(""), ".txt")):
        values = _read_portapack(text)
        return recording.tuned(Origin.METADATA, values.get("sample_rate"), values.get("center_frequency"))
    return recording


def _read_portapack(path: Path) -> dict[str, float]:
    values = {}
    for line in read_text(Blob.of(path)).splitlines():
        if match := _PORTAPACK_LINE.match(line):
            try:
                values[match[1].lower()] = float(match[2])
            except ValueError:
                raise RecordingError(
                    f"{match[1]} in {path.name} must be a plain number of hertz, got {match[2][:40]!r}"
                ) from None
    return values
