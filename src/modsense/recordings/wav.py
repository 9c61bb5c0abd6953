"""WAV and RF64 as SDR programs write them.

Audio libraries stop at the first data chunk and believe its length, which loses most of a KiwiSDR
recording and the end of an interrupted one. So the chunks are walked here.
"""

import re
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from modsense.errors import RecordingError
from modsense.recordings.formats import SampleFormat
from modsense.recordings.names import is_demodulated_audio
from modsense.recordings.recording import Origin, Recording
from modsense.recordings.storage import Extent, StoredSamples

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_SIZE_IN_DS64 = 0xFFFFFFFF
_CHUNK_HEADER = struct.Struct("<4sI")
_CHUNK_ID = re.compile(rb"[A-Za-z_][\w ]{3}")
_KNOWN_IDS = (b"data", b"fmt ", b"ds64", b"auxi", b"kiwi", b"LIST", b"JUNK", b"id3 ")
_MAX_HEADER_BYTES = 1 << 16


@dataclass
class _Chunks:
    headers: dict[bytes, bytes] = field(default_factory=dict)
    data: list[Extent] = field(default_factory=list)


def is_wav(path: Path) -> bool:
    with path.open("rb") as stream:
        magic = stream.read(12)
    return magic[:4] in (b"RIFF", b"RF64", b"BW64") and magic[8:] == b"WAVE"


def read_wav(path: Path, sample_format: SampleFormat | None) -> Recording:
    """Pairs of channels are I and Q; a lone channel is real."""
    with path.open("rb") as stream:
        chunks = _walk(stream, path.stat().st_size)
    header = chunks.headers.get(b"fmt ", b"")
    if len(header) < 16:
        raise RecordingError("its WAV header is cut off or has no fmt chunk")
    tag, wav_channels, rate_hz, _, _, bits = struct.unpack_from("<HHIIHH", header)
    if tag == _EXTENSIBLE:
        tag = int.from_bytes(header[24:26], "little")
    if sample_format is None:
        is_complex = wav_channels > 1 and not is_demodulated_audio(path.name)
        sample_format = _sample_format(tag, bits, is_complex)
    channel_count, unpaired = divmod(wav_channels, 2 if sample_format.is_complex else 1)
    if unpaired or not channel_count:
        raise RecordingError(f"has {wav_channels} WAV channel(s), which do not make I/Q pairs")
    recording = Recording.of(str(path), StoredSamples(path, chunks.data, sample_format, channel_count))
    center_hz = _auxi_center_hz(chunks.headers.get(b"auxi", b""))
    return recording.tuned(Origin.HEADER, rate_hz, None if is_demodulated_audio(path.name) else center_hz)


def _sample_format(tag: int, bits: int, is_complex: bool) -> SampleFormat:
    width = -(-bits // 8)
    if tag == _PCM and 1 <= width <= 4:
        return SampleFormat("u" if width == 1 else "i", width, is_complex)
    if tag == _FLOAT and bits in (32, 64):
        return SampleFormat("f", width, is_complex)
    raise RecordingError(f"its WAV encoding (tag {tag}, {bits} bits) is neither plain PCM nor float")


def _auxi_center_hz(auxi: bytes) -> float | None:
    # The binary layout opens with a date. SDR Console's XML, in the same chunk, fails this check.
    if len(auxi) < 36 or int.from_bytes(auxi[2:4], "little") > 12:
        return None
    return int.from_bytes(auxi[32:36], "little") or None


def _walk(stream: BinaryIO, file_bytes: int) -> _Chunks:
    chunks = _Chunks()
    position = 12
    while position < file_bytes:
        stream.seek(position)
        head = stream.read(_CHUNK_HEADER.size)
        chunk_id, size = _CHUNK_HEADER.unpack(head.ljust(_CHUNK_HEADER.size, b"\0"))
        start = position + _CHUNK_HEADER.size
        is_known = any(known.startswith(head[:4]) for known in _KNOWN_IDS)
        if not is_known and not (_CHUNK_ID.fullmatch(chunk_id) and start + size <= file_bytes):
            # No chunk begins here, so the last length was too short and these are samples.
            if chunks.data:
                chunks.data[-1] = _to_end(stream, chunks.data[-1].start_byte, file_bytes, chunks)
            break
        if chunk_id == b"data":
            if size == _SIZE_IN_DS64 and b"ds64" in chunks.headers:
                size = int.from_bytes(chunks.headers[b"ds64"][8:16], "little")
            overruns = start + size > file_bytes
            chunks.data.append(
                _to_end(stream, start, file_bytes, chunks) if overruns else Extent(start, size)
            )
        elif is_known:
            chunks.headers.setdefault(chunk_id, stream.read(min(size, _MAX_HEADER_BYTES)))
        position = start + size + size % 2
    return chunks


def _to_end(stream: BinaryIO, start_byte: int, file_bytes: int, chunks: _Chunks) -> Extent:
    """Samples of unknown length: the rest of the file, less any known chunks that close it exactly."""
    tail_start = max(start_byte, file_bytes - _MAX_HEADER_BYTES)
    stream.seek(tail_start)
    tail = stream.read()
    end = len(tail)
    for match in reversed(list(re.finditer(b"|".join(_KNOWN_IDS), tail))):
        body = match.start() + _CHUNK_HEADER.size
        size = int.from_bytes(tail[match.end() : body], "little")
        if end in (body + size, body + size + size % 2):
            chunks.headers.setdefault(match[0], tail[body : body + size])
            end = match.start()
    return Extent(start_byte, tail_start + end - start_byte)
