"""A network in float64, for descent and for drawing. Nothing here is exact."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from exactnn.exact.rationals import Rationals, as_float
from exactnn.learning.chain_rule import backward, smooth_gain
from exactnn.network.activation import Activation
from exactnn.network.network import Network
from exactnn.network.pieces import is_extreme, pieces_of, rows_of, winners
from exactnn.runtime.blocks import blocks

_VALUES_AT_ONCE = 2**19


class FloatNetwork:
    """Its ``numbers`` may be changed in place. Arrays have a column for each row of the table."""

    def __init__(self, network: Network) -> None:
        self._network, self._outputs = network, list(network.outputs)
        parts = [
            p.floats() for layer in network.layers for p in (layer.dense_weights(), layer.bias)
        ]
        self.numbers = np.concatenate([np.zeros(0), *(part.ravel() for part in parts)])
        """Each layer's weights, then its biases."""
        self._rows_at_once = max(64, _VALUES_AT_ONCE // network.value_count)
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

    def misses(self, values: np.ndarray, targets: np.ndarray, care: np.ndarray) -> np.ndarray:
        return (values[self._outputs] - targets) * care

    def error(self, inputs: np.ndarray, targets: np.ndarray, care: np.ndarray) -> float:
        parts = self._blocks(inputs, targets, care)
        misses = (self.misses(self.forward(own)[0], *wanted) for own, *wanted in parts)
        return sum(float(np.vdot(each, each)) for each in misses)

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
        misses = self.misses(values, targets, care)
        found = backward(self._network, self._weights, values, gains, misses)
        parts = [part.ravel() for pair in zip(found.weights, found.biases) for part in pair]
        return float(np.vdot(misses, misses)), np.concatenate(parts)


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
