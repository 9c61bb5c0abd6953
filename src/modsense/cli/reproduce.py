"""`modsense reproduce`: a paper's tables and figures."""

import json
from pathlib import Path
from typing import Annotated

import typer

from modsense.cli.data_options import (
    AugmentOption,
    DataArgument,
    FramesOption,
    LengthOption,
    PrecisionOption,
    PresetOption,
)


def reproduce(
    paper: Annotated[str, typer.Argument(metavar="PAPER", help="mobileamct or mamca.")],
    data: DataArgument,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="For runs, tables and figures; by default runs/PAPER."),
    ] = None,
    epochs: Annotated[float | None, typer.Option(help="For each network.")] = None,
    minutes: Annotated[
        float | None, typer.Option(help="Of training in all, shared equally; in place of --epochs.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many runs of each network to average.")] = 1,
    tables: Annotated[
        list[str] | None,
        typer.Option(
            "--table", metavar="NAME", help="Only sizes, ablations, comparison or lengths; repeatable."
        ),
    ] = None,
    networks: Annotated[
        list[str] | None,
        typer.Option("--network", metavar="NAME", help="In place of the paper's networks; repeatable."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    frames: FramesOption = None,
    length: LengthOption = None,
    preset: PresetOption = None,
    augment: AugmentOption = None,
    precision: PrecisionOption = None,
) -> None:
    """Train a paper's networks and set the results beside its own. Resumes if stopped. Needs the train extra.

    Example: modsense reproduce mobileamct RML2016.10a_dict.pkl --epochs 10
    """
    from modsense.cli.terminal import notify
    from modsense.reports.comparison import as_markdown
    from modsense.training.settings import Settings
    from modsense.training.sources import Source
    from modsense.workflows import reproduction

    settings = Settings(
        source=Source(location=data, frame_samples=length, options={"frame_count": frames} if frames else {}),
        preset=preset,
        epochs=epochs,
        minutes=minutes,
        augmentation=augment.value if augment else None,
        precision=precision.value if precision else None,
    )
    chosen = reproduction.choose_tables(paper, tables or (), networks or ())
    out = out or Path("runs", paper)
    if comparisons := reproduction.reproduce(paper, chosen, settings, out, seeds=seeds, notify=notify):
        records = {"tables": [each.model_dump() for each in comparisons]}
        print(json.dumps(records) if as_json else "\n".join(map(as_markdown, comparisons)))
        notify(f"the tables and figures are in {out}")
