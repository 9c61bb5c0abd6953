"""The header that a GNU Radio ZMQ sink puts before its samples when it passes tags.

It has no length field, so each tag's serialised values must be stepped over to find the samples.
"""

import struct

_HEADER = struct.Struct("=HBQQ")
_MAGIC, _VERSION = 0x5FF0, 1
_TAG_OFFSET_BYTES = 8

_SYMBOL, _PAIR, _VECTOR, _DICT, _UNIFORM_VECTOR, _TUPLE = 2, 7, 8, 9, 10, 12
# True, false, int32, double, complex, null, uint64 and int64.
_SCALAR_BYTES = {0: 0, 1: 0, 3: 4, 4: 8, 5: 16, 6: 0, 11: 8, 13: 8}
# u8, s8, u16, s16, u32, s32, u64, s64, f32, f64, c32 and c64.
_ELEMENT_BYTES = (1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16)


def split_tags(message: bytes) -> tuple[int | None, bytes]:
    """The sender's index of the first item, or None without a header, and the samples."""
    try:
        magic, version, first_item, tag_count = _HEADER.unpack_from(message)
        if (magic, version) != (_MAGIC, _VERSION):
            return None, message
        position = _HEADER.size
        for _ in range(tag_count):
            position = _skip_values(message, position + _TAG_OFFSET_BYTES, 3)
    except (struct.error, LookupError):
        # Samples can begin with the magic number by chance.
        return None, message
    return (first_item, message[position:]) if position <= len(message) else (None, message)


def _skip_values(message: bytes, position: int, count: int) -> int:
    while count:
        kind = message[position]
        position, count = position + 1, count - 1
        if kind == _SYMBOL:
            position += 2 + struct.unpack_from(">H", message, position)[0]
        elif kind in (_PAIR, _DICT):
            count += 2
        elif kind in (_VECTOR, _TUPLE):
            count += struct.unpack_from(">I", message, position)[0]
            position += 4
        elif kind == _UNIFORM_VECTOR:
            element, length, padding = struct.unpack_from(">BIB", message, position)
            position += 6 + padding + length * _ELEMENT_BYTES[element]
        else:
            position += _SCALAR_BYTES[kind]
    return position
