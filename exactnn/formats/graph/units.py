"""Operators that are not affine. Each adds a layer of units to the network."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Literal

import numpy as np

from exactnn.base.errors import InputError, Unsupported
from exactnn.exact.rationals import Rationals
from exactnn.formats.graph.affine import add, broadcast_all, grouped, negative, subtract
from exactnn.formats.graph.numbers import LARGEST_FLOAT32
from exactnn.formats.graph.shapes import stack
from exactnn.formats.graph.tensors import (
    Softmax,
    SymbolicTensor,
    Tensor,
    broadcast,
    constant,
    forms_of,
)
from exactnn.network import evaluation
from exactnn.network.activation import LINEAR, RELU, Activation

MaxOrMin = Literal["max", "min"]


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


def softmax(tensor: Tensor, name: str, classes: int) -> Tensor:
    """The scores themselves, marked so that nothing but an output can use them."""
    if not isinstance(tensor, SymbolicTensor) or tensor.softmax:
        raise Unsupported(f"{name} is not piecewise linear, and only a last one can be dropped")
    return replace(
        tensor.graph.tensor(forms_of(tensor), tensor.shape), softmax=Softmax(name, classes)
    )
