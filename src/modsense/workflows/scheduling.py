"""Chooses how a batch is spread over cores or a cluster."""

import os
from collections.abc import Callable, Generator, Mapping

from modsense.cores import usable_cores
from modsense.workflows.batch import Outcome, Settings, classify_batch
from modsense.workflows.sharing import SharedSearch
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
    if scheduler:
        with cluster_workers(scheduler, notify) as workers:
            yield from classify_batch(found, settings, workers, on_progress)
        return
    count = jobs or min(usable_cores(), MOST_DEFAULT_JOBS)
    if count == 1:
        yield from classify_batch(found, settings, None, on_progress)
    elif len(found) >= count and (jobs or _total_bytes(found) >= WORTH_SHARING_BYTES):
        with local_workers(count) as workers:
            yield from classify_batch(found, settings, workers, on_progress)
    else:
        with local_workers(count - 1) as workers:
            search = SharedSearch(workers, count - 1, settings.model_path)
            yield from classify_batch(found, settings, None, on_progress, search)


def _total_bytes(found: Mapping[str, str | None]) -> int:
    # Unlike pathlib's, this test never raises: a file's faults are reported when it is opened.
    return sum(os.path.getsize(path) for path in found if os.path.isfile(path))  # noqa: PTH113, PTH202
