"""Take the carrier's phase out of a frame, so that a network need not learn every rotation."""

import torch
from torch import Tensor

from modsense.networks.field.phasors import Phasors


def upright(i: Tensor, q: Tensor) -> Phasors:
    """(batch, time) samples, turned so that their mean fourth power is negative, as a square grid's is.

    That leaves a choice of four quarter turns, so what follows should treat those alike.
    """
    signal = Phasors(i, q)
    with torch.no_grad():
        squared = signal.times(signal)
        real, imag = (-part.mean(dim=1, keepdim=True) for part in squared.times(squared))
        # Half the angle, by a formula that needs no quadrants: ONNX has no atan2.
        half_rad = (imag / ((real * real + imag * imag).sqrt() + real).clamp(min=1e-12)).atan()
    return signal.times_conjugate(Phasors((half_rad / 2).cos(), (half_rad / 2).sin()))
