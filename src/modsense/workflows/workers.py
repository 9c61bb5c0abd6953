"""Where a batch runs: on local processes or on a Dask cluster."""

import atexit
import gc
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Protocol, TypeVar, cast

from modsense.errors import ModsenseError, UsageError

CONNECT_TIMEOUT_S = 10

T = TypeVar("T")


class Workers(Protocol):
    def submit(self, task: Callable[[], T], /) -> Future[T]: ...


class _LocalWorkers:
    """Each process has a pool to itself, because one that dies takes its whole pool's tasks with it."""

    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count)
        self._pools: dict[int, Executor] = {}

    def submit(self, task: Callable[[], T], /) -> Future[T]:
        return self._threads.submit(self._run, task)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for pool in self._pools.values():
            pool.shutdown()

    def _run(self, task: Callable[[], T]) -> T:
        thread = threading.get_ident()
        if thread not in self._pools:
            # Spawned, because ONNX Runtime's threads do not survive a fork.
            self._pools[thread] = ProcessPoolExecutor(
                1, multiprocessing.get_context("spawn"), _die_with_parent
            )
        try:
            return self._pools[thread].submit(task).result()
        except BrokenExecutor as error:
            self._pools.pop(thread).shutdown()
            raise ModsenseError("its worker process died, perhaps for lack of memory") from error


def _die_with_parent() -> None:
    """Quietly on Ctrl-C, and also when the parent is killed, which a pool's process would never notice."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    atexit.register(gc.freeze)  # the parent waits for this process to end

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def local_workers(count: int) -> Iterator[Workers]:
    workers = _LocalWorkers(count)
    try:
        yield workers
    finally:
        workers.close()


@contextmanager
def cluster_workers(address: str, notify: Callable[[str], None]) -> Iterator[Workers]:
    """The scheduler gives a lost worker's files to the others."""
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ModuleNotFoundError as error:
        raise ModsenseError(
            '--scheduler needs Dask; in the source folder run: pip install ".[dask]"'
        ) from error
    # Dask logs a traceback for each failure that it also raises.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        get_address_host_port(address, strict=False)
    except ValueError as error:
        raise UsageError(f"--scheduler needs an address such as tcp://HOST:8786, got {address!r}") from error
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise ModsenseError(f"{address}: no Dask scheduler answers there ({error})") from error
    with client:
        if not client.nthreads():
            notify(f"waiting for a worker to join {address}")
        # Not pure: a file may have changed since an earlier batch asked for it.
        yield cast(Workers, client.get_executor(pure=False))
