"""Classifies many files, here or on other processes, with the same results in the same order."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from modsense.errors import ModsenseError
from modsense.models.model import Model, load_model
from modsense.pipeline.classification import Search, classify_recording, search_here
from modsense.recordings import Recording
from modsense.reports.results import Failure, Outcome, Result
from modsense.workflows.settings import Settings
from modsense.workflows.worker_model import worker_model

if TYPE_CHECKING:
    from modsense.workflows.workers import Workers


def classify_batch(
    found: Mapping[str, str | None],
    settings: Settings,
    workers: "Workers | None" = None,
    on_progress: Callable[[float], None] = lambda _files: None,
    search: Search = search_here,
) -> Iterator[Outcome]:
    """Outcomes for what `find_recordings` found. `on_progress` gets each share of a file as it is done.

    `workers` take whole files. Without them the files are done here in turn, each through `search`.
    """
    # Loaded here even for workers, so that a bad model is one error and not one a file.
    model = load_model(settings.model_path)
    if workers is None:
        for path, cause in found.items():
            if cause:
                yield Failure(path, cause)
            else:
                yield from classify_file(path, settings, model, on_progress, search)
        return
    # A worker on a cluster has another working folder.
    settings = replace(settings, model_path=settings.model_path and settings.model_path.absolute())
    pending = deque(
        workers.submit(partial(_classify_on_worker, str(Path(path).absolute()), settings))
        for path, cause in found.items()
        if cause is None
    )
    for path, cause in found.items():
        try:
            outcomes = [Failure(path, cause)] if cause else pending.popleft().result()
        except CancelledError:
            outcomes = [Failure(path, "was not classified, because the scheduler was lost")]
        except Exception as error:
            outcomes = [_failure(path, error)]
        on_progress(1)
        yield from (replace(outcome, path=path) for outcome in outcomes)


def classify_file(
    path: str,
    settings: Settings,
    model: Model,
    on_progress: Callable[[float], None] = lambda _files: None,
    search: Search = search_here,
) -> list[Outcome]:
    """A result for each recording in the file, or one failure. It never raises."""
    done = 0.0

    def advance(sample_count: int) -> None:
        nonlocal done
        done += sample_count / total_samples
        on_progress(sample_count / total_samples)

    try:
        recordings = settings.open(path)
        total_samples = sum(recording.sample_count for recording in recordings)
        members = groupby(recordings, key=lambda recording: recording.member)
        return [_classify_channels(list(channels), model, advance, search) for _, channels in members]
    except Exception as error:
        return [_failure(path, error)]
    finally:
        on_progress(1 - done)


def save_annotations(result: Result, settings: Settings) -> Failure | None:
    """Never left to workers, which could race to give x.cu8 and x.wav the same metadata file."""
    from modsense.reports.annotations import annotate

    try:
        annotate(settings.open(result.path)[0], result.channels)
    except Exception as error:
        return _failure(result.path, error)
    return None


def _classify_channels(
    channels: list[Recording], model: Model, advance: Callable[[int], None], search: Search
) -> Result:
    signals = tuple(tuple(classify_recording(channel, model, advance, search)) for channel in channels)
    first = channels[0]
    saw_non_finite = any(channel.saw_non_finite for channel in channels)
    return Result(
        path=first.name,
        channels=signals,
        segments=first.segments,
        sample_rate_hz=first.sample_rate_hz,
        center_hz=first.center_hz,
        rate_origin=first.rate_origin,
        center_origin=first.center_origin,
        member=first.member,
        notes=("NaN or infinite samples were read as zero",) if saw_non_finite else (),
    )


def _failure(path: str, error: Exception) -> Failure:
    if isinstance(error, ModsenseError):
        return Failure(path, str(error).removeprefix(f"{path}: "))
    return Failure(path, f"could not be classified ({type(error).__name__}: {error})")


def _classify_on_worker(path: str, settings: Settings) -> list[Outcome]:
    return classify_file(path, settings, worker_model(settings.model_path))
