"""Find the signals in a radio recording and name the modulation of each."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from modsense.errors import ModsenseError
from modsense.signals import Candidate, Signal

if TYPE_CHECKING:
    from modsense.models.model import load_model
    from modsense.pipeline import SignalStream, classify
    from modsense.pipeline.isolation import Isolated, isolate
    from modsense.workflows.plotting import plot

__all__ = [
    "Candidate",
    "Isolated",
    "ModsenseError",
    "Signal",
    "SignalStream",
    "classify",
    "isolate",
    "load_model",
    "plot",
]

# These load on first use, so that `modsense --help` need not wait for SciPy and ONNX Runtime.
_HOMES = {
    "Isolated": "modsense.pipeline.isolation",
    "SignalStream": "modsense.pipeline",
    "classify": "modsense.pipeline",
    "isolate": "modsense.pipeline.isolation",
    "load_model": "modsense.models.model",
    "plot": "modsense.workflows.plotting",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'modsense' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
