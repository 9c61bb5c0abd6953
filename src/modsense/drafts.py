"""Write a file so that a reader, a kill or a power cut finds the old one or the new, and nothing between."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFT_PATTERN = ".*.part"  # what a kill can leave behind


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """An empty file to write, which takes the place and the permissions of `path` if all goes well."""
    draft = path.with_name(DRAFT_PATTERN.replace("*", secrets.token_hex(8)))
    draft.touch(exist_ok=False)
    try:
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
