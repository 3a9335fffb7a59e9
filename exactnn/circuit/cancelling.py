"""Linear combinations of networks, from which the units that cancel are gone.

Two networks that differ only in how they are written then leave nothing to walk.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from exactnn.base.errors import InputError
from exactnn.circuit.circuit import RELU_GATE, Circuit, Gate, Sums
from exactnn.circuit.lowering import lower
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Rationals
from exactnn.network.activation import LINEAR, RELU, Activation
from exactnn.network.builder import Builder, Form, Unit, units_over
from exactnn.network.combining import stack
from exactnn.network.flattening import in_relus
from exactnn.network.layer import Layer
from exactnn.network.network import Network, as_network
from exactnn.network.parts import with_values

_REWRITTEN_UP_TO = 50_000
"""Nonzero weights. Rewriting costs a Fraction for each, and is never needed for the answer."""
_FEW_WEIGHTS = 500
"""So few are rewritten in less time than it takes to find out whether that is of use."""


def side_by_side(*networks: Network) -> Network:
    """``stack`` for networks that are compared output by output."""
    for network in networks:
        as_network(network).refuse_smooth("a comparison")
        if network.output_count != networks[0].output_count:
            raise InputError(
                "networks that are compared need equally many outputs, "
                f"not {networks[0].output_count} and {network.output_count}"
            )
    return stack(*networks)


def combination(stacked: Network, factors: Rationals) -> Network:
    """The sum of networks that stand side by side, each times its factor."""
    if _weight_count(stacked) <= _FEW_WEIGHTS:
        return _Rewriter().rewritten(stacked, factors.fractions().tolist())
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
    return _Rewriter().rewritten(network, [1])


def _weight_count(network: Network) -> int:
    return sum(int(np.count_nonzero(layer.dense_weights().values)) for layer in network.layers)


def difference(stacked: Network) -> Network:
    """The first of two networks that stand side by side, minus the second."""
    return combination(stacked, Rationals.of([1, -1]))


def network_of(circuit: Circuit, input_names: tuple[str, ...]) -> Network:
    """A circuit as a network, with just the gates that its outputs depend on."""

    def layer(sums: Sums, units: list[Activation]) -> Layer:
        return Layer(sums.sources[1:] - 1, sums.weights[:, 1:], sums.weights[:, 0], tuple(units))

    layers = []
    for stage in circuit.stages:
        units = {gate: _activation(gate) for gate, _ in stage.kinds}
        layers.append(layer(stage.sums, [units[gate] for gate in stage.gates]))
    layers.append(layer(circuit.outputs, [LINEAR] * len(circuit.outputs)))
    outputs = tuple(range(circuit.starts[-1] - 1, circuit.starts[-1] - 1 + len(circuit.outputs)))
    return with_values(Network(input_names, tuple(layers), outputs), outputs)


def _activation(gate: Gate) -> Activation:
    if gate.kind == "step":
        return Activation("sign" if gate.below else "step", strict=not gate.on_at_zero)
    if gate.kind == "linear":
        return LINEAR
    return Activation("leaky_relu", gate.below) if gate.below else RELU


class _Rewriter:
    """Writes a network in ReLUs and steps alone, with one ReLU on each hyperplane."""

    def __init__(self) -> None:
        self._builder = Builder()
        self._firsts: dict[object, Form] = {}
        """The first sum that was met on each hyperplane."""
        self._relus: dict[object, Form] = {}

    def rewritten(self, stacked: Network, factors: Sequence[Fraction | int]) -> Network:
        """The sum of the networks that stand side by side, each times its factor."""
        values = [self._builder.input(name) for name in stacked.input_names]
        for unit in units_over(stacked, values):
            is_step = unit.activation.is_threshold
            values.append(self._step(unit) if is_step else in_relus(unit, self._relu))
        parts, count = [values[k] for k in stacked.outputs], stacked.output_count // len(factors)
        outputs = [Form.sum(zip(factors, parts[k::count])) for k in range(count)]
        whole = self._builder.network(outputs, stacked.input_names, last_layer=True)
        return with_values(whole, whole.outputs)

    def _on_plane(self, total: Form) -> tuple[object, Fraction]:
        """A sum's hyperplane, and its ratio to the first sum there."""
        plane, lead = _hyperplane(total), min(total.terms)
        return plane, total.terms[lead] / self._firsts.setdefault(plane, total).terms[lead]

    def _relu(self, total: Form) -> Form:
        """relu(-u) = relu(u) - u."""
        if not total.terms:
            return self._builder.relu(total)
        plane, ratio = self._on_plane(total)
        if plane not in self._relus:
            self._relus[plane] = self._builder.relu(self._firsts[plane])
        return Form.sum([(abs(ratio), self._relus[plane])] + [(1, total)] * (ratio < 0))

    def _step(self, unit: Unit) -> Form:
        """step(-u > 0) = 1 - step(u >= 0)."""
        activation, (total,) = unit.activation, unit.rows
        if not total.terms:
            return self._builder.unit(activation, total)
        plane, ratio = self._on_plane(total)
        step = Activation("step", strict=activation.strict == (ratio > 0))
        fires = self._builder.unit(step, self._firsts[plane])
        fires = fires if ratio > 0 else -fires + 1
        return fires if activation.kind == "step" else 2 * fires - 1


def _hyperplane(total: Form) -> object:
    """A key that a sum shares with just its multiples."""
    nodes = sorted(total.terms)
    row = primitive([*(total.terms[node] for node in nodes), total.constant])
    return tuple(nodes), row if row[0] > 0 else tuple(-entry for entry in row)
