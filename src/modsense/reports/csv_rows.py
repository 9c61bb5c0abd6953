"""One CSV row a signal, safe to open in a spreadsheet."""

import csv
import re
from dataclasses import fields
from typing import TextIO

from modsense.reports.results import Result
from modsense.signals import Signal

_PLAIN_FIELDS = [field.name for field in fields(Signal) if field.name not in ("band", "candidates")]
_CANDIDATE_COLUMNS = [f"candidate_{rank}{part}" for rank in (1, 2, 3) for part in ("", "_confidence")]
COLUMNS = [
    *("path", "member", "channel", "sample_rate_hz", "center_hz"),
    *_PLAIN_FIELDS,
    *("band_low", "band_high"),
    *_CANDIDATE_COLUMNS,
]

# Where a cell could begin: some spreadsheets split at semicolons or tabs.
_FORMULA_START = re.compile(r"^(?=[\t\r])|(?:^|(?<=[;\t\r\n]))(?=[ \"]*[=+\-@])")


class CsvWriter:
    def __init__(self, stream: TextIO) -> None:
        self._writer = csv.DictWriter(stream, COLUMNS)
        self._writer.writeheader()

    def write(self, result: Result) -> None:
        for channel, signals in enumerate(result.channels):
            for signal in signals:
                row = {
                    "path": result.path,
                    "member": result.member,
                    "channel": channel,
                    "sample_rate_hz": result.sample_rate_hz,
                    "center_hz": result.center_at(signal.start_sample),
                    "band_low": signal.band[0],
                    "band_high": signal.band[1],
                }
                row |= {name: getattr(signal, name) for name in _PLAIN_FIELDS}
                cells = (cell for each in signal.candidates for cell in (each.modulation, each.confidence))
                row |= zip(_CANDIDATE_COLUMNS, cells, strict=False)
                self._writer.writerow({column: _as_text(value) for column, value in row.items()})


def _as_text(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula. Numbers stay numbers."""
    return _FORMULA_START.sub("'", value) if isinstance(value, str) else value
