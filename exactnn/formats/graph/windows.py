"""Convolutions and pools, over any number of spatial axes. Their matrices are sparse."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from exactnn.base.errors import InputError
from exactnn.exact.rationals import Rationals
from exactnn.exact.sparse import SparseRationals
from exactnn.formats.graph import ops
from exactnn.formats.graph.numbers import checked_size
from exactnn.formats.graph.tensors import Tensor, constant, mapped, rearranged

_PADDING, _BEYOND = -1, -2
"""The places in a window that are not in the image: its padding, and what rounding up adds."""


@dataclass(frozen=True)
class Window:
    """For each spatial axis: the kernel's size, its step, its spacing, and the padding."""

    kernel: Sequence[int]
    strides: Sequence[int]
    dilations: Sequence[int]
    pads: Sequence[tuple[int, int]]
    rounds_up: bool = False

    def places(self, image: Sequence[int]) -> tuple[np.ndarray, list[int]]:
        """For each window, the flat place in the image of each entry. Also the result's shape."""
        settings = (self.kernel, self.strides, self.dilations, self.pads)
        if not image or any(len(setting) != len(image) for setting in settings):
            raise InputError(
                f"a window of {len(self.kernel)} axes, with its strides and padding, needs a "
                f"tensor of {len(self.kernel) + 2}: batch, channels, then the image"
            )
        if min(*self.kernel, *self.strides, *self.dilations) < 1 or min(map(min, self.pads)) < 0:
            raise InputError("sizes, strides and dilations must be positive, and pads not negative")
        shape = [self._count(*each) for each in zip(image, *settings)]
        checked_size([*shape, *self.kernel], "a list of windows")
        places = np.zeros((1, 1), np.int64)
        for count, size, kernel, stride, dilation, (before, after) in zip(shape, image, *settings):
            line = np.arange(count)[:, None] * stride + np.arange(kernel) * dilation - before
            line = np.select(
                [line >= size + after, (line < 0) | (line >= size)], [_BEYOND, _PADDING], line
            )
            outer, inner = places[:, None, :, None], line[None, :, None, :]
            outside = np.minimum(outer, inner)
            places = np.where(outside < 0, outside, outer * size + inner)
            places = places.reshape(len(places) * count, -1)
        return places, shape

    def covered(self, counts: Sequence[int], added: Sequence[int]) -> list[int]:
        """The least image that holds so many windows, with entries added to each axis."""
        settings = counts, self.kernel, self.strides, self.dilations, self.pads, added
        return [
            (count - 1) * stride + (width - 1) * gap + 1 - sum(pads) + extra
            for count, width, stride, gap, pads, extra in zip(*settings, strict=True)
        ]

    def _count(self, size: int, kernel: int, stride: int, gap: int, pads: tuple[int, int]) -> int:
        checked_size([size + sum(pads) + stride], "a padded axis")
        room = size + sum(pads) - (kernel - 1) * gap - 1
        count = 1 + (-(-room // stride) if self.rounds_up else room // stride)
        if self.rounds_up and (count - 1) * stride >= size + pads[0]:
            count -= 1  # No window starts in the padding at the end.
        if count < 1:
            raise InputError(f"a window of {kernel} does not fit in an axis of {size}")
        return count


def same_pads(
    image: Sequence[int], kernel: Sequence[int], strides: Sequence[int], dilations: Sequence[int]
) -> list[tuple[int, int]]:
    """The padding that gives size / stride windows, rounded up. An odd one out goes last."""
    totals = [
        max(0, (-(-size // stride) - 1) * stride + (width - 1) * gap + 1 - size)
        for size, width, stride, gap in zip(image, kernel, strides, dilations)
    ]
    return [(total // 2, total - total // 2) for total in totals]


def convolve(
    tensor: Tensor, kernels: Tensor, bias: Tensor | None, window: Window, groups: int = 1
) -> Tensor:
    matrix, shape = _convolution(tensor.shape, kernels, window, groups)
    return _with_bias(mapped(tensor, matrix, shape), bias)


def convolve_transposed(
    tensor: Tensor,
    kernels: Tensor,
    bias: Tensor | None,
    window: Window,
    groups: int,
    added: Sequence[int],
) -> Tensor:
    """The transpose of the convolution that gives this tensor's shape."""
    shape = (tensor.shape[0], kernels.shape[1] * groups, *window.covered(tensor.shape[2:], added))
    checked_size(shape)
    matrix, convolved = _convolution(shape, kernels, window, groups)
    if convolved != tensor.shape or min(added) < 0:
        raise InputError(
            f"kernels of shape {list(kernels.shape)} do not fit a tensor of {list(tensor.shape)}, "
            "or the padding of the output is not below the stride"
        )
    rows, columns = matrix.columns, matrix.rows
    transposed = SparseRationals.from_entries(matrix.shape[::-1], rows, columns, matrix.entries)
    return _with_bias(mapped(tensor, transposed, shape), bias)


def _with_bias(image: Tensor, bias: Tensor | None) -> Tensor:
    return image if bias is None else ops.add(image, ops.by_channel(bias, len(image.shape)))


def _convolution(
    given: Sequence[int], kernels: Tensor, window: Window, groups: int
) -> tuple[SparseRationals, tuple[int, ...]]:
    """The matrix for a tensor of the given shape, and the shape of the result.

    The entries are listed by sample, filter, window, channel and offset, which is in the order of
    the rows and then of the columns, so they need no sorting.
    """
    places, shape = window.places(given[2:])
    (batch, channels), (filters, depth) = given[:2], kernels.shape[:2]
    if groups < 1 or filters % groups or depth * groups != channels:
        raise InputError(
            f"kernels of shape {list(kernels.shape)} in {groups} groups "
            f"do not fit {channels} channels"
        )
    full = (batch, filters, len(places), depth, places.shape[1])
    checked_size(full, "a convolution")
    sample, kernel, position, channel, offset = np.ogrid[tuple(map(slice, full))]
    plane = sample * channels + kernel // (filters // groups) * depth + channel
    weights = constant(kernels, "the kernel").reshape(1, filters, 1, depth, places.shape[1])
    is_used = np.broadcast_to((places[position, offset] >= 0) & (weights.values != 0), full)
    starts = np.concatenate([[0], np.cumsum(np.count_nonzero(is_used, axis=(3, 4)))])
    columns = (plane * math.prod(given[2:]) + places[position, offset])[is_used]
    entries = weights.rearranged(lambda array: np.broadcast_to(array, full)[is_used])
    return SparseRationals(starts, columns, entries, math.prod(given)), (batch, filters, *shape)


def _pooled(tensor: Tensor, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The entries of the tensor in each window of each plane in turn, and how many each has."""
    planes, inside = math.prod(tensor.shape[:2]), places >= 0
    checked_size([planes, *places.shape], "a pool")
    if not inside.any(axis=1).all():
        raise InputError("a window holds nothing but padding")
    read = np.arange(planes)[:, None] * math.prod(tensor.shape[2:]) + places[inside]
    return read.ravel(), np.tile(inside.sum(axis=1), planes)


def max_pool(tensor: Tensor, window: Window) -> Tensor:
    places, shape = window.places(tensor.shape[2:])
    read, counts = _pooled(tensor, places)
    kinds = {count: ops.extreme_unit("max", count) for count in set(counts.tolist())}
    entries = rearranged(tensor, lambda array: array.ravel()[read])
    return ops.apply(entries, [kinds[n] for n in counts.tolist()], (*tensor.shape[:2], *shape))


def average_pool(tensor: Tensor, window: Window, counts_padding: bool) -> Tensor:
    places, shape = window.places(tensor.shape[2:])
    read, counts = _pooled(tensor, places)
    starts, ones = np.concatenate([[0], np.cumsum(counts)]), Rationals(np.ones(len(read)))
    matrix = SparseRationals(starts, read, ones, math.prod(tensor.shape))
    divisors = (places > (_BEYOND if counts_padding else _PADDING)).sum(axis=1)
    sums = mapped(tensor, matrix, (*tensor.shape[:2], *shape))
    return ops.divide(sums, divisors.reshape(shape))
