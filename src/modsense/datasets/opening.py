"""Opens any data set: a file, a folder of labelled recordings, or a recipe."""

import zipfile
from pathlib import Path

from modsense.datasets import field
from modsense.datasets.cache import read_once
from modsense.datasets.captures import read_captures
from modsense.datasets.columns import from_columns
from modsense.datasets.frames import LabelledFrames
from modsense.datasets.npz import list_arrays, read_npz
from modsense.datasets.radioml import read_archive, read_pickle
from modsense.datasets.recipes import RECIPES, generate
from modsense.errors import DatasetError, UsageError
from modsense.recordings.pairing import find_pair
from modsense.recordings.sigmf_names import is_archive

_HDF5_MAGIC = b"\x89HDF\r\n\x1a\n"
_ZIP_MAGIC = b"PK\x03\x04"
_COMPRESSED_MAGIC = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ")


def open_dataset(
    source: str | Path,
    *,
    seed: int = 0,
    frame_samples: int | None = None,
    band_share: float | None = None,
    sample_format: str | None = None,
    **options: int | bool | None,
) -> LabelledFrames:
    """A string that names a recipe is that recipe, which takes `seed` and `options`.

    Recordings are cut into frames of `frame_samples` in which a signal fills `band_share`. Frames that are
    already cut keep their own length and share.
    """
    if frame_samples is not None and frame_samples < 1:
        raise UsageError(f"frame_samples must be at least 1, got {frame_samples}")
    if band_share is not None and not 0 < band_share <= 1:
        raise UsageError(f"band_share must be above 0 and at most 1, got {band_share}")
    path = Path(source)
    if str(source) in RECIPES and (isinstance(source, str) or not path.exists()):
        return generate(str(source), seed=seed, frame_samples=frame_samples, **options)
    if given := [key for key, value in options.items() if value is not None]:
        raise UsageError(f"{given[0]} is an option of recipes, and {source} is not one")
    try:
        if not path.exists():
            raise DatasetError(f"no such file, folder or recipe ({', '.join(RECIPES)})")
        if path.is_dir() or is_archive(path) or find_pair(path).metadata:
            return read_captures(
                path,
                frame_samples=frame_samples or field.FRAME_SAMPLES,
                band_share=band_share or field.BAND_SHARE,
                sample_format=sample_format,
            )
        return _read_frames(path)
    except DatasetError as error:
        raise DatasetError(f"{source}: {str(error).removeprefix(f'{path.name}: ')}") from error
    except OSError as error:
        raise DatasetError(f"{source}: {error.strerror or error}") from error


def _read_frames(path: Path) -> LabelledFrames:
    """Goes by a file's first bytes: RML2016.10b.dat is a pickle, and RML22 has no suffix at all."""
    with path.open("rb") as file:
        head = file.read(512)
    if head.startswith(_HDF5_MAGIC):
        from modsense.datasets.hdf5 import read_hdf5

        return from_columns(read_hdf5(path), path.name)
    if head.startswith(_ZIP_MAGIC) and (arrays := list_arrays(path)):
        is_compressed = any(member.compress_type != zipfile.ZIP_STORED for member in arrays)
        return read_once(path, _read_npz) if is_compressed else _read_npz(path)
    is_packed = head.startswith((_ZIP_MAGIC, *_COMPRESSED_MAGIC)) or head[257:262] == b"ustar"
    return read_once(path, read_archive if is_packed else read_pickle)


def _read_npz(path: Path) -> LabelledFrames:
    return from_columns(read_npz(path), path.name)
