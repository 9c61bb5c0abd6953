"""`modsense demo`: a first result with no recording at hand."""

from pathlib import Path
from typing import Annotated

import typer


def demo(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to save it.")] = Path("modsense-demo"),
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives other data and noise.")] = 0,
) -> None:
    """Synthesise a busy band, classify it, and show the result beside the truth.

    Example: modsense demo --seed 7
    """
    from modsense.cli.terminal import notify, results_console
    from modsense.reports.cells import describe
    from modsense.reports.table import table_of
    from modsense.workflows.demo import run_demo

    result = run_demo(out, seed)
    rows = [
        describe([each]) | {"Sent": sent or "-"}
        for each, sent in zip(result.signals, result.sent, strict=True)
    ]
    console = results_console()
    console.print(table_of(rows))
    if result.missed:
        console.print(f"Missed: {', '.join(result.missed)}")
    notify(f"saved the recording as {result.recording}")
    for message in result.messages:
        notify(message)
