"""Save a chart where the user asked."""

from pathlib import Path
from typing import TYPE_CHECKING

from modsense.errors import ModsenseError, UsageError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_figure_path(path: Path) -> None:
    """Refuse before the work what would fail after it."""
    if path.suffix.lower() not in {".png", ".pdf", ".svg"} or not path.parent.is_dir():
        raise UsageError(f"--plot must be a .png, .pdf or .svg file in a folder that exists, got {path}")


def save_figure(figure: "Figure", path: Path) -> None:
    try:
        figure.savefig(path)
    except OSError as error:
        raise ModsenseError(f"cannot write {path}: {error.strerror}") from error
