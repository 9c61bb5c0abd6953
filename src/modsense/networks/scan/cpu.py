"""The fused selective scan for CPUs.

Channels lie along the vector lanes, one frame's state stays in the first-level cache, and threads share
out the frames. The backward pass keeps one state for every `CHUNK_STEPS` and recomputes the rest.
Inside the kernels A and the state are (state, channel).
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from modsense.networks.scan.lanes import LANES, exp2, load, spread, store, total

Floats = NDArray[np.float32]

CHUNK_STEPS = 32
LOG2_E = math.log2(math.e)
MIN_UPDATES_PER_THREAD = 1 << 21  # with fewer, starting a thread costs more than it saves


def forward(u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, D: Tensor) -> Tensor:
    channels = u.shape[2]
    u, delta, A, D = map(_fill_lanes, (u, delta, A.T, D))
    y = torch.empty_like(u)
    _share_frames(_forward, u, delta, A, B, C, D, y)
    return y[..., :channels].contiguous()


def backward(
    grad_y: Tensor, u: Tensor, delta: Tensor, A: Tensor, B: Tensor, C: Tensor, D: Tensor
) -> tuple[Tensor, ...]:
    batch, _, channels = u.shape
    grad_y, u, delta, A, D = map(_fill_lanes, (grad_y, u, delta, A.T, D))
    grad_u, grad_delta, grad_B, grad_C = map(torch.empty_like, (u, delta, B, C))
    # One sum for each frame, so that the result does not depend on the number of threads.
    grad_A, grad_D = A.new_zeros(batch, *A.shape), D.new_zeros(batch, *D.shape)
    _share_frames(_backward, u, delta, A, B, C, D, grad_y, grad_u, grad_delta, grad_A, grad_B, grad_C, grad_D)
    grad_u, grad_delta, grad_A, grad_D = (
        grad[..., :channels].contiguous() for grad in (grad_u, grad_delta, grad_A.sum(0), grad_D.sum(0))
    )
    return grad_u, grad_delta, grad_A.T.contiguous(), grad_B, grad_C, grad_D


def _fill_lanes(tensor: Tensor) -> Tensor:
    missing = -tensor.shape[-1] % LANES
    return (F.pad(tensor, (0, missing)) if missing else tensor).contiguous()


def _share_frames(kernel: Callable[..., None], u: Tensor, delta: Tensor, A: Tensor, *others: Tensor) -> None:
    """Run `kernel` on torch's number of threads. Numba's own pool would clash with torch's, and with fork."""
    arrays = [tensor.numpy() for tensor in (u, delta, A, *others)]
    batch = len(u)
    threads = max(1, min(torch.get_num_threads(), batch, u.numel() * len(A) // MIN_UPDATES_PER_THREAD))
    shares = [(batch * index // threads, batch * (index + 1) // threads) for index in range(threads)]
    with ThreadPoolExecutor(threads) as pool:
        others_done = [pool.submit(kernel, *share, *arrays) for share in shares[1:]]
        kernel(*shares[0], *arrays)
    for done in others_done:
        done.result()


@njit(cache=True, nogil=True)
def _forward(
    first: int, stop: int, u: Floats, delta: Floats, A: Floats, B: Floats, C: Floats, D: Floats, y: Floats
) -> None:
    states, channels = A.shape
    state = np.empty_like(A)
    for frame in range(first, stop):
        state[:] = 0
        for t in range(u.shape[1]):
            for c in range(0, channels, LANES):
                u_t, delta_t = load(u, (frame, t, c)), load(delta, (frame, t, c))
                drive, rate = delta_t * u_t, delta_t * spread(LOG2_E)
                y_t = load(D, (c,)) * u_t
                for n in range(states):
                    h = exp2(rate * load(A, (n, c))) * load(state, (n, c)) + drive * spread(B[frame, t, n])
                    store(state, (n, c), h)
                    y_t += h * spread(C[frame, t, n])
                store(y, (frame, t, c), y_t)


@njit(cache=True, nogil=True)
def _replay(
    start: int, u: Floats, delta: Floats, A: Floats, B: Floats, history: Floats, decays: Floats
) -> None:
    """From the state in history[0], record each state and decay of one frame's chunk at `start`."""
    states, channels = A.shape
    for step in range(min(CHUNK_STEPS, len(u) - start)):
        t = start + step
        for c in range(0, channels, LANES):
            delta_t = load(delta, (t, c))
            drive, rate = delta_t * load(u, (t, c)), delta_t * spread(LOG2_E)
            for n in range(states):
                decay = exp2(rate * load(A, (n, c)))
                store(decays, (step, n, c), decay)
                store(
                    history, (step + 1, n, c), decay * load(history, (step, n, c)) + drive * spread(B[t, n])
                )


@njit(cache=True, nogil=True)
def _copy(source: Floats, target: Floats) -> None:
    for n in range(source.shape[0]):
        for c in range(0, source.shape[1], LANES):
            store(target, (n, c), load(source, (n, c)))


@njit(cache=True, nogil=True)
def _backward(
    first: int,
    stop: int,
    u: Floats,
    delta: Floats,
    A: Floats,
    B: Floats,
    C: Floats,
    D: Floats,
    grad_y: Floats,
    grad_u: Floats,
    grad_delta: Floats,
    grad_A: Floats,
    grad_B: Floats,
    grad_C: Floats,
    grad_D: Floats,
) -> None:
    length = u.shape[1]
    states, channels = A.shape
    chunks = -(-length // CHUNK_STEPS)
    checkpoints = np.zeros((chunks, states, channels), np.float32)
    history = np.empty((CHUNK_STEPS + 1, states, channels), np.float32)
    decays = np.empty_like(history)
    adjoint = np.empty_like(A)  # the gradient that reaches the state from later steps
    sums_B, sums_C = np.zeros((states, LANES), np.float32), np.zeros((states, LANES), np.float32)
    zero = spread(0)
    for frame in range(first, stop):
        for chunk in range(chunks - 1):
            _copy(checkpoints[chunk], history[0])
            _replay(chunk * CHUNK_STEPS, u[frame], delta[frame], A, B[frame], history, decays)
            _copy(history[-1], checkpoints[chunk + 1])
        adjoint[:] = 0
        for t in range(length - 1, -1, -1):
            chunk, step = divmod(t, CHUNK_STEPS)
            if step == CHUNK_STEPS - 1 or t == length - 1:
                _copy(checkpoints[chunk], history[0])
                _replay(t - step, u[frame], delta[frame], A, B[frame], history, decays)
            for c in range(0, channels, LANES):
                at = (frame, t, c)
                u_t, delta_t, grad_y_t = load(u, at), load(delta, at), load(grad_y, at)
                drive = delta_t * u_t
                grad_drive = through_decay = zero
                for n in range(states):
                    grad_h = load(adjoint, (n, c)) + grad_y_t * spread(C[frame, t, n])
                    passed_back = grad_h * load(decays, (step, n, c))
                    store(adjoint, (n, c), passed_back)
                    grad_exponent = passed_back * load(history, (step, n, c))
                    through_decay += grad_exponent * load(A, (n, c))
                    grad_drive += grad_h * spread(B[frame, t, n])
                    store(grad_A, (frame, n, c), load(grad_A, (frame, n, c)) + grad_exponent * delta_t)
                    store(sums_B, (n, 0), load(sums_B, (n, 0)) + grad_h * drive)
                    store(sums_C, (n, 0), load(sums_C, (n, 0)) + grad_y_t * load(history, (step + 1, n, c)))
                store(grad_u, at, grad_drive * delta_t + grad_y_t * load(D, (c,)))
                store(grad_delta, at, grad_drive * u_t + through_decay)
                store(grad_D, (frame, c), load(grad_D, (frame, c)) + grad_y_t * u_t)
            for n in range(states):
                grad_B[frame, t, n] = total(load(sums_B, (n, 0)))
                grad_C[frame, t, n] = total(load(sums_C, (n, 0)))
                store(sums_B, (n, 0), zero)
                store(sums_C, (n, 0), zero)
