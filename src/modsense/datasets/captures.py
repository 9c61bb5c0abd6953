"""A data set from the user's own labelled recordings."""

import hashlib
import logging
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from modsense.datasets.frames import LabelledFrames, index_classes
from modsense.datasets.harvest import Piece, harvest
from modsense.datasets.marks import Mark, marked_recordings
from modsense.errors import DatasetError
from modsense.models.framing import split_iq
from modsense.recordings import Recording

FEWEST_RECORDINGS = 3  # one for each side of a split
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Find:
    piece: Piece
    mark: Mark
    recording: int
    episode: int  # counts stretches of that recording in which annotations overlap


def read_captures(
    source: Path, *, frame_samples: int, band_share: float, sample_format: str | None
) -> LabelledFrames:
    # The frames must not depend on a seed, or `evaluate` would not meet the split that `train` made.
    rng = np.random.default_rng(0)
    finds: list[_Find] = []
    names: set[str] = set()
    numbers: dict[object, int] = {}
    for recording, marks in marked_recordings(source, sample_format):
        # The channels of a file, and copies of it under other names, are one recording.
        identities = [(recording.name, recording.member), _fingerprint(recording)]
        number = next((numbers[each] for each in identities if each in numbers), len(numbers))
        numbers |= dict.fromkeys(identities, number)
        marks.sort(key=lambda mark: mark.start_sample)
        names |= {mark.label for mark in marks}
        harvested = harvest(recording, marks, frame_samples, band_share, rng)
        episode, busy_until = -1, -1
        for mark, pieces in zip(marks, harvested, strict=True):
            episode += mark.start_sample >= busy_until
            busy_until = max(busy_until, mark.stop_sample)
            finds += [_Find(piece, mark, number, episode) for piece in pieces if len(piece.frames)]
        if missed := harvested.count([]):
            where = f" at {missed} of its {len(marks)} annotations" if marks[0].is_annotation else ""
            _log.warning("%s: no signal was found%s", recording.name, where)
    if not names:
        raise DatasetError("has no labels: use a folder for each class, or SigMF annotations with core:label")
    if absent := names - {find.mark.label for find in finds}:
        raise DatasetError(f"no signal was found in any recording of {', '.join(sorted(absent))}")

    counts = [len(find.piece.frames) for find in finds]
    order = sorted(names)
    labels, classes = index_classes(
        order, np.repeat([order.index(find.mark.label) for find in finds], counts)
    )
    return LabelledFrames(
        np.concatenate([split_iq(find.piece.frames) for find in finds], dtype=np.float32),
        labels,
        classes,
        snr_db=np.repeat([find.piece.snr_db for find in finds], counts).astype(np.float32),
        groups=np.repeat(_groups(finds, source), counts),
        band_share=band_share,
        name=source.resolve().name,
    )


def _fingerprint(recording: Recording) -> bytes:
    digest = hashlib.sha256()
    for segment in recording.segments:
        for chunk in recording.chunks(segment):
            digest.update(chunk.tobytes())
    return digest.digest()


def _groups(finds: list[_Find], source: Path) -> np.ndarray:
    """By recording. Annotated ones that are too few to split are cut between their annotations."""
    holders = defaultdict(set)
    for find in finds:
        holders[find.mark.label].add(find.recording)
    cut = {
        find.recording
        for find in finds
        if find.mark.is_annotation and len(holders[find.mark.label]) < FEWEST_RECORDINGS
    }
    if cut:
        _log.warning(
            "%s: a class is in fewer than %d recordings, so a split parts the annotations of one recording, "
            "and its test accuracy may flatter",
            source,
            FEWEST_RECORDINGS,
        )
    keys = [(find.recording, find.episode if find.recording in cut else 0) for find in finds]
    return np.unique(keys, axis=0, return_inverse=True)[1].ravel()
