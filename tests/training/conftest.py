"""A small data set that any network learns in seconds."""

import sys

import numpy as np
import pytest

from modsense.cli.main import main
from modsense.training.settings import Settings
from modsense.training.sources import Source

CYCLES = {"QAM16": 0.02, "=slow": 0.1, "fast": 0.3}  # a sample, of each class's tone


def write_tones(path, count=300, *, cycles=CYCLES, length=32, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % len(cycles)
    snr_db = np.where(np.arange(count) // len(cycles) % 2, 10, -10)
    turns = rng.random((count, 1)) + np.array([*cycles.values()])[labels, None] * np.arange(length)
    noise = (rng.normal(size=turns.shape) + 1j * rng.normal(size=turns.shape)) / np.sqrt(2)
    frames = np.exp(2j * np.pi * turns) + noise * 10 ** (-snr_db[:, None] / 20)
    np.savez(path, frames=frames.astype("c8"), labels=labels, classes=[*cycles], snr_db=snr_db)
    return path


@pytest.fixture(name="write_tones", scope="session")
def tone_writer():
    return write_tones


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MODSENSE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def tones(tmp_path_factory):
    return write_tones(tmp_path_factory.mktemp("data") / "tones.npz")


@pytest.fixture(scope="session")
def on_tones(tones):
    """Settings for a short run on the tones."""

    def settings(**changes):
        usual = {"source": Source(location=str(tones)), "network": "modsense-short", "epochs": 8}
        return Settings(**usual | changes)

    return settings


@pytest.fixture(scope="session")
def tone_run(tones, tmp_path_factory):
    """A finished run, with its model file."""
    run = tmp_path_factory.mktemp("runs") / "tones"
    assert call("train", tones, "--network", "modsense-short", "--epochs", 30, "--out", run) == 0
    return run


def call(*words):
    """The exit status of the program."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["modsense", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            main()
    return ending.value.code


@pytest.fixture(name="call", scope="session")
def caller():
    return call
