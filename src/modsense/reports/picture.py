"""Spectrograms with a labelled box round each signal."""

import io
import math
import warnings
from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from modsense.reports.cells import describe
from modsense.reports.label_layout import Box, place_labels
from modsense.reports.palette import SPECTROGRAM, colour_of
from modsense.reports.subject import Scale, Subject
from modsense.reports.units import engineering, printable
from modsense.signals import Signal

# The layout is in pixels, so that every cell of the spectrogram gets at least one.
_DPI = 100
_PANEL = (1280, 660)
_PLOT = Box(90, 85, 1170, 615)
_BOX_MARGIN = 3  # keeps the outline off a thin signal
_LABEL_POINTS = 8
_LABEL_CHARACTER = (8, 15)
_MOST_LABELS = 500
_TITLE_CHARACTERS = 90


class Picture(Figure):
    """A figure that a notebook shows without pyplot."""

    def encoded(self, file_format: str) -> bytes:
        stream = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            self.savefig(stream, format=file_format, dpi=_DPI)
        return stream.getvalue()

    def _repr_png_(self) -> bytes:
        return self.encoded("png")


def draw(subjects: Sequence[Subject]) -> Picture:
    """One panel a subject, from the top down. Its axes are in the subject's own units, such as s and Hz."""
    width, height = _PANEL[0], _PANEL[1] * len(subjects)
    picture = Picture(figsize=(width / _DPI, height / _DPI), dpi=_DPI)
    for position, subject in enumerate(subjects, start=1):
        bottom = height - position * _PANEL[1] + _PLOT.bottom
        axes = picture.add_axes(
            (_PLOT.left / width, bottom / height, _PLOT.width / width, _PLOT.height / height)
        )
        _draw_spectrogram(axes, subject)
        labelled = _draw_signals(axes, subject)
        _draw_captions(axes, subject, labelled)
    return picture


def _draw_spectrogram(axes: Axes, subject: Subject) -> None:
    overview = subject.overview.pooled(int(_PLOT.width), int(_PLOT.height))
    time, frequency = subject.time, subject.frequency
    black, white = overview.contrast_dbfs()
    image = axes.imshow(
        overview.levels_dbfs.T,
        cmap=LinearSegmentedColormap.from_list("spectrogram", SPECTROGRAM),
        vmin=black,
        vmax=white,
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        extent=(0, time(overview.span_samples), frequency(overview.band[0]), frequency(overview.band[1])),
    )
    axes.set(xlim=(0, time(subject.recording.sample_count)), facecolor=SPECTROGRAM[0], autoscale_on=False)
    axes.grid(False)
    axes.spines[:].set_visible(False)  # they would cover a burst at the very edge
    breaks = [time(sample) for sample in subject.breaks]
    axes.vlines(breaks, *axes.get_ylim(), colors="white", linestyles="dotted", linewidths=0.8)
    _name_axis(axes.xaxis, time)
    _name_axis(axes.yaxis, frequency)
    axes.figure.colorbar(image, cax=axes.inset_axes((1.015, 0, 0.013, 1)), label="Peak density (dBFS/fs)")


def _name_axis(axis: Axis, scale: Scale) -> None:
    unit, factor = scale.unit, 1.0
    if unit in ("s", "Hz"):
        largest = float(np.abs(axis.get_view_interval()).max())
        number, unit = engineering(largest, unit).split()
        factor = 10.0 ** round(math.log10(largest / float(number)))
    axis.set_major_formatter(lambda value, _position: f"{value / factor:.11g}")
    axis.set_label_text(f"{scale.name} ({unit})")


def _draw_signals(axes: Axes, subject: Subject) -> int:
    """Returns how many of them there was room to label."""
    boxes = [_boxes(signal, subject) for signal in subject.ranked]
    colours = [colour_of(signal.family) for signal in subject.ranked]
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    origin, step = np.array([left, bottom]), np.array([right - left, top - bottom]) / _PLOT.size
    axes.add_collection(
        PolyCollection(
            [origin + step * box.corners for parts in boxes for box in parts],
            edgecolors=[colour for parts, colour in zip(boxes, colours, strict=True) for _ in parts],
            facecolors="none",
            linewidths=1.1,
        )
    )
    labels = [describe([signal])["Modulation"] for signal in subject.ranked[:_MOST_LABELS]]
    sizes = [(_LABEL_CHARACTER[0] * len(label) + 4, _LABEL_CHARACTER[1]) for label in labels]
    places = place_labels(sizes, [parts[0] for parts in boxes], Box(0, 0, *_PLOT.size))
    for label, colour, place in zip(labels, colours, places, strict=False):
        if place:
            x, y = origin + step * (place.left + 2, (place.bottom + place.top) / 2)
            axes.text(
                x,
                y,
                label,
                size=_LABEL_POINTS,
                va="center_baseline",
                color="black",
                bbox={"facecolor": colour, "linewidth": 0, "pad": 1},
                clip_on=True,
                parse_math=False,
            )
    return sum(place is not None for place in places)


def _boxes(signal: Signal, subject: Subject) -> list[Box]:
    """In pixels of the plot. A signal that wraps round the edge of the band has two, the larger first."""
    lowest, highest = subject.overview.band
    across, up = _PLOT.width / subject.recording.sample_count, _PLOT.height / (highest - lowest)
    low, high = signal.band
    parts = [(low, min(high, 0.5)), (-0.5, high - 1)] if high > 0.5 else [(low, high)]
    return [
        Box(
            max(1, signal.start_sample * across - _BOX_MARGIN),
            max(1, (bottom - lowest) * up - _BOX_MARGIN),
            min(_PLOT.width - 1, (signal.start_sample + signal.sample_count) * across + _BOX_MARGIN),
            min(_PLOT.height - 1, (top - lowest) * up + _BOX_MARGIN),
        )
        for bottom, top in sorted(parts, key=lambda part: part[0] - part[1])
    ]


def _draw_captions(axes: Axes, subject: Subject, labelled: int) -> None:
    title, count = subject.title, len(subject.signals)
    if len(title) > _TITLE_CHARACTERS:
        title = "..." + title[-_TITLE_CHARACTERS:]
    axes.set_title(title, loc="left", size=11, pad=10, parse_math=False)
    tally = f"{count:,} signal{'' if count == 1 else 's'}"
    tally += f", {labelled} labelled" if labelled < count else ""
    axes.set_title(tally, loc="right", size=10, pad=10)
    families = Counter(signal.family for signal in subject.signals)
    keys = [
        Patch(color=colour_of(family), label=f"{printable(family or 'unknown')} ({members:,})")
        for family, members in families.most_common()
    ]
    if keys:
        legend = axes.legend(
            handles=keys,
            loc="upper center",
            bbox_to_anchor=(0.5, -0.09),
            ncols=11,
            frameon=False,
            fontsize=9,
            handlelength=1,
            handletextpad=0.4,
            columnspacing=1.2,
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
