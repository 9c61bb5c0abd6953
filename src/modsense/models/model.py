"""A model file, run on ONNX Runtime."""

import os
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import ArrayLike, NDArray
from pydantic import ValidationError
from scipy.special import log_softmax, softmax

from modsense.errors import ModelError, UsageError
from modsense.models.card import METADATA_KEY, Card
from modsense.models.framing import split_iq

BATCH_FRAMES = 4  # more would push a batch's activations out of the cache


class Model:
    """A network with its card. `predict` names frames that are already isolated."""

    def __init__(self, content: bytes, name: str, *, threads: int | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.log_severity_level = 3
        # Between frames the detector needs the cores.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise ModelError(f"{name}: not an ONNX model that this ONNX Runtime can run") from error
        card = self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)
        if card is None:
            raise ModelError(f"{name}: has no modsense card; make the file with `modsense export`")
        try:
            self.card = Card.model_validate_json(card)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            raise ModelError(
                f"{name}: this modsense cannot read its card ({place}: {fault['msg']})"
            ) from error

    @property
    def labels(self) -> tuple[str, ...]:
        return self.card.labels

    def predict(self, frames: ArrayLike) -> NDArray[np.float32]:
        """Probabilities of `labels` for (n, time) complex or (n, 2, time) real frames.

        Frames shorter than the card's `frame_samples` are padded with zeros.
        """
        probabilities: NDArray[np.float32] = softmax(self.card.calibration.gain * self.scores(frames), axis=1)
        return probabilities

    def scores(self, frames: ArrayLike) -> NDArray[np.float32]:
        """The network's own log probabilities, before calibration."""
        real = self._as_input(np.asarray(frames))
        logits = np.empty((len(real), len(self.labels)), np.float32)
        for start in range(0, len(real), BATCH_FRAMES):
            batch = slice(start, start + BATCH_FRAMES)
            logits[batch] = self._session.run(None, {"frames": real[batch]})[0]
        scores: NDArray[np.float32] = log_softmax(logits, axis=1)
        return scores

    def _as_input(self, frames: np.ndarray) -> NDArray[np.float32]:
        length = self.card.frame_samples
        real = split_iq(frames) if frames.dtype.kind == "c" and frames.ndim == 2 else frames
        if (
            real.dtype.kind not in "fiu"
            or real.ndim != 3
            or real.shape[1] != 2
            or not 0 < real.shape[2] <= length
        ):
            raise UsageError(
                f"frames must be (n, time) complex or (n, 2, time) real, with up to {length} samples, "
                f"got {frames.dtype} of shape {frames.shape}"
            )
        if not np.isfinite(real).all():
            raise UsageError("frames must be finite, but some samples are NaN or infinite")
        padded = np.zeros((len(real), 2, length), np.float32)
        # Scaling here keeps levels that single precision cannot square away from the network.
        peaks = np.abs(real).max(axis=(1, 2), keepdims=True)
        padded[:, :, : real.shape[2]] = real / np.where(peaks > 0, peaks, 1)
        return padded


def load_model(path: str | os.PathLike[str] | None = None, *, threads: int | None = None) -> Model:
    """The model in an ONNX file, or the shipped one. By default it may use every core."""
    if path is None:
        return _shipped_model(threads)
    try:
        return Model(Path(path).read_bytes(), str(path), threads=threads)
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error


@cache
def _shipped_model(threads: int | None) -> Model:
    return Model((files("modsense.models") / "field.onnx").read_bytes(), "the shipped model", threads=threads)
