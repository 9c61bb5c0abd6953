"""A preset's optimisers on one schedule."""

from typing import Any

import torch
from torch import Tensor, nn

from modsense.training.presets import Preset

NARROWEST_MATRIX = 16


class Optimiser:
    """Adam, or Muon for the weight matrices with AdamW for the rest.

    Muon's orthogonal steps learn more from each frame than Adam's do.
    """

    def __init__(self, network: nn.Module, preset: Preset) -> None:
        self._network, self._preset = network, preset
        self._views: dict[Tensor, Tensor] = {}
        self._optimisers: list[torch.optim.Optimizer]
        decay = preset.weight_decay
        if preset.optimiser == "adam":
            self._optimisers = [torch.optim.Adam(network.parameters(), weight_decay=decay, fused=True)]
            return
        # Muon takes only matrices, so it is given flat views that share the convolutions' storage.
        self._views = {
            weight: weight.detach().flatten(1)
            for weight in network.parameters()
            if weight.ndim > 1 and min(weight.shape[0], weight[0].numel()) >= NARROWEST_MATRIX
        }
        others = [weight for weight in network.parameters() if weight not in self._views]
        self._optimisers = [torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True)]
        if self._views:
            muon = torch.optim.Muon(self._views.values(), weight_decay=decay, adjust_lr_fn="match_rms_adamw")
            self._optimisers.append(muon)

    def step(self, progress: float) -> None:
        """Apply and clear the gradients; `progress` runs from 0 to 1 over the training."""
        if self._preset.optimiser == "muon":
            nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
        for weight, view in self._views.items():
            view.grad = None if weight.grad is None else weight.grad.flatten(1)
        rate = self._preset.learning_rate * self._preset.schedule(progress)
        for optimiser in self._optimisers:
            factor = self._preset.adamw_factor if isinstance(optimiser, torch.optim.AdamW) else 1
            optimiser.param_groups[0]["lr"] = factor * rate
            optimiser.step()
        self._network.zero_grad()

    def state(self) -> list[dict[str, Any]]:
        return [optimiser.state_dict() for optimiser in self._optimisers]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for optimiser, own in zip(self._optimisers, state, strict=True):
            optimiser.load_state_dict(own)
