"""The named pieces of signals in one window after another."""

from dataclasses import dataclass

from modsense.detection.detector import Tone, survey
from modsense.detection.measurement import Detection
from modsense.detection.outlines import Outline
from modsense.detection.windows import Window
from modsense.models.judgement import judge
from modsense.models.model import Model
from modsense.models.presence import FAINT_SNR, least_presence, shipped_presence
from modsense.modulations import NOISE
from modsense.pipeline.slow_sweeps import sweep_groups, unite
from modsense.pipeline.tracks import Track

MEMORY_WINDOWS = 8
PASSING_FRAMES = 4  # read from a signal that runs through a window, since later windows add to them


@dataclass(frozen=True)
class Findings:
    start_sample: int
    next_start_sample: int  # of the next window
    stop_sample: int
    pieces: list[Track]  # the strongest first
    tones: list[Tone]


class Searcher:
    """A steady signal is not isolated or named again while its outline stays the same.

    All is forgotten every MEMORY_WINDOWS windows, so such runs can be searched in any order, and anywhere.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._window_count = 0
        self._steady: dict[Outline, Track | None] = {}  # None for what proved to be noise

    def search(self, window: Window) -> Findings:
        starting_before = window.next_start_sample - window.start_sample
        is_last = starting_before == window.iq.size
        remembered = {} if is_last or self._window_count % MEMORY_WINDOWS == 0 else self._steady
        strangers = [outline for outline, piece in remembered.items() if piece]
        self._steady, self._window_count = {}, self._window_count + 1
        pieces: list[Track] = []
        passing: dict[Detection, Outline | None] = {}
        others: list[Detection] = []
        prospects, tones = survey(window.iq, starting_before=starting_before, strangers=strangers)
        for prospect in prospects:
            outline = prospect.outline
            if outline and (known := next(filter(outline.matches, remembered), None)):
                earlier = self._steady[known] = remembered[known]
                if earlier:
                    pieces.append(earlier.repeated(window.start_sample, outline.power / known.power))
            elif detection := prospect.measured(self._model.card.band_share):
                if detection.is_steady and not is_last:
                    passing[detection] = outline
                else:
                    others.append(detection)
        named = self._name(list(passing), window, PASSING_FRAMES)
        self._steady |= {outline: named.get(each) for each, outline in passing.items() if outline}
        pieces += self._with_sweeps_whole(named | self._name(others, window), window)
        pieces.sort(key=lambda each: -each.energy)
        return Findings(
            window.start_sample, window.next_start_sample, window.start_sample + window.iq.size, pieces, tones
        )

    def _name(
        self, detections: list[Detection], window: Window, most_frames: int | None = None
    ) -> dict[Detection, Track]:
        """Those that are signals."""
        card = self._model.card
        if NOISE not in card.labels:
            detections = [
                each
                for each in detections
                if shipped_presence(each.baseband, card.band_share) >= least_presence(each)
            ]
        named = {}
        for detection, evidence in zip(detections, judge(self._model, detections, most_frames), strict=True):
            piece = Track.of(detection, evidence, window.start_sample, card)
            # What is faint and looks like nothing is a swell in the noise.
            if evidence.presence >= least_presence(detection) and (
                piece.decision.family or piece.decision.modulation or piece.snr > FAINT_SNR
            ):
                named[detection] = piece
        return named

    def _with_sweeps_whole(self, named: dict[Detection, Track], window: Window) -> list[Track]:
        for group in sweep_groups({each: piece.decision.likeliest_family for each, piece in named.items()}):
            whole = self._name([unite(group, window.iq, self._model.card.band_share)], window)
            if any(piece.decision.family == "chirp" for piece in whole.values()):
                named = {each: piece for each, piece in named.items() if each not in group} | whole
        return list(named.values())
