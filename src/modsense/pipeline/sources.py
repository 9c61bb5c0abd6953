"""What the Python interface takes for a recording."""

import os

from numpy.typing import ArrayLike

from modsense.recordings import Recording, from_array, open_recording
from modsense.recordings.recording import Origin, check_tuning

Source = str | os.PathLike[str] | Recording | ArrayLike


def as_recording(
    source: Source,
    *,
    sample_rate_hz: float | None = None,
    center_hz: float | None = None,
    sample_format: str | None = None,
) -> Recording:
    """A path, an array or an open recording. The keywords beat what it says of itself."""
    check_tuning(sample_rate_hz, center_hz)
    if isinstance(source, str | os.PathLike):
        return open_recording(
            source, sample_rate_hz=sample_rate_hz, center_hz=center_hz, sample_format=sample_format
        )
    recording = source if isinstance(source, Recording) else from_array(source)
    return recording.tuned(Origin.OPTION, sample_rate_hz, center_hz)
