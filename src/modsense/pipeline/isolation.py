"""The samples of one reported signal, read again from its recording a block at a time."""

import math
from dataclasses import dataclass

import numpy as np
import scipy.fft

from modsense.detection.isolation import Band, Excerpt
from modsense.dsp.spectra import Iq, tone
from modsense.errors import UsageError
from modsense.pipeline.sources import Source, as_recording
from modsense.recordings import Recording, Segment
from modsense.signals import Signal

BAND_SHARE = 0.25
BLOCK_CYCLES = 256  # a block lasts this many times the band's inverse, so the filter settles in its margins
LONGEST_BLOCK_SAMPLES = 1 << 21
FEWEST_CYCLES = 100  # a narrower filter would smear a short carrier's start and end


@dataclass(frozen=True, eq=False)
class Isolated:
    """A signal moved to zero frequency, filtered and resampled, at its recorded level.

    `iq[k]` lies at sample `start_sample + k / relative_rate` of the recording.
    """

    iq: Iq
    start_sample: int
    relative_rate: float
    sample_rate_hz: float | None


def isolate(
    source: Source,
    signal: Signal,
    *,
    band_share: float = BAND_SHARE,
    max_samples: int | None = None,
    sample_format: str | None = None,
) -> Isolated:
    """The samples of a signal that `classify` found in `source`, with its band filling about `band_share`.

    `max_samples` keeps only the start of a long signal.
    """
    if not 0 < band_share <= 1:
        raise UsageError(f"band_share must be above 0 and at most 1, got {band_share}")
    if max_samples is not None and max_samples < 1:
        raise UsageError(f"max_samples must be at least 1, got {max_samples}")
    recording = as_recording(source, sample_format=sample_format)
    segment = segment_of(recording, signal)
    low, high = passband(signal)
    width = high - low
    block_samples = min(LONGEST_BLOCK_SAMPLES, 2 ** math.ceil(math.log2(max(BLOCK_CYCLES / width, 1 << 13))))
    # An eighth of a block is dropped at each end, and must be whole samples at both rates.
    margin = scipy.fft.next_fast_len(math.ceil(block_samples * width / band_share / 8))
    rate = 8 * margin / block_samples
    count = math.ceil(signal.sample_count * rate)
    iq = np.empty(min(count, max_samples or count), np.complex64)
    for first in range(0, iq.size, 6 * margin):
        elapsed = round((first - margin) / rate)
        block = _read_within(recording, segment, signal.start_sample + elapsed, block_samples)
        block *= tone(-(low + high) / 2 * np.arange(elapsed, elapsed + block_samples))
        baseband, _ = Excerpt(block).isolate((-width / 2, width / 2), width / rate)
        iq[first : first + 6 * margin] = baseband[margin : 7 * margin][: iq.size - first]
    rate_hz = signal_rate_hz(signal) or recording.sample_rate_hz
    return Isolated(iq, signal.start_sample, rate, rate_hz and rate_hz * rate)


def passband(signal: Signal) -> Band:
    """The signal's band, widened where it is too narrow to filter."""
    low, high = signal.band
    least = max(min(FEWEST_CYCLES / signal.sample_count, 0.5), BLOCK_CYCLES / LONGEST_BLOCK_SAMPLES)
    shortfall = max(0.0, least - (high - low)) / 2
    return low - shortfall, high + shortfall


def signal_rate_hz(signal: Signal) -> float | None:
    """The sample rate that the signal was measured with."""
    return signal.sample_count / signal.duration_s if signal.duration_s else None


def segment_of(recording: Recording, signal: Signal) -> Segment:
    for segment in recording.segments:
        if 0 <= signal.start_sample - segment.start_sample <= segment.sample_count - signal.sample_count:
            return segment
    raise UsageError(
        f"{recording.name}: has no unbroken {signal.sample_count} samples from sample {signal.start_sample}, "
        "so the signal comes from another recording or sample format"
    )


def _read_within(recording: Recording, segment: Segment, start_sample: int, count: int) -> Iq:
    """Zeros stand in for what lies outside the segment, which was tuned elsewhere."""
    first = max(start_sample, segment.start_sample)
    stop = min(start_sample + count, segment.start_sample + segment.sample_count)
    block = np.zeros(count, np.complex64)
    block[first - start_sample : stop - start_sample] = recording.read(first, stop - first)
    return block
