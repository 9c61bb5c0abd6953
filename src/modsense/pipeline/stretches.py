"""A recording cut into stretches of whole windows, so that several processes can search it."""

from dataclasses import dataclass

from modsense.detection.windows import OVERLAP_SHARE, WINDOW_SAMPLES, Windows
from modsense.models.model import Model
from modsense.pipeline.findings import MEMORY_WINDOWS, Findings, Searcher
from modsense.recordings.recording import Recording, Segment

OVERLAP_SAMPLES = int(WINDOW_SAMPLES * OVERLAP_SHARE)
STRETCH_SAMPLES = MEMORY_WINDOWS * (WINDOW_SAMPLES - OVERLAP_SAMPLES)


@dataclass(frozen=True)
class Stretch:
    recording: Recording
    start_sample: int
    sample_count: int  # less what its last window shares with the next stretch
    is_last: bool


@dataclass(frozen=True)
class Searched:
    findings: list[Findings]
    saw_non_finite: bool


def cut_stretches(recording: Recording, segment: Segment) -> list[Stretch]:
    """Their windows are the very ones that a stream of the segment would have."""
    stop = segment.start_sample + segment.sample_count
    *starts, last = range(segment.start_sample, stop - OVERLAP_SAMPLES + 1, STRETCH_SAMPLES) or [
        segment.start_sample
    ]
    whole = [Stretch(recording, start, STRETCH_SAMPLES, is_last=False) for start in starts]
    return [*whole, Stretch(recording, last, stop - last, is_last=True)]


def search_stretch(stretch: Stretch, model: Model) -> Searched:
    windows, searcher = Windows(WINDOW_SAMPLES, stretch.start_sample), Searcher(model)
    read_samples = stretch.sample_count + (0 if stretch.is_last else OVERLAP_SAMPLES)
    chunks = stretch.recording.chunks(Segment(stretch.start_sample, read_samples, None))
    findings = [searcher.search(window) for chunk in chunks for window in windows.push(chunk)]
    if stretch.is_last:
        findings.append(searcher.search(windows.flush()))
    return Searched(findings, stretch.recording.saw_non_finite)
