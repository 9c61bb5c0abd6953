"""DeepSig's pickled dictionaries, RML2016.04c, 10a and 10b, and RML22, which copies their layout."""

import re
from typing import IO

import numpy as np

from modsense.datasets.frames import LabelledFrames, index_classes
from modsense.datasets.overlap import find_overlaps, group_runs
from modsense.datasets.unpickling import PickledArray, unpickle
from modsense.errors import DatasetError

BAND_IN_SYMBOL_RATES = 1.17  # holds 99% of the power of a root-raised cosine of roll-off 0.35
_PUBLISHED_NAME = re.compile(r"2016\.(04c|10a|10b)|rml22", re.IGNORECASE)


def read_pickle(stream: IO[bytes], name: str) -> LabelledFrames:
    """`{(class, SNR): (n, 2, time) array}`, in the order of its sorted keys."""
    cells = _cells(unpickle(stream))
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
        groups=np.arange(len(frames)) if overlaps is None else group_runs(overlaps, labels),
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
