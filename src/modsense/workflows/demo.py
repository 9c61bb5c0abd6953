"""Make a busy band, save it, classify it, and set the result beside the truth."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from modsense.errors import RecordingError
from modsense.pipeline import classify
from modsense.signals import Signal
from modsense.synthesis.bands import drone_band, shared_area
from modsense.synthesis.scenes import Transmission

SAMPLE_RATE_HZ = 20e6
CENTER_HZ = 2.44e9
FULL_SCALE = 100  # in the noise's standard deviations


@dataclass(frozen=True)
class Demo:
    recording: Path
    signals: list[Signal]
    sent: list[str | None]  # for each signal, the modulation that was really there
    missed: list[str]


def run_demo(folder: Path, seed: int) -> Demo:
    iq, transmissions = drone_band(np.random.default_rng(seed))
    recording = folder / "demo.sigmf-meta"
    metadata = {
        "global": {
            "core:datatype": "cf32_le",
            "core:sample_rate": SAMPLE_RATE_HZ,
            "core:version": "1.2.5",
            "core:description": "Synthetic drone links and other traffic",
        },
        "captures": [{"core:sample_start": 0, "core:frequency": CENTER_HZ}],
        "annotations": [],
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (iq / FULL_SCALE).astype("<c8").tofile(recording.with_suffix(".sigmf-data"))
        recording.write_text(json.dumps(metadata, indent=2), encoding="utf-8")
    except OSError as error:
        raise RecordingError(f"{folder}: {error.strerror}; choose another folder with --out") from error
    signals = classify(recording)
    sources = [source_of(signal, transmissions) for signal in signals]
    missed = [each.modulation for each in transmissions if not any(each is source for source in sources)]
    return Demo(recording, signals, [source.modulation if source else None for source in sources], missed)


def source_of(signal: Signal, transmissions: list[Transmission]) -> Transmission | None:
    """The transmission that a reported signal stands for, if any."""
    box = signal.start_sample, signal.sample_count, signal.band
    inside = [each for each in transmissions if shared_area(each, *box) > 0.5]
    return min(inside, key=lambda each: abs(sum(each.band) - sum(signal.band)), default=None)
