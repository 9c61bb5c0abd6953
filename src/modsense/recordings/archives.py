"""Tar and zip archives. Members are read in place or from a nameless file, never unpacked by name."""

import io
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from modsense.errors import RecordingError
from modsense.recordings.formats import SampleFormat, parse_format
from modsense.recordings.recording import Recording
from modsense.recordings.storage import Blob, Extent, ScratchFile, StoredSamples

# An archive may expand to the larger of these two. Noisy samples shrink by a factor of ten at best.
MAX_EXPANSION_RATIO = 100
ALWAYS_ALLOWED_BYTES = 512 << 20
MAX_MEMBERS = 100_000

_MAX_TAR_HEADER_BYTES = 16 << 20
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError)
# What zipfile raises for a password or a compression that it lacks.
_UNSUPPORTED = (RuntimeError, NotImplementedError)


class _BoundedMember(tarfile.TarInfo):
    """tarfile loads an extended header whole, before any member reaches us to be checked."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        if not self.isfile() and self.size > _MAX_TAR_HEADER_BYTES:
            raise tarfile.TarError(f"a header is larger than {_MAX_TAR_HEADER_BYTES >> 20} MiB")
        return super()._proc_member(archive)  # type: ignore[misc, no-any-return]


class _Unpacker:
    def __init__(self, path: Path) -> None:
        self._allowed_bytes = max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION_RATIO * path.stat().st_size)
        self._declared_bytes = 0
        self._member_count = 0
        self._scratch: ScratchFile | None = None

    def admit(self, byte_count: int) -> None:
        """Refuse on the declared size, before any of the member is expanded."""
        self._declared_bytes += byte_count
        self._member_count += 1
        if self._declared_bytes > self._allowed_bytes:
            raise RecordingError(
                f"expands past its limit of {self._allowed_bytes >> 20:,} MiB; unpack it first"
            )
        if self._member_count > MAX_MEMBERS:
            raise RecordingError(f"has more than the limit of {MAX_MEMBERS:,} members; unpack it first")

    def expand(self, member: IO[bytes]) -> Blob:
        self._scratch = self._scratch or ScratchFile()
        with member, self._scratch.open("wb") as scratch:
            start_byte = scratch.seek(0, io.SEEK_END)
            shutil.copyfileobj(member, scratch)
            return Blob(self._scratch, Extent(start_byte, scratch.tell() - start_byte))


def read_members(path: Path) -> dict[str, Blob]:
    """The plain files of an archive by name. Links are left out, so nothing outside it can be reached."""
    try:
        return dict(_zip_members(path) if path.suffix.lower() == ".zip" else _tar_members(path))
    except (*_DAMAGE, *_UNSUPPORTED) as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise RecordingError(f"is not a readable archive ({cause})") from error


def read_coco(path: Path, sample_format: SampleFormat | None) -> Recording:
    """URH's compressed complex file: a tar of one cf32 file."""
    members = list(read_members(path).values())
    if len(members) != 1:
        raise RecordingError(f"must hold one file of samples, but holds {len(members)}")
    samples = StoredSamples(members[0].file, [members[0].extent], sample_format or parse_format("cf32"))
    return Recording.of(str(path), samples)


def _tar_members(path: Path) -> Iterator[tuple[str, Blob]]:
    unpacker = _Unpacker(path)
    with tarfile.open(path, tarinfo=_BoundedMember) as archive:
        is_compressed = not isinstance(archive.fileobj, io.BufferedReader)
        for member in archive:
            unpacker.admit(member.size)
            if not member.isfile():
                continue
            if (is_compressed or member.issparse()) and (stream := archive.extractfile(member)):
                yield member.name, unpacker.expand(stream)
            else:
                yield member.name, Blob(path, Extent(member.offset_data, member.size))


def _zip_members(path: Path) -> Iterator[tuple[str, Blob]]:
    unpacker = _Unpacker(path)
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        for member in members:
            unpacker.admit(member.file_size)
        for member in members:
            yield member.filename, unpacker.expand(archive.open(member))
