"""DeepSig's data sets: the pickles of RML2016.04c, 10a, 10b and RML22, and RML2018.01a's classes."""

import re
from pathlib import Path, PurePosixPath

import numpy as np

from modsense.datasets.frames import LabelledFrames, index_classes
from modsense.datasets.overlap import find_overlaps, group_frames
from modsense.datasets.unpickling import PickledArray, unpickle
from modsense.errors import DatasetError, RecordingError
from modsense.recordings.archives import read_members
from modsense.recordings.storage import Blob

BAND_IN_SYMBOL_RATES = 1.17  # holds 99% of the power of a root-raised cosine of roll-off 0.35
_PUBLISHED_NAME = re.compile(r"2016\.(04c|10a|10b)|rml22", re.IGNORECASE)
_PICKLE_NAME = re.compile(r"\.(pkl|pickle|dat)\b|^rml22$", re.IGNORECASE)
MOST_ARCHIVE_BYTES = 8 << 30  # RML2018.01a's is larger, and of no use until it is unpacked

# The classes.txt that comes with RML2018.01a is in the wrong order.
RML2018_CLASSES = (
    *(
        "OOK",
        "4ASK",
        "8ASK",
        "BPSK",
        "QPSK",
        "8PSK",
        "16PSK",
        "32PSK",
        "16APSK",
        "32APSK",
        "64APSK",
        "128APSK",
    ),
    *("16QAM", "32QAM", "64QAM", "128QAM", "256QAM", "AM-SSB-WC", "AM-SSB-SC", "AM-DSB-WC", "AM-DSB-SC"),
    *("FM", "GMSK", "OQPSK"),
)


def read_pickle(path: Path) -> LabelledFrames:
    """`{(class, SNR): (n, 2, time) array}`, in the order of its sorted keys."""
    return _labelled(_cells(_load(Blob.of(path))), path.name)


def read_archive(path: Path) -> LabelledFrames:
    """The one such pickle in a tar or zip file."""
    if path.stat().st_size > MOST_ARCHIVE_BYTES:
        raise DatasetError("is too large to read in place; unpack it first")
    try:
        members = {PurePosixPath(name).name: blob for name, blob in read_members(path).items()}
    except RecordingError as error:
        raise DatasetError(str(error)) from error
    names = [name for name in members if _PICKLE_NAME.search(name) and not name.startswith("._")]
    # RML2016.04c comes with a .dat of the same frames without their labels.
    names = [name for name in names if not name.lower().endswith(".dat")] or names
    if len(names) != 1:
        raise DatasetError(f"must hold one pickle of frames, but holds {len(names)}; unpack it first")
    return _labelled(_cells(_load(members[names[0]])), names[0])


def _load(blob: Blob) -> object:
    with blob.file.open("rb") as stream:
        stream.seek(blob.extent.start_byte)
        return unpickle(stream)


def _labelled(cells: dict[tuple[str, float], PickledArray], name: str) -> LabelledFrames:
    keys = sorted(cells)
    counts = [cells[key].shape[0] for key in keys]
    frames = np.empty((sum(counts), *cells[keys[0]].shape[1:]), np.float32)
    for key, stop, count in zip(keys, np.cumsum(counts), counts, strict=True):
        cell = cells.pop(key).decode()
        if cell.dtype.kind not in "fiu" or not np.isfinite(cell).all():
            raise DatasetError(f"its frames of {key[0]} at {key[1]:g} dB are not all finite real numbers")
        frames[stop - count : stop] = cell
    labels, classes = index_classes([key[0] for key in keys], np.repeat(np.arange(len(keys)), counts))
    snr_db = np.repeat(np.array([key[1] for key in keys], np.float32), counts)
    overlaps = find_overlaps(frames)
    # RML22 alone goes up to 20 dB.
    is_rml22 = "rml22" in name.lower() or (keys[0][1], keys[-1][1]) == (-20, 20)
    return LabelledFrames(
        frames,
        labels,
        classes,
        snr_db,
        groups=group_frames(overlaps, labels, snr_db),
        band_share=BAND_IN_SYMBOL_RATES / (2 if is_rml22 else 8),
        name=name,
        origin="genuine" if _PUBLISHED_NAME.search(name) else "user",
        overlaps_previous=overlaps,
    )


def _cells(content: object) -> dict[tuple[str, float], PickledArray]:
    if isinstance(content, PickledArray):
        raise DatasetError("holds frames without labels; give the file that holds the dictionary")
    cells = {}
    for key, array in content.items() if isinstance(content, dict) and content else [(None, None)]:
        match key, array:
            case (str(label) | bytes(label), int(snr_db) | float(snr_db)), PickledArray(
                shape=(int(), 2, int())
            ):
                cells[label if isinstance(label, str) else label.decode("latin1"), float(snr_db)] = array
            case _:
                raise DatasetError("must hold a dictionary from (class, SNR) to arrays of shape (n, 2, time)")
    if len({array.shape[2] for array in cells.values()}) > 1:
        raise DatasetError("its frames differ in length")
    return cells
