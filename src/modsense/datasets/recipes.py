"""Data sets that are generated from a seed."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from modsense.datasets import field
from modsense.datasets.frames import Indices, LabelledFrames
from modsense.datasets.radioml import BAND_IN_SYMBOL_RATES
from modsense.dsp.spectra import Iq
from modsense.errors import UsageError
from modsense.models.framing import split_iq
from modsense.modulations import NOISE
from modsense.synthesis import dense_qam, rml2016

FIELD_STREAM = 7  # endless training and calibration on `field` draw from other streams
BLOCK_SAMPLES = 1 << 18  # made at once


def field_recipe(*, seed: int, frame_count: int = 5000) -> LabelledFrames:
    """What the shipped model is trained on, less the mixtures of two signals, which have no true label."""
    rng = np.random.default_rng([FIELD_STREAM, seed])
    frames = _allocate(frame_count, field.FRAME_SAMPLES)
    labels, groups = np.empty((2, frame_count), np.int64)
    snr_db = np.empty(frame_count, np.float32)
    filled = 0
    # One transmission can be detected in several pieces.
    group_of: dict[object, int] = {}
    for example in field.field_examples(rng):
        if example.is_mixture:
            continue
        iq, own_labels = (each[: frame_count - filled] for each in field.labelled_frames(example, rng))
        rows, source = slice(filled, filled + len(iq)), example.source
        frames[rows], labels[rows] = split_iq(np.asarray(iq, np.complex64)), own_labels
        groups[rows] = group_of.setdefault((source.band, source.snr_db), filled) if source else filled
        snr_db[rows] = source.snr_db if source else np.nan
        filled = rows.stop
        if filled == frame_count:
            break
    snr_db[labels == field.LABELS.index(NOISE)] = np.nan
    return LabelledFrames(
        frames, labels, field.LABELS, snr_db, groups, field.BAND_SHARE, "field", "synthetic"
    )


def rml2016_recipe(*, seed: int, frame_count: int = 220_000) -> LabelledFrames:
    """A replica of RML2016.10a. Its SNRs are that data set's labels, which are not the true SNR."""
    frames, labels, snr_db = _fill_grid(
        rml2016.rml2016_frames, rml2016.CLASSES, range(-20, 20, 2), frame_count, rml2016.FRAME_SAMPLES, seed
    )
    band_share = BAND_IN_SYMBOL_RATES / rml2016.SAMPLES_PER_SYMBOL
    groups = np.arange(len(frames))
    return LabelledFrames(frames, labels, rml2016.CLASSES, snr_db, groups, band_share, "rml2016", "replica")


def qam_recipe(
    *,
    seed: int,
    frame_count: int = 18_432,
    frame_samples: int = 1024,
    samples_per_symbol: int = 2,
    impaired: bool = False,
) -> LabelledFrames:
    """A replica of the MAMCA paper's task, with its 3,072 frames for each class."""
    if not 2 <= samples_per_symbol <= 64:
        raise UsageError(f"samples_per_symbol must be from 2 to 64, got {samples_per_symbol}")
    make = partial(
        dense_qam.qam_frames,
        frame_samples=frame_samples,
        samples_per_symbol=samples_per_symbol,
        impaired=impaired,
    )
    classes = tuple(dense_qam.ALPHABETS)
    frames, labels, snr_db = _fill_grid(make, classes, range(-15, 25, 5), frame_count, frame_samples, seed)
    band_share = BAND_IN_SYMBOL_RATES / samples_per_symbol
    return LabelledFrames(
        frames, labels, classes, snr_db, np.arange(len(frames)), band_share, "qam", "replica"
    )


RECIPES: dict[str, Callable[..., LabelledFrames]] = {
    "field": field_recipe,
    "rml2016": rml2016_recipe,
    "qam": qam_recipe,
}
_FIXED_FRAME_SAMPLES = {"field": field.FRAME_SAMPLES, "rml2016": rml2016.FRAME_SAMPLES}


def generate(recipe: str, *, seed: int = 0, **options: int | bool | None) -> LabelledFrames:
    """Run a recipe. An option of None keeps the recipe's default."""
    if recipe not in RECIPES:
        raise UsageError(f"the recipe must be one of {', '.join(RECIPES)}, got {recipe!r}")
    if seed < 0:
        raise UsageError(f"seed cannot be negative, got {seed}")
    given = {key: value for key, value in options.items() if value is not None}
    if (fixed := _FIXED_FRAME_SAMPLES.get(recipe)) and (asked := given.pop("frame_samples", fixed)) != fixed:
        raise UsageError(f"{recipe} makes frames of {fixed} samples, not {asked}")
    for key, value in given.items():
        if key not in inspect.signature(RECIPES[recipe]).parameters:
            raise UsageError(f"{recipe} has no option {key}")
        if key.startswith("frame_") and value < 1:
            raise UsageError(f"{key} must be at least 1, got {value}")
    return RECIPES[recipe](seed=seed, **given)


def _fill_grid(
    make: Callable[[str, float, int, Generator], Iq],
    classes: Sequence[str],
    snrs_db: Sequence[int],
    frame_count: int,
    frame_samples: int,
    seed: int,
) -> tuple[NDArray[np.float32], Indices, NDArray[np.float32]]:
    """Frames, labels and SNRs. Every class has as many at every SNR, so `frame_count` is rounded up."""
    cells = list(product(range(len(classes)), snrs_db))
    cell_frames = -(-frame_count // len(cells))
    frames = _allocate(cell_frames * len(cells), frame_samples)
    block_frames = max(1, BLOCK_SAMPLES // frame_samples)
    rng = np.random.default_rng(seed)
    for cell, (label, snr_db) in zip(np.split(frames, len(cells)), cells, strict=True):
        for first in range(0, cell_frames, block_frames):
            block = cell[first : first + block_frames]
            block[:] = split_iq(make(classes[label], snr_db, len(block), rng))
    labels, levels_db = np.repeat(np.array(cells, np.int64), cell_frames, axis=0).T
    return frames, labels.copy(), levels_db.astype(np.float32)


def _allocate(frame_count: int, frame_samples: int) -> NDArray[np.float32]:
    try:
        return np.empty((frame_count, 2, frame_samples), np.float32)
    except (MemoryError, ValueError) as error:
        size_gb = 8 * frame_count * frame_samples / 1e9
        raise UsageError(f"{frame_count:,} frames take {size_gb:,.0f} GB, more than memory holds") from error
