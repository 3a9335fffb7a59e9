"""Linear combinations of networks, without the units that cancel.

The difference of two networks that differ only in how they are written then has no units at all.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from exactnn.base.errors import InputError
from exactnn.circuit.circuit import RELU_GATE
from exactnn.circuit.lowering import Hyperplanes, lower, network_of
from exactnn.exact.rationals import Rationals
from exactnn.network.activation import Activation
from exactnn.network.builder import Builder, Form, Unit, units_over
from exactnn.network.combining import stack
from exactnn.network.flattening import in_relus
from exactnn.network.graph import with_values
from exactnn.network.network import Network, as_network

_REWRITTEN_UP_TO = 50_000
"""Nonzero weights. Rewriting costs a Fraction for each, and is never needed for the answer."""
_FEW_WEIGHTS = 500
"""A network with so few is rewritten in less time than lowering it takes."""


def side_by_side(*networks: Network) -> Network:
    """``stack`` for networks that are compared output by output."""
    check_comparable(networks)
    return stack(*networks)


def check_comparable(networks: Sequence[Network]) -> None:
    for network in networks:
        as_network(network).refuse_smooth("a comparison")
        if network.output_count != networks[0].output_count:
            raise InputError(
                "networks that are compared need equally many outputs, "
                f"not {networks[0].output_count} and {network.output_count}"
            )


def combination(stacked: Network, factors: Rationals, lower_first: bool | None = None) -> Network:
    """The sum of networks that stand side by side, each times its factor.

    Lowering merges equal units at the speed of arrays. Rewriting also cancels relu(u) against
    relu(-u) + u, but in Fractions. So by default all but small networks are lowered first.
    """
    if not (_weight_count(stacked) > _FEW_WEIGHTS if lower_first is None else lower_first):
        return Rewriter().rewritten(stacked, factors.fractions().tolist())
    count = stacked.output_count // len(factors)
    rows = np.kron(factors.values, np.eye(count, dtype=np.int64))
    constants = np.zeros((count, 1), np.int64)
    circuit = lower(stacked).with_outputs(
        Rationals(np.hstack([constants, rows]), factors.denominator)
    )
    network = network_of(circuit, stacked.input_names)
    is_plain = all(gate == RELU_GATE for stage in circuit.stages for gate, _ in stage.kinds)
    is_reduced = (is_plain and not circuit.planes) or len(network.layers) == 1
    if is_reduced or _weight_count(network) > _REWRITTEN_UP_TO:
        return network
    return Rewriter().rewritten(network, [1])


def _weight_count(network: Network) -> int:
    return sum(int(np.count_nonzero(layer.dense_weights().values)) for layer in network.layers)


def difference(stacked: Network) -> Network:
    """The first of two networks that stand side by side, minus the second."""
    return combination(stacked, Rationals.of([1, -1]))


class Rewriter:
    """Writes a network in ReLUs and steps alone, with one ReLU on each hyperplane."""

    def __init__(self) -> None:
        self._builder = Builder()
        self._hyperplanes: Hyperplanes[Form] = Hyperplanes()

    def rewritten(self, stacked: Network, factors: Sequence[Fraction | int]) -> Network:
        """The sum of the networks that stand side by side, each times its factor."""
        values = [self._builder.input(name) for name in stacked.input_names]
        for unit in units_over(stacked, values):
            is_step = unit.activation.is_threshold
            values.append(self._step(unit) if is_step else in_relus(unit, self._relu))
        parts, count = [values[k] for k in stacked.outputs], stacked.output_count // len(factors)
        outputs = [Form.sum(zip(factors, parts[k::count])) for k in range(count)]
        whole = Network.of_graph(self._builder.graph(outputs, stacked.input_names, last_layer=True))
        return with_values(whole, whole.outputs)

    def _first_on_plane(self, total: Form) -> tuple[Form, Fraction]:
        """The first pre-activation that was a multiple of this one, and this one's ratio to it."""
        terms = total.terms | {-1: total.constant} if total.constant else total.terms
        return self._hyperplanes.first_on(terms, total)

    def _relu(self, total: Form) -> Form:
        """relu(-u) = relu(u) - u."""
        if not total.terms:
            return self._builder.relu(total)
        first, ratio = self._first_on_plane(total)
        return Form.sum([(abs(ratio), self._builder.relu(first))] + [(1, total)] * (ratio < 0))

    def _step(self, unit: Unit) -> Form:
        """step(-u > 0) = 1 - step(u >= 0)."""
        activation, (total,) = unit.activation, unit.rows
        if not total.terms:
            return self._builder.unit(activation, total)
        first, ratio = self._first_on_plane(total)
        step = Activation("step", strict=activation.strict == (ratio > 0))
        fires = self._builder.unit(step, first)
        fires = fires if ratio > 0 else -fires + 1
        return fires if activation.kind == "step" else 2 * fires - 1
