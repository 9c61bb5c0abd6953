"""`modsense evaluate`: how well a model names labelled frames."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from modsense.cli.data_options import DATA_PANEL, DataArgument, FramesOption
from modsense.cli.options import FormatOption


class Side(StrEnum):
    TEST = "test"
    VALIDATION = "validation"
    ALL = "all"


def evaluate(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A run, an ONNX file, or `shipped`.")],
    data: DataArgument,
    split: Annotated[Side, typer.Option(help="Use all for data that the model never saw.")] = Side.TEST,
    snrs_db: Annotated[
        list[float] | None,
        typer.Option("--snr", metavar="DB", help="Add a confusion matrix at this SNR; repeat for more."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    plot_path: Annotated[
        Path | None, typer.Option("--plot", metavar="FILE", help="Draw the results: .png, .pdf or .svg.")
    ] = None,
    sample_format: FormatOption = None,
    frames: FramesOption = None,
    data_seed: Annotated[
        int | None, typer.Option(min=0, help="In place of the model's own.", rich_help_panel=DATA_PANEL)
    ] = None,
) -> None:
    """Measure accuracy by SNR and by class, confusions and calibration.

    Example: modsense evaluate runs/mine captures --plot scores.png
    """
    from modsense.cli.terminal import notify, results_console
    from modsense.reports.figure_files import check_figure_path, save_figure
    from modsense.reports.scorecard_tables import scorecard_tables
    from modsense.training import evaluation

    if plot_path:
        check_figure_path(plot_path)
    subject = evaluation.load_subject(model)
    source = subject.source(data, seed=data_seed, frame_count=frames, sample_format=sample_format)
    scorecard = evaluation.evaluate(subject, source, split.value, snrs_db or ())
    for warning in scorecard.warnings:
        notify(warning)
    if as_json:
        print(scorecard.model_dump_json())
    else:
        console = results_console()
        for part in scorecard_tables(scorecard):
            console.print(part, "")
    if plot_path:
        from modsense.reports.scorecard_plot import plot_scorecard

        save_figure(plot_scorecard(scorecard), plot_path)
