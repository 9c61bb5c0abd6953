"""Finding and reading the small text files that go with a recording."""

import json
from pathlib import Path

from modsense.errors import RecordingError
from modsense.recordings.storage import Blob

MAX_METADATA_BYTES = 128 << 20


def find_sibling(base: Path, suffix: str) -> Path | None:
    """The file named `base` plus `suffix`, with the suffix in lower, upper or title case."""
    spellings = (Path(f"{base}{spelling}") for spelling in (suffix, suffix.upper(), suffix.title()))
    return next((path for path in spellings if path.is_file()), None)


def read_text(blob: Blob) -> str:
    """Bytes that are not Unicode survive as surrogates, so that writing the text back loses nothing."""
    if blob.extent.byte_count > MAX_METADATA_BYTES:
        raise RecordingError(f"its metadata is larger than the limit of {MAX_METADATA_BYTES >> 20} MiB")
    data = blob.read()
    try:
        return data.decode(json.detect_encoding(data), "surrogateescape")
    except UnicodeDecodeError as error:
        raise RecordingError(f"its metadata is not text ({error})") from error
