"""Searches one long recording on several processes. Threads would only take turns in the interpreter."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from modsense.models.model import Model
from modsense.pipeline.classification import search_here
from modsense.pipeline.stretches import Searched, Stretch, search_stretch
from modsense.recordings.storage import StoredSamples
from modsense.workflows.worker_model import worker_model
from modsense.workflows.workers import Workers

FEWEST_STRETCHES = 3  # fewer are done before a worker has started
QUEUED = 4  # for each worker: enough to last while this process searches one and links several
MOST_WAITING = 4  # results held back behind a slow one


@dataclass(frozen=True)
class SharedSearch:
    """This process keeps `count` workers busy, and searches too while it waits for them."""

    workers: Workers
    count: int
    model_path: Path | None

    def __call__(self, stretches: list[Stretch], model: Model) -> Iterator[Searched]:
        samples = stretches[0].recording.samples
        # A worker cannot reach an array, or the nameless file that an archive was unpacked to.
        is_reachable = isinstance(samples, StoredSamples) and isinstance(samples.file, Path)
        if len(stretches) < FEWEST_STRETCHES or not is_reachable:
            yield from search_here(stretches, model)
            return
        pending: deque[Future[Searched]] = deque()
        for index, stretch in enumerate(stretches):
            # Near the end a long queue would leave this process idle.
            backlog = min(QUEUED * self.count, len(stretches) - index + self.count - 1)
            if sum(not each.done() for each in pending) < backlog:
                pending.append(self.workers.submit(partial(_search_on_worker, stretch, self.model_path)))
            else:
                pending.append(Future())
                pending[-1].set_result(search_stretch(stretch, model))
            while pending and (pending[0].done() or len(pending) > QUEUED * self.count + MOST_WAITING):
                yield pending.popleft().result()
        yield from (each.result() for each in pending)


def _search_on_worker(stretch: Stretch, model_path: Path | None) -> Searched:
    return search_stretch(stretch, worker_model(model_path))
