import csv
import io
import json
from datetime import UTC, datetime

import pytest

from modsense.recordings import Segment
from modsense.reports.csv_rows import CsvWriter
from modsense.reports.json_lines import result_line, sighting_line
from modsense.reports.results import Failure, Result, TimedSighting
from modsense.signals import Sighting

SEGMENTS = (Segment(0, 1000, 433e6), Segment(1000, 1000, 868e6))


def rows_of(result):
    stream = io.StringIO(newline="")
    CsvWriter(stream).write(result)
    stream.seek(0)
    return list(csv.DictReader(stream))


def test_csv_keeps_numbers_as_numbers_and_unknowns_empty(make_signal):
    channels = ((make_signal(),), (make_signal(1000, (-0.3, -0.2), modulation=None),))
    first, second = rows_of(Result('a,"b".cu8', channels, SEGMENTS, 1e6))
    assert (first["path"], first["power_dbfs"], first["candidate_2"]) == ('a,"b".cu8', "-12.5", "MSK")
    assert (second["channel"], second["modulation"], float(second["offset_hz"])) == ("1", "", -250e3)
    assert [float(row["center_hz"]) for row in (first, second)] == [433e6, 868e6]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\tx", "\rx"])
def test_csv_text_is_never_a_formula(make_signal, text):
    (row,) = rows_of(Result(text, ((make_signal(modulation=text),),), SEGMENTS))
    assert row["path"] == row["modulation"] == "'" + text


def test_csv_is_safe_where_semicolons_separate_cells(make_signal):
    assert rows_of(Result("a;=1+1;b-c", ((make_signal(),),), SEGMENTS))[0]["path"] == "a;'=1+1;b-c"


def test_json_lines(make_signal):
    line = json.loads(result_line(Result("é\n.cu8", ((make_signal(rate_hz=None),),), SEGMENTS)))
    (signal,) = line["signals"]
    assert (line["path"], line["sample_rate_hz"], signal["start_s"]) == ("é\n.cu8", None, None)
    assert (signal["band"], signal["candidates"][1]) == (
        [0.1, 0.2],
        {"modulation": "MSK", "confidence": 0.06},
    )
    assert json.loads(result_line(Failure("x", "is empty"))) == {"path": "x", "error": "x: is empty"}


def test_a_live_line_has_a_utc_time(make_signal):
    time = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
    line = json.loads(sighting_line(TimedSighting(time, Sighting(7, make_signal(), final=False))))
    assert (datetime.fromisoformat(line["time"]), line["id"], line["final"]) == (time, 7, False)
