"""What a live receiver hears: a table that redraws itself, or plain rows for a log."""

from collections import deque

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from modsense.reports.cells import describe
from modsense.reports.emitters import gather
from modsense.reports.results import TimedSighting
from modsense.reports.table import table_of

REMEMBERED_SIGNALS = 500

_LOG_WIDTHS = {
    "UTC": 8,
    "Length": 9,
    "Frequency": 12,
    "Width": 9,
    "SNR": 6,
    "Modulation": 12,
    "Sure": 4,
    "Baud": 5,
    "State": 6,
}
LOG_HEADER = " ".join(heading.rjust(width) for heading, width in _LOG_WIDTHS.items())


def log_row(timed: TimedSighting) -> str:
    cells = describe([timed.sighting.signal])
    cells |= {"UTC": f"{timed.time:%H:%M:%S}", "State": "ended" if timed.sighting.final else "on air"}
    return " ".join(cells[heading].rjust(width) for heading, width in _LOG_WIDTHS.items())


class LiveTable:
    """Signals on the air, then the emitters of the latest finished ones, newest first."""

    def __init__(self) -> None:
        self._on_air: dict[int, TimedSighting] = {}
        self._ended: deque[TimedSighting] = deque(maxlen=REMEMBERED_SIGNALS)

    def add(self, timed: TimedSighting) -> None:
        if timed.sighting.final:
            self._on_air.pop(timed.sighting.id, None)
            self._ended.append(timed)
        else:
            self._on_air[timed.sighting.id] = timed

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        # Copies, because Rich draws from a thread of its own.
        on_air, ended = list(self._on_air.values()), self._ended.copy()
        times = {timed.sighting.signal: timed.time for timed in ended}
        groups = sorted(gather(times), key=lambda group: times[group[-1]], reverse=True)
        entries = [("on air", [timed.sighting.signal]) for timed in on_air]
        entries += [(f"{times[group[-1]]:%H:%M:%S}", group) for group in groups]
        rows = []
        for when, group in entries[: max(options.size.height - 4, 1)]:
            cells = describe(group)
            del cells["Start"]
            rows.append({"Last UTC": when, **cells, "Count": str(len(group))})
        yield table_of(rows) if rows else Text("No signal yet.")
