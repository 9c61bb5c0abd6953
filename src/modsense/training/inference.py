"""A torch network's log probabilities for many frames."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from modsense.models.framing import unit_peak


def network_scores(network: nn.Module, frames: NDArray[np.float32]) -> NDArray[np.float32]:
    """(frame, class), from a network that is in evaluation mode."""
    device = next(network.parameters()).device
    with torch.no_grad():
        logits = network(torch.from_numpy(unit_peak(frames)).to(device))
    scores: NDArray[np.float32] = logits.float().log_softmax(dim=1).cpu().numpy()
    return scores
