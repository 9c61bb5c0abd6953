"""The selective scan in standard ONNX operators, for any batch and length."""

from typing import Any

from onnxscript import FLOAT, graph, opset18, script

# ONNX Script is translated, never run, and its type hints do not describe what it accepts.
op: Any = opset18
Values: Any = FLOAT[...]  # type: ignore[misc]


@script()
def onnx_scan(u: Values, delta: Values, A: Values, B: Values, C: Values, D: Values) -> Values:
    @graph()
    def advance(state: Values, drive_t: Values, delta_t: Values, B_t: Values, C_t: Values):  # type: ignore[no-untyped-def]
        advanced = op.Exp(delta_t * A) * state + drive_t * B_t  # (batch, channel, state)
        y_t = op.MatMul(advanced, C_t)
        return advanced, y_t

    start = op.ConstantOfShape(op.Concat(op.Shape(u, end=1), op.Shape(A), axis=0))
    _, outputs = op.Scan(
        start,
        op.Unsqueeze(delta * u, [3]),
        op.Unsqueeze(delta, [3]),
        op.Unsqueeze(B, [2]),
        op.Unsqueeze(C, [3]),
        body=advance,
        num_scan_inputs=4,
        scan_input_axes=[1, 1, 1, 1],
        scan_output_axes=[1],
    )
    return op.Squeeze(outputs, [3]) + D * u
