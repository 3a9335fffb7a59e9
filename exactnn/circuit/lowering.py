"""Turning a network into a circuit in which equal gates are merged, and a circuit into a network.

Floats propose which pre-activations are multiples of each other, and exact arithmetic confirms it.
A pair that is missed costs time and changes no answer.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from exactnn.circuit.circuit import LINEAR_GATE, RELU_GATE, Circuit, Gate, Stage, Sums, merged_sums
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Rationals
from exactnn.exact.sparse import beside, float_product
from exactnn.network.activation import LINEAR, RELU, Activation
from exactnn.network.graph import with_values
from exactnn.network.layer import Layer
from exactnn.network.network import Network, as_network

_ONE = Fraction(1)
_Label = TypeVar("_Label")


class Signal(NamedTuple):
    """A multiple of one column."""

    column: int
    factor: Fraction = _ONE


_WeightedSignals = list[tuple[Signal, Fraction | int]]
_CONSTANT = Signal(0)


def lower(network: Network) -> Circuit:
    """The circuit that computes the same function. Smooth units are refused by name."""
    as_network(network).refuse_smooth("this analysis")
    builder = _Stages(network.input_count)
    signals = [Signal(1 + index) for index in range(network.input_count)]
    layers, outputs = list(network.layers), list(network.outputs)
    last = layers.pop() if _ends_in_its_outputs(network) else None
    units: list[int] = []
    unit_layers: list[int] = []
    for index, layer in enumerate(layers):
        values, columns = _lower_layer(builder, layer, _layer_sums(layer, signals))
        signals += values
        units += columns
        unit_layers += [index] * len(columns)
    return Circuit(
        network.input_count,
        tuple(builder.stages),
        _layer_sums(last, signals) if last else _sums([[(signals[k], 1)] for k in outputs]),
        np.array(units, dtype=np.int64),
        np.array(unit_layers, dtype=np.int64),
        builder.planes,
    )


def _ends_in_its_outputs(network: Network) -> bool:
    """Whether the last layer is affine and is just the outputs, so that it needs no gates."""
    if not network.layers:
        return False
    last = network.layers[-1].activations
    end = network.input_count + sum(len(layer.activations) for layer in network.layers)
    is_outputs = list(network.outputs) == list(range(end - len(last), end))
    return is_outputs and all(unit.kind == "linear" for unit in last)


def _layer_sums(layer: Layer, signals: Sequence[Signal]) -> Sums:
    read = [_CONSTANT, *(signals[source] for source in layer.sources.tolist())]
    weights = beside(layer.bias.reshape(-1, 1), layer.weights)
    columns = [signal.column for signal in read]
    if len(set(columns)) == len(columns) and all(signal.factor is _ONE for signal in read):
        return Sums(np.array(columns), weights)
    return merged_sums(columns, weights, Rationals.of([signal.factor for signal in read]))


def _sums(rows: Sequence[_WeightedSignals]) -> Sums:
    sources = sorted({0} | {signal.column for terms in rows for signal, _ in terms})
    places = {column: place for place, column in enumerate(sources)}
    weights = np.zeros((len(rows), len(sources)), dtype=object)
    for row, terms in enumerate(rows):
        for signal, weight in terms:
            weights[row, places[signal.column]] += signal.factor * weight
    return Sums(np.array(sources), Rationals.of(weights))


def _gate(unit: Activation) -> Gate:
    """The gate on a unit's pre-activations. A max, min or clip starts with linear gates."""
    match unit.kind:
        case "relu":
            return RELU_GATE
        case "leaky_relu" | "abs":
            return Gate("relu", -_ONE if unit.kind == "abs" else unit.slope)
        case "step" | "sign":
            return Gate("step", Fraction(0 if unit.kind == "step" else -1), not unit.strict)
        case "linear" | "max" | "min" | "clip":
            return LINEAR_GATE
    raise NotImplementedError(f"a {unit.kind} unit has no form in gates")


def _lower_layer(builder: "_Stages", layer: Layer, sums: Sums) -> tuple[list[Signal], list[int]]:
    """The value of each unit, and the columns of the layer's two-way units."""
    units = layer.activations
    if units.count(units[0]) == len(units) and (gate := _gate(units[0])) != LINEAR_GATE:
        signals = builder.add(sums, [gate] * len(units))
        return signals, [signal.column for signal in signals]
    rows = iter(builder.add(sums, [_gate(u) for u in units for _ in range(u.arity)]))
    chains = [_Chain(unit, [next(rows) for _ in range(unit.arity)]) for unit in units]
    while growing := [chain for chain in chains if chain.pending]:
        links = _sums([chain.next_sum() for chain in growing])
        for chain, signal in zip(growing, builder.add(links, [RELU_GATE] * len(growing))):
            chain.extend(signal)
    if long := [chain for chain in chains if len(chain.value) > 1]:
        totals = builder.add(_sums([chain.value for chain in long]), [LINEAR_GATE] * len(long))
        for chain, signal in zip(long, totals):
            chain.value = [(signal, 1)]
    return [chain.value[0][0] for chain in chains], [c for chain in chains for c in chain.columns]


class _Chain:
    """A unit as a chain of two-way choices: max(m, r) = m + relu(r - m), and min likewise."""

    def __init__(self, unit: Activation, rows: list[Signal]) -> None:
        self.value: _WeightedSignals = [(rows[0], 1)]
        self.columns = [] if unit.kind in ("linear", "clip", "max", "min") else [rows[0].column]
        self._clip = unit if unit.kind == "clip" else None
        self._direction = -1 if unit.kind == "min" else 1
        self._first = rows[0]
        self.pending: list[tuple[Signal, Fraction | int]] = [(row, 1) for row in rows[1:]]
        if self._clip:  # clip(u) = low + relu(u - low) - relu(u - high)
            self.value = [(_CONSTANT, unit.low)]
            self.pending = [(_CONSTANT, -unit.low), (_CONSTANT, -unit.high)]

    def next_sum(self) -> _WeightedSignals:
        if self._clip:
            return [(self._first, 1), self.pending[0]]
        difference = [self.pending[0], *((signal, -weight) for signal, weight in self.value)]
        return [(signal, weight * self._direction) for signal, weight in difference]

    def extend(self, signal: Signal) -> None:
        self.pending.pop(0)
        self.value.append((signal, -1 if self._clip and not self.pending else self._direction))
        self.columns.append(signal.column)


class Hyperplanes(Generic[_Label]):
    """Recognises affine forms that are multiples of each other, and so have one zero set."""

    def __init__(self) -> None:
        self._firsts: dict[object, tuple[_Label, Fraction]] = {}

    def first_on(self, terms: Mapping[int, Fraction], label: _Label) -> tuple[_Label, Fraction]:
        """The label of the first form on this form's hyperplane, and this form's ratio to it.

        ``terms`` holds the form's nonzero coefficients, of which there must be at least one.
        """
        keys = tuple(sorted(terms))
        normal, lead = primitive([terms[key] for key in keys]), terms[keys[0]]
        normal = normal if lead > 0 else tuple(-entry for entry in normal)
        first, first_lead = self._firsts.setdefault((keys, normal), (label, lead))
        return first, lead / first_lead


class _NewGate(NamedTuple):
    column: int
    gate: Gate
    sums: Sums
    row: int

    def terms(self) -> dict[int, Fraction]:
        weights = self.sums.take([self.row]).weights[0]
        used = np.flatnonzero(weights.values)
        return dict(zip(self.sums.sources[used].tolist(), weights[used].fractions()))


class _Stages:
    """Collects stages, leaving out each gate whose value is a multiple of an earlier gate's."""

    def __init__(self, input_count: int) -> None:
        self.stages: list[Stage] = []
        self.planes: dict[int, int] = {}
        self._count = 1 + input_count
        self._unread: dict[float, _NewGate | None] = {}
        """The first gate with each fingerprint. It is read exactly only once a second one comes."""
        self._hyperplanes: Hyperplanes[int] = Hyperplanes()
        self._kept: dict[tuple[int, Gate, bool], tuple[int, Fraction]] = {}
        self._first_to_switch: dict[int, int] = {}

    def add(self, sums: Sums, gates: Sequence[Gate]) -> list[Signal]:
        """Add a stage, and give the value of each of its gates."""
        signals: list[Signal] = []
        kept: list[int] = []
        for row, (gate, fingerprint) in enumerate(zip(gates, _fingerprints(sums))):
            new, signal = _NewGate(self._count, gate, sums, row), Signal(self._count)
            if (first := self._unread.setdefault(fingerprint, new)) is not new:
                if first is not None:
                    self._merge(first)
                self._unread[fingerprint], signal = None, self._merge(new)
            if signal.column == self._count:
                kept.append(row)
                self._count += 1
            signals.append(signal)
        if kept:
            own = sums if len(kept) == len(sums) else sums.take(kept)
            self.stages.append(Stage(own, tuple(gates[k] for k in kept)))
        return signals

    def _merge(self, new: _NewGate) -> Signal:
        """A gate's value, as a multiple of an earlier gate's if it is one."""
        if not (terms := new.terms()):
            return Signal(new.column)
        plane, ratio = self._hyperplanes.first_on(terms, new.column)
        is_linear = new.gate.kind == "linear"
        key = plane, new.gate, is_linear or ratio > 0
        column, earlier_ratio = self._kept.setdefault(key, (new.column, ratio))
        if column == new.column and not is_linear:
            first = self._first_to_switch.setdefault(plane, column)
            if first != column:
                self.planes[column] = first
        is_equal = ratio == earlier_ratio or new.gate.kind == "step"
        return Signal(column, _ONE if is_equal else ratio / earlier_ratio)


def _fingerprints(sums: Sums) -> list[float]:
    """A number for each sum that its multiples share: the ratio of its values at two points."""
    probes = np.sin(np.sqrt(np.outer(sums.sources + 2.0, [1e3, 3e3])))
    with np.errstate(all="ignore"):
        values = float_product(sums.matrix, probes)
        return np.round(values[:, 0] / values[:, 1], 10).tolist()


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
