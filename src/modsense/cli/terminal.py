"""Standard output for results; standard error for messages and progress."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from modsense.reports.units import printable

_MIN_COLUMNS = 80


def results_console() -> Console:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    console = Console(highlight=False)
    # Wrapped lines are better than cut numbers, and a pipe's output should not depend on the window.
    if not console.is_terminal or console.width < _MIN_COLUMNS:
        console.size = (_MIN_COLUMNS, console.height)
    return console


def notify(message: str) -> None:
    print(f"modsense: {printable(message)}", file=sys.stderr, flush=True)


class FileProgress:
    """A bar that is drawn only on a terminal."""

    def __init__(self, file_count: int) -> None:
        console = Console(stderr=True)
        self._progress = Progress(
            TextColumn("{task.completed:.0f}/{task.total} files"),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._task = self._progress.add_task("", total=file_count)
        self._is_drawn = console.is_interactive

    def advance(self, files: float) -> None:
        self._progress.advance(self._task, files)

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Nothing else may be printed meanwhile."""
        if self._is_drawn:
            with self._progress:
                yield
        else:
            yield
