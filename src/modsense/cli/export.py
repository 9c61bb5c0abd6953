"""`modsense export`: a training run as one ONNX file."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from modsense.cli.outputs import ForceOption, prepare_output


def export(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A folder made by `modsense train`.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The ONNX file to write.")],
    int8: Annotated[
        bool, typer.Option("--int8", help="Put the layers that can bear it into 8 bits, for a smaller file.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")] = False,
    force: ForceOption = False,
) -> None:
    """Write a run's best checkpoint as one checked model file, and measure it. Needs the train extra.

    Example: modsense export runs/mine --int8 --out mine.onnx
    """
    from modsense.cli.terminal import notify
    from modsense.training.export import build_export
    from modsense.training.export_figures import measure
    from modsense.training.runs import replace_file

    prepare_output(out, force=force)
    built = build_export(run, int8=int8)
    replace_file(out, built.content)
    figures = measure(built)
    if as_json:
        print(json.dumps({"path": str(out)} | asdict(figures)))
    else:
        print(out, *figures.lines(), sep="\n")
    if figures.int8_layers == 0:
        notify("no layer could go into 8 bits without changing the answers, so the file is in float")
