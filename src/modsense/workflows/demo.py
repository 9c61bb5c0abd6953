"""Make a busy band, save it, classify it, and set the result beside the truth."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from modsense.dsp.spectra import Iq
from modsense.errors import RecordingError, UsageError
from modsense.models.model import load_model
from modsense.reports.results import Failure
from modsense.signals import Signal
from modsense.synthesis.bands import drone_band, shared_area
from modsense.synthesis.scenes import Transmission
from modsense.workflows.batch import classify_file
from modsense.workflows.evidence import Evidence
from modsense.workflows.settings import Settings

SAMPLE_RATE_HZ = 20e6
CENTER_HZ = 2.44e9
FULL_SCALE = 100  # in the noise's standard deviations
DESCRIPTION = "Synthetic drone links and other traffic"


@dataclass(frozen=True)
class Demo:
    recording: Path
    signals: list[Signal]
    sent: list[str | None]  # for each signal, the modulation that was really there
    missed: list[str]
    messages: list[str]  # on the picture and the report


def run_demo(folder: Path, seed: int) -> Demo:
    iq, transmissions = drone_band(np.random.default_rng(seed))
    recording = folder / "demo.sigmf-meta"
    evidence = Evidence(folder / "demo.png", folder / "demo.html")
    try:
        _check_ours(recording, evidence)
        _save(iq, recording)
    except OSError as error:
        raise RecordingError(f"{folder}: {error.strerror}; choose another folder with --out") from error
    (result,) = classify_file(str(recording), Settings(), load_model())
    if isinstance(result, Failure):
        raise RecordingError(result.message)
    signals = list(result.channels[0])
    sources = [source_of(signal, transmissions) for signal in signals]
    sent = [source.modulation if source else None for source in sources]
    missed = [each.modulation for each in transmissions if not any(each is source for source in sources)]
    return Demo(recording, signals, sent, missed, evidence.save([result], Settings()))


def _check_ours(recording: Path, evidence: Evidence) -> None:
    """Only an earlier demo may be overwritten."""
    if recording.is_file() and DESCRIPTION.encode() in recording.read_bytes():
        return
    for path in (recording, recording.with_suffix(".sigmf-data"), *evidence.paths):
        if path.exists():
            raise UsageError(f"{path} is not from an earlier demo; choose another folder with --out")


def _save(iq: Iq, recording: Path) -> None:
    metadata = {
        "global": {
            "core:datatype": "cf32_le",
            "core:sample_rate": SAMPLE_RATE_HZ,
            "core:version": "1.2.5",
            "core:description": DESCRIPTION,
        },
        "captures": [{"core:sample_start": 0, "core:frequency": CENTER_HZ}],
        "annotations": [],
    }
    recording.parent.mkdir(parents=True, exist_ok=True)
    recording.write_text(json.dumps(metadata, indent=2), encoding="utf-8")
    (iq / FULL_SCALE).astype("<c8").tofile(recording.with_suffix(".sigmf-data"))


def source_of(signal: Signal, transmissions: list[Transmission]) -> Transmission | None:
    """The transmission that a reported signal stands for, if any."""
    box = signal.start_sample, signal.sample_count, signal.band
    inside = [each for each in transmissions if shared_area(each, *box) > 0.5]
    return min(inside, key=lambda each: abs(sum(each.band) - sum(signal.band)), default=None)
