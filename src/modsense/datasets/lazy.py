"""Frames that stay in their file until they are asked for, in whatever layout the file has."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modsense.errors import DatasetError
from modsense.models.framing import split_iq


class FileArray:
    """An array in a file. Each process opens the file for itself, so workers can be handed one."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._opened: dict[int, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_opened": {}}

    def open(self) -> Any:
        raise NotImplementedError

    @property
    def array(self) -> Any:
        if os.getpid() not in self._opened:
            self._opened[os.getpid()] = self.open()
        return self._opened[os.getpid()]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.array.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self.array.dtype
        return dtype

    def __getitem__(self, rows: Any) -> NDArray[Any]:
        return np.asarray(self.array[rows])


class LazyFrames:
    """(n, time) complex, (n, time, 2) or (n, 2, time) samples of any type, read as (n, 2, time) float32."""

    def __init__(self, stored: FileArray | NDArray[Any], name: str) -> None:
        self._stored, self._name = stored, name
        # MATLAB and Keras leave axes of length 1 behind.
        inner = tuple(size for size in stored.shape[1:] if size != 1)
        match stored.dtype.kind, inner:
            case ("c", (length,)) | ("f" | "i", (2, length) | (length, 2)) if length:
                self._inner, self.shape = inner, (stored.shape[0], 2, length)
            case _:
                raise DatasetError(
                    "its frames must be (n, time) complex, or (n, 2, time) or (n, time, 2) signed numbers, "
                    f"got {stored.dtype} of shape {stored.shape}"
                )

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[:], dtype)

    def __getitem__(self, rows: Any) -> NDArray[np.float32]:
        numbers = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else np.asarray(rows)
        numbers = np.flatnonzero(numbers) if numbers.dtype == bool else numbers.astype(np.int64)
        try:
            stored = self._stored[numbers.ravel()].reshape(numbers.size, *self._inner)
        except OSError as error:
            raise DatasetError(f"{self._name}: its frames cannot be read ({error})") from error
        real = (
            split_iq(stored)
            if stored.ndim == 2
            else stored
            if stored.shape[1] == 2
            else stored.swapaxes(1, 2)
        )
        frames = np.ascontiguousarray(real, np.float32)
        if not (is_finite := np.isfinite(frames).all(axis=(1, 2))).all():
            raise DatasetError(
                f"{self._name}: frame {numbers.flat[is_finite.argmin()]} holds NaN or infinity"
            )
        return frames.reshape(*numbers.shape, *self.shape[1:])
