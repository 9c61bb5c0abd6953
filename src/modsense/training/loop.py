"""The one training loop. All that it needs to go on is in its state, so a resumed run ends the same."""

import copy
import math
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any, cast

import numpy as np
import torch
from lightning.fabric import Fabric
from torch import Tensor, nn
from torch.nn import functional as F

from modsense.networks.field.network import FieldNetwork
from modsense.training.batches import Batch
from modsense.training.inference import network_scores
from modsense.training.optimiser import Optimiser
from modsense.training.plan import Plan
from modsense.training.scoring import score_rows, thinned

REPORT_INTERVAL_S = 20
FEWEST_STEPS_BETWEEN_VALIDATIONS = 50
DIVERGED_LOSS = 1000  # guessing costs under 5
DROPOUT_STREAM = 6


@dataclass(frozen=True)
class Status:
    """A row of the log. `loss` and `accuracy` are means over the batches since the row before."""

    elapsed_s: float
    progress: float  # from 0 to 1
    epoch: float
    frames_seen: int
    loss: float
    accuracy: float
    validation_loss: float | None = None
    validation_accuracy: float | None = None

    @property
    def left_s(self) -> float:
        return self.elapsed_s * (1 - self.progress) / max(self.progress, 1e-9)


@dataclass
class _History:
    step: int = 0
    elapsed_s: float = 0.0
    log: list[dict[str, Any]] = field(default_factory=list)
    best_merit: tuple[float, float] = (-math.inf, 0.0)
    best_weights: dict[str, Tensor] | None = None


class DivergedError(ArithmeticError):
    """The loss or the weights have left all bounds."""


class _Learner(nn.Module):
    """A network in two halves: the fixed front end, if it has one, and the part that learns."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def prepare(self, frames: Tensor) -> tuple[Tensor, ...]:
        return self.network.prepare(frames) if isinstance(self.network, FieldNetwork) else (frames,)

    def forward(self, *inputs: Tensor) -> Tensor:
        return (
            self.network.judge(*inputs) if isinstance(self.network, FieldNetwork) else self.network(*inputs)
        )


class Loop:
    """Trains `network` in place, from the beginning or from a `state` that an earlier loop gave."""

    def __init__(self, network: nn.Module, plan: Plan, fabric: Fabric, state: dict[str, Any] | None) -> None:
        self._network, self._plan, self._fabric = network, plan, fabric
        if state:
            network.load_state_dict(state["weights"])
        self._learner = _Learner(network)
        self._shared_learner = fabric.setup_module(self._learner)
        self._optimiser = Optimiser(network, plan.preset)
        if state:
            self._optimiser.restore(state["optimiser"])
        self._history = _History(**state["history"]) if state else _History()
        families = plan.card.families
        is_kin = torch.tensor([[one is not None and one == other for other in families] for one in families])
        self._is_kin = (is_kin | torch.eye(len(families), dtype=torch.bool)).to(fabric.device)

    @property
    def log(self) -> list[dict[str, Any]]:
        return self._history.log

    def best_weights(self) -> dict[str, Tensor]:
        """By validation accuracy and then loss; the latest, where there is no validation."""
        return self._history.best_weights or self._network.state_dict()

    def state(self) -> dict[str, Any]:
        weights = self._network.state_dict()
        return {"weights": weights, "optimiser": self._optimiser.state(), "history": vars(self._history)}

    def run(self) -> Generator[Status]:
        """Yields at intervals, after each validation and at the end. The state is whole at those moments."""
        history, batches = self._history, self._plan.batches
        validation_steps = batches.epoch_steps * math.ceil(
            FEWEST_STEPS_BETWEEN_VALIDATIONS / batches.epoch_steps
        )
        totals = torch.zeros(3, device=self._fabric.device)
        origin_s, reported_s = None, history.elapsed_s
        self._set_training()
        with closing(cast(Generator[Batch], batches.draw(self._learner.prepare, history.step))) as drawn:
            for inputs, labels in drawn:
                # The clock starts with the first batch, which may be long in coming.
                origin_s = origin_s or time.monotonic() - history.elapsed_s
                totals += self._step(inputs, labels)
                history.step += 1
                history.elapsed_s = self._agreed(time.monotonic() - origin_s)
                is_done = self._plan.progress(history.step, history.elapsed_s) >= 1
                validates = self._plan.data is not None and (is_done or history.step % validation_steps == 0)
                if is_done or validates or history.elapsed_s - reported_s > REPORT_INTERVAL_S:
                    yield self._report(totals, validates)
                    reported_s = history.elapsed_s
                    totals.zero_()
                if is_done:
                    return

    def _step(self, inputs: list[Tensor], labels: Tensor) -> Tensor:
        """Learn from a batch, and return its loss, its accuracy and 1."""
        history, preset = self._history, self._plan.preset
        self._seed_dropout()
        scores = self._shared_learner(*inputs).float().log_softmax(dim=1)
        loss = F.nll_loss(scores, labels)
        if preset.family_weight:
            family_scores = scores.masked_fill(~self._is_kin[labels], -math.inf).logsumexp(dim=1)
            loss = loss - preset.family_weight * family_scores.mean()
        self._fabric.backward(loss)
        self._optimiser.step(self._plan.progress(history.step + 0.5, history.elapsed_s))
        accuracy = (scores.argmax(dim=1) == labels).float().mean()
        return torch.stack([loss.detach(), accuracy, torch.ones_like(accuracy)])

    def _seed_dropout(self) -> None:
        entropy = [
            DROPOUT_STREAM,
            self._plan.card.training.seed,
            self._fabric.global_rank,
            self._history.step,
        ]
        seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
        # torch.manual_seed would take a millisecond to visit every kind of device.
        if self._fabric.device.type == "cuda":
            torch.cuda.manual_seed(seed)
        else:
            torch.default_generator.manual_seed(seed)

    def _set_training(self) -> None:
        for module in self._learner.train().modules():
            if self._plan.preset.freezes_norms and isinstance(module, nn.BatchNorm1d):
                module.eval()

    def _agreed(self, value: float) -> float:
        """The first process's value, so that all of them decide alike."""
        return self._fabric.broadcast(value) if self._fabric.world_size > 1 else value

    def _report(self, totals: Tensor, validates: bool) -> Status:
        history, batches = self._history, self._plan.batches
        loss, accuracy = cast(Tensor, self._fabric.all_reduce(totals[:2] / totals[2])).tolist()
        are_finite = all(value.isfinite().all() for value in self._network.state_dict().values())
        if not (loss < DIVERGED_LOSS and are_finite):
            raise DivergedError
        status = Status(
            round(history.elapsed_s, 2),
            min(1.0, self._plan.progress(history.step, history.elapsed_s)),
            round(history.step / batches.epoch_steps, 3),
            history.step * batches.batch_frames,
            loss,
            accuracy,
            *(self._validate() if validates and self._fabric.is_global_zero else ()),
        )
        history.log.append(asdict(status))
        return status

    def _validate(self) -> tuple[float, float]:
        """The loss and the accuracy on validation frames. The weights are kept if they are the best."""
        assert self._plan.data is not None
        data, rows = self._plan.data.data, thinned(self._plan.data.split.validation)
        with self._fabric.autocast():
            scores = score_rows(partial(network_scores, self._network.eval()), data, rows)
        self._set_training()
        labels = data.labels[rows]
        loss = -float(scores[np.arange(len(rows)), labels].mean())
        accuracy = float(np.mean(scores.argmax(axis=1) == labels))
        if math.isfinite(loss) and (accuracy, -loss) > self._history.best_merit:
            self._history.best_merit = (accuracy, -loss)
            self._history.best_weights = copy.deepcopy(self._network.state_dict())
        return loss, accuracy
