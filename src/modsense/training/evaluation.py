"""Score a model on labelled frames. A model file needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from modsense.datasets.frames import Indices, LabelledFrames
from modsense.datasets.splits import MOST_SNR_LEVELS
from modsense.errors import DatasetError
from modsense.models.card import Card
from modsense.models.model import load_model
from modsense.modulations import canonical_name
from modsense.reports.scorecard import ClassAccuracy, Confusion, Scorecard, Side, SnrAccuracy
from modsense.training.layout import MODEL, model_path
from modsense.training.metrics import Outcomes, reliability
from modsense.training.scoring import Scorer, score_rows
from modsense.training.sources import Source

SNR_BIN_DB = 5


@dataclass(frozen=True)
class Subject:
    """A model under test."""

    name: str
    card: Card
    scorer: Scorer

    def source(
        self,
        location: str,
        *,
        seed: int | None = None,
        frame_count: int | None = None,
        sample_format: str | None = None,
    ) -> Source:
        """Data cut and split as in the model's training, so that what was held out then is held out now."""
        training = self.card.training
        options = training.data_options if location == training.data else {}
        source = Source(
            location=location,
            seed=training.data_seed if seed is None else seed,
            shares=training.shares,
            sample_format=sample_format,
            options=options | ({"frame_count": frame_count} if frame_count else {}),
        )
        return source.cut_for(self.card.frame_samples, self.card.band_share)


def load_subject(name: str) -> Subject:
    """A model file, `shipped`, or a run: its model file if it has one, and else its best checkpoint."""
    path = model_path(name)
    if path.is_dir() and not (path / MODEL).exists():
        from modsense.training.inference import network_scores
        from modsense.training.runs import load_run

        network, card = load_run(path)
        return Subject(name, card, partial(network_scores, network))
    model = load_model(path / MODEL if path.is_dir() else path)
    return Subject(name, model.card, model.scores)


def evaluate(
    subject: Subject, source: Source, side: Side = "test", snrs_db: Sequence[float] = ()
) -> Scorecard:
    """With a confusion matrix of all frames, and one at each of `snrs_db`."""
    data, rows, warnings = _choose_frames(subject.card, source, side)
    answers = [canonical_name(label) for label in subject.card.labels]
    present, truths = np.unique(data.labels[rows], return_inverse=True)
    classes = [data.classes[label] for label in present]
    warnings += _misfits(subject.card, data, classes, answers)
    levels_db = _snr_levels_db(data)[rows]
    known_db = np.unique(levels_db[np.isfinite(levels_db)]).tolist()
    if absent := [snr_db for snr_db in snrs_db if snr_db not in known_db]:
        listed = ", ".join(f"{snr_db:g}" for snr_db in known_db) or "not known"
        warnings.append(f"there are no frames at {absent[0]:g} dB; the SNRs are {listed}")

    padding = ((0, 0), (0, 0), (0, subject.card.frame_samples - data.frame_samples))
    scores = score_rows(lambda frames: subject.scorer(np.pad(frames, padding)), data, rows)
    scores = log_softmax(subject.card.calibration.gain * scores, axis=1)
    given = scores.argmax(axis=1)
    wanted = np.array([answers.index(name) if name in answers else -1 for name in classes])[truths]
    outcomes = Outcomes(given == wanted, truths, data.groups[rows])

    def confusion(snr_db: float | None) -> Confusion:
        cells = (truths * len(answers) + given)[slice(None) if snr_db is None else levels_db == snr_db]
        counts = np.bincount(cells, minlength=len(classes) * len(answers)).reshape(len(classes), -1)
        return Confusion(snr_db=snr_db, counts=counts.tolist())

    return Scorecard(
        **outcomes.accuracy(),
        model=subject.name,
        data=data.name,
        origin=data.origin,
        split=side,
        frame_samples=data.frame_samples,
        per_snr=[SnrAccuracy(snr_db=at, **outcomes.accuracy(levels_db == at)) for at in known_db],
        per_class=[
            ClassAccuracy(label=name, **outcomes.accuracy(truths == at)) for at, name in enumerate(classes)
        ],
        classes=classes,
        answers=answers,
        confusions=[confusion(snr_db) for snr_db in (None, *snrs_db) if snr_db not in absent],
        calibration=reliability(
            outcomes, np.exp(scores.max(axis=1)), scores[wanted >= 0, wanted[wanted >= 0]]
        ),
        warnings=warnings,
    )


def _choose_frames(card: Card, source: Source, side: Side) -> tuple[LabelledFrames, Indices, list[str]]:
    """The data, the rows of that side, and a warning if the model may have been trained on them."""
    training = card.training
    if side == "all":
        data, is_same_split = source.read(), False
        rows = np.arange(len(data))
    else:
        opened = source.open()
        data, rows = opened.data, getattr(opened.split, side)
        is_same_split = opened.digest == training.data_digest
    if not len(rows):
        raise DatasetError(f"{data.name} has no {side} frames: the model's shares are {training.shares}")
    is_fresh = training.data_digest is None or (source.is_recipe and source.seed != training.data_seed)
    if data.name != training.data or is_fresh or is_same_split:
        return data, rows, []
    cause = "these are all its frames" if side == "all" else "its frames or their split have changed since"
    return data, rows, [f"the model was trained on {data.name} and {cause}, so it may have seen some of them"]


def _misfits(card: Card, data: LabelledFrames, classes: list[str], answers: list[str]) -> list[str]:
    """Warnings of how the data differ from the model's own. What rules out any result raises."""
    strangers = [name for name in classes if name not in answers]
    if strangers == classes:
        raise DatasetError(f"the model knows none of the classes of {data.name}: {', '.join(classes)}")
    lengths = (
        f"{data.name} has frames of {data.frame_samples} samples and the model takes {card.frame_samples}"
    )
    if data.frame_samples > card.frame_samples:
        raise DatasetError(lengths)
    warnings = []
    if strangers:
        warnings.append(f"the model does not know {', '.join(strangers)}; those frames count as wrong")
    if data.frame_samples < card.frame_samples:
        warnings.append(f"{lengths}, so they were padded with zeros")
    if not 2 / 3 < data.band_share / card.band_share < 3 / 2:
        warnings.append(
            f"signals fill {data.band_share:.2f} of the band, and the model's {card.band_share:.2f}"
        )
    return warnings


def _snr_levels_db(data: LabelledFrames) -> NDArray[np.float64]:
    """Each frame's SNR label; measured SNRs are rounded, so that each level has several frames."""
    snr_db = np.full(len(data), np.nan) if data.snr_db is None else data.snr_db.astype(np.float64)
    levels_db = np.unique(snr_db[np.isfinite(snr_db)])
    is_grid = levels_db.size <= MOST_SNR_LEVELS and not np.any(levels_db % 0.5)
    return snr_db if is_grid else SNR_BIN_DB * np.round(snr_db / SNR_BIN_DB) + 0.0
