"""The model that a worker process keeps between tasks."""

from functools import lru_cache
from pathlib import Path

from modsense.models.model import Model, load_model


def worker_model(path: Path | None) -> Model:
    return _load(path, path and path.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _load(path: Path | None, _modified_ns: int | None) -> Model:
    """Keyed by the file's time too, because a cluster's workers outlive a model that is trained again."""
    return load_model(path, threads=1)
