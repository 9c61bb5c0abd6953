"""The arrays of an HDF5 file, read as they are needed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from modsense.datasets.lazy import FileArray
from modsense.errors import DatasetError


class _Dataset(FileArray):
    def __init__(self, path: Path, key: str) -> None:
        super().__init__(path)
        self._key = key

    def open(self) -> Any:
        return h5py.File(self._path, "r")[self._key]

    def __getitem__(self, rows: Any) -> NDArray[Any]:
        if not isinstance(rows, np.ndarray):
            return super().__getitem__(rows)
        # h5py takes only ascending indices, and is slow on long lists of them, so runs are read as slices.
        if rows.size and not -self.shape[0] <= rows.min() <= rows.max() < self.shape[0]:
            raise IndexError(f"there are only {self.shape[0]} frames")
        wanted, places = np.unique(rows % self.shape[0], return_inverse=True)
        runs = np.split(wanted, np.flatnonzero(np.diff(wanted) > 1) + 1)
        parts = [self.array[run[0] : run[-1] + 1] for run in runs] if rows.size else [self.array[:0]]
        return np.concatenate(parts)[places]


def read_hdf5(path: Path) -> dict[str, Any]:
    """The attributes and data sets at the top of the file. What lies in other files is left out."""
    try:
        with h5py.File(path, "r") as file:
            own = [key for key in file if isinstance(file.get(key, getlink=True), h5py.HardLink)]
            return {key: np.asarray(value) for key, value in file.attrs.items()} | {
                key: _Dataset(path, key)
                for key in own
                if isinstance(file[key], h5py.Dataset) and not (file[key].external or file[key].is_virtual)
            }
    except OSError as error:
        raise DatasetError(f"is a damaged or cut-off HDF5 file ({error})") from error


def write_hdf5(path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    with h5py.File(path, "w") as file:
        for key, array in arrays.items():
            file[key] = array.astype(h5py.string_dtype()) if array.dtype.kind == "U" else array
