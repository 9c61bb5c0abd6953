"""Keep a memory-mapped copy of each file that is slow to read."""

import hashlib
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from modsense.datasets.columns import FORMAT_VERSION, from_columns
from modsense.datasets.frames import LabelledFrames
from modsense.datasets.npz import read_npz
from modsense.datasets.storing import save_dataset
from modsense.errors import DatasetError

LEAST_CACHED_BYTES = 8 << 20  # a smaller file is read in a moment
READERS_VERSION = 1  # raise it when a reader's result changes, so that old copies are passed over


def read_once(path: Path, read: Callable[[Path], LabelledFrames]) -> LabelledFrames:
    """`read(path)`, from the cache if the file has not changed since."""
    status = path.stat()
    if status.st_size < LEAST_CACHED_BYTES:
        return read(path)
    folder = Path(os.environ.get("MODSENSE_CACHE") or user_cache_path("modsense"))
    stem = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]
    copy = folder / f"{stem}-{FORMAT_VERSION}.{READERS_VERSION}-{status.st_size}-{status.st_mtime_ns}.npz"
    with suppress(DatasetError, OSError):
        return from_columns(read_npz(copy), path.name)
    data = read(path)
    try:
        for stale in set(folder.glob(f"{stem}-*.npz")) - {copy}:
            stale.unlink(missing_ok=True)
        save_dataset(data, copy)
    except (DatasetError, OSError) as error:
        logging.getLogger(__name__).warning("%s is not cached (%s); set MODSENSE_CACHE", path, error)
        return data
    return from_columns(read_npz(copy), path.name)
