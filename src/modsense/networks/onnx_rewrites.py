"""Other ways to write parts of a graph, still in standard operators, that ONNX Runtime runs faster."""

import math
from typing import Any

import onnx_ir as ir
from onnx_ir.passes import common as passes
from onnxscript.rewriter import rewrite
from onnxscript.rewriter.pattern import RewriteRule

from modsense.networks.onnx_rows import run_on_rows


def _gelu(op: Any, x: Any) -> Any:
    return op.Mul(x, op.Mul(0.5, op.Add(op.Erf(op.Div(x, math.sqrt(2))), 1.0)))


def _fusable_gelu(op: Any, x: Any) -> Any:
    """In the order that ONNX Runtime knows, and makes one operator of."""
    root, one, half = (op.Constant(value_float=value) for value in (math.sqrt(2), 1.0, 0.5))
    return op.Mul(op.Mul(x, op.Add(op.Erf(op.Div(x, root)), one)), half)


def _unit_length(op: Any, x: Any, axes: Any, floor: Any) -> Any:
    return op.Mul(x, op.Reciprocal(op.Sqrt(op.Clip(op.ReduceSum(op.Pow(x, 2.0), axes, keepdims=1), floor))))


def _only_guards_zero(_context: Any, x: Any, axes: Any, floor: Any) -> bool:
    if axes.const_value is None or floor.const_value is None:
        return False
    return bool(axes.const_value.size == 1 and floor.const_value.numpy() < 1e-20)


def _lp_normalization(op: Any, x: Any, axes: Any, floor: Any) -> Any:
    return op.LpNormalization(x, axis=axes.const_value.numpy().item(), p=2)


def _softplus(op: Any, x: Any, threshold: Any) -> Any:
    return op.Where(op.Greater(x, threshold), x, op.Softplus(x))


def _vector_softplus(op: Any, x: Any, threshold: Any) -> Any:
    """ONNX Runtime's own takes one value at a time."""
    return op.Add(op.Relu(x), op.Log(op.Add(op.Exp(op.Neg(op.Abs(x))), op.Constant(value_float=1.0))))


def speed_up(model: ir.Model) -> None:
    """Rewrite a model in place."""
    rewrite(
        model,
        [
            RewriteRule(_gelu, _fusable_gelu),
            RewriteRule(_unit_length, _lp_normalization, _only_guards_zero),
            RewriteRule(_softplus, _vector_softplus),
        ],
    )
    # Only now, since the unit length is known by its Pow.
    rewrite(model, [RewriteRule(lambda op, x: op.Pow(x, 2.0), lambda op, x: op.Mul(x, x))])
    passes.ShapeInferencePass(check_type=False, strict_mode=False)(model)
    run_on_rows(model.graph)
    passes.RemoveUnusedNodesPass()(model)
    passes.LiftConstantsToInitializersPass(lift_all_constants=True, size_limit=0)(model)
    passes.NameFixPass()(model)
