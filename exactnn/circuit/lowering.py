"""Turning a network into a circuit, with equal gates merged.

Floats only propose which sums are multiples of each other; exact arithmetic confirms it. A pair
that is missed costs time and changes no answer.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactnn.circuit.circuit import LINEAR_GATE, RELU_GATE, Circuit, Gate, Stage, Sums
from exactnn.exact.arithmetic import reduced
from exactnn.exact.rationals import Rationals
from exactnn.network.activation import Activation
from exactnn.network.layer import Layer
from exactnn.network.network import Network, as_network

_ONE = Fraction(1)


class Signal(NamedTuple):
    """A multiple of one column."""

    column: int
    factor: Fraction = _ONE


Terms = list[tuple[Signal, Fraction | int]]
_CONSTANT = Signal(0)


def lower(network: Network) -> Circuit:
    """The circuit that computes the same function. Smooth units are refused by name."""
    as_network(network).refuse_smooth("this analysis")
    builder = _Builder(network.input_count)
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
    weights = Rationals.concatenate([layer.bias.reshape(-1, 1), layer.dense_weights()], axis=1)
    columns = [signal.column for signal in read]
    if len(set(columns)) == len(columns) and all(signal.factor is _ONE for signal in read):
        return Sums(np.array(columns), weights)
    sources, places = np.unique(columns, return_inverse=True)
    factors = Rationals.of([signal.factor for signal in read])
    numerators, denominator = weights.integers
    merged = np.zeros((len(sources), len(weights)), dtype=object)
    np.add.at(merged, places, (numerators.astype(object) * factors.values.astype(object)).T)
    return Sums(sources, reduced(Rationals(merged.T, denominator * factors.denominator)))


def _sums(rows: Sequence[Terms]) -> Sums:
    sources = sorted({0} | {signal.column for terms in rows for signal, _ in terms})
    places = {column: place for place, column in enumerate(sources)}
    weights = np.zeros((len(rows), len(sources)), dtype=object)
    for row, terms in enumerate(rows):
        for signal, weight in terms:
            weights[row, places[signal.column]] += signal.factor * weight
    return Sums(np.array(sources), Rationals.of(weights))


def _gate(unit: Activation) -> Gate:
    """The gate on a unit's own sums. It is linear where the unit takes further gates."""
    match unit.kind:
        case "relu":
            return RELU_GATE
        case "leaky_relu" | "abs":
            return Gate("relu", -_ONE if unit.kind == "abs" else unit.slope)
        case "step" | "sign":
            return Gate("step", Fraction(0 if unit.kind == "step" else -1), not unit.strict)
    return LINEAR_GATE


def _lower_layer(builder: "_Builder", layer: Layer, sums: Sums) -> tuple[list[Signal], list[int]]:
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
        self.value: Terms = [(rows[0], 1)]
        self.columns = [] if unit.kind in ("linear", "clip", "max", "min") else [rows[0].column]
        self._clip = unit if unit.kind == "clip" else None
        self._direction = -1 if unit.kind == "min" else 1
        self._first = rows[0]
        self.pending: list[tuple[Signal, Fraction | int]] = [(row, 1) for row in rows[1:]]
        if self._clip:  # clip(u) = low + relu(u - low) - relu(u - high)
            self.value = [(_CONSTANT, unit.low)]
            self.pending = [(_CONSTANT, -unit.low), (_CONSTANT, -unit.high)]

    def next_sum(self) -> Terms:
        if self._clip:
            return [(self._first, 1), self.pending[0]]
        difference = [self.pending[0], *((signal, -weight) for signal, weight in self.value)]
        return [(signal, weight * self._direction) for signal, weight in difference]

    def extend(self, signal: Signal) -> None:
        self.pending.pop(0)
        self.value.append((signal, -1 if self._clip and not self.pending else self._direction))
        self.columns.append(signal.column)


class _Known(NamedTuple):
    column: int
    gate: Gate
    sums: Sums
    row: int


class _Builder:
    """Collects stages, leaving out each gate that is a multiple of an earlier one."""

    def __init__(self, input_count: int) -> None:
        self.stages: list[Stage] = []
        self.planes: dict[int, int] = {}
        self._count = 1 + input_count
        self._seen: dict[float, list[_Known]] = {}

    def add(self, sums: Sums, gates: Sequence[Gate]) -> list[Signal]:
        signals: list[Signal] = []
        kept: list[int] = []
        for row, (gate, key) in enumerate(zip(gates, _fingerprints(sums))):
            new = _Known(self._count, gate, sums, row)
            alike = self._seen.setdefault(key, [])
            signal = self._match(new, alike) if alike else None
            if signal is None:
                signal = Signal(self._count)
                alike.append(new)
                kept.append(row)
                self._count += 1
            signals.append(signal)
        if kept:
            weights = sums.weights if len(kept) == len(sums) else sums.weights[kept]
            self.stages.append(Stage(Sums(sums.sources, weights), tuple(gates[k] for k in kept)))
        return signals

    def _match(self, new: _Known, alike: list[_Known]) -> Signal | None:
        """The earlier gate that can stand in for a new one. Notes one that shares its plane."""
        plane = None
        for old in alike[:8]:  # More than a few alike means that floats cannot tell them apart.
            if (ratio := _ratio(new, old)) is None:
                continue
            if old.gate == new.gate and (ratio > 0 or new.gate.kind == "linear"):
                return Signal(old.column, _ONE if ratio == 1 or old.gate.kind == "step" else ratio)
            if plane is None and old.gate.kind != "linear":
                plane = old.column
        if plane is not None:
            self.planes[new.column] = plane
        return None


def _fingerprints(sums: Sums) -> list[float]:
    """A number for each sum that its multiples share: the ratio of its values at two points."""
    probes = np.sin(np.sqrt(np.outer(sums.sources + 2.0, [1e3, 3e3])))
    with np.errstate(all="ignore"):
        values = sums.weights.floats() @ probes
        return np.round(values[:, 0] / values[:, 1], 10).tolist()


def _ratio(new: _Known, old: _Known) -> Fraction | None:
    mine, theirs = _terms(new), _terms(old)
    if not mine or mine.keys() != theirs.keys():
        return None
    ratios = {weight / theirs[column] for column, weight in mine.items()}
    return ratios.pop() if len(ratios) == 1 else None


def _terms(known: _Known) -> dict[int, Fraction]:
    row = known.sums.weights[known.row]
    used = np.flatnonzero(row.values)
    return dict(zip(known.sums.sources[used].tolist(), row[used].fractions()))
