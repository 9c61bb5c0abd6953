"""The arrays of an NPZ file, mapped into memory where they are not compressed."""

import struct
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from modsense.datasets.lazy import FileArray
from modsense.datasets.unpickling import PickledArray, unpickle
from modsense.errors import DatasetError

_LOCAL_HEADER = struct.Struct("<26xHH")  # of a zip member; it ends with the sizes of two fields that follow
_LEAST_MAPPED_BYTES = 1 << 16


class _Mapped(FileArray):
    def __init__(self, path: Path, **layout: Any) -> None:
        super().__init__(path)
        self._layout = layout

    def open(self) -> Any:
        return np.memmap(self._path, mode="r", **self._layout)


def list_arrays(path: Path) -> list[zipfile.ZipInfo]:
    """The arrays in a zip file; none if it is some other archive."""
    try:
        with zipfile.ZipFile(path) as archive:
            return [member for member in archive.infolist() if member.filename.endswith(".npy")]
    except zipfile.BadZipFile as error:
        raise DatasetError("is a damaged or cut-off NPZ or zip file") from error


def read_npz(path: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            arrays = {}
            for member in list_arrays(path):
                with archive.open(member) as stream:
                    arrays[member.filename.removesuffix(".npy")] = _read_member(path, member, stream)
            return arrays
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, struct.error) as error:
        raise DatasetError(f"is a damaged NPZ file ({error})") from error


def _read_member(path: Path, member: zipfile.ZipInfo, stream: IO[bytes]) -> FileArray | NDArray[Any] | None:
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, is_fortran, dtype = read_header(stream)
    if dtype.hasobject:
        # Names that come from pandas are saved this way. Other objects are notes that we have no use for.
        try:
            pickled = unpickle(stream)
            return pickled.decode() if isinstance(pickled, PickledArray) else None
        except DatasetError:
            return None
    if np.prod(shape, dtype=float) * dtype.itemsize > member.file_size - stream.tell():
        raise DatasetError(f"its {member.filename} is cut short")
    if member.compress_type != zipfile.ZIP_STORED or member.file_size < _LEAST_MAPPED_BYTES:
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False)
    with path.open("rb") as file:
        file.seek(member.header_offset)
        skipped = sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size)))
        offset = file.tell() + skipped + stream.tell()
    return _Mapped(path, dtype=dtype, shape=shape, offset=offset, order="F" if is_fortran else "C")
