"""Operators that only move entries about."""

from collections.abc import Sequence

import numpy as np

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import excerpt
from exactnn.formats.graph.forms import AffineForms
from exactnn.formats.graph.numbers import checked_size
from exactnn.formats.graph.tensors import (
    SymbolicTensor,
    Tensor,
    forms_of,
    rearranged,
    reshaped,
    tensor_of,
)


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
