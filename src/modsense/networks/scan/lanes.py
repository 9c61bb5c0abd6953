"""A vector of 16 float32 values for Numba kernels.

Numba's own vectoriser gives up on loops as short as a network's channels. These functions emit LLVM
vector instructions directly, and LLVM maps them to AVX-512, AVX2 or NEON, whichever the machine has.
None checks bounds, and arrays must be C-contiguous.
"""

import math
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FUSE = ("contract",)  # lets a multiplication and an addition become one instruction


class _LanesType(types.Type):
    """How Numba's type inference knows a vector."""


_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, numba_type: models.PrimitiveModel(manager, numba_type, _FLOATS))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    indices = zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True)
    offsets = [context.cast(builder, index, kind, types.intp) for index, kind in indices]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, offsets)
    return builder.bitcast(pointer, _FLOATS.as_pointer())


@intrinsic
def load(typing_context: Any, array: Any, index: Any) -> Any:
    """The 16 values that start at the tuple `index`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _lanes(array, index), emit


@intrinsic
def store(typing_context: Any, array: Any, index: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.none(array, index, values), emit


@intrinsic
def spread(typing_context: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_FLOATS(ir.Undefined), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INTEGERS([0] * LANES))

    return _lanes(types.float32), emit


@intrinsic
def total(typing_context: Any, values: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _FLOATS])
        add_up = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f32")
        return builder.call(add_up, [ir.FloatType()(-0.0), arguments[0]], fastmath=("reassoc",))

    return types.float32(values), emit


@intrinsic
def exp2(typing_context: Any, values: Any) -> Any:
    """2 to the power of each lane, to about 2e-7, but never under 2**-64: subnormal products are slow."""

    def every(value: float) -> Any:
        return _FLOATS([value] * LANES)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        x = arguments[0]
        for comparison, limit in (("<", every(-64.0)), (">", every(128.0))):
            x = builder.select(builder.fcmp_ordered(comparison, x, limit), limit, x)
        # Adding this rounds x to a whole number and leaves it, plus the exponent's bias, in the low bits.
        rounder = every(1.5 * 2**23 + 127)
        shifted = builder.fadd(x, rounder)
        fraction = builder.fsub(x, builder.fsub(shifted, rounder))
        whole_power = builder.shl(builder.bitcast(shifted, _INTEGERS), _INTEGERS([23] * LANES))
        series, *terms = (every(math.log(2) ** k / math.factorial(k)) for k in range(6, -1, -1))
        for term in terms:
            series = builder.fadd(builder.fmul(series, fraction, flags=_FUSE), term, flags=_FUSE)
        return builder.fmul(series, builder.bitcast(whole_power, _FLOATS))

    return _lanes(values), emit


def _define_operator(instruction: str, *operators: Any) -> None:
    @intrinsic
    def apply(typing_context: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=_FUSE)

        return _lanes(left, right), emit

    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if left == right == _lanes else None

    for function in operators:
        overload(function, strict=False)(choose)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fmul", operator.mul)
