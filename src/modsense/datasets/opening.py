"""Opens any data set: a file, a folder of labelled recordings, or a recipe."""

from pathlib import Path

from modsense.datasets.frames import LabelledFrames
from modsense.datasets.radioml import read_pickle
from modsense.datasets.recipes import RECIPES, generate
from modsense.errors import DatasetError


def open_dataset(
    source: str | Path,
    *,
    seed: int = 0,
    frame_samples: int | None = None,
    band_share: float | None = None,
    **options: int | bool | None,
) -> LabelledFrames:
    if str(source) in RECIPES:
        return generate(str(source), seed=seed, frame_samples=frame_samples, **options)
    path = Path(source)
    try:
        with path.open("rb") as stream:
            return read_pickle(stream, path.name)
    except DatasetError as error:
        raise DatasetError(f"{source}: {error}") from error
    except OSError as error:
        raise DatasetError(f"{source}: {error.strerror or error}") from error
