"""A signal put together from its pieces: those in successive windows, and those either side of a pause."""

from dataclasses import dataclass, replace

from modsense.detection.isolation import Band
from modsense.detection.measurement import Detection
from modsense.dsp.spectra import Iq
from modsense.models.card import Card
from modsense.models.decision import Decision, decide
from modsense.models.evidence import Evidence

KEPT_SAMPLES = 1 << 15
REPEATED_WEIGHT = 1e-3
IDLING_FAMILIES = ("am", "fm")  # these are a bare carrier while nobody speaks


@dataclass(frozen=True)
class Track:
    """Frequencies are in cycles per sample, and samples count from the start of the stream."""

    start_sample: int
    stop_sample: int
    band: Band
    energy: float
    noise_density: float
    evidence: Evidence
    decision: Decision
    baseband: Iq  # from its strongest piece, to measure the symbol rate on
    baseband_rate: float
    baseband_energy: float

    @classmethod
    def of(cls, detection: Detection, evidence: Evidence, window_start_sample: int, card: Card) -> "Track":
        return cls(
            start_sample=window_start_sample + detection.start_sample,
            stop_sample=window_start_sample + detection.stop_sample,
            band=detection.band,
            energy=detection.energy,
            noise_density=detection.noise_density,
            evidence=evidence,
            decision=decide(evidence.probabilities(card.calibration), card),
            baseband=detection.baseband[:KEPT_SAMPLES].copy(),
            baseband_rate=detection.baseband_rate,
            baseband_energy=detection.energy,
        )

    @property
    def sample_count(self) -> int:
        return self.stop_sample - self.start_sample

    @property
    def width(self) -> float:
        return self.band[1] - self.band[0]

    @property
    def power(self) -> float:
        return self.energy / self.sample_count

    @property
    def snr(self) -> float:
        return self.power / (self.noise_density * self.width)

    def repeated(self, start_sample: int, power_ratio: float) -> "Track":
        """This piece in a later window, where it went on unchanged and so taught nothing new."""
        return replace(
            self,
            start_sample=start_sample,
            stop_sample=start_sample + self.sample_count,
            energy=self.energy * power_ratio,
            evidence=self.evidence * REPEATED_WEIGHT,
        )

    def lasting_until(self, stop_sample: int) -> "Track":
        stop_sample = max(stop_sample, self.stop_sample)
        return replace(self, stop_sample=stop_sample, energy=self.power * (stop_sample - self.start_sample))

    def joined(self, piece: "Track", card: Card) -> "Track":
        # Where two windows overlap, the second sees the same energy again.
        shared_samples = min(self.stop_sample, piece.stop_sample) - max(self.start_sample, piece.start_sample)
        energy = self.energy + piece.energy - max(0, shared_samples) * min(self.power, piece.power)
        share = min(1.0, max(0.0, 1 - self.energy / energy))
        if piece.energy > self.energy and shared_samples > 0.7 * self.sample_count:
            share = 1.0
        speaker = self.speaker(piece)
        band_share = share if speaker is None else float(speaker is piece)
        low, high = self.beside(piece.band)
        low, high = (old + band_share * (new - old) for old, new in zip(self.band, (low, high), strict=True))
        weak, strong = sorted((self, piece), key=lambda each: each.energy)
        is_remnant = shared_samples > 0.7 * weak.sample_count or weak.power < 0.1 * strong.power
        evidence = strong.evidence if is_remnant else self.evidence + piece.evidence
        best = max(self, piece, key=lambda each: each.baseband_energy)
        if speaker:
            evidence, best = speaker.evidence, speaker
        return Track(
            start_sample=min(self.start_sample, piece.start_sample),
            stop_sample=max(self.stop_sample, piece.stop_sample),
            band=(low, high),
            energy=energy,
            noise_density=self.noise_density + share * (piece.noise_density - self.noise_density),
            evidence=evidence,
            decision=decide(evidence.probabilities(card.calibration), card),
            baseband=best.baseband,
            baseband_rate=best.baseband_rate,
            baseband_energy=best.baseband_energy,
        )

    def speaker(self, other: "Track") -> "Track | None":
        """The one of the two that is modulated, if the other could be its idle carrier."""
        for speaker, idler in ((self, other), (other, self)):
            if speaker.decision.family in IDLING_FAMILIES and idler.decision.likeliest_family == "carrier":
                return speaker
        return None

    def beside(self, band: Band) -> Band:
        """The alias of `band` that is nearest to this signal's."""
        turns = round((sum(self.band) - sum(band)) / 2)
        return band[0] + turns, band[1] + turns
