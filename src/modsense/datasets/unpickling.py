"""Read a pickled dictionary of arrays without running anything that the file names.

Not even NumPy's own constructors are called: they can be made to build arrays of raw object pointers.
"""

import pickle
import re
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from modsense.errors import DatasetError


class _Type:
    """Stands in for numpy.dtype, and takes nothing but its code and byte order from the file."""

    def __init__(self, code: str, *_flags: object) -> None:
        if not re.fullmatch(r"[fciuSUO]\d{1,3}", code):
            raise DatasetError(f"holds an array of type {code[:20]!r}, where only numbers are accepted")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class PickledArray:
    """Stands in for numpy.ndarray. It decodes on request, so a large file is not in memory twice."""

    def __init__(self, *_empty_template: object) -> None:
        self.shape: tuple[int, ...] = ()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.shape, self._type, self._is_fortran, self._content = state[-4:]

    def decode(self) -> NDArray[Any]:
        try:
            if self._type.dtype.hasobject and {type(each) for each in self._content} <= {str, int}:
                return np.array(self._content).reshape(self.shape)
            values = np.frombuffer(_as_bytes(self._content), self._type.dtype)
            return values.reshape(self.shape, order="F" if self._is_fortran else "C")
        except (AttributeError, TypeError, ValueError) as error:
            raise DatasetError("holds an array that is damaged, or is not of plain numbers") from error


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode("latin1") if isinstance(content, str) else content


def _from_buffer(content: bytes, kind: _Type, shape: tuple[int, ...], order: str) -> PickledArray:
    array = PickledArray()
    array.__setstate__((shape, kind, order == "F", content))
    return array


def _scalar(kind: _Type, content: str | bytes) -> object:
    return np.frombuffer(_as_bytes(content), kind.dtype).item()


_STAND_INS = {
    ("numpy", "dtype"): _Type,
    ("numpy", "ndarray"): PickledArray,
    ("numpy.core.multiarray", "_reconstruct"): PickledArray,
    ("numpy.core.multiarray", "scalar"): _scalar,
    ("numpy.core.numeric", "_frombuffer"): _from_buffer,
    # How Python 3 writes bytes in the protocols that Python 2 can read.
    ("_codecs", "encode"): lambda text, _encoding: text,
    ("__builtin__", "bytes"): lambda: b"",
    ("collections", "OrderedDict"): lambda pairs=(): dict(pairs),
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        stand_in: Any = _STAND_INS.get((module.replace("numpy._core", "numpy.core"), name))
        if stand_in is None:
            raise DatasetError(f"asks to run {f'{module}.{name}'[:80]!r}; only plain arrays are accepted")
        # A new function each time, since a pickle can set attributes on whatever it is handed.
        return lambda *arguments: stand_in(*arguments)


def unpickle(stream: IO[bytes]) -> object:
    """Python's plain containers, with a PickledArray for each array. Python 2's strings become `str`."""
    try:
        return _Unpickler(stream, encoding="latin1").load()
    except (DatasetError, OSError):
        raise
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise DatasetError("is cut short, or is not a pickle, NPZ, HDF5 or SigMF file") from error
