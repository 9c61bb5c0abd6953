"""Joins reading, detection and the model. The same streaming code serves a file, an array and a receiver."""

from modsense.pipeline.classification import classify, classify_recording
from modsense.pipeline.stream import SignalStream

__all__ = ["SignalStream", "classify", "classify_recording"]
