"""`modsense export`: a training run as one ONNX file."""

from pathlib import Path
from typing import Annotated

import typer


def export(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A folder made by `modsense train`.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The ONNX file to write.")],
) -> None:
    """Calibrate a run's last checkpoint and write it as a model for --model. Needs the train extra.

    Example: modsense export runs/field --out field.onnx
    """
    from modsense.training.export import export_run

    export_run(run, out)
    print(out)
