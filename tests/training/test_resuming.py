"""A run that is stopped, or shared among processes, ends as one unbroken process would."""

import csv
import socket
import subprocess
import sys

import pytest
import torch

from modsense.errors import DatasetError, UsageError
from modsense.training.fit import fit
from modsense.training.runs import load_checkpoint
from modsense.training.sources import Source

PROGRAM = """
import sys
from pathlib import Path
from modsense.training.fit import fit
from modsense.training.settings import Settings
fit(Settings.model_validate_json(sys.argv[1]), Path(sys.argv[2]), lambda line: print(line, flush=True))
"""


def interrupt(message):
    if message.startswith("epoch"):
        raise KeyboardInterrupt


def validations(run):
    with (run / "log.csv").open() as file:
        return [
            (row["epoch"], row["validation_loss"]) for row in csv.DictReader(file) if row["validation_loss"]
        ]


def test_a_killed_run_ends_as_an_unbroken_one(on_tones, tmp_path):
    """MAMCA has dropout and batch norms, and Muon has momentum, so any state left out would show."""
    settings = on_tones(network="mamca", epochs=3, batch_frames=3)
    command = [sys.executable, "-c", PROGRAM, settings.model_dump_json(), tmp_path / "killed"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if line.startswith("epoch"))
        process.kill()
    assert load_checkpoint(tmp_path / "killed").unfinished
    messages = []
    fit(settings, tmp_path / "killed", messages.append)
    fit(settings, tmp_path / "whole")
    assert messages[0].startswith("resuming")
    assert validations(tmp_path / "killed") == validations(tmp_path / "whole")
    torch.testing.assert_close(
        *(load_checkpoint(tmp_path / name).weights for name in ("killed", "whole")), rtol=0, atol=0
    )


def test_a_run_killed_before_its_first_checkpoint_starts_again(on_tones, tmp_path):
    for name in (".lock", "log.csv", ".5e1f.part"):
        (tmp_path / name).write_text("")
    fit(on_tones(epochs=1), tmp_path)
    assert load_checkpoint(tmp_path).card.training.frames_seen > 0


def test_a_run_resumes_only_with_its_own_settings_and_data(on_tones, write_tones, tmp_path):
    source = Source(location=str(write_tones(tmp_path / "own.npz")))
    with pytest.raises(KeyboardInterrupt):
        fit(on_tones(source=source, epochs=20), tmp_path / "run", interrupt)
    with pytest.raises(UsageError, match=r"already exists with epochs 20\.0, seed 0;"):
        fit(on_tones(source=source, epochs=30, seed=1), tmp_path / "run")
    write_tones(tmp_path / "own.npz", 330)
    with pytest.raises(DatasetError, match="has changed"):
        fit(on_tones(source=source, epochs=20), tmp_path / "run")


def test_two_processes_learn_what_one_does(on_tones, tmp_path):
    """This network has neither dropout nor batch norms, which would depend on how a batch is shared."""
    settings = on_tones(
        network="petcgdnn", preset="mobileamct", epochs=1, batch_frames=20, augmentation="phase"
    )
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "train.py").write_text(PROGRAM)
    launcher = f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"
    command = [
        sys.executable,
        *launcher.split(),
        tmp_path / "train.py",
        settings.model_dump_json(),
        tmp_path / "two",
    ]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=600).stdout
    assert output.count("training petcgdnn") == 1
    fit(settings, tmp_path / "one")
    # A step moves a weight by up to 4e-3.
    torch.testing.assert_close(
        *(load_checkpoint(tmp_path / name).weights for name in ("two", "one")), rtol=0, atol=4e-4
    )
