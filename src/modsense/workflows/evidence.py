"""Saves the picture and the report of a batch."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from modsense.errors import ModsenseError, RecordingError, UsageError
from modsense.recordings import Recording
from modsense.recordings.pairing import find_pair
from modsense.reports.results import Outcome, Result
from modsense.workflows.settings import Settings

MOST_PANELS = 12


@dataclass(frozen=True)
class Evidence:
    """Where the picture and the report go. Either may be unwanted."""

    picture_path: Path | None = None
    report_path: Path | None = None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.picture_path, self.report_path) if path]

    def check(self, inputs: Sequence[str], settings: Settings) -> None:
        """Refuse now what would fail, or do harm, once the inputs have been classified."""
        if self.picture_path:
            _check_destination("--plot", self.picture_path, (".png", ".svg"))
            if len(inputs) > MOST_PANELS:
                raise UsageError(
                    f"--plot draws up to {MOST_PANELS} recordings, got {len(inputs)}; use --report"
                )
        if self.report_path:
            _check_destination("--report", self.report_path, (".html", ".htm"))
        for path in filter(Path.exists, self.paths):
            for source in chain(_files_of(inputs), filter(None, [settings.model_path])):
                if os.path.exists(source) and path.samefile(source):  # noqa: PTH110
                    raise UsageError(f"{path} is an input, and would be overwritten; choose another name")

    def save(
        self,
        outcomes: Sequence[Outcome],
        settings: Settings,
        on_progress: Callable[[float], None] = lambda _share: None,
    ) -> list[str]:
        """Read the recordings again and write the files. Returns what to tell the user."""
        from modsense.reports.subject import Subject

        # The picture and the report then share one pass over the samples.
        @lru_cache(MOST_PANELS if self.picture_path else 1)
        def subjects_of(result: Result) -> list[Subject]:
            channels = _reopen(result, settings)
            return [
                Subject(recording, signals, lambda share: on_progress(share / len(channels)))
                for recording, signals in zip(channels, result.channels, strict=True)
            ]

        messages = []
        results = [outcome for outcome in outcomes if isinstance(outcome, Result)]
        if self.picture_path and results:
            from modsense.reports.picture import draw

            subjects = list(islice(chain.from_iterable(map(subjects_of, results)), MOST_PANELS))
            _write(self.picture_path, draw(subjects).encoded(self.picture_path.suffix[1:].lower()))
            total = sum(len(result.channels) for result in results)
            remark = f", with the first {MOST_PANELS} of {total} channels" if total > MOST_PANELS else ""
            messages.append(f"saved the picture as {self.picture_path}{remark}")
        elif self.picture_path:
            messages.append("saved no picture, because no recording could be read")
        if self.report_path:
            from modsense.reports.report import render_report

            _write(self.report_path, render_report(outcomes, subjects_of).encode())
            messages.append(f"saved the report as {self.report_path}")
        return messages


def _reopen(result: Result, settings: Settings) -> list[Recording]:
    """A file that is still being recorded has grown since, which does no harm."""
    channels = [each for each in settings.open(result.path) if each.member == result.member]
    count = sum(segment.sample_count for segment in result.segments)
    if len(channels) != len(result.channels) or channels[0].sample_count < count:
        raise RecordingError(f"{result.path}: has changed since it was classified")
    return channels


def _check_destination(option: str, path: Path, suffixes: tuple[str, ...]) -> None:
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"{option} needs a name that ends in {' or '.join(suffixes)}, got {str(path)!r}")
    try:
        if not path.parent.is_dir():
            raise UsageError(f"{option}: there is no folder {str(path.parent)!r}")
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise UsageError(f"{option}: {path} cannot be written")
    except OSError as error:
        raise UsageError(f"{option}: {path}: {error.strerror}") from error


def _files_of(inputs: Iterable[str]) -> Iterable[Path]:
    """Each input, and the other half of its SigMF pair."""
    for path in map(Path, inputs):
        yield path
        with suppress(RecordingError, OSError):
            pair = find_pair(path)
            yield from filter(None, (pair.data_path, pair.meta_path))


def _write(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise ModsenseError(f"{path}: {error.strerror}") from error
