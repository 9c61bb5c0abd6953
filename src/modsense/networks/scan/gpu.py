"""The fused selective scan for GPUs, in Triton.

A batch of narrow frames has too few channels to fill a GPU, so time is cut into chunks that run at once:
one kernel scans each chunk from a zero state, a second carries states from chunk to chunk, and a third
scans each chunk again from its true state. A program holds a (state, channel) tile in registers.
Steps past the end load zeros, which leave the state as it is.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

CHUNK_STEPS = 64
MAX_BLOCK_CHANNELS = 32
VALUES_PER_WARP = 512
PREFETCH_STEPS = 3


def forward(u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, D: Tensor) -> Tensor:
    with torch.cuda.device(u.get_device()):
        launch = _Launch(u, A)
        y = torch.empty_like(u)
        launch(_forward, u, delta, A, B, C, D, launch.boundary_states(u, delta, A, B, reverse=False), y)
    return y


def backward(
    grad_y: Tensor, u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, D: Tensor
) -> tuple[Tensor, ...]:
    with torch.cuda.device(u.get_device()):
        launch = _Launch(u, A)
        states = launch.boundary_states(u, delta, A, B, reverse=False)
        adjoints = launch.boundary_states(grad_y, delta, A, C, reverse=True)
        grad_u, grad_delta, scratch = (torch.empty_like(u) for _ in range(3))
        # Programs write partial sums that are added up afterwards; atomics would not be repeatable.
        grad_A, grad_D = torch.empty_like(states), u.new_empty(len(states), len(D))
        grad_B, grad_C = (u.new_empty(*B.shape[:2], launch.blocks, B.shape[2]) for _ in range(2))
        gradients = (grad_u, grad_delta, grad_A, grad_B, grad_C, grad_D)
        launch(_backward, u, delta, A, B, C, D, states, adjoints, scratch, grad_y, *gradients)
    grad_B, grad_C = (grad.sum(2) if launch.blocks > 1 else grad.squeeze(2) for grad in (grad_B, grad_C))
    return grad_u, grad_delta, grad_A.sum(0).T.contiguous(), grad_B, grad_C, grad_D.sum(0)


class _Launch:
    """Runs kernels with one program for each chunk of each frame and each block of channels."""

    def __init__(self, u: Tensor, A: Tensor) -> None:
        self.batch, self.length, channels = u.shape
        block_channels = min(MAX_BLOCK_CHANNELS, triton.next_power_of_2(channels))
        block_states = triton.next_power_of_2(A.shape[1])
        self.chunks = triton.cdiv(self.length, CHUNK_STEPS)
        self.blocks = triton.cdiv(channels, block_channels)
        self.constants = {
            "CHANNELS": channels,
            "STATES": A.shape[1],
            "BLOCK_C": block_channels,
            "BLOCK_N": block_states,
            "STEPS": CHUNK_STEPS,
            "PREFETCH": PREFETCH_STEPS,
            "num_warps": min(8, triton.cdiv(block_channels * block_states, VALUES_PER_WARP)),
        }

    def __call__(self, kernel: triton.JITFunction, *tensors: Tensor, **flags: bool) -> None:
        kernel[self.batch * self.chunks, self.blocks](*tensors, self.length, **self.constants, **flags)

    def boundary_states(self, x: Tensor, delta: Tensor, A: Tensor, W: Tensor, *, reverse: bool) -> Tensor:
        """The state that enters each chunk, from u and B; in reverse its gradient, from grad_y and C."""
        own = x.new_empty(self.batch * self.chunks, A.shape[1], A.shape[0])
        entering, elapsed = torch.empty_like(own), x.new_empty(len(own), len(A))
        self(_summarise, x, delta, A, W, own, elapsed, REVERSE=reverse)
        _carry[self.batch, self.blocks](
            A, own, elapsed, entering, self.length, **self.constants, REVERSE=reverse
        )
        return entering


@triton.jit
def _tile(A, CHANNELS: tl.constexpr, STATES: tl.constexpr, BLOCK_C: tl.constexpr, BLOCK_N: tl.constexpr):
    """This program's channels as a row, the states as a column, which of them exist, and A for them."""
    c = tl.program_id(1) * BLOCK_C + tl.arange(0, BLOCK_C)[None, :]
    n = tl.arange(0, BLOCK_N)[:, None]
    has_c, has_n = c < CHANNELS, n < STATES
    return c, n, has_c, has_n, tl.load(A + c * STATES + n, has_c & has_n, 0.0)


@triton.jit
def _chunk(length, has_c, has_n, STEPS: tl.constexpr):
    """This program's chunk, its first step over all frames, and the steps left for each channel and state."""
    chunk = tl.program_id(0).to(tl.int64)
    chunks = tl.cdiv(length, STEPS)
    start = chunk % chunks * STEPS
    left = (length - start).to(tl.int32)
    return chunk, chunk // chunks * length + start, tl.where(has_c, left, 0), tl.where(has_n, left, 0)


@triton.jit
def _load_step(u, delta, B, C, row, in_row, column, in_column):
    u_t, delta_t = tl.load(u + row, in_row, 0.0), tl.load(delta + row, in_row, 0.0)
    return u_t, delta_t, tl.load(B + column, in_column, 0.0), tl.load(C + column, in_column, 0.0)


@triton.jit
def _summarise(
    x, delta, A, W, own, elapsed, length,
    CHANNELS: tl.constexpr, STATES: tl.constexpr, BLOCK_C: tl.constexpr, BLOCK_N: tl.constexpr,
    STEPS: tl.constexpr, PREFETCH: tl.constexpr, REVERSE: tl.constexpr,
):  # fmt: skip
    c, n, has_c, has_n, a = _tile(A, CHANNELS, STATES, BLOCK_C, BLOCK_N)
    chunk, first, left_c, left_n = _chunk(length, has_c, has_n, STEPS)
    h = tl.zeros((BLOCK_N, BLOCK_C), tl.float32)
    total_delta = tl.zeros((1, BLOCK_C), tl.float32)
    for index in tl.range(STEPS, num_stages=PREFETCH):
        step = STEPS - 1 - index if REVERSE else index
        t = first + step
        x_t = tl.load(x + t * CHANNELS + c, step < left_c, 0.0)
        delta_t = tl.load(delta + t * CHANNELS + c, step < left_c, 0.0)
        W_t = tl.load(W + t * STATES + n, step < left_n, 0.0)
        decay = tl.exp(delta_t * a)
        h = decay * (h + x_t * W_t) if REVERSE else decay * h + delta_t * x_t * W_t
        total_delta += delta_t
    tl.store(own + (chunk * STATES + n) * CHANNELS + c, h, has_c & has_n)
    tl.store(elapsed + chunk * CHANNELS + c, total_delta, has_c)


@triton.jit
def _carry(
    A, own, elapsed, entering, length,
    CHANNELS: tl.constexpr, STATES: tl.constexpr, BLOCK_C: tl.constexpr, BLOCK_N: tl.constexpr,
    STEPS: tl.constexpr, PREFETCH: tl.constexpr, REVERSE: tl.constexpr,
):  # fmt: skip
    c, n, has_c, has_n, a = _tile(A, CHANNELS, STATES, BLOCK_C, BLOCK_N)
    chunks = tl.cdiv(length, STEPS)
    h = tl.zeros((BLOCK_N, BLOCK_C), tl.float32)
    for index in tl.range(chunks, num_stages=PREFETCH):
        chunk = tl.program_id(0).to(tl.int64) * chunks + (chunks - 1 - index if REVERSE else index)
        tile = (chunk * STATES + n) * CHANNELS + c
        tl.store(entering + tile, h, has_c & has_n)
        decay = tl.exp(tl.load(elapsed + chunk * CHANNELS + c, has_c, 0.0) * a)
        h = decay * h + tl.load(own + tile, has_c & has_n, 0.0)


@triton.jit
def _forward(
    u, delta, A, B, C, D, states, y, length,
    CHANNELS: tl.constexpr, STATES: tl.constexpr, BLOCK_C: tl.constexpr, BLOCK_N: tl.constexpr,
    STEPS: tl.constexpr, PREFETCH: tl.constexpr,
):  # fmt: skip
    c, n, has_c, has_n, a = _tile(A, CHANNELS, STATES, BLOCK_C, BLOCK_N)
    chunk, first, left_c, left_n = _chunk(length, has_c, has_n, STEPS)
    h = tl.load(states + (chunk * STATES + n) * CHANNELS + c, has_c & has_n, 0.0)
    skip = tl.load(D + c, has_c, 0.0)
    for step in tl.range(STEPS, num_stages=PREFETCH):
        row, in_row = (first + step) * CHANNELS + c, step < left_c
        column, in_column = (first + step) * STATES + n, step < left_n
        u_t, delta_t, B_t, C_t = _load_step(u, delta, B, C, row, in_row, column, in_column)
        h = tl.exp(delta_t * a) * h + delta_t * u_t * B_t
        tl.store(y + row, tl.sum(h * C_t, 0, keep_dims=True) + skip * u_t, in_row)


@triton.jit
def _backward(
    u, delta, A, B, C, D, states, adjoints, scratch,
    grad_y, grad_u, grad_delta, grad_A, grad_B, grad_C, grad_D, length,
    CHANNELS: tl.constexpr, STATES: tl.constexpr, BLOCK_C: tl.constexpr, BLOCK_N: tl.constexpr,
    STEPS: tl.constexpr, PREFETCH: tl.constexpr,
):  # fmt: skip
    """Two sweeps that store no state: what needs h is done forwards, and what needs its gradient in reverse.

    Only delta's gradient needs both, in q[t] = grad_h[t] decay[t] h[t-1]. The recurrence gives
    q[t] = q[t+1] + grad_y[t] C[t] h[t] - grad_h[t] delta[t] u[t] B[t], whose terms each need only one.
    """
    c, n, has_c, has_n, a = _tile(A, CHANNELS, STATES, BLOCK_C, BLOCK_N)
    chunk, first, left_c, left_n = _chunk(length, has_c, has_n, STEPS)
    tile = (chunk * STATES + n) * CHANNELS + c
    h = tl.load(states + tile, has_c & has_n, 0.0)
    dh_dA = tl.zeros((BLOCK_N, BLOCK_C), tl.float32)
    sum_A = tl.zeros((BLOCK_N, BLOCK_C), tl.float32)
    for step in tl.range(STEPS, num_stages=PREFETCH):
        row, in_row = (first + step) * CHANNELS + c, step < left_c
        column, in_column = (first + step) * STATES + n, step < left_n
        partial = ((first + step) * tl.num_programs(1) + tl.program_id(1)) * STATES + n
        u_t, delta_t, B_t, C_t = _load_step(u, delta, B, C, row, in_row, column, in_column)
        grad_y_t = tl.load(grad_y + row, in_row, 0.0)
        decay = tl.exp(delta_t * a)
        dh_dA = decay * (dh_dA + delta_t * h)
        h = decay * h + delta_t * u_t * B_t
        sum_A += grad_y_t * C_t * dh_dA
        tl.store(grad_C + partial, tl.sum(grad_y_t * h, 1, keep_dims=True), in_column)
        tl.store(scratch + row, grad_y_t * tl.sum(a * C_t * h, 0, keep_dims=True), in_row)

    adjoint = tl.load(adjoints + tile, has_c & has_n, 0.0)
    tl.store(grad_A + tile, sum_A + adjoint * dh_dA, has_c & has_n)
    through_decay = tl.sum(a * adjoint * h, 0, keep_dims=True)  # A q, summed over the states
    skip = tl.load(D + c, has_c, 0.0)
    sum_D = tl.zeros((1, BLOCK_C), tl.float32)
    tl.debug_barrier()
    for index in tl.range(STEPS, num_stages=PREFETCH):
        step = STEPS - 1 - index
        row, in_row = (first + step) * CHANNELS + c, step < left_c
        column, in_column = (first + step) * STATES + n, step < left_n
        partial = ((first + step) * tl.num_programs(1) + tl.program_id(1)) * STATES + n
        u_t, delta_t, B_t, C_t = _load_step(u, delta, B, C, row, in_row, column, in_column)
        grad_y_t = tl.load(grad_y + row, in_row, 0.0)
        through_decay += tl.load(scratch + row, in_row, 0.0)
        grad_h = adjoint + grad_y_t * C_t
        through_decay -= delta_t * u_t * tl.sum(a * grad_h * B_t, 0, keep_dims=True)
        grad_drive = tl.sum(grad_h * B_t, 0, keep_dims=True)
        tl.store(grad_u + row, grad_drive * delta_t + grad_y_t * skip, in_row)
        tl.store(grad_delta + row, grad_drive * u_t + through_decay, in_row)
        tl.store(grad_B + partial, tl.sum(grad_h * (delta_t * u_t), 1, keep_dims=True), in_column)
        sum_D += grad_y_t * u_t
        adjoint = tl.exp(delta_t * a) * grad_h
    tl.store(grad_D + chunk * CHANNELS + c, sum_D, has_c)
