"""The selective scan in standard ONNX operators, for any batch and length.

One step of one frame is too little work for an operator. So frames are cut into chunks that advance side by
side, as the lanes of the innermost axis. A first pass finds what each chunk adds to the state, a short scan
carries that from chunk to chunk, and a second pass starts each chunk from its true state.
"""

from typing import Any

from onnxscript import FLOAT, graph, opset18, script

# ONNX Script is translated, never run, and its type hints do not describe what it accepts.
op: Any = opset18
Values: Any = FLOAT[...]  # type: ignore[misc]

LANES = 128  # enough to hide each operator's overhead, and few enough for the state to stay in the cache
FEWEST_CHUNK_STEPS = 8


@script()
def _to_lanes(steps: Values, padding: Values, chunked: Values) -> Values:
    """(batch, time, width) as (step, width, lane), where lanes count the chunks of each frame in turn."""
    rows = op.Flatten(op.Pad(steps, padding), axis=1)
    lanes = op.Transpose(op.Reshape(rows, op.Concat(chunked[:1], [-1], axis=0)))
    return op.Reshape(lanes, op.Concat(chunked[1:], [-1], chunked[:1], axis=0))


@script()
def _advance(state: Values, rates: Values, drive_t: Values, delta_t: Values, B_t: Values) -> Values:
    return op.Exp(op.MatMul(rates, delta_t)) * state + drive_t * B_t  # (channel, state, lane)


@script()
def onnx_scan(u: Values, delta: Values, A: Values, B: Values, C: Values, D: Values) -> Values:
    batch, length, channels = op.Shape(u, end=1), op.Shape(u, start=1, end=2), op.Shape(u, start=2)
    chunks = op.Max(op.Min(LANES / batch, length / FEWEST_CHUNK_STEPS), [1])
    chunk_steps = (length + chunks - 1) / chunks
    padding = op.Concat([0, 0, 0, 0], chunks * chunk_steps - length, [0], axis=0)
    chunked = op.Concat(batch * chunks, chunk_steps, axis=0)
    drives = op.Unsqueeze(_to_lanes(delta * u, padding, chunked), [2])
    deltas = op.Unsqueeze(_to_lanes(delta, padding, chunked), [2])
    Bs, Cs = _to_lanes(B, padding, chunked), _to_lanes(C, padding, chunked)
    rates = op.Unsqueeze(A, [2])
    ones = op.Expand(1.0, op.Concat([1], op.Shape(A, start=1), axis=0))
    zeros = op.ConstantOfShape(op.Concat(op.Shape(A), batch * chunks, axis=0))

    @graph()
    def gather(state: Values, drive_t: Values, delta_t: Values, B_t: Values):  # type: ignore[no-untyped-def]
        return _advance(state, rates, drive_t, delta_t, B_t)

    @graph()
    def carry(before: Values, decay: Values, gain: Values):  # type: ignore[no-untyped-def]
        return decay * before + gain, op.Identity(before)

    @graph()
    def emit(state: Values, drive_t: Values, delta_t: Values, B_t: Values, C_t: Values):  # type: ignore[no-untyped-def]
        advanced = _advance(state, rates, drive_t, delta_t, B_t)
        return advanced, op.MatMul(ones, advanced * C_t)

    if chunks > 1:
        gains = op.Scan(zeros, drives, deltas, Bs, body=gather, num_scan_inputs=3)
        decays = op.Exp(op.MatMul(rates, op.ReduceSum(deltas, [0], keepdims=0)))
        by_chunk = op.Concat([-1], chunks, axis=0)
        _, carried = op.Scan(
            op.ConstantOfShape(op.Size(A) * batch),
            op.Transpose(op.Reshape(decays, by_chunk)),
            op.Transpose(op.Reshape(gains, by_chunk)),
            body=carry,
            num_scan_inputs=2,
        )
        starts = op.Reshape(op.Transpose(carried), op.Shape(zeros))
    else:
        starts = op.Identity(zeros)
    _, outputs = op.Scan(starts, drives, deltas, Bs, Cs, body=emit, num_scan_inputs=4)
    y = op.Reshape(op.Transpose(op.Flatten(outputs, axis=3)), op.Concat(batch, [-1], channels, axis=0))
    return op.Reshape(op.Slice(y, [0], length, [1]), op.Shape(u)) + D * u


# The exporter leaves calls to these in the graph, but not their definitions.
CALLED_FUNCTIONS = (_to_lanes, _advance)
