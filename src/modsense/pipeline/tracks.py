"""A signal put together from its pieces: those in successive windows, and those either side of a pause."""

from dataclasses import dataclass, replace

from modsense.detection.detector import Tone
from modsense.detection.isolation import Band
from modsense.detection.measurement import Detection
from modsense.dsp.spectra import Iq
from modsense.models.card import Card
from modsense.models.decision import Decision, decide
from modsense.models.evidence import Evidence

KEPT_SAMPLES = 1 << 15
EDGE_SAMPLES = 2048  # how far two windows can disagree on where a signal begins or ends
REPEATED_WEIGHT = 1e-3
PAUSING_FAMILIES = ("ask", "am", "ssb")
IDLING_FAMILIES = ("am", "fm")  # these are a bare carrier while nobody speaks
SILENT_SPEECH = ("SSB", "DSB-SC")
SPEECH_PAUSE_SAMPLES = 6000  # of the isolated signal, which for telephone speech is under a second
SPEECH_PAUSE_OVERLAPS = 16
# These fill their band unevenly from moment to moment, so the detector may see them in patches.
PATCHY_FAMILIES = ("am", "ssb", "chirp", "ofdm", "fm")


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
        energy = detection.power * detection.sample_count
        return cls(
            start_sample=window_start_sample + detection.start_sample,
            stop_sample=window_start_sample + detection.stop_sample,
            band=detection.band,
            energy=energy,
            noise_density=detection.noise_density,
            evidence=evidence,
            decision=decide(evidence.probabilities(card.calibration), card),
            baseband=detection.baseband[:KEPT_SAMPLES].copy(),
            baseband_rate=detection.baseband_rate,
            baseband_energy=energy,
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

    def longest_pause(self, limit_samples: int) -> int:
        """How long this signal can be silent and still go on."""
        if self.decision.modulation in SILENT_SPEECH:
            return min(
                SPEECH_PAUSE_OVERLAPS * limit_samples, round(SPEECH_PAUSE_SAMPLES / self.baseband_rate)
            )
        can_pause = self.decision.likeliest_family in PAUSING_FAMILIES
        return min(limit_samples, self.sample_count) if can_pause else min(limit_samples, EDGE_SAMPLES)

    def idles_as(self, tone: Tone, window_start_sample: int) -> bool:
        """Whether this signal ran into the window that holds `tone`, and goes on there as that."""
        low, high = self._beside(tone.band)
        return (
            self.decision.likeliest_family in (*IDLING_FAMILIES, "carrier")
            and self.start_sample < window_start_sample < self.stop_sample
            and low < sum(self.band) / 2 < high
            and 0.5 < tone.power / self.power < 2
        )

    def lasting_until(self, stop_sample: int) -> "Track":
        stop_sample = max(stop_sample, self.stop_sample)
        return replace(self, stop_sample=stop_sample, energy=self.power * (stop_sample - self.start_sample))

    def belongs_with(self, piece: "Track", window_start_sample: int, overlap_samples: int) -> bool:
        """Whether `piece`, from the window that begins at `window_start_sample`, is more of this signal."""
        shared_samples = min(self.stop_sample, piece.stop_sample) - max(self.start_sample, piece.start_sample)
        if -shared_samples > max(self.longest_pause(overlap_samples), piece.longest_pause(overlap_samples)):
            return False
        low, high = self._beside(piece.band)
        shared_width = min(self.band[1], high) - max(self.band[0], low)
        narrow, wide = sorted((self, piece), key=lambda each: each.width)
        weak, strong = sorted((self, piece), key=lambda each: each.energy)
        # A carrier is far narrower than it is steady, hence the small allowance.
        is_same_band = shared_width > 0.5 * narrow.width - 0.3 / EDGE_SAMPLES
        is_alike = self.decision.likeliest_family == piece.decision.likeliest_family
        if (
            shared_samples > 0
            and is_same_band
            and self._speaker(piece)
            and 0.5 < self.power / piece.power < 2
        ):
            return True

        if (
            self.start_sample < window_start_sample
            and piece.start_sample < window_start_sample + overlap_samples
        ):
            is_tail = piece.stop_sample < self.stop_sample + EDGE_SAMPLES and piece.power < 10 * self.power
            if shared_samples > 0 and is_same_band and (is_alike or is_tail or wide.width < 2 * narrow.width):
                return True
        if shared_samples <= 0 and self.decision.modulation in SILENT_SPEECH:
            # One syllable can be far fainter than another, and too brief to name.
            could_be_speech = piece.decision.family in (None, "carrier", *PAUSING_FAMILIES)
            return could_be_speech and is_same_band and piece.power < 100 * self.power
        if shared_samples <= 0:
            return is_alike and is_same_band and 0.05 < self.power / piece.power < 20
        if shared_samples < 0.7 * weak.sample_count:
            is_patchy = strong.decision.likeliest_family in PATCHY_FAMILIES
            return is_alike and is_same_band and (is_patchy or shared_samples < EDGE_SAMPLES)
        if is_same_band and (is_alike or weak.decision.family is None or weak is wide or weak.snr < 3):
            return True
        is_touching = shared_width > -0.1 * wide.width and weak.sample_count < 0.9 * strong.sample_count
        return (
            is_touching and (is_alike or weak.decision.family is None) and weak.energy < 0.3 * strong.energy
        )

    def joined(self, piece: "Track", card: Card) -> "Track":
        # Where two windows overlap, the second sees the same energy again.
        shared_samples = min(self.stop_sample, piece.stop_sample) - max(self.start_sample, piece.start_sample)
        energy = self.energy + piece.energy - max(0, shared_samples) * min(self.power, piece.power)
        share = min(1.0, max(0.0, 1 - self.energy / energy))
        if piece.energy > self.energy and shared_samples > 0.7 * self.sample_count:
            share = 1.0
        speaker = self._speaker(piece)
        band_share = share if speaker is None else float(speaker is piece)
        low, high = self._beside(piece.band)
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

    def _speaker(self, other: "Track") -> "Track | None":
        """The one of the two that is modulated, if the other could be its idle carrier."""
        for speaker, idler in ((self, other), (other, self)):
            if speaker.decision.family in IDLING_FAMILIES and idler.decision.likeliest_family == "carrier":
                return speaker
        return None

    def _beside(self, band: Band) -> Band:
        """The alias of `band` that is nearest to this signal's."""
        turns = round((sum(self.band) - sum(band)) / 2)
        return band[0] + turns, band[1] + turns
