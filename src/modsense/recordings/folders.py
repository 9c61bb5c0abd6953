"""From files and folders to a list of recordings, each named once."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from modsense.errors import RecordingError
from modsense.recordings.names import SUFFIX_FORMATS, VAGUE_SUFFIXES
from modsense.recordings.opening import CONTAINER_SUFFIXES
from modsense.recordings.pairing import find_pair
from modsense.recordings.sigmf_names import ARCHIVE_SUFFIXES, DATA_SUFFIX, META_SUFFIX

_SUFFIXES = (
    *SUFFIX_FORMATS,
    *VAGUE_SUFFIXES,
    *CONTAINER_SUFFIXES,
    *ARCHIVE_SUFFIXES,
    META_SUFFIX,
    DATA_SUFFIX,
)


def find_recordings(paths: Iterable[str]) -> dict[str, str | None]:
    """Paths in order, each with None, or for a folder that gave nothing with the cause.

    A SigMF pair counts once, under its metadata's name. A file that we have annotated keeps its own.
    """
    found: dict[Path, tuple[str, str | None]] = {}
    for given in paths:
        entries = list(_walk(given, set())) if os.path.isdir(given) else [(given, None)]  # noqa: PTH112
        for path, cause in entries or [(given, "holds no recordings")]:
            identity, is_main_name = _identify(Path(path))
            if identity not in found or is_main_name:
                found[identity] = path, cause
    return dict(found.values())


def _walk(folder: str, visited: set[Path]) -> Iterator[tuple[str, str | None]]:
    real = Path(folder).resolve()
    if real in visited:
        return
    visited.add(real)
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        yield folder, error.strerror
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        # Unlike the entry's own method, this one never raises for a broken link.
        if os.path.isdir(entry):  # noqa: PTH112
            yield from _walk(entry.path, visited)
        elif entry.name.lower().endswith(_SUFFIXES):
            yield entry.path, None


def _identify(path: Path) -> tuple[Path, bool]:
    """The file that holds the samples, and whether `path` is the name to report them under."""
    is_meta = path.suffix.lower() == META_SUFFIX
    try:
        pair = find_pair(path)
    except (RecordingError, OSError):
        # Opening it will give the cause, once for both halves of a broken pair.
        return (path.with_suffix(DATA_SUFFIX) if is_meta else path).absolute(), is_meta
    is_ours = pair.metadata is not None and pair.metadata.mirror is not None
    return pair.data_path.parent.resolve() / pair.data_path.name, is_meta != is_ours
