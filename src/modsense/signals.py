"""What a classification returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Candidate:
    """One possible modulation, with the probability that it is the right one."""

    modulation: str
    confidence: float


@dataclass(frozen=True)
class Signal:
    """One transmission. What cannot be known is None.

    `band` holds 99% of the signal's power, as fractions of the sample rate; its upper edge passes 0.5
    when the signal wraps round. `power_dbfs` is the mean over the whole duration, gaps included, and
    `snr_db` is that power over the noise inside `band`.
    """

    start_sample: int
    sample_count: int
    start_s: float | None
    duration_s: float | None
    offset_hz: float | None
    frequency_hz: float | None
    bandwidth_hz: float | None
    band: tuple[float, float]
    power_dbfs: float
    snr_db: float
    family: str | None
    family_confidence: float | None
    modulation: str | None
    confidence: float | None
    candidates: tuple[Candidate, ...]
    symbol_rate_hz: float | None
    deviation_hz: float | None = None


@dataclass(frozen=True)
class Sighting:
    """A signal as a stream reports it: `id` stays the same until the report that is `final`."""

    id: int
    signal: Signal
    final: bool
