"""Parameters and multiply-accumulates (MACs), counted one way for every network."""

import copy
import math
from typing import Any

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

SCAN_MACS_PER_STATE = 3  # decay the state, add the input, read the output


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def count_macs(network: nn.Module, length: int) -> int:
    """The MACs of classifying one frame.

    Every convolution and matrix product counts, those inside attention and recurrent layers included, and
    so does the scan. Biases, norms, activations and other element-wise work do not.
    """
    network = copy.deepcopy(network).cpu().float().eval()
    formulas = {
        torch.ops.modsense.selective_scan: _scan_flops,
        torch.ops.aten._scaled_dot_product_flash_attention_for_cpu: _attention_flops,
    }
    counter = FlopCounterMode(display=False, custom_mapping=formulas)
    # The fused LSTM would hide its matrix products from the counter.
    unfused = torch.backends.mkldnn.flags(enabled=False, allow_tf32=None)
    with torch.no_grad(), unfused, counter:
        network(torch.ones(1, 2, length))
    return counter.get_total_flops() // 2


def _attention_flops(query_shape: torch.Size, key_shape: torch.Size, *_: Any, **__: Any) -> int:
    return 2 * 2 * math.prod(query_shape) * key_shape[-2]  # the scores, then the weighted sum


def _scan_flops(u_shape: torch.Size, delta_shape: torch.Size, A_shape: torch.Size, *_: Any, **__: Any) -> int:
    return 2 * math.prod(u_shape) * (SCAN_MACS_PER_STATE * A_shape[1] + 1)  # the one is the skip term
