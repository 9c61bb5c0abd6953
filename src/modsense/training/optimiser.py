"""Muon for the weight matrices and AdamW for the rest, on one schedule."""

import torch
from torch import nn

LEARNING_RATE = 2e-3
WEIGHT_DECAY = 0.03
WARM_UP_SHARE = 0.02
DECAY_SHARE = 0.85
NARROWEST_MATRIX = 16


class Optimiser:
    """Muon's orthogonal steps learn more from each frame than AdamW's do, and frames are what is scarce."""

    def __init__(self, network: nn.Module) -> None:
        self._network = network
        # Muon takes only matrices, so it is given flat views that share the convolutions' storage.
        self._views = {
            weight: weight.detach().flatten(1)
            for weight in network.parameters()
            if weight.ndim > 1 and min(weight.shape[0], weight[0].numel()) >= NARROWEST_MATRIX
        }
        others = [weight for weight in network.parameters() if weight not in self._views]
        self._optimisers: tuple[torch.optim.Optimizer, ...] = (
            torch.optim.Muon(self._views.values(), weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True),
        )

    def step(self, progress: float) -> None:
        """Apply and clear the gradients; `progress` runs from 0 to 1 over the training."""
        nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
        for weight, view in self._views.items():
            view.grad = None if weight.grad is None else weight.grad.flatten(1)
        rate = LEARNING_RATE * max(0, min(progress / WARM_UP_SHARE, 1, (1 - progress) / DECAY_SHARE))
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        self._network.zero_grad()
