"""Frames of the marked signals in one recording, found and isolated as `classify` does it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from modsense.datasets.marks import Mark
from modsense.detection.detector import detect
from modsense.detection.measurement import Detection
from modsense.detection.windows import WINDOW_SAMPLES, Window, Windows
from modsense.dsp.spectra import Iq, Reals, power_of
from modsense.models.framing import cut_frames, frame_starts
from modsense.models.presence import least_presence, shipped_presence
from modsense.modulations import NOISE
from modsense.recordings import Recording

MARK_SAMPLES = 1 << 19  # kept of one mark, so that a long recording neither fills memory nor rules its class
# Beside the strongest signal in a mark, these are other transmitters or the receiver's own products.
LEAST_RELATIVE_POWER = 0.1
MOST_WIDTH_RATIO = 3
PAUSE_POWER = 0.1


@dataclass(frozen=True)
class Piece:
    """Frames of one detection."""

    frames: Iq
    lots: Reals  # a random number for each frame; the lowest are kept
    energy: float
    power: float
    width: float
    snr_db: float


def harvest(
    recording: Recording, marks: list[Mark], frame_samples: int, band_share: float, rng: Generator
) -> list[list[Piece]]:
    """The pieces of each mark; none where the detector finds no signal."""
    most_frames = max(1, MARK_SAMPLES // frame_samples)
    found: list[list[Piece]] = [[] for _ in marks]
    for window in _windows(recording):
        start, stop = window.start_sample, window.start_sample + window.iq.size
        near = [
            index for index, mark in enumerate(marks) if mark.start_sample < stop and start < mark.stop_sample
        ]
        if not near:
            continue
        for detection in detect(window.iq, band_share, starting_before=window.next_start_sample - start):
            placed = replace(detection, start_sample=start + detection.start_sample)
            for index in near:
                if (baseband := _marked_part(placed, marks[index], band_share)).size:
                    found[index].append(_piece(placed, baseband, frame_samples, rng))
        for index in near:
            found[index] = _thinned(found[index], marks[index], most_frames)
    return found


def _windows(recording: Recording) -> Iterator[Window]:
    for segment in recording.segments:
        windows = Windows(WINDOW_SAMPLES, segment.start_sample)
        for chunk in recording.chunks(segment):
            yield from windows.push(chunk)
        yield windows.flush()


def _marked_part(detection: Detection, mark: Mark, band_share: float) -> Iq:
    """The isolated samples that lie within the mark, if the detection is of what it marks."""
    start, stop = max(detection.start_sample, mark.start_sample), min(detection.stop_sample, mark.stop_sample)
    is_marked = stop - start >= 0.5 * min(detection.sample_count, mark.stop_sample - mark.start_sample)
    if mark.band:
        low, high = mark.band
        is_marked &= (sum(detection.band) / 2 - low) % 1 <= high - low
    if not is_marked or (detection.is_steady and mark.label != NOISE and _is_noise(detection, band_share)):
        return detection.baseband[:0]
    first, last = (round((edge - detection.start_sample) * detection.baseband_rate) for edge in (start, stop))
    return detection.baseband[first:last]


def _is_noise(floor: Detection, band_share: float) -> bool:
    """The detector offers every window's floor, and only a model can tell a wide signal from noise."""
    return shipped_presence(floor.baseband, band_share) < least_presence(floor)


def _piece(detection: Detection, baseband: Iq, frame_samples: int, rng: Generator) -> Piece:
    frames = cut_frames(baseband, frame_starts(baseband.size, frame_samples), frame_samples)
    energies = power_of(frames).sum(axis=1)
    frames = frames[energies >= PAUSE_POWER * energies.mean()]
    snr_db = 10 * np.log10(detection.snr)
    energy = detection.power * baseband.size / detection.baseband_rate
    view_width = detection.view[1] - detection.view[0]
    return Piece(frames, rng.random(len(frames)), energy, detection.power, view_width, float(snr_db))


def _thinned(pieces: list[Piece], mark: Mark, most_frames: int) -> list[Piece]:
    """The pieces that are like the strongest, with a fair draw of at most `most_frames` of their frames."""
    if not pieces:
        return []
    if mark.label != NOISE:
        main = max(pieces, key=lambda piece: piece.energy)
        pieces = [
            piece
            for piece in pieces
            if piece.power >= LEAST_RELATIVE_POWER * main.power
            and 1 / MOST_WIDTH_RATIO < piece.width / main.width < MOST_WIDTH_RATIO
        ]
    last_lot = np.sort(np.concatenate([piece.lots for piece in pieces]))[:most_frames].max(initial=0)
    return [
        replace(piece, frames=piece.frames[piece.lots <= last_lot], lots=piece.lots[piece.lots <= last_lot])
        for piece in pieces
    ]
