"""`modsense train`: fit a network and export it."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Recipe(StrEnum):
    FIELD = "field"


def train(
    data: Annotated[Recipe, typer.Argument(metavar="DATA", help="The recipe to train on: field.")],
    out: Annotated[Path, typer.Option(metavar="RUN", help="A new folder for the run and its model.onnx.")],
    network: Annotated[
        str, typer.Option(metavar="NAME", help="One of `modsense networks`.")
    ] = "modsense-field",
    minutes: Annotated[float, typer.Option(help="How long to train.")] = 15,
    seed: Annotated[int, typer.Option(min=0, help="Sets the first weights and the signals drawn.")] = 0,
    init: Annotated[Path | None, typer.Option(metavar="RUN", help="Start from this run's weights.")] = None,
) -> None:
    """Train a model on synthetic signals. Needs the train extra.

    Example: modsense train field --network modsense-field --minutes 15 --out runs/field
    """
    from modsense.cli.terminal import notify
    from modsense.training.export import export_run
    from modsense.training.fit import fit
    from modsense.training.runs import MODEL
    from modsense.training.steps import Status

    def report(status: Status) -> None:
        left = max(0.0, minutes - status.elapsed_s / 60)
        score = f"loss {status.loss:.3f}, {status.accuracy:.1%} right"
        notify(f"{status.frames_seen:,} frames, {score}, {left:.1f} min left")

    fit(network, out, minutes=minutes, seed=seed, init=init, on_checkpoint=report)
    notify("calibrating and exporting")
    export_run(out, out / MODEL)
    print(out / MODEL)
