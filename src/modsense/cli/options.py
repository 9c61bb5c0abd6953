"""The options that `classify` and `listen` share."""

import re
from pathlib import Path
from typing import Annotated

import typer

_HERTZ = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))(?:e([+-]?\d{1,2}))? ?([kmg]?)(?:hz|sps|s/s)?", re.ASCII)
_EXPONENTS = {"": 0, "k": 3, "m": 6, "g": 9}


def parse_hertz(text: str) -> float:
    """2400000, 2.4e6, 2.4M, 2.4MHz or 2.4MS/s, in any letter case."""
    match = _HERTZ.fullmatch(text.strip().lower())
    if match is None:
        raise typer.BadParameter(f"{text!r} is not a number such as 2400000, 2.4e6, 2.4M or 2.4MHz")
    digits, exponent, prefix = match.groups()
    # Shifting the exponent is exact, where 433.92 * 1e6 need not be.
    return float(f"{digits}e{int(exponent or 0) + _EXPONENTS[prefix]}")


RateOption = Annotated[
    float | None, typer.Option("--rate", parser=parse_hertz, metavar="HZ", help="Sample rate, such as 2.4M.")
]
FrequencyOption = Annotated[
    float | None,
    typer.Option("--freq", parser=parse_hertz, metavar="HZ", help="Centre frequency, such as 433.92M."),
]
FormatOption = Annotated[
    str | None,
    typer.Option(
        "--format", metavar="NAME", help="Sample format: cu8, cs8, cs16, cf32 or any SigMF datatype."
    ),
]
ModelOption = Annotated[
    Path | None, typer.Option("--model", metavar="FILE", help="An ONNX model in place of the shipped one.")
]
