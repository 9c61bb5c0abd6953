"""Chooses how a batch is spread over cores or a cluster."""

import os
from collections.abc import Callable, Generator, Mapping
from functools import partial
from pathlib import Path

from modsense.cores import usable_cores
from modsense.reports.results import Outcome
from modsense.workflows.settings import Settings
from modsense.workflows.workers import cluster_workers, local_workers

MOST_DEFAULT_JOBS = 3  # each is a process of 120 to 280 MB
WORTH_SHARING_BYTES = 32 << 20


def run_batch(
    found: Mapping[str, str | None],
    settings: Settings,
    *,
    jobs: int | None,
    scheduler: str | None,
    notify: Callable[[str], None],
    on_progress: Callable[[float], None],
) -> Generator[Outcome, None, None]:
    """Many files are shared out whole, and fewer files than jobs in stretches. Close it to stop early."""
    count = jobs or min(usable_cores(), MOST_DEFAULT_JOBS)
    is_large = _total_bytes(found) >= WORTH_SHARING_BYTES
    shares_files = bool(scheduler) or (1 < count <= len(found) and (bool(jobs) or is_large))
    worker_count = count if shares_files else count - 1
    with cluster_workers(scheduler, notify) if scheduler else local_workers(max(1, worker_count)) as workers:
        if is_large and not scheduler:
            for _ in range(worker_count):
                workers.submit(partial(_warm_up, settings.model_path))
        # Imported only now, so that the workers load the pipeline while this process does.
        from modsense.workflows.batch import classify_batch
        from modsense.workflows.sharing import SharedSearch

        if shares_files:
            yield from classify_batch(found, settings, workers, on_progress)
        else:
            search = SharedSearch(workers, worker_count, settings.model_path)
            yield from classify_batch(found, settings, None, on_progress, search)


def _warm_up(model_path: Path | None) -> None:
    from modsense.workflows.worker_model import worker_model

    worker_model(model_path)


def _total_bytes(found: Mapping[str, str | None]) -> int:
    # Unlike pathlib's, this test never raises: a file's faults are reported when it is opened.
    return sum(os.path.getsize(path) for path in found if os.path.isfile(path))  # noqa: PTH113, PTH202
