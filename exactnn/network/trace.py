"""Every unit's pre-activation and value at one point."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from exactnn.base.errors import InputError
from exactnn.base.notebook import Cells
from exactnn.base.numerals import (
    excerpt,
    format_number,
    format_numbers,
    format_point,
    long_repr,
)
from exactnn.base.result import Json, Result, plain
from exactnn.exact.rationals import Rationals, Vector
from exactnn.network.activation import Activation
from exactnn.network.evaluation import sweep
from exactnn.network.graph import LayerGraph


@dataclass(frozen=True)
class TracedUnit:
    name: str
    layer: int
    """Counted from 1."""
    activation: Activation
    sums: Vector
    """Its pre-activations. Only a max or min unit has several."""
    value: Fraction

    @property
    def sum(self) -> Fraction:
        """Its pre-activation. For a max or min unit, the one that it takes."""
        return self.sums[0] if len(self.sums) == 1 else self.value

    def to_json(self) -> Json:
        keys = ("name", "layer", "activation", "sum", "sums", "value")
        return {key: plain(getattr(self, key)) for key in keys}

    def __repr__(self) -> str:
        return long_repr(self)


@dataclass(frozen=True, repr=False)
class Trace(Result):
    """Every unit's pre-activation and value at one point. Index it by position or by a unit's name.

    Attributes
    ----------
    network : Network
        The network that was evaluated.
    point : tuple of Fraction
        Its inputs.
    units : tuple
        For each unit in order, its ``name``, ``layer`` (from 1), ``activation``, pre-activation
        ``sum`` and ``value``. A max or min unit has all its pre-activations in ``sums``.
    output : tuple of Fraction
        The network's outputs.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.Network.from_expression("a = relu(x + y - 1); z = x + y - 2*a").trace([1, 1])
    layer  unit  activation  sum  value
    1      a     relu        1    1
    2      z     linear      0    0
    output: (0)
    """

    network: LayerGraph
    point: Vector
    units: tuple[TracedUnit, ...]
    output: Vector

    _JSON = ("output", "units")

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
        return str(self._printed_table())

    def _printed_table(self) -> Cells:
        rows = [("layer", "unit", "activation", "sum", "value")]
        for unit in self.units:
            sums, value = ", ".join(format_numbers(unit.sums)), format_number(unit.value)
            rows.append((str(unit.layer), unit.name, str(unit.activation), sums, value))
        return Cells(rows, left=True, below=f"output: {format_point(self.output)}")


def trace(network: LayerGraph, point: Rationals) -> Trace:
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
