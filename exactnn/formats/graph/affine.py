"""Affine operators: sums, products with constants, and batch normalisation."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from exactnn.base.errors import InputError, Unsupported
from exactnn.exact.rationals import Rationals
from exactnn.exact.sparse import SparseRationals
from exactnn.formats.graph import numbers
from exactnn.formats.graph.numbers import checked_size
from exactnn.formats.graph.shapes import stack, transpose
from exactnn.formats.graph.tensors import (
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

ROOT_NOTE = "each 1/sqrt(variance + epsilon) of batch normalisation was rounded once, to float64"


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
    matrix, inner = constant(weights, "each factor"), left.shape[-1]
    if inner and math.prod(variable.shape) == inner:
        values = np.ascontiguousarray(matrix.values.reshape(-1, inner))
        return mapped(variable, Rationals(values, matrix.denominator), shape)
    checked_size([*shape, inner], "a product")
    sides = [np.arange(math.prod(side.shape)).reshape(side.shape) for side in (left, right)]
    spread = np.broadcast_arrays(sides[0][..., :, None, :], sides[1][..., None, :, :])
    read, used = (side.ravel() for side in (spread[::-1] if variable is right else spread))
    size = (math.prod(shape), math.prod(variable.shape))
    owners = np.repeat(np.arange(size[0]), inner)
    sparse = SparseRationals.from_entries(size, owners, read, matrix.reshape(-1)[used])
    return mapped(variable, sparse, shape)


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
