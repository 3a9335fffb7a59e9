"""Backpropagation, written once for floats, Fractions, balls and sympy expressions.

Arrays have a column for each row of the table. A *gain* is the derivative of a unit's value by its
pre-activation, and an *adjoint* is the derivative of the error by a value.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.budget import check_time
from exactnn.exact.rationals import Rationals, as_float
from exactnn.network.activation import Activation, is_extreme, pieces_of, winners
from exactnn.network.layer import Layer, rows_of
from exactnn.network.network import Network
from exactnn.runtime.blocks import blocks


class Derivatives(NamedTuple):
    """The derivatives of the squared error, in the shapes of the weights, biases and inputs."""

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    inputs: np.ndarray


def linear_gains(
    layer: Layer, sums: np.ndarray, values: np.ndarray, signs: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The gain at each pre-activation, and whether each unit is on a kink.

    On a kink the lower piece counts, and of tied sums the first. Smooth units are left at 0.
    """
    gains, on_kink = np.zeros(sums.shape, object), np.zeros(values.shape, bool)
    for activation, units in layer.groups.items():
        rows = rows_of(layer, activation)
        if is_extreme(activation):
            ties = signs(sums[rows] - values[units, None]) == 0
            gains[rows] = ties * (ties.cumsum(axis=1) == 1) * 1
            on_kink[units] = ties.sum(axis=1) > 1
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
    seeds: np.ndarray,
    multiply: Callable[[np.ndarray, np.ndarray], np.ndarray] = np.matmul,
) -> Derivatives:
    """From all values, each layer's gains, and the derivative of the error by each output.

    A value's adjoint is the sum over all units that read it, which covers skip connections.
    """
    adjoint = np.zeros_like(values)
    for output, seed in zip(network.outputs, seeds):
        adjoint[output] += seed
    by_weights, by_biases = [], []
    for index in reversed(range(len(network.layers))):
        layer, start = network.layers[index], network.starts[index]
        own = adjoint[start : start + layer.unit_count]
        if len(own) < len(gains[index]):
            own = np.repeat(own, np.diff(layer.row_starts), axis=0)
        by_sums = own * gains[index]
        by_weights.append(multiply(by_sums, values[layer.sources].T))
        by_biases.append(by_sums.sum(axis=1))
        adjoint[layer.sources] += multiply(weights[index].T, by_sums)
    return Derivatives(by_weights[::-1], by_biases[::-1], adjoint[: network.input_count].T)


def mapped(function: Callable[[Any], Any], array: np.ndarray) -> np.ndarray:
    """An object array of the function's value at each entry."""
    check_time()
    return np.frompyfunc(function, 1, 1)(array)


def fraction_signs(array: np.ndarray) -> np.ndarray:
    return mapped(lambda n: (n.numerator > 0) - (n.numerator < 0), array).astype(np.int64)


class FloatNetwork:
    """Its ``numbers`` may be changed in place. Arrays have a column for each row of the table.

    Rows are taken in blocks of about ``block_values`` values, with a check of the time in between.
    """

    def __init__(self, network: Network, block_values: int = 2**19) -> None:
        self._network, self._outputs = network, list(network.outputs)
        parts = [
            p.floats() for layer in network.layers for p in (layer.dense_weights(), layer.bias)
        ]
        self.numbers = np.concatenate([np.zeros(0), *(part.ravel() for part in parts)])
        """Each layer's weights, then its biases."""
        self._rows_at_once = max(64, block_values // network.value_count)
        runs = np.split(self.numbers, np.cumsum([part.size for part in parts]))
        views = [run.reshape(part.shape) for run, part in zip(runs, parts)]
        self._weights, self._biases = views[::2], views[1::2]
        self._groups = [
            [(kind, start + units, rows_of(layer, kind)) for kind, units in layer.groups.items()]
            for start, layer in zip(network.starts, network.layers)
        ]

    def exact(self) -> Network:
        """The network whose weights are exactly these floats."""
        layers = tuple(
            replace(layer, weights=Rationals(weights.copy()), bias=Rationals(bias.copy()))
            for layer, weights, bias in zip(self._network.layers, self._weights, self._biases)
        )
        return replace(self._network, layers=layers)

    def forward(self, inputs: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """All values, and each layer's gains."""
        values = np.empty((self._network.value_count, inputs.shape[1]))
        values[: len(inputs)], gains = inputs, []
        layers = zip(self._network.layers, self._weights, self._biases, self._groups)
        for layer, weights, bias, groups in layers:
            sums = weights @ values[layer.sources] + bias[:, None]
            for activation, units, rows in groups:
                values[units], sums[rows] = _activate(activation, sums[rows])
            gains.append(sums)
        return values, gains

    def residuals(self, values: np.ndarray, targets: np.ndarray, care: np.ndarray) -> np.ndarray:
        return (values[self._outputs] - targets) * care

    def error(self, inputs: np.ndarray, targets: np.ndarray, care: np.ndarray) -> float:
        parts = self._blocks(inputs, targets, care)
        residuals = (self.residuals(self.forward(own)[0], *wanted) for own, *wanted in parts)
        return sum(float(np.vdot(each, each)) for each in residuals)

    def gradient(
        self, inputs: np.ndarray, targets: np.ndarray, care: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """The squared error, and its derivative by each of ``numbers``."""
        parts = (self._gradient(*block) for block in self._blocks(inputs, targets, care))
        error, slopes = next(parts)
        for more, own in parts:
            error, slopes = error + more, slopes + own
        return error, slopes

    def _blocks(self, *arrays: np.ndarray) -> Iterator[list[np.ndarray]]:
        for rows in blocks(arrays[0].shape[1], self._rows_at_once):
            yield [array[:, rows] for array in arrays]

    def _gradient(
        self, inputs: np.ndarray, targets: np.ndarray, care: np.ndarray
    ) -> tuple[float, np.ndarray]:
        values, gains = self.forward(inputs)
        residuals = self.residuals(values, targets, care)
        found = backward(self._network, self._weights, values, gains, 2 * residuals)
        parts = [part.ravel() for pair in zip(found.weights, found.biases) for part in pair]
        return float(np.vdot(residuals, residuals)), np.concatenate(parts)


def _activate(activation: Activation, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
    """Values and gains, from sums as units by arity by rows."""
    if activation.kind == "linear":
        return sums[:, 0], 1.0
    if activation.is_smooth:
        values = np.tanh(sums) if activation.kind == "tanh" else 1 / (1 + np.exp(-sums))
        return values[:, 0], smooth_gain(activation.kind, values)
    if is_extreme(activation):
        taken = winners(activation, sums)
        return (sums * taken).sum(axis=1), taken
    pieces = pieces_of(activation)
    index = pieces.holding(lambda kink: sums - as_float(kink))
    gains, offsets = (np.array(list(map(as_float, part)))[index] for part in pieces[1:3])
    return (gains * sums + offsets)[:, 0], gains
