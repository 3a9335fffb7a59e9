"""ONNX's operators. Each takes the node's inputs in order, and its attributes by keyword.

What older operator sets give as an attribute and newer ones as an input has one parameter. Where
the meaning has changed, ``operator_of`` chooses. Where the specification and onnxruntime differ,
the model is refused.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import excerpt
from exactnn.formats.graph import ops, windows
from exactnn.formats.graph.einsum import einsum
from exactnn.formats.graph.numbers import checked_size, rounded_to_bfloat16
from exactnn.formats.graph.tensors import SymbolicTensor, Tensor, broadcast, rearranged, reshaped
from exactnn.formats.onnx import resizing, scikit_operators
from exactnn.formats.onnx.messages import BFLOAT16, DTYPES, REAL_TYPES
from exactnn.network.activation import RELU, Activation

Ints = Sequence[int] | Tensor
Operator = Callable[..., Tensor | list[Tensor]]

GIVE_SHAPE = "give input_shape (--input-shape on the command line)"

_ZERO, _ONE = np.zeros(1, np.float32), np.ones((), np.float32)
_SLOPE, _HARD_SLOPE, _EPSILON = np.array([0.01, 0.2, 1e-5], np.float32).tolist()
"""The defaults of attributes, which are float32."""


def _ints(given: Ints) -> list[int]:
    if isinstance(given, SymbolicTensor):
        raise Unsupported("a shape or an index depends on the inputs")
    array = np.asarray(given)
    if array.size and array.dtype.kind not in "iu":
        raise InputError("a shape or an index is not made of integers")
    return array.ravel().tolist()


def _binary(exact: Callable[[Tensor, Tensor], Tensor], on_integers: Any) -> Operator:
    def operator(a: Tensor, b: Tensor, *, broadcast: int = 0, axis: int | None = None) -> Tensor:
        if broadcast and axis is not None:  # Before set 7, b could be lined up from any axis.
            b = reshaped(b, (*b.shape, *[1] * (len(a.shape[axis:]) - len(b.shape))))
        if all(isinstance(each, np.ndarray) and each.dtype.kind in "iu" for each in (a, b)):
            return np.asarray(on_integers(*ops.broadcast_all([a, b])))
        return exact(a, b)

    return operator


def _truncated_quotient(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    if not b.all():
        raise InputError("this divides by zero")
    return (a - np.fmod(a, b)) // b


def _gemm(
    a: Tensor,
    b: Tensor,
    c: Tensor | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
    broadcast: int = 0,
) -> Tensor:
    if transA and len(a.shape) > 1:
        a = rearranged(a, lambda array: array.swapaxes(-1, -2))
    b = ops.transpose(b) if transB else b
    if len(a.shape) > 2 and a.shape[-1] != b.shape[0] and not transA:
        a = _flatten(a)  # Old exporters leave it to Gemm to flatten an image.
    product = ops.scale(ops.matmul(a, b), alpha)
    return product if c is None else ops.add(product, ops.scale(c, beta))


def _batch_norm(
    *tensors: Tensor,
    epsilon: float = _EPSILON,
    training_mode: int = 0,
    momentum: float = 0.9,
    spatial: int = 1,
    is_test: int = 1,
) -> Tensor:
    if training_mode or not is_test:
        raise Unsupported("it is in training mode: export the model after eval()")
    x, gain, bias, center, variance = tensors
    return ops.batch_norm(x, gain, bias, center, variance, epsilon)


def _dropout(
    x: Tensor, ratio: Any = None, training: Any = None, *, is_test: int = 1, seed: int = 0
) -> Tensor:
    if not is_test or (training is not None and np.any(training)):
        raise Unsupported("it is in training mode: export the model after eval()")
    return x


def _clip(x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    return ops.clip(x, *(np.array(end) if isinstance(end, float) else end for end in (min, max)))


def _hard_sigmoid(x: Tensor, *, alpha: float = _HARD_SLOPE, beta: float = 0.5) -> Tensor:
    return ops.clip(ops.add(ops.scale(x, alpha), np.array(beta)), _ZERO, _ONE)


def _window(
    x: Tensor,
    *,
    kernel_shape: Sequence[int],
    strides: Sequence[int] = (),
    dilations: Sequence[int] = (),
    pads: Sequence[int] = (),
    auto_pad: str = "NOTSET",
    ceil_mode: int = 0,
) -> windows.Window:
    rank = len(kernel_shape)
    strides, dilations = strides or [1] * rank, dilations or [1] * rank
    pairs = _pairs(pads if pads and auto_pad == "NOTSET" else [0] * 2 * rank)
    if auto_pad in ("SAME_UPPER", "SAME_LOWER"):
        for size, kernel, stride, gap in zip(x.shape[2:], kernel_shape, strides, dilations):
            if (size - 1) % stride - (kernel - 1) * gap > 1:  # The padding would be below -1.
                raise _disputed(f"auto_pad={auto_pad} with a stride so far past the kernel")
        pairs = windows.same_pads(x.shape[2:], kernel_shape, strides, dilations)
        pairs = pairs if auto_pad == "SAME_UPPER" else [(last, first) for first, last in pairs]
    elif auto_pad not in ("NOTSET", "VALID"):
        raise InputError(f"auto_pad cannot be {excerpt(auto_pad)}")
    if any(pads) and _pairs(pads) != pairs:
        raise InputError(f"pads and auto_pad={auto_pad} give different paddings")
    return windows.Window(kernel_shape, strides, dilations, pairs, bool(ceil_mode))


def _pool_window(x: Tensor, **given: Any) -> windows.Window:
    window = _window(x, **given)
    if given.get("auto_pad", "").startswith("SAME") and max(window.dilations) > 1:
        raise _disputed(f"auto_pad={given['auto_pad']} in a dilated pool")
    return window


def _disputed(what: str) -> Unsupported:
    return Unsupported(f"ONNX's specification and onnxruntime differ on {what}")


def _pairs(pads: Sequence[int]) -> list[tuple[int, int]]:
    """ONNX lists the padding before every axis, then that after every axis."""
    return list(zip(pads[: len(pads) // 2], pads[len(pads) // 2 :], strict=True))


def _kernel_window(x: Tensor, w: Tensor, **given: Any) -> windows.Window:
    if tuple(given.setdefault("kernel_shape", w.shape[2:])) != w.shape[2:]:
        raise InputError(f"kernel_shape does not match kernels of shape {list(w.shape)}")
    return _window(x, **given)


def _conv(x: Tensor, w: Tensor, b: Tensor | None = None, *, group: int = 1, **given: Any) -> Tensor:
    return windows.convolve(x, w, b, _kernel_window(x, w, **given), group)


def _conv_transpose(
    has_settled_sides: bool,
    x: Tensor,
    w: Tensor,
    b: Tensor | None = None,
    *,
    group: int = 1,
    auto_pad: str = "NOTSET",
    output_padding: Sequence[int] = (),
    output_shape: Sequence[int] = (),
    **given: Any,
) -> Tensor:
    """Before operator set 11, the specification put an odd entry of padding on the other side."""
    is_same = auto_pad in ("SAME_UPPER", "SAME_LOWER")
    window = _kernel_window(x, w, auto_pad="NOTSET" if is_same else auto_pad, **given)
    added = output_padding or [0] * len(window.kernel)
    if is_same and (any(added) or any(given.get("pads", ()))):
        raise _disputed(f"auto_pad={auto_pad} together with other padding")
    if output_shape or is_same:
        wanted = output_shape or [size * step for size, step in zip(x.shape[2:], window.strides)]
        full = replace(window, pads=[(0, 0)] * len(added)).covered(x.shape[2:], added)
        totals = [size - kept for size, kept in zip(full, wanted, strict=True)]
        if min(totals) < 0 or not (has_settled_sides or all(n % 2 == 0 for n in totals)):
            raise _disputed(f"the padding that gives the output the shape {list(wanted)}")
        pads = [(n // 2, n - n // 2) for n in totals]
        window = replace(window, pads=pads if auto_pad == "SAME_UPPER" else [p[::-1] for p in pads])
    return windows.convolve_transposed(x, w, b, window, group, added)


def _max_pool(x: Tensor, *, storage_order: int = 0, **given: Any) -> Tensor:
    return windows.max_pool(x, _pool_window(x, **given))


def _average_pool(x: Tensor, *, count_include_pad: int = 0, **given: Any) -> Tensor:
    return windows.average_pool(x, _pool_window(x, **given), bool(count_include_pad))


def _reduction(over: Callable[[Tensor, Sequence[int]], Tensor]) -> Operator:
    def operator(
        x: Tensor, axes: Ints | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0
    ) -> Tensor:
        chosen = [] if axes is None else _ints(axes)
        if not chosen and noop_with_empty_axes:
            return x
        chosen = chosen or list(range(len(x.shape)))
        is_open = isinstance(x, SymbolicTensor) and x.graph.has_open_batch and x.shape[:1] == (1,)
        if is_open and {0, -len(x.shape)} & set(chosen):
            raise InputError(f"it runs along the first axis, whose size is open: {GIVE_SHAPE}")
        return ops.unsqueeze(over(x, chosen), chosen if keepdims else [])

    return operator


def _pad(
    x: Tensor,
    pads: Ints,
    value: Tensor | float | None = None,
    axes: Ints | None = None,
    *,
    mode: str = "constant",
) -> Tensor:
    widths = [(0, 0)] * len(x.shape)
    chosen = range(len(widths)) if axes is None else _ints(axes)
    for axis, pair in zip(chosen, _pairs(_ints(pads)), strict=True):
        widths[axis] = pair
    filling = np.array(value) if isinstance(value, float) else value
    return ops.pad(x, widths, mode, _ZERO if filling is None else filling)


def _cast(x: Tensor, *, to: int, saturate: int = 1, round_mode: str = "") -> Tensor:
    if isinstance(x, np.ndarray) and to in DTYPES:
        return rounded_to_bfloat16(x) if to == BFLOAT16 else x.astype(DTYPES[to])
    if to not in REAL_TYPES:
        raise Unsupported("a cast to anything but floats is not piecewise linear")
    return x


def _dequantize(
    x: Tensor,
    scale: Tensor,
    zero: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Tensor:
    def spread(numbers: Tensor) -> Tensor:
        if block_size:
            return ops.gather(numbers, np.arange(x.shape[axis]) // block_size, axis)
        if math.prod(numbers.shape) == 1:
            return reshaped(numbers, ())
        return reshaped(numbers, (x.shape[axis], *[1] * len(x.shape[axis:][1:])))

    return ops.multiply(x if zero is None else ops.subtract(x, spread(zero)), spread(scale))


def _equal(a: Tensor, b: Tensor) -> Tensor:
    return ops.subtract(ops.exceeds(a, b, strict=False), ops.exceeds(a, b, strict=True))


def _constant(**given: Any) -> Tensor:
    ((name, value),) = given.items()
    if name not in ("value", "value_float", "value_floats", "value_int", "value_ints"):
        raise Unsupported(f"a constant given as {name} is not supported")
    return (
        value if name == "value" else np.asarray(value, np.int64 if "int" in name else np.float32)
    )


def _flatten(x: Tensor, *, axis: int = 1) -> Tensor:
    return reshaped(x, (math.prod(x.shape[:axis]), math.prod(x.shape[axis:])))


def _reshape(x: Tensor, shape: Ints, *, allowzero: int = 0) -> Tensor:
    sizes = enumerate(_ints(shape))
    return reshaped(x, [size if size or allowzero else x.shape[axis] for axis, size in sizes])


def _squeeze(x: Tensor, axes: Ints | None = None) -> Tensor:
    if axes is not None and not _ints(axes) and 1 in x.shape:
        raise _disputed("an empty list of axes")
    return rearranged(x, lambda array: array.squeeze(None if axes is None else tuple(_ints(axes))))


def _slice(
    x: Tensor, starts: Ints, ends: Ints, axes: Ints | None = None, steps: Ints | None = None
) -> Tensor:
    count = len(_ints(starts))
    chosen = range(count) if axes is None else _ints(axes)
    strides = [1] * count if steps is None else _ints(steps)
    for axis, start, end, step in zip(chosen, _ints(starts), _ints(ends), strides, strict=True):
        if step < 0 and end in (2**31 - 1, 2**63 - 1):
            raise _disputed("a backward slice that ends at the largest integer")
        # Going backwards from before the first entry, ONNX starts at that entry and Python nowhere.
        x = ops.along(axis, x, slice(max(start, -x.shape[axis]), end, step))
    return x


def _split(
    x: Tensor, split: Ints | None = None, *, axis: int = 0, num_outputs: int
) -> list[Tensor]:
    length = x.shape[axis]
    sizes = ops.pieces(length, -(-length // num_outputs)) if split is None else _ints(split)
    if len(sizes) != num_outputs:
        raise InputError(f"there are {len(sizes)} parts for {num_outputs} outputs")
    return ops.split(x, sizes, axis)


def _tile(x: Tensor, repeats: Ints) -> Tensor:
    checked_size(size * count for size, count in zip(x.shape, _ints(repeats), strict=True))
    return rearranged(x, lambda array: np.tile(array, _ints(repeats)))


def _expand(x: Tensor, shape: Ints) -> Tensor:
    checked_size(_ints(shape))
    return broadcast(x, np.broadcast_shapes(x.shape, tuple(_ints(shape))))


def _softmax(name: str, x: Tensor, *, axis: int = -1) -> Tensor:
    return ops.softmax(x, name, x.shape[axis])


def _flattening_softmax(name: str, x: Tensor, *, axis: int = 1) -> Tensor:
    return ops.softmax(x, name, math.prod(x.shape[axis:]))


def _prelu_by_channel(x: Tensor, slope: Tensor) -> Tensor:
    is_vector = len(slope.shape) == 1
    return ops.leaky_relu(x, ops.by_channel(slope, len(x.shape)) if is_vector else slope)


def _over_image(operator: Operator) -> Operator:
    return lambda x: operator(x, list(range(2, len(x.shape))))


_reduce_sum = _reduction(ops.total)
_reduce_mean = _reduction(ops.mean)
_reduce_max = _reduction(partial(ops.extreme_along, "max"))
_subtract = _binary(ops.subtract, np.subtract)

OPERATORS: dict[str, Operator] = {
    "Gemm": _gemm,
    "MatMul": ops.matmul,
    "Einsum": lambda *xs, equation: einsum(equation, xs),
    "Add": _binary(ops.add, np.add),
    "Sub": _subtract,
    "Mul": _binary(ops.multiply, np.multiply),
    "Div": _binary(ops.divide, _truncated_quotient),
    "Neg": lambda x: _subtract(np.zeros((), np.int64), x),
    "Sum": lambda *xs: reduce(ops.add, xs),
    "Mean": lambda *xs: ops.divide(reduce(ops.add, xs), np.array(len(xs))),
    "BatchNormalization": _batch_norm,
    "Relu": lambda x: ops.activate(x, RELU),
    "LeakyRelu": lambda x, *, alpha=_SLOPE: ops.leaky_relu(x, np.array(alpha)),
    "PRelu": ops.leaky_relu,
    "Abs": ops.absolute,
    "Clip": _clip,
    "HardSigmoid": _hard_sigmoid,
    "Max": lambda *xs: ops.extreme_of("max", xs),
    "Min": lambda *xs: ops.extreme_of("min", xs),
    "Greater": lambda a, b: ops.exceeds(a, b, strict=True),
    "GreaterOrEqual": lambda a, b: ops.exceeds(a, b, strict=False),
    "Less": lambda a, b: ops.exceeds(b, a, strict=True),
    "LessOrEqual": lambda a, b: ops.exceeds(b, a, strict=False),
    "Equal": _equal,
    "Sign": ops.sign,
    "Where": ops.where,
    "Sigmoid": ops.sigmoid,
    "Tanh": lambda x: ops.activate(x, Activation("tanh")),
    "Softmax": partial(_softmax, "Softmax"),
    "LogSoftmax": partial(_softmax, "LogSoftmax"),
    "Conv": _conv,
    "ConvTranspose": partial(_conv_transpose, True),
    "Resize": resizing.resize,
    "Upsample": resizing.upsample,
    "MaxPool": _max_pool,
    "AveragePool": _average_pool,
    "GlobalMaxPool": _over_image(_reduce_max),
    "GlobalAveragePool": _over_image(_reduce_mean),
    "ReduceSum": _reduce_sum,
    "ReduceL1": lambda x, *axes, **given: _reduce_sum(ops.absolute(x), *axes, **given),
    "ReduceMean": _reduce_mean,
    "ReduceMax": _reduce_max,
    "ReduceMin": _reduction(partial(ops.extreme_along, "min")),
    "Pad": _pad,
    "Dropout": _dropout,
    "Identity": lambda x: x,
    "Cast": _cast,
    "CastLike": lambda x, model, **given: _cast(x, **given),  # It is told the model's type as "to".
    "DequantizeLinear": _dequantize,
    "Constant": _constant,
    "ConstantOfShape": lambda shape, *, value=_ZERO: broadcast(value.reshape(()), _ints(shape)),
    "Shape": lambda x, *, start=0, end=None: np.array(x.shape[start:end], np.int64),
    "Size": lambda x: np.array(math.prod(x.shape), np.int64),
    "Flatten": _flatten,
    "Reshape": _reshape,
    "Squeeze": _squeeze,
    "Unsqueeze": lambda x, axes: ops.unsqueeze(x, _ints(axes)),
    "Transpose": lambda x, *, perm=None: ops.transpose(x, perm),
    "Concat": lambda *xs, axis=1: ops.concatenate(xs, axis),
    "Split": _split,
    "Slice": _slice,
    "Gather": lambda x, indices, *, axis=0: ops.gather(x, indices, axis),
    "Expand": _expand,
    "Tile": _tile,
    **scikit_operators.OPERATORS,
}

_EARLIER: dict[str, tuple[int, Operator]] = {
    "PRelu": (7, _prelu_by_channel),
    "Dropout": (7, partial(_dropout, is_test=0)),
    "BatchNormalization": (7, partial(_batch_norm, is_test=0)),
    "ConvTranspose": (11, partial(_conv_transpose, False)),
    "Resize": (11, resizing.upsample),
    "Softmax": (13, partial(_flattening_softmax, "Softmax")),
    "LogSoftmax": (13, partial(_flattening_softmax, "LogSoftmax")),
}
"""The operator set that changed an operator's meaning or defaults, and what it was before."""


def operator_of(name: str, version: int) -> Operator:
    """The operator as this version of the operator set defines it."""
    changed, earlier = _EARLIER.get(name, (0, OPERATORS[name]))
    return earlier if version < changed else OPERATORS[name]
