"""The named pieces of signals in one window. Windows can be searched in any order, and anywhere."""

from dataclasses import dataclass

from modsense.detection.detector import detect
from modsense.detection.windows import Window
from modsense.models.judgement import judge
from modsense.models.model import Model
from modsense.models.presence import LEAST_PRESENCE, LEAST_STEADY_PRESENCE, shipped_presence
from modsense.modulations import NOISE
from modsense.pipeline.tracks import Track

LEAST_UNKNOWN_SNR = 2.0  # what rises less than this and looks like nothing is a swell in the noise
PASSING_FRAMES = 4  # read from a signal that runs through a window, since the next window adds to them


@dataclass(frozen=True)
class Findings:
    start_sample: int
    next_start_sample: int  # of the next window
    pieces: list[Track]  # the strongest first


def search_window(window: Window, model: Model) -> Findings:
    found = []
    starting_before = window.next_start_sample - window.start_sample
    for detection in detect(window.iq, model.card.band_share, starting_before=starting_before):
        least = LEAST_STEADY_PRESENCE if detection.is_steady else LEAST_PRESENCE
        if NOISE not in model.labels and shipped_presence(detection.baseband, model.card.band_share) < least:
            continue
        goes_on = detection.is_steady and starting_before < window.iq.size
        evidence = judge(model, detection, PASSING_FRAMES if goes_on else None)
        piece = Track.of(detection, evidence, window.start_sample, model.card)
        if evidence.presence >= least and (
            piece.decision.family or piece.decision.modulation or piece.snr > LEAST_UNKNOWN_SNR
        ):
            found.append(piece)
    found.sort(key=lambda each: -each.energy)
    return Findings(window.start_sample, window.next_start_sample, found)
