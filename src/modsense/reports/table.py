"""Signals as a table that fits 80 columns."""

from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from modsense.recordings.recording import Origin
from modsense.reports.cells import describe
from modsense.reports.emitters import gather
from modsense.reports.results import Result
from modsense.reports.units import engineering, printable
from modsense.signals import Signal

_ORIGINS = {
    Origin.OPTION: "as given",
    Origin.METADATA: "from the metadata",
    Origin.HEADER: "from the header",
    Origin.NAME: "from the name",
}


def signal_table(signals: Iterable[Signal], *, each: bool = False) -> Table:
    """One row for an emitter's repeated bursts, with their count; with `each`, one row a signal."""
    groups = [[signal] for signal in signals] if each else gather(signals)
    rows = [describe(group) for group in groups]
    if any(len(group) > 1 for group in groups):
        rows = [row | {"Count": str(len(group))} for row, group in zip(rows, groups, strict=True)]
    return table_of(rows)


def table_of(rows: Sequence[Mapping[str, str]]) -> Table:
    """Rows of cells by heading. When room is short the label folds, and no number is cut."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    for heading in rows[0] if rows else ():
        if heading == "Modulation":
            table.add_column(heading, style="bold", overflow="fold")
        else:
            table.add_column(heading, justify="right", no_wrap=True)
    for row in rows:
        # Text, because Rich would read brackets in a plain string as markup.
        table.add_row(*map(Text, row.values()))
    return table


def print_result(console: Console, result: Result, *, each: bool = False) -> None:
    title = result.path if result.member is None else f"{result.path}: {result.member}"
    console.print(Text(printable(title), style="bold"), soft_wrap=True)
    console.print(Text(_tuning(result), style="dim"))
    for channel, signals in enumerate(result.channels):
        if len(result.channels) > 1:
            console.print(Text(f"Channel {channel}"))
        console.print(signal_table(signals, each=each) if signals else Text("No signal found."))
    console.print()


def _tuning(result: Result) -> str:
    rate, center = "Rate unknown (give --rate)", "centre unknown (give --freq)"
    if result.sample_rate_hz is not None and result.rate_origin:
        rate = f"Rate {engineering(result.sample_rate_hz, 'S/s', digits=9)} {_ORIGINS[result.rate_origin]}"
    if result.center_hz is not None and result.center_origin:
        center = f"centre {engineering(result.center_hz, 'Hz', digits=10)} {_ORIGINS[result.center_origin]}"
    tunings = {segment.center_hz for segment in result.segments} - {None}
    return f"{rate}; {center}" + (f", first of {len(tunings)}" if len(tunings) > 1 else "")
