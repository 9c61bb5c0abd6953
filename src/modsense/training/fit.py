"""Train a network, or go on with a run that was stopped, and keep the run on disk."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import torch

from modsense.errors import ModelError, UsageError
from modsense.training.batches import Place
from modsense.training.hardware import start_fabric
from modsense.training.inheritance import inherit, load_parent
from modsense.training.layout import MODEL
from modsense.training.loop import DivergedError, Loop, Status
from modsense.training.plan import Plan, fitted_source, make_plan
from modsense.training.runs import (
    Checkpoint,
    blank_network,
    check_same_data,
    claimed,
    find_checkpoint,
    save_checkpoint,
    save_log,
)
from modsense.training.settings import Settings

Notify = Callable[[str], None]


def fit(settings: Settings, run: Path, notify: Notify = lambda message: None) -> bool:
    """Bring `run` to the end of its budget. True in the one process that writes it."""
    settings.check()
    settings = settings.model_copy(update={"source": settings.source.absolute()})
    fabric = start_fabric(settings.precision)
    is_writer = fabric.is_global_zero
    # Other machines need not see the folder.
    earlier = fabric.broadcast(_earlier_checkpoint(run, settings) if is_writer else None)
    if earlier and not earlier.unfinished:
        return is_writer
    place = Place(fabric.device, fabric.global_rank, fabric.world_size)
    checkpoint, plan = _resume(run, earlier, settings, place) if earlier else _begin(settings, place)
    loop = Loop(checkpoint.network(), plan, fabric, checkpoint.unfinished)
    with claimed(run) if is_writer else nullcontext():
        if is_writer:
            notify(_opening(plan, is_resumed=earlier is not None))
        try:
            for status in loop.run():
                if is_writer:
                    save_log(run, loop.log)
                    save_checkpoint(run, _advanced(checkpoint, loop, status))
                    notify(_describe(status))
        except DivergedError as error:
            raise ModelError(
                f"{run}: training diverged, and any checkpoint there is from before that; "
                f"try a learning rate below {plan.preset.learning_rate:.2g} in a new run"
            ) from error
    # A process that ends while its last exchange is still being cleared away can abort.
    fabric.barrier()
    return is_writer


def _earlier_checkpoint(run: Path, settings: Settings) -> Checkpoint | None:
    earlier = find_checkpoint(run)
    if earlier is None:
        return None
    if earlier.settings is None or (not earlier.unfinished and (run / MODEL).exists()):
        raise UsageError(f"{run} already exists and is finished; name a new folder")
    if differences := ", ".join(earlier.settings.differences(settings)):
        raise UsageError(f"{run} already exists with {differences}; repeat that, or name a new folder")
    return earlier


def _begin(settings: Settings, place: Place) -> tuple[Checkpoint, Plan]:
    parent = load_parent(settings.init) if settings.init else None
    parent_card = parent.card if parent else None
    source = fitted_source(settings, parent_card)
    plan = make_plan(settings, None if source.is_endless else source.open(), parent_card, place)
    card = plan.card
    torch.manual_seed(settings.seed)
    if parent:
        network = inherit(parent, card)
    else:
        network = blank_network(card.training.network, len(card.labels), card.frame_samples, is_folded=False)
    return Checkpoint(card, network.state_dict(), bool(parent and parent.is_folded), settings, source), plan


def _resume(run: Path, earlier: Checkpoint, settings: Settings, place: Place) -> tuple[Checkpoint, Plan]:
    source = earlier.source or settings.source
    data = None if source.is_endless else source.open()
    if data:
        check_same_data(run, earlier.card, data)
    return earlier, make_plan(settings, data, earlier.card, place)


def _advanced(checkpoint: Checkpoint, loop: Loop, status: Status) -> Checkpoint:
    spent = {"minutes": round(status.elapsed_s / 60, 2), "frames_seen": status.frames_seen}
    card = checkpoint.card.model_copy(update={"training": checkpoint.card.training.model_copy(update=spent)})
    unfinished = loop.state() if status.progress < 1 else None
    return replace(checkpoint, card=card, weights=loop.best_weights(), unfinished=unfinished)


def _opening(plan: Plan, *, is_resumed: bool) -> str:
    card, training = plan.card, plan.card.training
    frames = f"{len(plan.data.split.train):,}" if plan.data else "endless"
    verb = "resuming" if is_resumed else "training"
    return (
        f"{verb} {training.network} on {frames} frames of {training.data} "
        f"in {len(card.labels)} classes ({training.preset} preset, {training.device})"
    )


def _describe(status: Status) -> str:
    scores = f"loss {status.loss:.3f}, {status.accuracy:.1%} right"
    if status.validation_accuracy is not None:
        scores += f", {status.validation_accuracy:.1%} on validation"
    return f"epoch {status.epoch:.1f}, {scores}, {status.left_s / 60:.1f} min left"
