"""Where models and the files of a run are, known without torch."""

from importlib.resources import files
from pathlib import Path

CHECKPOINT = "checkpoint.pt"
LOG = "log.csv"
MODEL = "model.onnx"
LOCK = ".lock"


def model_path(name: str) -> Path:
    """The run or the file that the user named; `shipped` is the model that comes with modsense."""
    return Path(str(files("modsense.models") / "field.onnx") if name == "shipped" else name)
