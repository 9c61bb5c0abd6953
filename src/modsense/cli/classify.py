"""`modsense classify`: files and folders."""

import io
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from modsense.cli.options import FormatOption, FrequencyOption, ModelOption, RateOption
from modsense.errors import UsageError

if TYPE_CHECKING:
    from modsense.reports.results import Outcome


def classify(
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Recordings, or folders of them.")],
    sample_rate_hz: RateOption = None,
    center_hz: FrequencyOption = None,
    sample_format: FormatOption = None,
    model_path: ModelOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON a file.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print one row of CSV a signal.")] = False,
    each: Annotated[bool, typer.Option("--all", help="List every burst, not one row an emitter.")] = False,
    picture_path: Annotated[
        Path | None, typer.Option("--plot", metavar="FILE", help="Save a spectrogram as .png or .svg.")
    ] = None,
    report_path: Annotated[
        Path | None, typer.Option("--report", metavar="FILE", help="Save an interactive report as .html.")
    ] = None,
    annotate: Annotated[
        bool, typer.Option("--annotate", help="Save the signals as SigMF annotations.")
    ] = False,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Use this many cores.", show_default="up to 3")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Classify on the Dask cluster at this address.")
    ] = None,
) -> None:
    """Find the signals in recordings and name the modulation of each.

    Example: modsense classify capture.cu8 --rate 2.4M --freq 433.92M --plot capture.png
    """
    if as_json and as_csv:
        raise UsageError("choose one of --json and --csv")
    if scheduler and jobs:
        raise UsageError("choose one of --jobs and --scheduler")

    from modsense.cli.terminal import FileProgress, notify
    from modsense.recordings.folders import find_recordings
    from modsense.reports.results import Failure
    from modsense.workflows.evidence import Evidence
    from modsense.workflows.scheduling import run_batch
    from modsense.workflows.settings import Settings

    settings = Settings(sample_rate_hz, center_hz, sample_format, model_path)
    found = find_recordings(paths)
    evidence = Evidence(picture_path, report_path)
    evidence.check(list(found), settings)
    kept: list[Outcome] = []
    progress = FileProgress(len(found))
    show = _printer(as_json=as_json, as_csv=as_csv, each=each)
    has_failed = False
    outcomes = run_batch(
        found, settings, jobs=jobs, scheduler=scheduler, notify=notify, on_progress=progress.advance
    )
    with closing(outcomes):
        while True:
            with progress.shown():
                outcome = next(outcomes, None)
            if outcome is None:
                break
            show(outcome)
            sys.stdout.flush()
            if evidence.paths:
                kept.append(outcome)
            if isinstance(outcome, Failure):
                failure: Failure | None = outcome
            else:
                for note in outcome.notes:
                    notify(f"{outcome.path}: {note}")
                from modsense.workflows.batch import save_annotations

                failure = save_annotations(outcome, settings) if annotate else None
            if failure:
                notify(failure.message)
                has_failed = True
    if evidence.paths:
        progress = FileProgress(len(kept))
        with progress.shown():
            messages = evidence.save(kept, settings, progress.advance)
        for message in messages:
            notify(message)
    raise typer.Exit(1 if has_failed else 0)


def _printer(*, as_json: bool, as_csv: bool, each: bool) -> "Callable[[Outcome], None]":
    from modsense.cli.terminal import results_console
    from modsense.reports.csv_rows import CsvWriter
    from modsense.reports.json_lines import result_line
    from modsense.reports.results import Result
    from modsense.reports.table import print_result

    if as_json:
        return lambda outcome: print(result_line(outcome))
    if as_csv:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        writer = CsvWriter(sys.stdout)
        return lambda outcome: writer.write(outcome) if isinstance(outcome, Result) else None
    console = results_console()
    return lambda outcome: print_result(console, outcome, each=each) if isinstance(outcome, Result) else None
