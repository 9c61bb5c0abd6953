"""All the signals of a file or an array."""

import os
from collections.abc import Callable, Iterable

from modsense.models.model import Model, load_model
from modsense.pipeline.linking import Linker
from modsense.pipeline.sources import Source, as_recording
from modsense.pipeline.stretches import OVERLAP_SAMPLES, Searched, Stretch, cut_stretches, search_stretch
from modsense.recordings import Recording
from modsense.signals import Sighting, Signal

Search = Callable[[list[Stretch], Model], Iterable[Searched]]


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


def search_here(stretches: list[Stretch], model: Model) -> Iterable[Searched]:
    return (search_stretch(stretch, model) for stretch in stretches)


def classify_recording(
    recording: Recording,
    model: Model,
    on_progress: Callable[[int], None] = lambda _samples: None,
    search: Search = search_here,
) -> list[Signal]:
    """`on_progress` is given the number of samples just searched. `search` must keep their order."""
    sightings: list[Sighting] = []
    for segment in recording.segments:
        linker = Linker(model.card, OVERLAP_SAMPLES, recording.sample_rate_hz, segment.center_hz)
        stretches = cut_stretches(recording, segment)
        for stretch, searched in zip(stretches, search(stretches, model), strict=True):
            sightings += (each for findings in searched.findings for each in linker.add(findings))
            if searched.saw_non_finite:
                recording.note_non_finite()
            on_progress(stretch.sample_count)
        sightings += linker.close()
    return sorted((each.signal for each in sightings), key=lambda signal: (signal.start_sample, signal.band))
