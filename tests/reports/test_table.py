import io
from datetime import UTC, datetime

import pytest
from rich.console import Console

from modsense.recordings.recording import Origin, Segment
from modsense.reports.emitters import gather
from modsense.reports.live_table import REMEMBERED_SIGNALS, LiveTable, log_row
from modsense.reports.results import Result, TimedSighting
from modsense.reports.table import print_result, signal_table
from modsense.reports.units import engineering
from modsense.signals import Sighting

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)


def lines_of(renderable):
    console = Console(file=io.StringIO(), width=80)
    console.print(renderable)
    return [" ".join(line.split()) for line in console.file.getvalue().splitlines()]


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (2.4e6, "Hz", "2.4 MHz"),
        (999_960, "Hz", "1 MHz"),
        (-12_345, "Hz", "-12.3 kHz"),
        (0.3, "Hz", "0.3 Hz"),
        (0, "s", "0 s"),
        (1e-3, "s", "1 ms"),
        (0.000_25, "s", "250 us"),
        (7200, "s", "7200 s"),
    ],
)
def test_engineering_units(value, unit, text):
    assert engineering(value, unit) == text


def test_bursts_of_one_emitter_share_a_row(make_signal):
    bursts = [make_signal(1000 * n, band=(0.1 + n / 1000, 0.2)) for n in range(3)]
    assert lines_of(signal_table(bursts))[2:] == ["0 s 500 us 433.15 MHz 99 kHz 20 dB GMSK 90% 9.6k 3"]
    assert len(lines_of(signal_table(bursts, each=True))[2:]) == 3


def test_other_emitters_keep_their_own_rows(make_signal):
    signals = [
        make_signal(),
        make_signal(band=(0.2, 0.3)),
        make_signal(band=(0.149, 0.151)),
        make_signal(center_hz=868e6),
        make_signal(modulation="OOK", family="ask"),
    ]
    assert gather(signals) == [[signal] for signal in signals]


@pytest.mark.parametrize(
    ("changes", "row"),
    [
        ({"center_hz": None}, "100 us 500 us +150 kHz 100 kHz 20 dB GMSK 90% 9.6k"),
        ({"rate_hz": None}, "100 500 +0.1500 fs 0.1 fs 20 dB GMSK 90%"),
        ({"modulation": None}, "100 us 500 us 433.15 MHz 100 kHz 20 dB fsk family 99% 9.6k"),
        ({"modulation": "[red]x[/]"}, "100 us 500 us 433.15 MHz 100 kHz 20 dB [red]x[/] 90% 9.6k"),
    ],
)
def test_a_row_says_only_what_is_known(make_signal, changes, row):
    assert lines_of(signal_table([make_signal(**changes)]))[2:] == [row]


def test_the_widest_values_fit_80_columns(make_signal):
    signal = make_signal(123_456, (0.1, 0.1123), 1e6, 10.4894e9, 12_345, modulation=None, family="chirp")
    assert lines_of(signal_table([signal] * 10_000))[2:] == [
        "123.5 ms 12.3 ms 10.48951 GHz 12.3 kHz 20 dB chirp family 99% 9.6k 10000"
    ]
    assert len(log_row(TimedSighting(NOON, Sighting(0, signal, final=False)))) <= 80


def test_the_heading_gives_origins_and_keeps_a_name_as_text():
    segments = (Segment(0, 9, 433.92e6),)
    result = Result("[b]\x1b[2J:smile:\n.cu8", ((),), segments, 250e3, 433.92e6, Origin.OPTION, Origin.NAME)
    console = Console(file=io.StringIO(), width=80)
    print_result(console, result)
    assert console.file.getvalue().splitlines()[:3] == [
        r"[b]\x1b[2J:smile:\n.cu8",
        "Rate 250 kS/s as given; centre 433.92 MHz from the name",
        "No signal found.",
    ]


def test_the_live_table_shows_a_signal_once_and_forgets_old_ones(make_signal):
    table = LiveTable()
    for _ in range(2):
        table.add(TimedSighting(NOON, Sighting(0, make_signal(0), final=False)))
    assert [line[:6] for line in lines_of(table)[2:]] == ["on air"]
    for number in range(2 * REMEMBERED_SIGNALS):
        table.add(TimedSighting(NOON, Sighting(number, make_signal(number), final=True)))
    (row,) = lines_of(table)[2:]
    assert row.startswith("12:00:00")
    assert row.endswith(f" {REMEMBERED_SIGNALS}")
