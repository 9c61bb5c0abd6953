"""Settle where a command will write before it does slow work."""

import os
from pathlib import Path
from typing import Annotated

import typer

from modsense.errors import UsageError

ForceOption = Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")]


def prepare_output(path: Path, *, force: bool) -> None:
    if path.is_dir():
        raise UsageError(f"{path} is a folder; name a file")
    if path.exists() and not force:
        raise UsageError(f"{path} already exists; name a new file, or give --force")
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not a regular file")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"{path.parent}: {error.strerror}") from error
    if not os.access(path.parent, os.W_OK):
        raise UsageError(f"{path.parent} cannot be written to")
