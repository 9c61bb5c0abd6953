"""Write labelled frames to a file that `open_dataset` reads back."""

from pathlib import Path

import numpy as np

from modsense.datasets.columns import to_columns
from modsense.datasets.frames import LabelledFrames
from modsense.drafts import drafted
from modsense.errors import DatasetError

HDF5_SUFFIXES = (".h5", ".hdf5")


def save_dataset(data: LabelledFrames, path: Path) -> None:
    """As HDF5 if the suffix says so, and else as uncompressed NPZ. The file appears whole or not at all."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with drafted(path) as draft:
            if path.suffix.lower() in HDF5_SUFFIXES:
                from modsense.datasets.hdf5 import write_hdf5

                write_hdf5(draft, to_columns(data))
            else:
                with draft.open("wb") as file:
                    np.savez(file, allow_pickle=False, **to_columns(data))
    except OSError as error:
        raise DatasetError(f"{path}: {error.strerror or error}") from error
