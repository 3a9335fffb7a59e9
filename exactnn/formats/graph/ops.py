"""Operators on tensors: those on shapes, the affine ones, and activations."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Literal

import numpy as np

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import excerpt
from exactnn.exact.rationals import Rationals
from exactnn.exact.sparse import Matrix, SparseRationals
from exactnn.formats.graph import numbers
from exactnn.formats.graph.forms import AffineForms
from exactnn.formats.graph.numbers import LARGEST_FLOAT32, checked_size
from exactnn.formats.graph.tensors import (
    SIGMOID,
    Softmax,
    SymbolicTensor,
    Tensor,
    broadcast,
    constant,
    forms_of,
    mapped,
    rearranged,
    reshaped,
    tensor_of,
)
from exactnn.network import evaluation
from exactnn.network.activation import LINEAR, RELU, Activation

MaxOrMin = Literal["max", "min"]

ROOT_NOTE = "each 1/sqrt(variance + epsilon) of batch normalisation was rounded once, to float64"

_SPARSE_FROM, _SPARSE_SHARE = 2**15, 16
"""A matrix of at least so many entries is kept sparse if at most one in so many is not zero."""


# Operators that only move entries about.


def concatenate(tensors: Sequence[Tensor], axis: int) -> Tensor:
    sizes = [checked_size(tensor.shape) for tensor in tensors]
    checked_size([sum(sizes)])
    arrays = [tensor for tensor in tensors if isinstance(tensor, np.ndarray)]
    if len(arrays) == len(tensors):
        return np.concatenate(arrays, axis)
    forms = AffineForms.concatenate([forms_of(tensor) for tensor in tensors])
    numbers = np.split(np.arange(len(forms)), np.cumsum(sizes[:-1], dtype=np.int64))
    places = np.concatenate([n.reshape(t.shape) for n, t in zip(numbers, tensors)], axis)
    return rearranged(tensor_of(tensors, forms, [-1]), lambda array: array[places])


def stack(tensors: Sequence[Tensor], axis: int) -> Tensor:
    return concatenate([unsqueeze(tensor, [axis]) for tensor in tensors], axis)


def transpose(tensor: Tensor, order: Sequence[int] | None = None) -> Tensor:
    return rearranged(tensor, lambda array: array.transpose(order))


def unsqueeze(tensor: Tensor, axes: Sequence[int]) -> Tensor:
    return rearranged(tensor, lambda array: np.expand_dims(array, tuple(axes)))


def along(axis: int, tensor: Tensor, part: slice) -> Tensor:
    """A slice of one axis."""
    before = (slice(None),) * range(len(tensor.shape))[axis]
    return rearranged(tensor, lambda array: array[(*before, part)])


def split(tensor: Tensor, sizes: Sequence[int], axis: int) -> list[Tensor]:
    if sum(sizes) != tensor.shape[axis] or min(sizes) < 0:
        raise InputError(f"an axis of {tensor.shape[axis]} does not split into {excerpt(sizes)}")
    ends = np.cumsum(sizes).tolist()
    return [along(axis, tensor, slice(end - size, end)) for size, end in zip(sizes, ends)]


def pieces(length: int, size: int) -> list[int]:
    """Pieces of one size, and then what is left."""
    return [min(size, length - start) for start in range(0, length, size)]


def gather(tensor: Tensor, indices: Tensor, axis: int) -> Tensor:
    if isinstance(indices, SymbolicTensor):
        raise Unsupported("the indices depend on the inputs")
    others = list(tensor.shape)
    del others[axis]
    checked_size([*others, *indices.shape])
    return rearranged(tensor, lambda array: np.take(array, indices, axis))  # type: ignore[arg-type]


def pad(tensor: Tensor, widths: Sequence[tuple[int, int]], mode: str, value: Tensor) -> Tensor:
    """Add entries before and after each axis, in one of numpy's modes. A negative width crops."""
    if mode not in ("constant", "reflect", "edge", "wrap"):
        raise Unsupported(f"padding has no mode {excerpt(mode)}")
    if len(widths) != len(tensor.shape):
        raise InputError(f"there are {len(widths)} pairs of widths for {len(tensor.shape)} axes")
    for axis, (before, after) in enumerate(widths):
        end = max(tensor.shape[axis] + min(after, 0), 0)
        tensor = along(axis, tensor, slice(max(-before, 0), end))
    added = [(max(before, 0), max(after, 0)) for before, after in widths]
    checked_size(size + sum(pair) for size, pair in zip(tensor.shape, added))
    if not any(map(any, added)):
        return tensor
    if mode != "constant":
        return rearranged(tensor, lambda array: np.pad(array, added, mode))  # type: ignore[call-overload]
    count = checked_size(tensor.shape)
    places = np.pad(np.arange(count).reshape(tensor.shape), added, constant_values=count)
    return gather(concatenate([reshaped(tensor, [-1]), reshaped(value, [1])], 0), places, 0)


# Affine operators.


def broadcast_all(tensors: Sequence[Tensor]) -> list[Tensor]:
    """The tensors, broadcast to one shape."""
    shapes = {tensor.shape for tensor in tensors}
    shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    return [broadcast(tensor, shape) for tensor in tensors]


def add(left: Tensor, right: Tensor) -> Tensor:
    left, right = broadcast_all(
        [right, left] if isinstance(right, SymbolicTensor) else [left, right]
    )
    if isinstance(right, SymbolicTensor):
        return total(stack([left, right], -1), [-1])
    return tensor_of([left], forms_of(left).shifted(constant(right).reshape(-1)), left.shape)


def subtract(left: Tensor, right: Tensor) -> Tensor:
    return add(left, negative(right))


def negative(tensor: Tensor) -> Tensor:
    if isinstance(tensor, SymbolicTensor):
        return multiply(tensor, np.array(-1.0))
    numbers = constant(tensor)
    return (-numbers.reshape(-1)).reshape(*numbers.shape)


def multiply(left: Tensor, right: Tensor) -> Tensor:
    left, right = broadcast_all(
        [right, left] if isinstance(right, SymbolicTensor) else [left, right]
    )
    factors = constant(right, "each factor").reshape(-1)
    return tensor_of([left], forms_of(left).scaled(factors), left.shape)


def scale(tensor: Tensor, factor: float | Fraction) -> Tensor:
    if factor == 1:
        return tensor
    exact = Rationals.of(factor) if isinstance(factor, Fraction) else np.array(factor)
    return multiply(tensor, exact)


def divide(left: Tensor, right: Tensor) -> Tensor:
    return multiply(left, numbers.reciprocal(constant(right, "the divisor")))


def grouped(tensor: Tensor, axes: Sequence[int]) -> Tensor:
    """The tensor with these axes merged into one, which comes last."""
    kept = len(tensor.shape) - len(axes)
    moved = rearranged(tensor, lambda a: np.moveaxis(a, tuple(axes), range(kept, a.ndim)))
    return reshaped(moved, (*moved.shape[:kept], math.prod(moved.shape[kept:])))


def total(tensor: Tensor, axes: Sequence[int]) -> Tensor:
    tensor = grouped(tensor, axes)
    *shape, length = tensor.shape
    count = checked_size(tensor.shape)
    starts = np.arange(math.prod(shape) + 1) * length
    matrix = SparseRationals(starts, np.arange(count), Rationals(np.ones(count)), count)
    return mapped(tensor, matrix, shape)


def mean(tensor: Tensor, axes: Sequence[int]) -> Tensor:
    return divide(total(tensor, axes), np.array(math.prod(tensor.shape[axis] for axis in axes)))


def matmul(left: Tensor, right: Tensor) -> Tensor:
    """The product as numpy's matmul defines it. Either side may be the constant one."""
    if not (left.shape and right.shape) or left.shape[-1] != right.shape[-2:][0]:
        raise InputError(f"the shapes {list(left.shape)} and {list(right.shape)} do not multiply")
    rows, columns = left.shape[-2:-1], right.shape[1:][-1:]
    stacks = left.shape[:-2], right.shape[:-2]
    shape = (*(np.broadcast_shapes(*stacks) if any(stacks) else ()), *rows, *columns)
    left = left if rows else reshaped(left, (1, -1))
    right = rearranged(right, lambda array: array.swapaxes(-1, -2) if columns else array[None])
    variable, weights = (right, left) if isinstance(right, SymbolicTensor) else (left, right)
    inner = left.shape[-1]
    if inner and math.prod(variable.shape) == inner:
        return mapped(variable, _matrix(reshaped(weights, (-1, inner))), shape)
    matrix = constant(weights, "each factor")
    checked_size([*shape, inner], "a product")
    sides = [np.arange(math.prod(side.shape)).reshape(side.shape) for side in (left, right)]
    spread = np.broadcast_arrays(sides[0][..., :, None, :], sides[1][..., None, :, :])
    read, used = (side.ravel() for side in (spread[::-1] if variable is right else spread))
    size = (math.prod(shape), math.prod(variable.shape))
    owners = np.repeat(np.arange(size[0]), inner)
    sparse = SparseRationals.from_entries(size, owners, read, matrix.reshape(-1)[used])
    return mapped(variable, sparse, shape)


def _matrix(weights: Tensor) -> Matrix:
    """A constant matrix. If it is mostly zeros, only the other entries are ever converted."""
    values = weights if isinstance(weights, np.ndarray) else constant(weights, "each factor").values
    if values.size >= _SPARSE_FROM:
        is_used = values != 0
        if np.count_nonzero(is_used) * _SPARSE_SHARE <= values.size:
            order: Literal["C", "F"] = "F" if is_used.flags.f_contiguous else "C"
            places = np.unravel_index(np.flatnonzero(is_used.ravel(order)), values.shape, order)
            entries = constant(rearranged(weights, lambda array: array[places]), "each factor")
            return SparseRationals.from_entries(values.shape, places[0], places[1], entries)
    return constant(rearranged(weights, np.ascontiguousarray), "each factor")


def linear(tensor: Tensor, weights: Tensor, bias: Tensor | None = None) -> Tensor:
    """``tensor @ weights.T + bias``."""
    image = matmul(tensor, transpose(weights))
    return image if bias is None else add(image, bias)


def by_channel(vector: Tensor, rank: int) -> Tensor:
    """A vector, shaped to run along the second of so many axes."""
    return reshaped(vector, (-1, *[1] * (rank - 2)))


def batch_norm(
    tensor: Tensor, gain: Tensor, bias: Tensor, center: Tensor, variance: Tensor, epsilon: float
) -> Tensor:
    """Normalisation by stored statistics. The only rounding is that of the root."""
    if not isinstance(tensor, SymbolicTensor):
        raise Unsupported("batch normalisation of a constant is not supported")
    spreads = constant(add(variance, np.array(epsilon)), "the variance").reshape(-1).fractions()
    if not (spreads > 0).all():
        raise InputError("a variance plus epsilon is not positive")
    roots = list(map(numbers.inverse_root, spreads))
    if any(Fraction(root) ** 2 * spread != 1 for root, spread in zip(roots, spreads)):
        tensor.graph.notes[ROOT_NOTE] = None
    factors = multiply(gain, np.array(roots).reshape(variance.shape))
    offsets = subtract(bias, multiply(center, factors))
    if len(factors.shape) == 1:
        factors, offsets = (by_channel(each, len(tensor.shape)) for each in (factors, offsets))
    return add(multiply(tensor, factors), offsets)


# Activations. Each adds a layer of units to the network.


def apply(tensor: Tensor, activations: Sequence[Activation], shape: Sequence[int]) -> Tensor:
    """Units that take the tensor's entries in turn, each as many as its arity."""
    forms = forms_of(tensor)
    if isinstance(tensor, SymbolicTensor):
        return tensor.graph.tensor(tensor.graph.add_layer(forms, activations), shape)
    layer = forms.layer(activations)
    if any(activation.is_smooth for activation in layer.groups):
        raise Unsupported("a sigmoid or tanh of a constant is not a rational number")
    return evaluation.activate(layer, forms.bias.reshape(-1, 1)).reshape(*shape)


def activate(tensor: Tensor, activation: Activation) -> Tensor:
    return apply(tensor, [activation] * int(np.prod(tensor.shape)), tensor.shape)


def sigmoid(tensor: Tensor) -> Tensor:
    """Scores -z and z of two classes give 1 - p and p, so that their sum is seen to be 1."""
    if isinstance(tensor, SymbolicTensor) and tensor.shape[-1:] == (2,):
        sums = forms_of(total(tensor, [-1]))
        if not (sums.term_count or sums.bias.values.any()):
            second = activate(along(-1, tensor, slice(1, 2)), SIGMOID)
            return concatenate([subtract(np.array(1), second), second], -1)
    return activate(tensor, SIGMOID)


def absolute(tensor: Tensor) -> Tensor:
    if isinstance(tensor, SymbolicTensor) and tensor.graph.logits(forms_of(tensor)) is not None:
        return tensor.graph.tensor(
            replace(forms_of(tensor)), tensor.shape
        )  # A copy: it is positive.
    return activate(tensor, Activation("abs"))


def leaky_relu(tensor: Tensor, slopes: Tensor) -> Tensor:
    exact = constant(broadcast(slopes, tensor.shape), "the slope")
    distinct, places = np.unique(exact.values.ravel(), return_inverse=True)
    fractions = Rationals(distinct, exact.denominator).fractions()
    kinds = [Activation("leaky_relu", slope=slope) for slope in fractions]
    return apply(tensor, [kinds[place] for place in places.tolist()], tensor.shape)


def clip(tensor: Tensor, low: Tensor | None, high: Tensor | None) -> Tensor:
    """``min(max(tensor, low), high)``. An infinite end, or float32's largest number, is no end."""
    ends = _end(low, -1), _end(high, 1)
    if ends[0] is not None and ends[1] is not None:
        return activate(tensor, Activation("clip", low=min(ends[0], ends[1]), high=ends[1]))
    if ends[0] is not None:
        lower = Rationals.of(ends[0])
        return add(activate(subtract(tensor, lower), RELU), lower)
    if ends[1] is not None:
        upper = Rationals.of(ends[1])
        return add(negative(activate(subtract(upper, tensor), RELU)), upper)
    return tensor


def _end(given: Tensor | None, side: int) -> Fraction | None:
    if given is None:
        return None
    if np.prod(given.shape) != 1:
        raise InputError(f"an end of a range has the shape {list(given.shape)}")
    if isinstance(given, np.ndarray) and side * given.item() in (np.inf, LARGEST_FLOAT32):
        return None
    return constant(given, "an end of the range").fractions().item()


def extreme_unit(kind: MaxOrMin, arity: int) -> Activation:
    return LINEAR if arity == 1 else Activation(kind, arity=arity)


def extreme_along(kind: MaxOrMin, tensor: Tensor, axes: Sequence[int]) -> Tensor:
    tensor = grouped(tensor, axes)
    *shape, arity = tensor.shape
    return apply(tensor, [extreme_unit(kind, arity)] * int(np.prod(shape)), shape)


def extreme_of(kind: MaxOrMin, tensors: Sequence[Tensor]) -> Tensor:
    return (
        tensors[0]
        if len(tensors) == 1
        else extreme_along(kind, stack(broadcast_all(tensors), -1), [-1])
    )


def exceeds(left: Tensor, right: Tensor, strict: bool) -> Tensor:
    """1 where the left is greater (or equal, unless strict), else 0."""
    return activate(subtract(left, right), Activation("step", strict=strict))


def sign(tensor: Tensor) -> Tensor:
    """-1, 0 or 1. A sign unit has no value 0, so this takes two steps."""
    steps = (activate(tensor, Activation("step", strict=strict)) for strict in (True, False))
    return subtract(add(*steps), np.array(1))


def where(condition: Tensor, chosen: Tensor, other: Tensor) -> Tensor:
    """``chosen`` where the condition is 1, and ``other`` where it is 0.

    If the condition is ``z > 0`` and the two differ by ``k z + d``, this is ``other + k relu(z) +
    d step(z)``. Any other difference would need a product of two values.
    """
    condition, chosen, other = broadcast_all([condition, chosen, other])
    if not isinstance(condition, SymbolicTensor):
        count = math.prod(condition.shape)
        places = np.arange(count).reshape(condition.shape) + count * (
            constant(condition).values == 0
        )
        return gather(reshaped(stack([chosen, other], 0), [-1]), np.asarray(places), 0)
    gap, tests, graph = subtract(chosen, other), forms_of(condition), condition.graph
    compared = graph.pre_activations(tests.sources, "step") if tests.is_selection else None
    if compared is not None and forms_of(gap).term_count:
        pairs = zip(_first_weights(forms_of(gap)), _first_weights(compared))
        ratios = numbers.of_fractions([own / weight if weight else weight for own, weight in pairs])
        slopes, z = ratios.reshape(*gap.shape), graph.tensor(compared, gap.shape)
        gap = subtract(gap, multiply(z, slopes))
        other = add(other, multiply(activate(z, RELU), slopes))
    if forms_of(gap).term_count:
        raise Unsupported(
            "the two branches must differ by a constant, or by a multiple of what the condition "
            "compares: no unit switches between other values"
        )
    return add(other, multiply(condition, constant(gap)))


def _first_weights(forms: AffineForms) -> list[Fraction]:
    """The weight of each form's first term, or 0 if it has none."""
    own = forms.sparse_weights()
    entries = Rationals.concatenate([own.entries, numbers.zeros(1)])
    return entries[np.where(np.diff(own.starts), own.starts[:-1], -1)].fractions().tolist()


def softmax(tensor: Tensor, name: str, classes: int) -> Tensor:
    """The scores themselves, marked so that nothing but an output can use them."""
    if not isinstance(tensor, SymbolicTensor) or tensor.softmax:
        raise Unsupported(f"{name} is not piecewise linear, and only a last one can be dropped")
    return replace(
        tensor.graph.tensor(forms_of(tensor), tensor.shape), softmax=Softmax(name, classes)
    )
