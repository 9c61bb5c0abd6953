"""The torch operator `modsense::selective_scan`, its gradient, and the choice of kernel."""

from functools import cache, reduce
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor

from modsense.errors import UsageError
from modsense.networks.scan.plain import plain_scan

# Imported at first use: Numba and Triton are both slow to load, and Triton may be absent.
KERNEL_MODULES = {"cpu": "modsense.networks.scan.cpu", "cuda": "modsense.networks.scan.gpu"}


def selective_scan(u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, D: Tensor) -> Tensor:
    """Run h[t] = exp(delta[t] A) h[t-1] + delta[t] u[t] B[t] from zero; return C[t] . h[t] + D u[t].

    `u`, `delta` and the result are (batch, time, channel), `A` is (channel, state), `B` and `C` are
    (batch, time, state) and `D` is (channel,). `delta` is the step itself, after any softplus.
    The result has the type of `u`; half-precision inputs are scanned in float32.
    """
    inputs = (u, delta, A, B, C, D)
    _check(*inputs)
    dtype = reduce(torch.promote_types, (tensor.dtype for tensor in inputs), torch.float32)
    fused = dtype == torch.float32 and _has_kernel(u.device.type)
    scan = torch.ops.modsense.selective_scan if fused else plain_scan
    y: Tensor = scan(*(tensor.to(dtype) for tensor in inputs))
    return y.to(u.dtype)


def _check(u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, D: Tensor) -> None:
    inputs = {"u": u, "delta": delta, "A": A, "B": B, "C": C, "D": D}
    if not (
        (u.ndim, A.ndim) == (3, 2)
        and delta.shape == u.shape
        and A.shape[:1] == D.shape == u.shape[2:]
        and B.shape == C.shape == (*u.shape[:2], A.shape[1])
        and all(size > 0 for size in (*u.shape, *A.shape))
    ):
        shapes = ", ".join(f"{name} {tuple(tensor.shape)}" for name, tensor in inputs.items())
        raise UsageError(
            "selective_scan takes u and delta (batch, time, channel), A (channel, state), "
            f"B and C (batch, time, state) and D (channel,), none of them empty; got {shapes}"
        )
    if not all(tensor.is_floating_point() and tensor.device == u.device for tensor in inputs.values()):
        kinds = ", ".join(f"{name} {tensor.dtype} on {tensor.device}" for name, tensor in inputs.items())
        raise UsageError(f"selective_scan takes real floating-point tensors on one device; got {kinds}")


@cache
def _has_triton() -> bool:
    return find_spec("triton") is not None


def _has_kernel(device_type: str) -> bool:
    return device_type == "cpu" or (device_type == "cuda" and _has_triton())


def _run(function: str, *tensors: Tensor) -> Any:
    kernel = getattr(import_module(KERNEL_MODULES[tensors[0].device.type]), function)
    return kernel(*(tensor.detach().contiguous() for tensor in tensors))


def _save_inputs(ctx: Any, inputs: tuple[Tensor, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs)


def _gradients(ctx: Any, grad_y: Tensor) -> Any:
    return torch.ops.modsense.selective_scan_backward(grad_y, *ctx.saved_tensors)


def _refuse_second_derivative(ctx: Any, *gradients: Tensor) -> None:
    raise UsageError("the fused selective_scan has no second derivative; float64 inputs give one")


_SCAN, _BACKWARD = "modsense::selective_scan", "modsense::selective_scan_backward"
_INPUTS = "Tensor u, Tensor delta, Tensor A, Tensor B, Tensor C, Tensor D"

torch.library.define(_SCAN, f"({_INPUTS}) -> Tensor")
torch.library.impl(_SCAN, tuple(KERNEL_MODULES), lambda *inputs: _run("forward", *inputs))
torch.library.register_fake(_SCAN, lambda u, *others: u.new_empty(u.shape))
torch.library.register_autograd(_SCAN, _gradients, setup_context=_save_inputs)

torch.library.define(_BACKWARD, f"(Tensor grad_y, {_INPUTS}) -> ({', '.join(['Tensor'] * 6)})")
torch.library.impl(_BACKWARD, tuple(KERNEL_MODULES), lambda *inputs: _run("backward", *inputs))
torch.library.register_fake(_BACKWARD, lambda grad_y, *inputs: tuple(x.new_empty(x.shape) for x in inputs))
torch.library.register_autograd(_BACKWARD, _refuse_second_derivative)
