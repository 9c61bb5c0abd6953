"""`modsense train`: fit a network and export it."""

from pathlib import Path
from typing import Annotated

import typer

from modsense.cli.data_options import (
    DATA_PANEL,
    METHOD_PANEL,
    AugmentOption,
    DataArgument,
    FramesOption,
    LengthOption,
    PrecisionOption,
    PresetOption,
    parse_shares,
)
from modsense.cli.options import FormatOption


def train(
    data: DataArgument,
    out: Annotated[Path, typer.Option(metavar="RUN", help="A new folder, or a stopped run to resume.")],
    network: Annotated[
        str | None, typer.Option(metavar="NAME", help="One of `modsense networks`; by default one of ours.")
    ] = None,
    init: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Start from a run, a model file, or `shipped`.")
    ] = None,
    epochs: Annotated[float | None, typer.Option(help="Passes over the training frames.")] = None,
    minutes: Annotated[float | None, typer.Option(help="A time budget, in place of --epochs.")] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, help="Sets the first weights and the frames drawn.")
    ] = 0,
    sample_format: FormatOption = None,
    frames: FramesOption = None,
    length: LengthOption = None,
    shares: Annotated[
        str, typer.Option(metavar="T:V:T", help="Training, validation and test.", rich_help_panel=DATA_PANEL)
    ] = "6:2:2",
    data_seed: Annotated[
        int, typer.Option(min=0, help="Sets the split and a recipe's frames.", rich_help_panel=DATA_PANEL)
    ] = 0,
    preset: PresetOption = None,
    batch: Annotated[int | None, typer.Option(help="Frames in a step.", rich_help_panel=METHOD_PANEL)] = None,
    learning_rate: Annotated[
        float | None, typer.Option(help="Its peak.", rich_help_panel=METHOD_PANEL)
    ] = None,
    augment: AugmentOption = None,
    precision: PrecisionOption = None,
) -> None:
    """Train a model for `classify --model`. The same command resumes a stopped run. Needs the train extra.

    Example: modsense train captures --init shipped --out runs/mine
    """
    from modsense.cli.terminal import notify
    from modsense.training.export import export_run
    from modsense.training.fit import fit
    from modsense.training.layout import MODEL
    from modsense.training.settings import Settings
    from modsense.training.sources import Source

    source = Source(
        location=data,
        seed=data_seed,
        shares=parse_shares(shares),
        frame_samples=length,
        sample_format=sample_format,
        options={"frame_count": frames} if frames else {},
    )
    settings = Settings(
        source=source,
        network=network,
        init=init,
        preset=preset,
        epochs=epochs,
        minutes=minutes,
        seed=seed,
        batch_frames=batch,
        learning_rate=learning_rate,
        augmentation=augment.value if augment else None,
        precision=precision.value if precision else None,
    )
    if fit(settings, out, notify):
        notify("calibrating and exporting")
        export_run(out, out / MODEL)
        print(out / MODEL)
