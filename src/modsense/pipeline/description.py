"""A track in the user's units."""

import math

from modsense.detection.deviation import deviation
from modsense.detection.symbol_rate import symbol_rate
from modsense.models.card import Card
from modsense.pipeline.tracks import Track
from modsense.signals import Signal


def describe(track: Track, card: Card, sample_rate_hz: float | None, center_hz: float | None) -> Signal:
    def in_hz(cycles: float | None, scale: float = 1) -> float | None:
        return None if sample_rate_hz is None or cycles is None else cycles * scale * sample_rate_hz

    def in_s(samples: int) -> float | None:
        return None if sample_rate_hz is None else samples / sample_rate_hz

    decision, width = track.decision, min(track.width, 1.0)
    low = (track.band[0] + 0.5) % 1 - 0.5
    if width > 0.9 and low > 0.45:  # a full band that begins a hair under its lower edge
        low = -0.5
    offset_hz = in_hz((low + width / 2 + 0.5) % 1 - 0.5)
    rate = symbol_rate(track.baseband, card.band_share, decision.family, decision.candidates[0].modulation)
    swing = deviation(track.baseband, rate, decision.modulation) if rate else None
    return Signal(
        start_sample=track.start_sample,
        sample_count=track.sample_count,
        start_s=in_s(track.start_sample),
        duration_s=in_s(track.sample_count),
        offset_hz=offset_hz,
        frequency_hz=None if offset_hz is None or center_hz is None else center_hz + offset_hz,
        bandwidth_hz=in_hz(width),
        band=(low, low + width),
        power_dbfs=10 * math.log10(track.power),
        snr_db=10 * math.log10(track.snr),
        family=decision.family,
        family_confidence=decision.family_confidence,
        modulation=decision.modulation,
        confidence=decision.confidence,
        candidates=decision.candidates,
        symbol_rate_hz=in_hz(rate, track.baseband_rate),
        deviation_hz=in_hz(swing, track.baseband_rate),
    )
