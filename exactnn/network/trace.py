"""Every unit's sum and value at one point."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from exactnn.base.errors import InputError
from exactnn.base.numerals import (
    aligned,
    excerpt,
    format_number,
    format_numbers,
    format_point,
    long_repr,
)
from exactnn.base.result import Json, Result
from exactnn.exact.rationals import Rationals, Vector
from exactnn.network.activation import Activation
from exactnn.network.evaluation import sweep
from exactnn.network.network import Network


@dataclass(frozen=True)
class TracedUnit:
    name: str
    layer: int
    """Counted from 1."""
    activation: Activation
    sums: Vector
    """One for each of its rows: a max or min unit has several."""
    value: Fraction

    @property
    def sum(self) -> Fraction:
        """The sum that gave its value. Of a max or min unit, the one that won."""
        return self.sums[0] if len(self.sums) == 1 else self.value

    def __repr__(self) -> str:
        return long_repr(self)


@dataclass(frozen=True, repr=False)
class Trace(Result):
    """The units in order. Index it by position or by a unit's name."""

    network: Network
    point: Vector
    units: tuple[TracedUnit, ...]
    output: Vector

    def __len__(self) -> int:
        return len(self.units)

    def __iter__(self) -> Iterator[TracedUnit]:
        return iter(self.units)

    def __getitem__(self, unit: str | int) -> TracedUnit:
        if not isinstance(unit, str):
            return self.units[unit]
        position = self.network.value_index(unit) - self.network.input_count
        if position < 0:
            raise InputError(f"{excerpt(unit)} is an input, not a unit")
        return self.units[position]

    def __str__(self) -> str:
        rows = [("layer", "unit", "activation", "sum", "value")]
        for unit in self.units:
            sums, value = ", ".join(format_numbers(unit.sums)), format_number(unit.value)
            rows.append((str(unit.layer), unit.name, str(unit.activation), sums, value))
        return f"{aligned(rows, left=True)}\noutput: {format_point(self.output)}"

    def to_json(self) -> Json:
        units = [
            {
                "name": unit.name,
                "layer": unit.layer,
                "activation": unit.activation.to_json(),
                "sum": format_number(unit.sum),
                "sums": format_numbers(unit.sums),
                "value": format_number(unit.value),
            }
            for unit in self.units
        ]
        return {"output": format_numbers(self.output), "units": units}


def trace(network: Network, point: Rationals) -> Trace:
    coordinates = tuple(point.fractions()[0])
    values, units = list(coordinates), []
    for number, (layer, results) in enumerate(zip(network.layers, sweep(network, point.T)), 1):
        sums, outcomes = (array.fractions()[:, 0].tolist() for array in results)
        spans = pairwise(layer.row_starts.tolist())
        for activation, (start, end), value in zip(layer.activations, spans, outcomes):
            name = network.value_names[len(values)]
            units.append(TracedUnit(name, number, activation, tuple(sums[start:end]), value))
            values.append(value)
    return Trace(network, coordinates, tuple(units), tuple(values[v] for v in network.outputs))
