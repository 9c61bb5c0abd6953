"""The picture of `--plot`, from Python."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from modsense.pipeline.isolation import segment_of, signal_rate_hz
from modsense.pipeline.sources import Source, as_recording
from modsense.reports.subject import Subject
from modsense.signals import Signal

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(
    source: Source,
    signals: Iterable[Signal] = (),
    *,
    sample_rate_hz: float | None = None,
    center_hz: float | None = None,
    sample_format: str | None = None,
) -> "Figure":
    """The spectrogram of `source` with a labelled box round each signal, on axes in seconds and hertz.

    A rate or a centre that was given to `classify` is taken from the signals, and need not be given again.
    """
    from modsense.reports.picture import draw

    signals = list(signals)
    recording = as_recording(source, sample_format=sample_format)
    for signal in signals:
        segment_of(recording, signal)
    if signals:
        first = signals[0]
        if sample_rate_hz is None:
            sample_rate_hz = signal_rate_hz(first)
        is_retuned = len({segment.center_hz for segment in recording.segments}) > 1
        if center_hz is None and first.frequency_hz is not None and not is_retuned:
            center_hz = first.frequency_hz - (first.offset_hz or 0)
    return draw(
        [Subject(as_recording(recording, sample_rate_hz=sample_rate_hz, center_hz=center_hz), signals)]
    )
