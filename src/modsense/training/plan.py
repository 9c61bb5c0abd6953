"""Settle everything that the user's settings leave open."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from modsense.datasets import field
from modsense.errors import DatasetError, UsageError
from modsense.models.card import Card, Provenance
from modsense.modulations import family_of
from modsense.networks import qam, short
from modsense.networks.field.network import LENGTH_STEP_SAMPLES
from modsense.networks.registry import find_architecture
from modsense.training.batches import Place, StoredBatches
from modsense.training.hardware import device_name
from modsense.training.presets import Preset, find_preset
from modsense.training.replay import ReplayedBatches
from modsense.training.settings import Settings
from modsense.training.sources import Source, SplitData

ENDLESS_MINUTES = 15
FEWEST_BATCHES, SMALLEST_BATCH_FRAMES, MOST_BATCH_SAMPLES = 8, 16, 1 << 17


@dataclass(frozen=True)
class Plan:
    """The budget is `steps` or, if that is None, `duration_s`. `data` is None for endless frames."""

    card: Card
    preset: Preset
    data: SplitData | None
    batches: StoredBatches | ReplayedBatches
    steps: int | None
    duration_s: float

    def progress(self, step: float, elapsed_s: float) -> float:
        return step / self.steps if self.steps else elapsed_s / self.duration_s


def fitted_source(settings: Settings, parent: Card | None) -> Source:
    """The source, told to cut recordings as the network, or the model that it starts from, needs them."""
    source = settings.source
    if parent:
        return source.cut_for(parent.frame_samples, parent.band_share)
    if settings.network and not source.is_recipe:
        return source.cut_for(find_architecture(settings.network).length)
    return source


def make_plan(settings: Settings, data: SplitData | None, parent: Card | None, place: Place) -> Plan:
    preset = _sized_preset(settings, data, place)
    batches: StoredBatches | ReplayedBatches
    if data:
        augmentation = settings.augmentation or preset.augmentation
        rows = data.split.train
        batches = StoredBatches(data.data, rows, preset.batch_frames, augmentation, settings.seed, place)
    else:
        batches = ReplayedBatches(preset.batch_frames, settings.seed, place)
    steps = None
    if settings.epochs:
        steps = max(1, round(settings.epochs * batches.epoch_steps))
    elif data and not settings.minutes:
        steps = max(preset.fewest_steps, preset.epochs * batches.epoch_steps)
    card = _card(settings, data, parent, place)
    return Plan(card, preset, data, batches, steps, 60 * (settings.minutes or ENDLESS_MINUTES))


def _sized_preset(settings: Settings, data: SplitData | None, place: Place) -> Preset:
    preset = find_preset(settings.preset_name)
    batch_frames, learning_rate = preset.batch_frames, preset.learning_rate
    if place.device.type == "cuda":
        batch_frames = preset.gpu_batch_frames or batch_frames
    if data and preset.adapts_batch:
        most = min(MOST_BATCH_SAMPLES // data.data.frame_samples, len(data.split.train) // FEWEST_BATCHES)
        batch_frames = min(batch_frames, max(SMALLEST_BATCH_FRAMES, most))
        learning_rate *= math.sqrt(batch_frames / preset.batch_frames)
    batch_frames = settings.batch_frames or batch_frames
    if data:
        batch_frames = min(batch_frames, len(data.split.train))
    if batch_frames < 2 * place.count:
        raise UsageError(f"a batch of {batch_frames} is too small: each process needs 2 frames or more")
    return replace(
        preset,
        batch_frames=batch_frames - batch_frames % place.count,
        learning_rate=settings.learning_rate or learning_rate,
    )


def _card(settings: Settings, data: SplitData | None, parent: Card | None, place: Place) -> Card:
    source = settings.source
    labels, frame_samples, band_share = field.LABELS, field.FRAME_SAMPLES, field.BAND_SHARE
    if data:
        labels, frame_samples, band_share = data.data.classes, data.data.frame_samples, data.data.band_share
    if len(labels) < 2:
        raise DatasetError(
            f"{source.location}: training needs two classes or more, and it has only {labels[0]}"
        )
    if source.frame_samples not in (None, frame_samples):
        raise UsageError(
            f"{source.location} has frames of {frame_samples} samples, not {source.frame_samples}"
        )
    network = settings.network or (parent.training.network if parent else _usual_network(data))
    if parent and parent.training.network != network:
        raise UsageError(f"{settings.init} holds {parent.training.network}, not {network}")
    training = Provenance(
        network=network,
        data=data.data.name if data else source.location,
        seed=settings.seed,
        minutes=0,
        frames_seen=0,
        device=device_name(place.device),
        preset=settings.preset_name,
        init=settings.init and Path(settings.init).name,
        data_seed=source.seed,
        data_options=source.options,
        data_digest=data.digest if data else None,
        shares=source.shares,
    )
    return Card(
        labels=labels,
        families=tuple(map(family_of, labels)),
        frame_samples=frame_samples,
        band_share=band_share,
        training=training,
    )


def _usual_network(opened: SplitData | None) -> str:
    """One of ours if it was made for such frames, and else a small one that takes any."""
    if opened is None:
        return "modsense-field"
    length = opened.data.frame_samples
    if opened.data.name == "qam" and length >= qam.TAPS:
        return "modsense-qam"
    if length > short.LONGEST_SAMPLES and length % LENGTH_STEP_SAMPLES == 0:
        return "modsense-field"
    is_radioml_like = 1 < opened.data.band_share * short.SYMBOL_SAMPLES < 1.5
    if is_radioml_like and length <= short.LONGEST_SAMPLES and length % short.SYMBOL_SAMPLES == 0:
        return "modsense-short"
    return "mobileamct-s"
