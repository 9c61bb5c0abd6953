"""From the named arrays of an NPZ or HDF5 file to labelled frames, and back."""

from collections.abc import Mapping
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from modsense.datasets.frames import Indices, LabelledFrames, Origin, index_classes
from modsense.datasets.lazy import LazyFrames
from modsense.datasets.occupancy import measure_band_share
from modsense.datasets.overlap import find_overlaps, group_frames
from modsense.datasets.radioml import BAND_IN_SYMBOL_RATES, RML2018_CLASSES
from modsense.errors import DatasetError

FORMAT_VERSION = 1
BLOCK_ROWS = 1 << 16
# The names that each column goes by, in any letter case.
NAMES = {
    "frames": ("frames", "x", "samples", "iq", "data", "signals"),
    "labels": ("labels", "y", "label", "modulations", "modulation"),
    "classes": ("classes", "class_names", "mods"),
    "snr_db": ("snr_db", "snr", "snrs", "z"),
    "groups": ("groups", "group", "recording"),
}


def to_columns(data: LabelledFrames) -> dict[str, NDArray[Any]]:
    columns = vars(data) | {"format_version": FORMAT_VERSION}
    return {key: np.asarray(value) for key, value in columns.items() if value is not None}


def from_columns(arrays: Mapping[str, Any], file_name: str) -> LabelledFrames:
    found = {key.lower(): array for key, array in arrays.items() if array is not None}
    # Other tools may have a format_version of their own.
    is_ours = {"format_version", "origin", "name", "band_share"} <= found.keys()
    if is_ours and (version := _scalar(found["format_version"])) != FORMAT_VERSION:
        raise DatasetError(f"is in data set format {version}, which needs a newer modsense")
    columns = {role: found[name] for role, names in NAMES.items() for name in names[::-1] if name in found}
    for role in ("frames", "labels"):
        if role not in columns:
            raise DatasetError(
                f"needs an array of {role} named {' or '.join(NAMES[role][:2])}, "
                f"but has {', '.join(found)[:200] or 'none'}"
            )
    frames = LazyFrames(columns["frames"], file_name)
    if not len(frames):
        raise DatasetError("holds no frames")
    is_rml2018 = set(arrays) == {"X", "Y", "Z"} and (frames.shape[2], *arrays["Y"].shape[1:]) == (1024, 24)
    names = (
        _texts(columns["classes"][...]) if "classes" in columns else RML2018_CLASSES if is_rml2018 else None
    )
    labels, classes = _labels(columns["labels"], names, len(frames))
    snr_db = _snr_db(columns["snr_db"], len(frames)) if "snr_db" in columns else None

    if is_ours:
        marks = found.get("overlaps_previous")
        overlaps = None if marks is None else _column(marks, "overlap marks", len(frames)).astype(bool)
    else:
        overlaps = find_overlaps(frames)
    if "groups" in columns:
        groups = np.unique(_column(columns["groups"], "groups", len(frames)), return_inverse=True)[1]
    else:
        groups = group_frames(overlaps, labels, snr_db)

    if "band_share" in found:
        band_share = _scalar(found["band_share"])
        if not isinstance(band_share, int | float) or not 0 < band_share <= 1:
            raise DatasetError(f"its band_share must be above 0 and at most 1, got {band_share!r}")
    else:
        band_share = BAND_IN_SYMBOL_RATES / 8 if is_rml2018 else measure_band_share(frames, labels, snr_db)
    name, origin = file_name, "genuine" if is_rml2018 else "user"
    if is_ours:
        name, origin = (_texts(found[key][...])[0] for key in ("name", "origin"))
    known_origin: Origin = next((each for each in get_args(Origin) if each == origin), "user")
    return LabelledFrames(frames, labels, classes, snr_db, groups, band_share, name, known_origin, overlaps)


def _scalar(stored: Any) -> object:
    values = stored[...]
    return values.item() if values.size == 1 else values


def _texts(values: NDArray[Any]) -> tuple[str, ...]:
    return tuple(
        each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in values.flat
    )


def _column(stored: Any, what: str, count: int) -> NDArray[Any]:
    values: NDArray[Any] = stored[...]
    if values.size != count:
        raise DatasetError(f"has {count:,} frames but {what} of shape {values.shape}")
    return values.ravel()


def _snr_db(stored: Any, count: int) -> NDArray[np.float32]:
    try:
        return _column(stored, "SNRs", count).astype(np.float32)
    except ValueError as error:
        raise DatasetError("its SNRs must be numbers") from error


def _labels(stored: Any, names: tuple[str, ...] | None, count: int) -> tuple[Indices, tuple[str, ...]]:
    """From names, class numbers or one-hot rows."""
    if len(stored.shape) == 2 and stored.shape[0] == count and stored.shape[1] > 1:
        values = np.concatenate([_hot(stored[row : row + BLOCK_ROWS]) for row in range(0, count, BLOCK_ROWS)])
    else:
        values = _column(stored, "labels", count)
    distinct, labels = np.unique(values, return_inverse=True)
    if values.dtype.kind in "SUO":
        return index_classes(_texts(distinct), labels)
    if values.dtype.kind not in "fiub" or not np.isfinite(distinct).all() or (distinct % 1).any():
        raise DatasetError("its labels must be names, whole numbers or one-hot rows")
    numbers = distinct.astype(np.int64)
    if names is None:
        return index_classes(_texts(numbers), labels)
    if not 0 <= numbers[0] <= numbers[-1] < len(names):
        raise DatasetError(
            f"its labels run from {numbers[0]} to {numbers[-1]}, but its {len(names)} classes count from 0"
        )
    return index_classes(names, numbers[labels])


def _hot(rows: NDArray[Any]) -> Indices:
    if rows.dtype.kind not in "fiub" or (np.count_nonzero(rows, axis=1) != 1).any():
        raise DatasetError("its labels have several columns, so each row must be one-hot")
    return np.nonzero(rows)[1]
