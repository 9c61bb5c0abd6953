"""The options that `train`, `evaluate` and `reproduce` share."""

from enum import StrEnum
from typing import Annotated

import typer

from modsense.errors import UsageError

DATA_PANEL, METHOD_PANEL = "Data", "Method"


class Augment(StrEnum):
    NONE = "none"
    QUARTER = "quarter"
    PHASE = "phase"
    CARRIER = "carrier"


class Arithmetic(StrEnum):
    FULL = "32"
    MIXED = "bf16"


DataArgument = Annotated[
    str,
    typer.Argument(
        metavar="DATA", help="A data set's file, a folder of labelled recordings, or field, rml2016 or qam."
    ),
]
FramesOption = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="How many frames a recipe makes.", rich_help_panel=DATA_PANEL),
]
LengthOption = Annotated[
    int | None,
    typer.Option(
        min=1, metavar="N", help="Samples in a frame, for qam and recordings.", rich_help_panel=DATA_PANEL
    ),
]
PresetOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="default, fine-tune, field, mobileamct or mamca.", rich_help_panel=METHOD_PANEL
    ),
]
AugmentOption = Annotated[
    Augment | None,
    typer.Option(help="How frames are turned, in place of the preset's way.", rich_help_panel=METHOD_PANEL),
]
PrecisionOption = Annotated[
    Arithmetic | None,
    typer.Option(help="By default bf16 on a GPU and 32 on a CPU.", rich_help_panel=METHOD_PANEL),
]


def parse_shares(text: str) -> tuple[float, float, float]:
    """6:2:2 as shares that add up to 1."""
    try:
        train, validation, test = map(float, text.split(":"))
        total = train + validation + test
        return train / total, validation / total, test / total
    except (ValueError, ZeroDivisionError) as error:
        raise UsageError(f"shares must be three numbers such as 6:2:2, got {text!r}") from error
