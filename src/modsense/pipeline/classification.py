"""All the signals of a file or an array."""

import os
from collections.abc import Callable

from modsense.models.model import Model, load_model
from modsense.pipeline.sources import Source, as_recording
from modsense.pipeline.stream import SignalStream
from modsense.recordings import Recording
from modsense.signals import Sighting, Signal


def classify(
    source: Source,
    *,
    sample_rate_hz: float | None = None,
    center_hz: float | None = None,
    sample_format: str | None = None,
    model: Model | str | os.PathLike[str] | None = None,
) -> list[Signal]:
    """Find the signals in a recording, given as a path or as samples, and name each one's modulation.

    The keywords beat what a file says of itself. The signals come in order of their start.
    """
    recording = as_recording(
        source, sample_rate_hz=sample_rate_hz, center_hz=center_hz, sample_format=sample_format
    )
    return classify_recording(recording, model if isinstance(model, Model) else load_model(model))


def classify_recording(
    recording: Recording, model: Model, on_progress: Callable[[int], None] | None = None
) -> list[Signal]:
    """`on_progress` is given the number of samples just read."""
    sightings: list[Sighting] = []
    for segment in recording.segments:
        stream = SignalStream(
            model,
            sample_rate_hz=recording.sample_rate_hz,
            center_hz=segment.center_hz,
            first_sample=segment.start_sample,
        )
        for chunk in recording.chunks(segment):
            sightings += stream.push(chunk)
            if on_progress:
                on_progress(chunk.size)
        sightings += stream.flush()
    return sorted((each.signal for each in sightings), key=lambda signal: (signal.start_sample, signal.band))
