"""Which metadata file goes with which data file."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from modsense.errors import RecordingError
from modsense.recordings.sidefiles import find_sibling
from modsense.recordings.sigmf_names import ARCHIVE_SUFFIXES, DATA_SUFFIX, META_SUFFIX, is_archive
from modsense.recordings.storage import Blob

if TYPE_CHECKING:
    from modsense.recordings.sigmf_metadata import Metadata


@dataclass(frozen=True)
class Pair:
    """A file of samples, with its SigMF metadata if it has any."""

    data_path: Path
    meta_path: Path | None = None
    metadata: "Metadata | None" = None
    # Whether the metadata chose the data file, and not the user.
    is_redirected: bool = False

    def check_confined(self) -> None:
        if self.is_redirected and self.meta_path:
            folders = self.meta_path.parent.resolve(), self.meta_path.resolve().parent
            if self.data_path.resolve().parent not in folders:
                raise RecordingError(f"its data set {self.data_path.name!r} leads outside its folder")


def find_pair(path: Path) -> Pair:
    """The recording that the name of either file, or their stem, stands for."""
    if not path.is_file():
        path = _complete_stem(path)
    suffix = path.suffix.lower()
    if suffix == META_SUFFIX:
        metadata = _load(path)
        return Pair(_dataset_path(path, metadata), path, metadata, metadata.dataset_name is not None)
    if is_archive(path):
        return Pair(path)
    for base in (path, path.with_suffix("")):
        if meta_path := find_sibling(base, META_SUFFIX):
            try:
                metadata = _load(meta_path)
            except RecordingError as error:
                raise RecordingError(f"{meta_path.name}: {error}") from error
            if suffix == DATA_SUFFIX or metadata.dataset_name == path.name:
                return Pair(path, meta_path, metadata)
    return Pair(path)


def _load(meta_path: Path) -> "Metadata":
    # Pydantic is slow to import, and most files have no metadata.
    from modsense.recordings.sigmf_metadata import load_metadata

    return load_metadata(Blob.of(meta_path))


def _complete_stem(stem: Path) -> Path:
    for suffix in (META_SUFFIX, *ARCHIVE_SUFFIXES):
        if found := find_sibling(stem, suffix):
            return found
    if stem.is_dir():
        raise RecordingError("is a folder, not a recording")
    if stem.exists():
        raise RecordingError("is not a regular file; read a stream with `modsense listen -`")
    raise RecordingError("no such file")


def _dataset_path(meta_path: Path, metadata: "Metadata") -> Path:
    name = metadata.dataset_name
    if name and (named := meta_path.parent / name).is_file():
        return named
    # A pair that has been renamed keeps its old core:dataset.
    is_conforming = name is None or name.endswith(DATA_SUFFIX)
    if is_conforming and (found := find_sibling(meta_path.with_suffix(""), DATA_SUFFIX)):
        return found
    if metadata.info.metadata_only and name is None:
        raise RecordingError("is metadata only, with no samples")
    raise RecordingError(f"its data file {name or meta_path.stem + DATA_SUFFIX!r} is missing")
