"""A model file, run on ONNX Runtime."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import ArrayLike, NDArray
from pydantic import ValidationError
from scipy.special import log_softmax, softmax

from modsense.cores import usable_cores
from modsense.errors import ModelError, UsageError
from modsense.models.card import METADATA_KEY, Card
from modsense.models.framing import split_iq, unit_peak

BATCH_SAMPLES = 1 << 14  # more would push a batch's activations out of the cache


class Model:
    """A network with its card. `predict` names frames that are already isolated."""

    def __init__(self, content: bytes, name: str, *, threads: int | None = None) -> None:
        if threads is not None and threads < 1:
            raise UsageError(f"threads must be 1 or more, got {threads}")
        self.threads = threads or usable_cores()
        options = onnxruntime.SessionOptions()
        # These layers are too small to share out, so each thread takes whole batches instead.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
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
        scores = self.scores(frames, threads=self.threads)
        probabilities: NDArray[np.float32] = softmax(self.card.calibration.gain * scores, axis=1)
        return probabilities

    def scores(self, frames: ArrayLike, *, threads: int = 1) -> NDArray[np.float32]:
        """The network's own log probabilities, before calibration."""
        real = self._as_input(np.asarray(frames))
        step = max(1, BATCH_SAMPLES // self.card.frame_samples)
        batches = [real[start : start + step] for start in range(0, len(real), step)]
        with ThreadPoolExecutor(threads) as pool:  # it starts no thread until it is given work
            logits = list((pool.map if min(threads, len(batches)) > 1 else map)(self._logits, batches))
        nothing = np.empty((0, len(self.labels)), np.float32)
        scores: NDArray[np.float32] = log_softmax(np.concatenate([nothing, *logits]), axis=1)
        return scores

    def _logits(self, batch: NDArray[np.float32]) -> NDArray[np.float32]:
        logits: NDArray[np.float32] = self._session.run(None, {"frames": batch})[0]
        return logits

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
        padded[:, :, : real.shape[2]] = unit_peak(real)
        return padded


def load_model(path: str | os.PathLike[str] | None = None, *, threads: int | None = None) -> Model:
    """The model in an ONNX file, or the shipped one. Its `predict` uses `threads`, or else every core."""
    if path is None:
        return _shipped_model(threads)
    try:
        return Model(Path(path).read_bytes(), str(path), threads=threads)
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error


@cache
def _shipped_model(threads: int | None) -> Model:
    return Model((files("modsense.models") / "field.onnx").read_bytes(), "the shipped model", threads=threads)
