"""Arrays in memory, NumPy's .npy and MATLAB's .mat."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modsense.errors import RecordingError, UsageError
from modsense.recordings.formats import SampleFormat, to_full_scale
from modsense.recordings.recording import Origin, Recording, check_tuning
from modsense.recordings.storage import Extent, StoredSamples

# MATLAB's own limit of 2 GiB a variable, in complex singles.
MAX_MAT_VALUES = 1 << 28

_MAT_RATE_NAMES = ("fs", "samp_rate", "sample_rate", "samplerate")
_MAT_CENTER_NAMES = ("fc", "center_freq", "center_frequency", "centerfrequency")


class ArraySamples:
    """A complex vector, a real vector, or I and Q as two real columns or rows."""

    channel_count = 1

    def __init__(self, array: NDArray[Any]) -> None:
        values = np.atleast_1d(array.squeeze())
        kind = values.dtype.kind
        is_pair = values.ndim == 2 and kind != "c" and 2 in values.shape
        if kind not in "cfiu" or not (values.ndim == 1 or is_pair):
            raise UsageError(
                "samples must be a vector of numbers, or I and Q as two real columns or rows, "
                f"got {array.dtype} with shape {array.shape}"
            )
        self.values = values.T if is_pair and values.shape[1] != 2 else values
        self.sample_count = len(self.values)
        self.is_complex = is_pair or kind == "c"
        self.is_float = kind in "cf" or values.dtype.itemsize == 8

    def components(self, channel: int, start_sample: int, count: int) -> NDArray[np.float32]:
        # A copy, so that nothing downstream can change the caller's array.
        part = self.values[start_sample : start_sample + count].flatten()
        return to_full_scale(part.view(part.real.dtype))


def from_array(
    iq: ArrayLike, *, sample_rate_hz: float | None = None, center_hz: float | None = None
) -> Recording:
    """A recording of a complex vector, a real vector, or I and Q as (time, 2) or (2, time)."""
    check_tuning(sample_rate_hz, center_hz)
    recording = Recording.of("the array", ArraySamples(np.asarray(iq)))
    return recording.tuned(Origin.OPTION, sample_rate_hz, center_hz)


def read_npy(path: Path) -> Recording:
    try:
        mapped = np.lib.format.open_memmap(path, mode="r")
    except OSError:
        raise
    except Exception as error:  # NumPy's header parser lets several kinds through.
        raise RecordingError(f"is not a whole NumPy array of numbers ({error})") from error
    samples = ArraySamples(mapped)
    component = mapped.real.dtype
    if not samples.values.flags.c_contiguous:
        return Recording.of(str(path), samples)
    # Plain reads keep memory flat, where a mapping would keep every page it has touched.
    stored = SampleFormat(component.kind, component.itemsize, samples.is_complex, component.str[0] == ">")
    return Recording.of(str(path), StoredSamples(path, [Extent(mapped.offset, mapped.nbytes)], stored))


def read_mat(path: Path) -> Recording:
    variables = _load_mat(path)
    vectors = [
        name
        for name, value in variables.items()
        if value.dtype.kind == "c" and value.size == max(value.shape) > 1
    ]
    if len(vectors) != 1:
        found = f" ({', '.join(vectors)})" if vectors else ""
        raise RecordingError(f"must hold one complex vector, but holds {len(vectors)}{found}")
    scalars = {
        name.lower(): float(value.item())
        for name, value in variables.items()
        if value.size == 1 and value.dtype.kind in "fiu"
    }
    rate_hz, center_hz = (
        next((scalars[name] for name in names if name in scalars), None)
        for names in (_MAT_RATE_NAMES, _MAT_CENTER_NAMES)
    )
    recording = Recording.of(str(path), ArraySamples(variables[vectors[0]]))
    return recording.tuned(Origin.HEADER, rate_hz, center_hz)


def _load_mat(path: Path) -> dict[str, NDArray[Any]]:
    """The numeric arrays in a MATLAB file."""
    from scipy.io import loadmat, whosmat

    try:
        shapes = {
            name: shape
            for name, shape, kind in whosmat(path)
            if kind.startswith(("double", "single", "int", "uint"))
        }
        if sum(map(math.prod, shapes.values())) > MAX_MAT_VALUES:
            raise RecordingError(f"holds more than {MAX_MAT_VALUES:,} values; save it as a raw file")
        loaded = loadmat(path, variable_names=list(shapes))
    except NotImplementedError as error:
        raise RecordingError("is a version 7.3 MAT-file; save it again with -v7") from error
    except RecordingError:
        raise
    except Exception as error:  # SciPy has no one error for a damaged file.
        raise RecordingError(f"is not a readable MAT-file ({error})") from error
    return {name: value for name, value in loaded.items() if isinstance(value, np.ndarray)}
