"""Whether what a window holds is more of a signal that is already being followed."""

from modsense.detection.detector import Tone
from modsense.pipeline.tracks import IDLING_FAMILIES, Track

EDGE_SAMPLES = 2048  # how far two windows can disagree on where a signal begins or ends
PAUSING_FAMILIES = ("ask", "am", "ssb")
SILENT_SPEECH = ("SSB", "DSB-SC")
SPEECH_PAUSE_SAMPLES = 6000  # of the isolated signal, which for telephone speech is under a second
SPEECH_PAUSE_OVERLAPS = 16
# These fill their band unevenly from moment to moment, so the detector may see them in patches.
PATCHY_FAMILIES = ("am", "ssb", "chirp", "ofdm", "fm")


def longest_pause(track: Track, limit_samples: int) -> int:
    """How long the signal can be silent and still go on."""
    if track.decision.modulation in SILENT_SPEECH:
        return min(SPEECH_PAUSE_OVERLAPS * limit_samples, round(SPEECH_PAUSE_SAMPLES / track.baseband_rate))
    can_pause = track.decision.likeliest_family in PAUSING_FAMILIES
    return min(limit_samples, track.sample_count) if can_pause else min(limit_samples, EDGE_SAMPLES)


def idles_as(track: Track, tone: Tone, window_start_sample: int) -> bool:
    """Whether the signal ran into the window that holds `tone`, and goes on there as that."""
    low, high = track.beside(tone.band)
    return (
        track.decision.likeliest_family in (*IDLING_FAMILIES, "carrier")
        and track.start_sample < window_start_sample < track.stop_sample
        and low < sum(track.band) / 2 < high
        and 0.5 < tone.power / track.power < 2
    )


def belongs_with(track: Track, piece: Track, window_start_sample: int, overlap_samples: int) -> bool:
    """Whether `piece`, from the window that begins at `window_start_sample`, is more of the signal."""
    shared_samples = min(track.stop_sample, piece.stop_sample) - max(track.start_sample, piece.start_sample)
    if -shared_samples > max(longest_pause(track, overlap_samples), longest_pause(piece, overlap_samples)):
        return False
    low, high = track.beside(piece.band)
    shared_width = min(track.band[1], high) - max(track.band[0], low)
    narrow, wide = sorted((track, piece), key=lambda each: each.width)
    weak, strong = sorted((track, piece), key=lambda each: each.energy)
    # A carrier is far narrower than it is steady, hence the small allowance.
    is_same_band = shared_width > 0.5 * narrow.width - 0.3 / EDGE_SAMPLES
    is_alike = track.decision.likeliest_family == piece.decision.likeliest_family
    if shared_samples > 0 and is_same_band and track.speaker(piece) and 0.5 < track.power / piece.power < 2:
        return True

    if (
        track.start_sample < window_start_sample
        and piece.start_sample < window_start_sample + overlap_samples
    ):
        is_tail = piece.stop_sample < track.stop_sample + EDGE_SAMPLES and piece.power < 10 * track.power
        if shared_samples > 0 and is_same_band and (is_alike or is_tail or wide.width < 2 * narrow.width):
            return True
    if shared_samples <= 0 and track.decision.modulation in SILENT_SPEECH:
        # One syllable can be far fainter than another, and too brief to name.
        could_be_speech = piece.decision.family in (None, "carrier", *PAUSING_FAMILIES)
        return could_be_speech and is_same_band and piece.power < 100 * track.power
    if shared_samples <= 0:
        return is_alike and is_same_band and 0.05 < track.power / piece.power < 20
    if shared_samples < 0.7 * weak.sample_count:
        is_patchy = strong.decision.likeliest_family in PATCHY_FAMILIES
        return is_alike and is_same_band and (is_patchy or shared_samples < EDGE_SAMPLES)
    if is_same_band and (is_alike or weak.decision.family is None or weak is wide or weak.snr < 3):
        return True
    is_touching = shared_width > -0.1 * wide.width and weak.sample_count < 0.9 * strong.sample_count
    return is_touching and (is_alike or weak.decision.family is None) and weak.energy < 0.3 * strong.energy
