"""`modsense synth`: a labelled data set from a recipe."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from modsense.cli.outputs import ForceOption, prepare_output


class Recipe(StrEnum):
    FIELD = "field"
    RML2016 = "rml2016"
    QAM = "qam"


def synth(
    recipe: Annotated[Recipe, typer.Argument(metavar="RECIPE", help="field, rml2016 or qam.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="NPZ, or HDF5 if it ends in .h5 or .hdf5.")],
    frames: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many in all, in place of the recipe's number.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same frames.")] = 0,
    length: Annotated[int | None, typer.Option(min=1, metavar="N", help="qam: samples in a frame.")] = None,
    samples_per_symbol: Annotated[int | None, typer.Option(metavar="N", help="qam: 2 by default.")] = None,
    impaired: Annotated[
        bool, typer.Option("--impaired", help="qam: random timing, phase, carrier offset and channel.")
    ] = False,
    force: ForceOption = False,
) -> None:
    """Generate labelled frames for `train` and `evaluate`.

    Example: modsense synth qam --length 4096 --frames 4800 --out qam.npz
    """
    from modsense.cli.terminal import notify
    from modsense.datasets.recipes import generate
    from modsense.datasets.storing import save_dataset

    prepare_output(out, force=force)
    data = generate(
        recipe.value,
        seed=seed,
        frame_count=frames,
        frame_samples=length,
        samples_per_symbol=samples_per_symbol,
        impaired=impaired or None,
    )
    save_dataset(data, out)
    notify(f"{len(data):,} {data.origin} frames of {data.frame_samples:,} samples")
    print(out)
