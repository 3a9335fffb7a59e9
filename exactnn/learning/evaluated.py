"""A network evaluated exactly on a table, ready for the chain rule in any kind of number."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import LimitError
from exactnn.exact.rationals import Rationals
from exactnn.learning.chain_rule import (
    Derivatives,
    backward,
    fraction_signs,
    linear_gains,
    mapped,
    smooth_gain,
)
from exactnn.learning.targets import Targets
from exactnn.network.builder import Form
from exactnn.network.evaluation import sweep
from exactnn.network.network import Network
from exactnn.network.reals import MAX_BITS, Reals
from exactnn.runtime.blocks import blocks

_VALUES_AT_ONCE = 2**15
_LEAST_ROWS = 32


class Evaluated:
    """The table is taken in blocks of rows, whose errors and derivatives add up."""

    def __init__(
        self, network: Network, inputs: Rationals, targets: Targets, budget: Budget
    ) -> None:
        self.reals = Reals() if network.is_smooth else None
        self._blocks = [
            _Block(network, inputs[rows], _rows_of(targets, rows), self.reals, budget)
            for rows in blocks(
                len(inputs), max(_LEAST_ROWS, _VALUES_AT_ONCE // network.value_count)
            )
        ]
        self.on_kink = np.hstack([block.on_kink for block in self._blocks])

    def derivatives(
        self,
        real: Callable[[Any], Any],
        rational: Callable[[Fraction], Any],
        multiply: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
    ) -> tuple[Any, Derivatives]:
        """The error and its derivatives, in the numbers that the two functions convert to."""
        network = self._blocks[0].network
        matrices = [mapped(rational, layer.dense_weights().fractions()) for layer in network.layers]
        parts = (
            b.derivatives(matrices, real, rational, multiply or _product) for b in self._blocks
        )
        error, (weights, biases, first) = next(parts)
        inputs = [first]
        for own, found in parts:
            error += own
            weights = list(map(np.add, weights, found.weights))
            biases = list(map(np.add, biases, found.biases))
            inputs.append(found.inputs)
        return error, Derivatives(weights, biases, np.vstack(inputs))


def _rows_of(targets: Targets, rows: slice) -> Targets:
    return Targets(targets.values[rows], targets.care[rows])


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    size = _VALUES_AT_ONCE // max(1, right.size)
    return np.vstack([left[rows] @ right for rows in blocks(len(left), size)])


class _Block:
    """``values`` holds Fractions, or with smooth units forms of ``reals``."""

    def __init__(
        self,
        network: Network,
        inputs: Rationals,
        targets: Targets,
        reals: Reals | None,
        budget: Budget,
    ) -> None:
        self.network, self.targets, self.reals = network, targets, reals
        if self.reals is None:
            self.values, sums = _rational_values(network, inputs, budget)
        else:
            self.values, sums = _real_values(network, inputs, self.reals, budget)
        signs = fraction_signs if self.reals is None else self._real_signs
        found = [
            linear_gains(layer, own, self.values[start : start + layer.unit_count], signs)
            for start, layer, own in zip(network.starts, network.layers, sums)
        ]
        self._gains = [gains for gains, _ in found]
        inputs_part = np.zeros((network.input_count, len(inputs)), bool)
        self.on_kink = np.vstack([inputs_part, *(on_kink for _, on_kink in found)])

    def derivatives(
        self,
        weights: list[np.ndarray],
        real: Callable[[Any], Any],
        rational: Callable[[Fraction], Any],
        multiply: Callable[[np.ndarray, np.ndarray], np.ndarray],
    ) -> tuple[Any, Derivatives]:
        network, values = self.network, mapped(real, self.values)
        gains = [mapped(rational, own) for own in self._gains]
        for start, layer, own in zip(network.starts, network.layers, gains):
            for activation, units in layer.groups.items():
                if activation.is_smooth:
                    own[layer.row_starts[units]] = smooth_gain(
                        activation.kind, values[start + units]
                    )
        misses = values[list(network.outputs)] - mapped(rational, self.targets.values.fractions().T)
        misses[~self.targets.care.T] = rational(Fraction(0))
        return (misses * misses).sum(), backward(network, weights, values, gains, misses, multiply)

    def _real_signs(self, forms: np.ndarray) -> np.ndarray:
        assert self.reals is not None
        signs = mapped(self.reals.sign, forms)
        if None in signs:
            raise LimitError(f"{MAX_BITS:,} bits do not tell on which side of its kink a unit is")
        return signs.astype(np.int64)


def _rational_values(
    network: Network, inputs: Rationals, budget: Budget
) -> tuple[np.ndarray, list[np.ndarray]]:
    values, sums = [inputs.T.fractions()], []
    for layer_sums, layer_values in sweep(network, inputs.T):
        budget.check()
        sums.append(layer_sums.fractions())
        values.append(layer_values.fractions())
    return np.vstack(values), sums


def _real_values(
    network: Network, inputs: Rationals, reals: Reals, budget: Budget
) -> tuple[np.ndarray, list[np.ndarray]]:
    values: list[list[Form]] = []
    sums: list[list[Form]] = []
    for point in inputs.fractions().tolist():
        budget.check()
        own_values, own_sums = reals.evaluate(network, point)
        values.append(own_values)
        sums.append([row for unit in own_sums for row in unit])
    ends = np.cumsum([len(layer.bias) for layer in network.layers])
    return np.array(values, object).T, np.split(np.array(sums, object).T, ends[:-1])
