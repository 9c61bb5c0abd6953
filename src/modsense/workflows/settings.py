"""The options of a batch."""

from dataclasses import dataclass
from pathlib import Path

from modsense.recordings import Recording, open_recordings
from modsense.recordings.formats import parse_format
from modsense.recordings.recording import check_tuning


@dataclass(frozen=True)
class Settings:
    """What applies to every file of a batch."""

    sample_rate_hz: float | None = None
    center_hz: float | None = None
    sample_format: str | None = None
    model_path: Path | None = None

    def __post_init__(self) -> None:
        check_tuning(self.sample_rate_hz, self.center_hz)
        if self.sample_format is not None:
            parse_format(self.sample_format)

    def open(self, path: str) -> list[Recording]:
        return open_recordings(
            path,
            sample_rate_hz=self.sample_rate_hz,
            center_hz=self.center_hz,
            sample_format=self.sample_format,
        )
