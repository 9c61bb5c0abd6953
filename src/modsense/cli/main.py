"""The `modsense` program: gathers the commands and turns errors into exit codes."""

import atexit
import gc
import sys

import typer

from modsense.cli.classify import classify
from modsense.cli.demo import demo
from modsense.cli.evaluate import evaluate
from modsense.cli.export import export
from modsense.cli.listen import listen
from modsense.cli.networks import networks
from modsense.cli.reproduce import reproduce
from modsense.cli.synth import synth
from modsense.cli.train import train
from modsense.errors import ModsenseError, UsageError

TRAIN_EXTRA = {"filelock", "h5py", "lightning", "numba", "onnx", "onnxscript", "torch"}

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command()(demo)
app.command()(classify)
app.command()(listen)
app.command()(synth)
app.command()(train)
app.command()(evaluate)
app.command()(export)
app.command()(networks)
app.command()(reproduce)


@app.callback()
def describe() -> None:
    """Find the signals in a radio recording or live stream and name the modulation of each."""


def _skip_last_collection() -> None:
    """It would add a fifth to a small file's time. But Triton would print all that was left as leaks."""
    if "triton" not in sys.modules:
        gc.freeze()


def main() -> None:
    atexit.register(_skip_last_collection)
    try:
        app()
    except ModsenseError as error:
        print(f"modsense: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except ModuleNotFoundError as error:
        if error.name not in TRAIN_EXTRA:
            raise
        sys.exit('modsense: this command needs the train extra; in the source folder: pip install ".[train]"')
