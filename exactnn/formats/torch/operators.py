"""Torch's functions and tensor methods, by name and with torch's own parameters."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.errors import Unsupported
from exactnn.formats.graph import ops, windows
from exactnn.formats.graph.einsum import einsum
from exactnn.formats.graph.tensors import SymbolicTensor, Tensor, broadcast, rearranged, reshaped
from exactnn.network.activation import RELU, Activation

Sizes = int | Sequence[int]

CASTS = ("to", "type_as", "float", "double", "contiguous", "detach", "cpu")
COMPARISONS = ("gt", "ge", "lt", "le")
SOFTMAXES = ("softmax", "log_softmax")


def _tensor(value: Any) -> Any:
    """A Python number in a model means its bits, like the rest of the model."""
    return np.array(value) if isinstance(value, int | float) else value


def _binary(function: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., Tensor]:
    return lambda input, other, *, alpha=1: function(
        _tensor(input), ops.scale(_tensor(other), alpha)
    )


def _sizes(given: Sequence[Any]) -> tuple[int, ...]:
    """Torch takes sizes one by one, or as one sequence."""
    return tuple(given[0] if len(given) == 1 and not isinstance(given[0], int) else given)


def _each(given: Sizes, rank: int) -> list[int]:
    sizes = list(_sizes([given]))
    return sizes * rank if len(sizes) == 1 else sizes


def _window(
    rank: int, kernel: Sizes, stride: Sizes | None, padding: Sizes, dilation: Sizes, ceil: bool
) -> windows.Window:
    sizes = (_each(each, rank) for each in (kernel, stride or kernel, dilation))
    kernel, stride, dilation = sizes
    return windows.Window(kernel, stride, dilation, [(p, p) for p in _each(padding, rank)], ceil)


def _batched(rank: int, function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Torch's operators on images take one with no batch axis too."""

    def operator(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if len(input.shape) != rank + 1:
            return function(rank, input, *args, **kwargs)
        result = function(rank, ops.unsqueeze(input, [0]), *args, **kwargs)
        return reshaped(result, result.shape[1:])

    return operator


def _conv(
    rank: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Tensor:
    widths = 0 if isinstance(padding, str) else padding
    window = _window(rank, weight.shape[2:], stride, widths, dilation, False)
    if padding == "same":
        pads = windows.same_pads(input.shape[2:], window.kernel, window.strides, window.dilations)
        window = replace(window, pads=pads)
    return windows.convolve(input, weight, bias, window, groups)


def _conv_transpose(
    rank: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> Tensor:
    window = _window(rank, weight.shape[2:], stride, padding, dilation, False)
    added = _each(output_padding, rank)
    return windows.convolve_transposed(input, weight, bias, window, groups, added)


def _max_pool(
    rank: int,
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Tensor:
    return windows.max_pool(input, _window(rank, kernel_size, stride, padding, dilation, ceil_mode))


def _average_pool(
    rank: int,
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    if divisor_override is not None:
        raise Unsupported("divisor_override is not supported")
    window = _window(rank, kernel_size, stride, padding, 1, ceil_mode)
    return windows.average_pool(input, window, count_include_pad)


def _adaptive(pool: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def operator(
        rank: int, input: Tensor, output_size: Any, return_indices: bool = False
    ) -> Tensor:
        pairs = [(n, k or n) for n, k in zip(input.shape[2:], _each(output_size, rank))]
        if any(size % count for size, count in pairs):
            raise Unsupported("an adaptive pool must divide the image evenly")
        return pool(rank, input, [size // count for size, count in pairs])

    return operator


def _pad(input: Tensor, pad: Sequence[int], mode: str = "constant", value: Any = None) -> Tensor:
    pairs = list(zip(pad[::2], pad[1::2]))[::-1]
    widths = [(0, 0)] * (len(input.shape) - len(pairs)) + pairs
    mode = {"replicate": "edge", "circular": "wrap"}.get(mode, mode)
    return ops.pad(input, widths, mode, _tensor(value or 0))


def _clamp(input: Tensor, min: Any = None, max: Any = None) -> Tensor:
    ends = _tensor(min), _tensor(max)
    if all(end is None or (not isinstance(end, SymbolicTensor) and not end.shape) for end in ends):
        return ops.clip(input, *ends)
    raised = input if min is None else ops.extreme_of("max", [input, ends[0]])
    return raised if max is None else ops.extreme_of("min", [raised, ends[1]])


def _reduction(over: Callable[[Tensor, Sequence[int]], Tensor]) -> Callable[..., Tensor]:
    def operator(input: Tensor, dim: Sizes | None = None, keepdim: bool = False) -> Tensor:
        axes = ([] if dim is None else _each(dim, 1)) or list(range(len(input.shape)))
        return ops.unsqueeze(over(input, axes), axes if keepdim else [])

    return operator


class Extremes(NamedTuple):
    values: Tensor
    indices: None = None
    """torch gives them too, but they are not piecewise linear."""


def _extreme(kind: ops.MaxOrMin, input: Tensor, dim: Any = None, keepdim: bool = False) -> Any:
    if dim is not None and not isinstance(dim, int):
        return ops.extreme_of(kind, [input, dim])
    values = _reduction(partial(ops.extreme_along, kind))(input, dim, keepdim)
    return values if dim is None else Extremes(values)


def _flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    shape = input.shape or (1,)
    return reshaped(input, (*shape[:start_dim], -1, *shape[end_dim:][1:]))


def _unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    return reshaped(input, (*input.shape[:dim], *sizes, *input.shape[dim:][1:]))


def _squeeze(input: Tensor, dim: Sizes | None = None) -> Tensor:
    axes = range(len(input.shape)) if dim is None else _each(dim, 1)
    return rearranged(input, lambda a: a.squeeze(tuple(k for k in axes if a.shape[k] == 1)))


def _expand(input: Tensor, *sizes: Any) -> Tensor:
    shape = [1 if size == -1 else size for size in _sizes(sizes)]
    return broadcast(input, np.broadcast_shapes(input.shape, tuple(shape)))


def _split(input: Tensor, split_size_or_sections: Sizes, dim: int = 0) -> list[Tensor]:
    sizes = split_size_or_sections
    sizes = ops.pieces(input.shape[dim], sizes) if isinstance(sizes, int) else sizes
    return ops.split(input, sizes, dim)


def _index(input: Tensor, index: Any) -> Tensor:
    parts = index if isinstance(index, tuple) else (index,)
    if any(isinstance(part, SymbolicTensor) for part in parts):
        raise Unsupported("the indices depend on the inputs")
    if not any(isinstance(part, list | np.ndarray) for part in parts):
        return rearranged(input, lambda array: array[index])
    import torch  # Where lists and integers mix, torch orders the axes otherwise than numpy.

    return rearranged(input, lambda array: torch.tensor(array.copy())[parts].numpy())


def _attribute(input: Tensor, name: str) -> Any:
    if name in ("T", "data"):
        return ops.transpose(input) if name == "T" else input
    if name not in ("shape", "ndim"):
        raise Unsupported(f"a tensor's {name!r} is not supported")
    return input.shape if name == "shape" else len(input.shape)


def _to(input: SymbolicTensor, *args: Any, **kwargs: Any) -> Tensor:
    for target in (*args, *kwargs.values()):
        kind = target.dtype.kind if isinstance(target, np.ndarray) else ""
        if kind not in ("", "f") or not getattr(target, "is_floating_point", True):
            raise Unsupported("a cast to anything but floats is not piecewise linear")
    return replace(input)  # It may or may not be a copy, so it counts as a view.


def _dropout(input: Tensor, p: float = 0.5, training: bool = True) -> Tensor:
    if training and p:
        raise Unsupported("this dropout is random in eval mode too")
    return input


def _batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    if training or running_mean is None or running_var is None:
        raise Unsupported("it uses no running statistics, so it depends on the rest of the batch")
    weight = np.ones(running_mean.shape) if weight is None else weight
    bias = np.zeros(running_mean.shape) if bias is None else bias
    return ops.batch_norm(input, weight, bias, running_mean, running_var, eps)


def _softmax(name: str, input: Tensor, dim: int | None = None, *_: Any, **__: Any) -> Tensor:
    implicit = 0 if len(input.shape) in (1, 3) else 1
    return ops.softmax(input, name, input.shape[implicit if dim is None else dim])


def _hard_sigmoid(input: Tensor) -> Tensor:
    raised = ops.add(input, np.array(3))
    return ops.scale(_clamp(raised, 0, 6), Fraction(1, 6))


def _prelu(input: Tensor, weight: Tensor) -> Tensor:
    return ops.leaky_relu(input, ops.by_channel(weight, len(input.shape)))


def _addmm(
    input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: float = 1, alpha: float = 1
) -> Tensor:
    return ops.add(ops.scale(ops.matmul(mat1, mat2), alpha), ops.scale(input, beta))


def _einsum(equation: str, *operands: Any) -> Tensor:
    return einsum(equation, operands[0] if isinstance(operands[0], list | tuple) else operands)


def _select(input: Tensor, dim: int, index: int) -> Tensor:
    return ops.gather(input, np.array(index), dim)


def _clone(input: SymbolicTensor, *, memory_format: Any = None) -> Tensor:
    return replace(input, forms=replace(input.forms))


def _exceeds(strict: bool, order: int) -> Callable[..., Tensor]:
    return lambda *sides: ops.exceeds(*map(_tensor, sides[::order]), strict=strict)  # type: ignore[misc]


def _named(names: str, function: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    return dict.fromkeys(names.split(), function)


_ON_IMAGES: dict[str, Callable[..., Tensor]] = {
    "conv": _conv,
    "conv_transpose": _conv_transpose,
    "max_pool": _max_pool,
    "avg_pool": _average_pool,
    "adaptive_max_pool": _adaptive(_max_pool),
    "adaptive_avg_pool": _adaptive(_average_pool),
}

OPERATORS: dict[str, Callable[..., Any]] = {
    **{f"{name}{r}d": _batched(r, each) for name, each in _ON_IMAGES.items() for r in (1, 2, 3)},
    "linear": lambda input, weight, bias=None: ops.linear(input, weight, bias),
    **_named("matmul mm bmm mv", ops.matmul),
    "addmm": _addmm,
    "einsum": _einsum,
    "add": _binary(ops.add),
    **_named("sub subtract", _binary(ops.subtract)),
    "rsub": lambda input, other: ops.subtract(_tensor(other), input),
    **_named("mul multiply", _binary(ops.multiply)),
    **_named("div truediv divide", _binary(ops.divide)),
    **_named("neg negative", ops.negative),
    "sum": _reduction(ops.total),
    "mean": _reduction(ops.mean),
    "relu": lambda input: ops.activate(input, RELU),
    "leaky_relu": lambda input, negative_slope=0.01: ops.leaky_relu(input, _tensor(negative_slope)),
    "prelu": _prelu,
    "abs": lambda input: ops.activate(input, Activation("abs")),
    **_named("clamp clip clamp_min", _clamp),
    "clamp_max": lambda input, max: _clamp(input, None, max),
    "hardtanh": lambda input, min_val=-1, max_val=1: _clamp(input, min_val, max_val),
    "relu6": lambda input: _clamp(input, 0, 6),
    "hardsigmoid": _hard_sigmoid,
    **_named("max maximum", partial(_extreme, "max")),
    **_named("min minimum", partial(_extreme, "min")),
    "amax": _reduction(partial(ops.extreme_along, "max")),
    "amin": _reduction(partial(ops.extreme_along, "min")),
    "gt": _exceeds(True, 1),
    "ge": _exceeds(False, 1),
    "lt": _exceeds(True, -1),
    "le": _exceeds(False, -1),
    **_named("sign sgn", lambda input: ops.sign(input)),
    "where": lambda *operands: ops.where(*map(_tensor, operands)),
    "sigmoid": lambda input: ops.sigmoid(input),
    "tanh": lambda input: ops.activate(input, Activation("tanh")),
    "softmax": partial(_softmax, "Softmax"),
    "log_softmax": partial(_softmax, "LogSoftmax"),
    "batch_norm": _batch_norm,
    **_named("dropout dropout1d dropout2d dropout3d", _dropout),
    **dict.fromkeys(CASTS, _to),
    "clone": _clone,
    "pad": _pad,
    "flatten": _flatten,
    "unflatten": _unflatten,
    **_named("view reshape", lambda input, *shape: reshaped(input, _sizes(shape))),
    **_named("view_as reshape_as", lambda input, other: reshaped(input, other.shape)),
    "permute": lambda input, *dims: ops.transpose(input, _sizes(dims)),
    "transpose": lambda input, dim0, dim1: rearranged(input, lambda a: a.swapaxes(dim0, dim1)),
    "t": ops.transpose,
    "squeeze": _squeeze,
    "unsqueeze": lambda input, dim: ops.unsqueeze(input, [dim]),
    "expand": _expand,
    "expand_as": lambda input, other: broadcast(input, other.shape),
    **_named("cat concat", lambda tensors, dim=0: ops.concatenate(tensors, dim)),
    "stack": lambda tensors, dim=0: ops.stack(tensors, dim),
    "split": _split,
    "chunk": lambda input, chunks, dim=0: _split(input, -(-input.shape[dim] // chunks), dim),
    "index_select": lambda input, dim, index: ops.gather(input, index, dim),
    "select": _select,
    "unbind": lambda input, dim=0: [_select(input, dim, k) for k in range(input.shape[dim])],
    "getitem": _index,
    "getattr": _attribute,
    "size": lambda input, dim=None: input.shape if dim is None else input.shape[dim],
    "dim": lambda input: len(input.shape),
    "numel": lambda input: math.prod(input.shape),
}
