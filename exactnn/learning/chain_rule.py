"""Backpropagation, written once for floats, Fractions, balls and sympy expressions.

Arrays have a column for each row of the table.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.budget import check_time
from exactnn.network.layer import Layer
from exactnn.network.network import Network
from exactnn.network.pieces import is_extreme, pieces_of, rows_of


class Derivatives(NamedTuple):
    """Of the squared error, in the shapes of what they are taken by."""

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    inputs: np.ndarray


def linear_gains(
    layer: Layer,
    sums: np.ndarray,
    values: np.ndarray,
    signs: Callable[[np.ndarray], np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """The slope of each row's unit by that row's sum, and whether the unit is on a kink.

    On a kink the lower piece counts, and of tied sums the first. Smooth units are left at 0.
    """
    gains, on_kink = np.zeros(sums.shape, object), np.zeros(values.shape, bool)
    for activation, units in layer.groups.items():
        rows = rows_of(layer, activation)
        if is_extreme(activation):
            ties = signs(sums[rows] - values[units, None]) == 0
            gains[rows], on_kink[units] = (
                ties * (ties.cumsum(axis=1) == 1) * 1,
                ties.sum(axis=1) > 1,
            )
        elif not activation.is_smooth:
            pieces, own = pieces_of(activation), sums[rows[:, 0]]
            sides = {kink: signs(own - kink if kink else own) for kink in pieces.kinks}
            gains[rows[:, 0]] = np.array(pieces.gains, object)[pieces.holding(sides.get)]
            on_kink[units] = np.any([side == 0 for side in sides.values()], axis=0)
    return gains, on_kink


def smooth_gain(kind: str, values: np.ndarray) -> np.ndarray:
    """The slope of a sigmoid or a tanh, from its value."""
    return values * (1 - values) if kind == "sigmoid" else 1 - values * values


def backward(
    network: Network,
    weights: Sequence[np.ndarray],
    values: np.ndarray,
    gains: Sequence[np.ndarray],
    misses: np.ndarray,
    multiply: Callable[[np.ndarray, np.ndarray], np.ndarray] = np.matmul,
) -> Derivatives:
    """From all values, each layer's gains, and the outputs minus their targets.

    A value's blame is the sum over all units that read it, which covers skip connections.
    """
    blame = np.zeros_like(values)
    for output, miss in zip(network.outputs, misses):
        blame[output] += 2 * miss
    by_weights, by_biases = [], []
    for index in reversed(range(len(network.layers))):
        layer, start = network.layers[index], network.starts[index]
        own = blame[start : start + layer.unit_count]
        if len(own) < len(gains[index]):
            own = np.repeat(own, np.diff(layer.row_starts), axis=0)
        by_sums = own * gains[index]
        by_weights.append(multiply(by_sums, values[layer.sources].T))
        by_biases.append(by_sums.sum(axis=1))
        blame[layer.sources] += multiply(weights[index].T, by_sums)
    return Derivatives(by_weights[::-1], by_biases[::-1], blame[: network.input_count].T)


def mapped(function: Callable[[Any], Any], array: np.ndarray) -> np.ndarray:
    """An object array of the function's value at each entry."""
    check_time()
    return np.frompyfunc(function, 1, 1)(array)


def fraction_signs(array: np.ndarray) -> np.ndarray:
    return mapped(lambda n: (n.numerator > 0) - (n.numerator < 0), array).astype(np.int64)
