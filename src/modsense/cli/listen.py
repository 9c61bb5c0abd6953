"""`modsense listen`: a live receiver."""

import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import Event
from types import FrameType
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from modsense.cli.options import FormatOption, FrequencyOption, ModelOption, RateOption
from modsense.errors import UsageError

if TYPE_CHECKING:
    from modsense.reports.results import TimedSighting


def listen(
    address: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE", help="rtl_tcp://HOST:PORT, zmq://HOST:PORT, or - for standard input."
        ),
    ],
    sample_rate_hz: RateOption = None,
    center_hz: FrequencyOption = None,
    gain: Annotated[
        str | None, typer.Option(metavar="DB", help="rtl_tcp's tuner gain in dB, or auto.")
    ] = None,
    sample_format: FormatOption = None,
    model_path: ModelOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON a report.")] = False,
) -> None:
    """Name the signals that a receiver hears, until Ctrl-C.

    Example: modsense listen rtl_tcp://127.0.0.1:1234 --freq 433.92M --rate 1.024M
    """
    with _stop_on_interrupt() as stop:
        from modsense.cli.terminal import notify
        from modsense.models.model import load_model
        from modsense.recordings.live.addresses import open_source
        from modsense.reports.json_lines import sighting_line
        from modsense.workflows import listening

        source = open_source(
            address,
            sample_rate_hz=sample_rate_hz,
            center_hz=center_hz,
            gain_db=_parse_gain(gain),
            sample_format=sample_format,
        )
        sightings = listening.listen(
            source, load_model(model_path), center_hz=center_hz, stop=stop, notify=notify
        )
        if as_json:
            for sighting in sightings:
                print(sighting_line(sighting), flush=True)
        else:
            _show_table(sightings)


def _parse_gain(text: str | None) -> float | Literal["auto"] | None:
    if text is None:
        return None
    if text.lower() == "auto":
        return "auto"
    try:
        return float(text.lower().removesuffix("db"))
    except ValueError:
        raise UsageError(f"--gain must be a number of dB or auto, got {text!r}") from None


def _show_table(sightings: "Iterable[TimedSighting]") -> None:
    from rich.live import Live

    from modsense.cli.terminal import results_console
    from modsense.reports.live_table import LOG_HEADER, LiveTable, log_row

    console = results_console()
    if not console.is_interactive:
        print(LOG_HEADER, flush=True)
        for sighting in sightings:
            print(log_row(sighting), flush=True)
        return
    table = LiveTable()
    with Live(table, console=console, redirect_stderr=sys.stderr.isatty()):
        for sighting in sightings:
            table.add(sighting)


@contextmanager
def _stop_on_interrupt() -> Iterator[Event]:
    """The first Ctrl-C or SIGTERM asks for a clean stop; a second one ends the program at once."""
    stop = Event()

    def request_stop(number: int, _frame: FrameType | None) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop.set()

    previous = {number: signal.signal(number, request_stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
