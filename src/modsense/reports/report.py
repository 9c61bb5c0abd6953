"""One HTML file that needs nothing else, and stays small whatever it describes."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version

from jinja2 import Environment, PackageLoader
from jinja2.utils import htmlsafe_json_dumps

from modsense.errors import ModsenseError
from modsense.reports.cells import describe
from modsense.reports.closeup import close_up
from modsense.reports.packing import Json, pack_axis, pack_image
from modsense.reports.palette import SPECTROGRAM, colour_of
from modsense.reports.results import Failure, Result
from modsense.reports.subject import Subject, title_of
from modsense.reports.units import engineering, printable
from modsense.signals import Signal

SUMMARY_BYTES = 1_000_000
PAGES_BYTES = 8_500_000
MOST_PAGES = 100
MOST_ROWS = 5000  # a browser sorts this many at once
MOST_CLOSE_UPS = 250
MOST_BREAKS = 200
_TEXT_CHARACTERS = 500
_COMPACT = (",", ":")


def render_report(
    outcomes: Sequence[Result | Failure], subjects_of: Callable[[Result], Sequence[Subject]]
) -> str:
    """A summary row for each channel or failure, and a page for as many channels as there is room for."""
    channels = [
        (outcome, channel)
        for outcome in outcomes
        for channel in range(len(outcome.channels) if isinstance(outcome, Result) else 1)
    ]
    rows = _within(SUMMARY_BYTES, (_summary_row(*each) for each in channels))
    readable = [
        (row, outcome, channel)
        for row, (outcome, channel) in zip(rows, channels, strict=False)
        if isinstance(outcome, Result)
    ]
    chosen = sorted(readable, key=lambda each: not each[0]["count"])[:MOST_PAGES]
    left_bytes = PAGES_BYTES
    for position, (row, result, channel) in enumerate(chosen):
        try:
            row["page"] = _page(subjects_of(result)[channel], result, left_bytes // (len(chosen) - position))
        except ModsenseError as error:
            row["error"] = _clipped(f"could not be read again: {error}")
        left_bytes -= _size(row.get("page", row))

    notes = []
    if len(rows) < len(channels):
        notes.append(f"Left out: the last {len(channels) - len(rows):,} of {len(channels):,} recordings.")
    if len(chosen) < len(readable):
        notes.append(f"Left out: the pages of {len(readable) - len(chosen):,} recordings that are listed.")
    environment = Environment(loader=PackageLoader("modsense.reports", "page"), autoescape=True)
    return environment.get_template("report.html").render(
        title=rows[0]["title"] if len(channels) == 1 else f"{len(channels):,} recordings",
        version=version("modsense"),
        content=_dumps({"recordings": rows, "notes": notes, "shades": SPECTROGRAM}),
    )


def _summary_row(outcome: Result | Failure, channel: int) -> Json:
    if isinstance(outcome, Failure):
        return {"title": _clipped(outcome.path), "error": _clipped(outcome.cause)}
    title = title_of(outcome.path, outcome.member, channel if len(outcome.channels) > 1 else None)
    signals, rate_hz = outcome.channels[channel], outcome.sample_rate_hz
    count = sum(segment.sample_count for segment in outcome.segments)
    labels = Counter((signal.modulation or signal.family or "unknown", signal.family) for signal in signals)
    return {
        "title": _clipped(title),
        "length": engineering(count / rate_hz, "s") if rate_hz else f"{count:,} samples",
        "rate": engineering(rate_hz, "S/s", digits=9) if rate_hz else "unknown",
        "centre": "unknown" if outcome.center_hz is None else engineering(outcome.center_hz, "Hz", digits=10),
        "count": len(signals),
        "labels": [
            [_clipped(label), colour_of(family), members] for (label, family), members in labels.most_common()
        ],
    }


def _page(subject: Subject, result: Result, budget_bytes: int) -> Json:
    """The spectrogram may take a third of the room, and the table half of the rest."""
    cells = budget_bytes // 3
    most_rows = 512 if cells > 500_000 else 256 if cells > 100_000 else 128
    overview = subject.overview.pooled(cells // most_rows, most_rows)
    page: Json = {
        "x": pack_axis(subject.time, 0, subject.recording.sample_count),
        "y": pack_axis(subject.frequency, *overview.band),
        "image": pack_image(overview) | {"span": overview.span_samples},
        "breaks": subject.breaks[:MOST_BREAKS],
    }
    budget_bytes -= _size(page)
    rows = _within(budget_bytes // 2, map(_signal_row, subject.ranked[:MOST_ROWS]))
    budget_bytes -= _size(rows)
    charted = subject.ranked[: min(len(rows), MOST_CLOSE_UPS)]
    close_ups = _within(budget_bytes, (close_up(subject, signal) for signal in charted))

    total = len(subject.signals)
    column = overview.column_samples * subject.time.step
    duration = (
        engineering(column, "s") if subject.time.unit == "s" else f"{overview.column_samples:,} samples"
    )
    notes = [*result.notes, f"Each column of the spectrogram holds the peaks of {duration}."]
    if len(rows) < total:
        notes.append(f"Left out: {total - len(rows):,} of {total:,} signals. --json and --csv list them all.")
    if len(close_ups) < len(rows):
        notes.append(f"Left out: the charts of {len(rows) - len(close_ups):,} of the signals listed.")
    if len(close_ups) < total:
        notes.append("The strongest bursts of each emitter were kept.")
    if len(subject.breaks) > MOST_BREAKS:
        notes.append(f"Left out: the marks of all but the first {MOST_BREAKS} breaks in the recording.")
    return page | {"signals": rows, "closeUps": close_ups, "notes": notes}


def _signal_row(signal: Signal) -> Json:
    """`cells` holds, by heading, the text to show and the value to sort by."""
    texts = describe([signal])
    low, high = signal.band
    values = {
        "Start": signal.start_sample,
        "Length": signal.sample_count,
        "Frequency": signal.frequency_hz or ((low + high) / 2 + 0.5) % 1 - 0.5,
        "Width": high - low,
        "SNR": round(signal.snr_db, 2),
        "Modulation": texts["Modulation"],
        "Sure": round(signal.confidence or signal.family_confidence or 0, 4),
        "Baud": round(signal.symbol_rate_hz or 0, 2),
    }
    return {
        "cells": {heading: [texts[heading], value] for heading, value in values.items()},
        "box": [signal.start_sample, signal.start_sample + signal.sample_count, low, high],
        "family": printable(signal.family or "unknown"),
        "colour": colour_of(signal.family),
        "candidates": [[printable(each.modulation), round(each.confidence, 4)] for each in signal.candidates],
    }


def _within(budget_bytes: int, items: Iterable[Json]) -> list[Json]:
    """As many of the first items as fit."""
    kept = []
    for item in items:
        budget_bytes -= _size(item) + 1
        if budget_bytes < 0:
            break
        kept.append(item)
    return kept


def _clipped(text: str) -> str:
    text = printable(text)
    half = _TEXT_CHARACTERS // 2
    return text if len(text) <= _TEXT_CHARACTERS else f"{text[:half]}...{text[-half:]}"


def _dumps(value: object) -> str:
    return htmlsafe_json_dumps(value, separators=_COMPACT, allow_nan=False)


def _size(value: object) -> int:
    return len(_dumps(value))
