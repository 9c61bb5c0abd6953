"""A scorecard as tables for the terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from modsense.reports.scorecard import Accuracy, Confusion, Scorecard
from modsense.reports.units import printable

MOST_MATRIX_COLUMNS = 12  # more do not fit a terminal
LISTED_MISTAKES = 10


def scorecard_tables(card: Scorecard) -> list[RenderableType]:
    calibration = card.calibration
    summary = (
        f"{printable(card.title)}\n"
        f"Accuracy {card.accuracy:.1%} of {card.frames:,} frames (95% interval {_interval(card)})\n"
        f"Calibration error {calibration.expected_error:.1%}, log loss {calibration.log_loss:.3f}"
    )
    parts: list[RenderableType] = [Text(summary)]
    if card.per_snr:
        parts.append(_accuracies("SNR, dB", ((f"{each.snr_db:g}", each) for each in card.per_snr)))
    parts.append(_accuracies("Class", ((each.label, each) for each in card.per_class)))
    show = _matrix if len(card.answers) <= MOST_MATRIX_COLUMNS else _mistakes
    return parts + [show(card, confusion) for confusion in card.confusions]


def _interval(result: Accuracy) -> str:
    return "{:.1%} to {:.1%}".format(*result.interval)


def _accuracies(heading: str, rows: Iterable[tuple[str, Accuracy]]) -> Table:
    table = text_table(heading, "Frames", "Accuracy", "95% interval")
    for name, each in rows:
        table.add_row(Text(printable(name)), f"{each.frames:,}", f"{each.accuracy:.1%}", _interval(each))
    return table


def _matrix(card: Scorecard, confusion: Confusion) -> Table:
    table = text_table("Truth", *card.answers)
    table.title = f"Answers {where(confusion)}, % of each class"
    for name, counts in zip(card.classes, confusion.counts, strict=True):
        shares = (f"{100 * count / sum(counts):.0f}" if count else "." for count in counts)
        table.add_row(Text(printable(name)), *shares)
    return table


def _mistakes(card: Scorecard, confusion: Confusion) -> Table:
    table = text_table("Truth", "Answer", "Frames", "Of its class")
    table.title = f"Commonest mistakes {where(confusion)}"
    mistakes = [
        (count, truth, answer, sum(counts))
        for truth, counts in zip(card.classes, confusion.counts, strict=True)
        for answer, count in zip(card.answers, counts, strict=True)
        if count and truth != answer
    ]
    for count, truth, answer, total in sorted(mistakes, reverse=True)[:LISTED_MISTAKES]:
        table.add_row(Text(printable(truth)), Text(printable(answer)), f"{count:,}", f"{count / total:.0%}")
    return table


def where(confusion: Confusion) -> str:
    return "over all frames" if confusion.snr_db is None else f"at {confusion.snr_db:g} dB"


def text_table(first_heading: str, *number_headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0, title_justify="left", min_width=48)
    table.add_column(first_heading, overflow="fold")
    for heading in number_headings:
        table.add_column(Text(printable(heading)), justify="right", overflow="fold")
    return table
