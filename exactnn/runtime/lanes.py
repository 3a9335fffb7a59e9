"""Sixteen floats that a kernel computes with at once.

Uncompiled, they are a numpy array. Compiled, they are one of LLVM's vectors, which stays in
registers. Both have ``+``, ``-``, ``*`` and ``/``, also with a float on either side.
"""

import inspect
import itertools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from exactnn.runtime.kernels import before_compiling

WIDTH = 16

Lanes = Any


def lane_array(*shape: int) -> np.ndarray:
    """Zeros with one more axis for the lanes, aligned with the lines of the cache."""
    size = math.prod(shape) * WIDTH
    memory = np.zeros(size + 8)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + size].reshape(*shape, WIDTH)


def load(array: np.ndarray, row: int) -> Lanes:
    """A row of a contiguous matrix with a column for each lane."""
    return array[row].copy()


def store(array: np.ndarray, row: int, lanes: Lanes) -> None:
    array[row] = lanes


def filled(value: float) -> Lanes:
    return np.full(WIDTH, value)


def if_positive(test: Lanes, then: Lanes | float, otherwise: Lanes | float) -> Lanes:
    return np.where(test > 0, then, otherwise)


def larger(first: Lanes, second: Lanes | float) -> Lanes:
    """The second wherever either is NaN."""
    return np.where(first > second, first, second)


def smaller(first: Lanes, second: Lanes | float) -> Lanes:
    return np.where(first < second, first, second)


def magnitude(lanes: Lanes) -> Lanes:
    return np.abs(lanes)


def root(lanes: Lanes) -> Lanes:
    return np.sqrt(lanes)


def total(lanes: Lanes) -> float:
    """The sum, in any order."""
    return lanes.sum()


def is_zero(lanes: Lanes) -> bool:
    return not lanes.any()


@before_compiling
def _register() -> None:
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils
    from numba.extending import lower_builtin, models, register_model, type_callable

    from exactnn.runtime.lane_type import LaneType

    vector, lanes = ir.VectorType(ir.DoubleType(), WIDTH), LaneType()
    zeros = ir.Constant(vector, None)
    register_model(LaneType)(lambda manager, kind: models.PrimitiveModel(manager, kind, vector))

    def spread(builder: Any, value: Any) -> Any:
        if value.type == vector:
            return value
        one = builder.insert_element(zeros, value, ir.IntType(32)(0))
        return builder.shuffle_vector(one, zeros, ir.VectorType(ir.IntType(32), WIDTH)(None))

    def call(builder: Any, name: str, result: Any, *values: Any, **flags: Any) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, values, **flags)

    def declare(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
        """The decorator for the code that a function has on these types."""
        names = inspect.signature(function).parameters

        def typer(*given: Any) -> Any:
            return result if all(map(isinstance, given, arguments)) else None

        typer.__signature__ = inspect.Signature(list(names.values()))  # type: ignore[attr-defined]
        type_callable(function)(lambda _: typer)
        return lower_builtin(function, *arguments)

    def define(function: Any, result: Any, emit: Callable[..., Any]) -> None:
        """Compile a function to the instructions that ``emit`` gives for its arguments' vectors."""
        count = len(inspect.signature(function).parameters)
        for arguments in itertools.product((LaneType, types.Float), repeat=count):
            if LaneType in arguments or function is filled:
                declare(function, result, *arguments)(
                    lambda _, builder, __, values: emit(
                        builder, *(spread(builder, v) for v in values)
                    )
                )

    def chosen(relation: str) -> Callable[..., Any]:
        return lambda b, x, y: b.select(b.fcmp_ordered(relation, x, y), x, y)

    def none_differs(builder: Any, x: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_unordered("!=", x, zeros), ir.IntType(WIDTH))
        return builder.icmp_unsigned("==", mask, mask.type(0))

    def summed(builder: Any, x: Any) -> Any:
        start = ir.DoubleType()(-0.0)
        return call(builder, "vector.reduce.fadd", start.type, start, x, fastmath=["reassoc"])

    # A product and a sum may be fused, which only saves one of the roundings that bounds count.
    define(operator.add, lanes, lambda b, x, y: b.fadd(x, y, flags=["contract"]))
    define(operator.sub, lanes, lambda b, x, y: b.fsub(x, y, flags=["contract"]))
    define(operator.mul, lanes, lambda b, x, y: b.fmul(x, y, flags=["contract"]))
    define(operator.truediv, lanes, lambda b, x, y: b.fdiv(x, y))
    define(operator.neg, lanes, lambda b, x: b.fneg(x))
    define(filled, lanes, lambda b, x: x)
    define(if_positive, lanes, lambda b, x, y, z: b.select(b.fcmp_ordered(">", x, zeros), y, z))
    define(larger, lanes, chosen(">"))
    define(smaller, lanes, chosen("<"))
    define(magnitude, lanes, lambda b, x: call(b, "fabs", vector, x))
    define(root, lanes, lambda b, x: call(b, "sqrt", vector, x))
    define(total, types.float64, summed)
    define(is_zero, types.boolean, none_differs)

    def address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        row = context.cast(builder, values[1], signature.args[1], types.intp)
        offset = builder.mul(row, row.type(WIDTH))
        return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())

    @declare(load, lanes, types.Array, types.Integer)
    def loaded(context: Any, builder: Any, *given: Any) -> Any:
        return builder.load(address(context, builder, *given), align=8, typ=vector)

    @declare(store, types.none, types.Array, types.Integer, LaneType)
    def stored(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], address(context, builder, signature, values), align=8)
        return context.get_dummy_value()
