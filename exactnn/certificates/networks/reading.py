"""From JSON to networks, domains and properties. Nothing here judges a proof."""

import re
from typing import Any, NamedTuple

from exactnn.certificates.fields import (
    Number,
    choice,
    demand,
    field,
    in_time,
    items,
    number,
    position,
    positions,
    texts,
    vector,
)
from exactnn.certificates.networks.forms import Form, read_form

Weights = dict[int, Number]
"""By their indices, without the zeros."""

_PARAMETERS = {
    **dict.fromkeys(("linear", "relu", "abs", "step>", "step>=", "sign>", "sign>="), ()),
    "leaky_relu": ("slope",),
    "clip": ("low", "high"),
    "max": (),
    "min": (),
}
_INDEX = re.compile("0|[1-9][0-9]{0,17}")


class Unit(NamedTuple):
    kind: str
    parameters: tuple[Number, ...]
    rows: tuple[Form, ...]
    """Its sums. The constant has the number 0, and the network's value k the number k + 1."""


class Network(NamedTuple):
    inputs: list[str]
    units: list[Unit]
    outputs: list[int]


class Constraint(NamedTuple):
    """Its sum over inputs and outputs is >= 0, or if strict > 0."""

    inputs: Weights
    outputs: Weights
    bias: Number
    strict: bool


class Domain(NamedTuple):
    box: list[tuple[Number | None, Number | None]]
    where: list[Constraint]
    points: list[list[Number]] | None = None
    """If these are given, they are the whole domain."""
    step: Number | None = None
    """If it is given, every coordinate is a multiple of it."""

    @property
    def is_discrete(self) -> bool:
        return self.points is not None or self.step is not None

    def allows(self, point: list[Number]) -> bool:
        """Whether a point is listed, or on the grid. The inequalities are another matter."""
        if self.points is not None:
            return point in self.points
        return self.step is None or not any(x % self.step for x in point)

    @property
    def has_empty_box(self) -> bool:
        return any(low is not None and high is not None and low > high for low, high in self.box)

    def constraints(self) -> list[Constraint]:
        """The sides of the box, and then ``where``."""
        sides = [
            Constraint({k: sign}, {}, -sign * end, False)
            for k, ends in enumerate(self.box)
            for sign, end in zip((1, -1), ends)
            if end is not None
        ]
        return sides + self.where


class Case(NamedTuple):
    """The points of a domain at which all the constraints of some clause hold."""

    domain: Domain
    clauses: list[list[Constraint]]


def read_network(data: Any) -> Network:
    choice(data, "version", (1,))
    inputs, units = texts(field(data, "inputs"), "the inputs"), list[Unit]()
    demand(len(set(inputs)) == len(inputs), "two inputs of a network have one name")
    previous = range(len(inputs))
    for layer in field(data, "layers", list):
        units += _read_units(field(layer, "activation"), _read_rows(layer, previous))
        previous = range(previous.stop, len(inputs) + len(units))
    outputs = [position(k, previous.stop, "an output") for k in field(data, "outputs", list)]
    return Network(inputs, units, outputs)


def _read_rows(layer: Any, previous: range) -> list[Form]:
    given = field(layer, "sources", list, previous)
    sources = [1 + position(source, previous.stop, "a source") for source in given]
    demand(len(set(sources)) == len(sources), "a layer lists a source twice")
    rows, forms = field(layer, "weights", list), []
    for row, bias in zip(in_time(rows), items(field(layer, "bias"), len(rows), "the bias")):
        if isinstance(row, dict):
            read = [1 + k for k in _indices(row, previous.stop, "a source")]
            forms.append(read_form([0, *read], [bias, *row.values()]))
        else:
            weights = items(row, len(sources), "a row of weights")
            forms.append(read_form([0, *sources], [bias, *weights]))
    return forms


def _read_units(activation: Any, rows: list[Form]) -> list[Unit]:
    if isinstance(activation, list):
        kinds = list(map(_read_activation, activation))
    else:
        only = _read_activation(activation)
        kinds = [only] * (len(rows) // only[2])
    demand(sum(kind[2] for kind in kinds) == len(rows), "a layer's units do not use up its rows")
    rest = iter(rows)
    return [Unit(kind, given, tuple(next(rest) for _ in range(n))) for kind, given, n in kinds]


def _read_activation(data: Any) -> tuple[str, tuple[Number, ...], int]:
    data = {"kind": data} if isinstance(data, str) else data
    kind = choice(data, "kind", tuple(_PARAMETERS))
    arity = field(data, "arity") if kind in ("max", "min") else 1
    demand(type(arity) is int and arity > 0, "an arity must be a positive integer")
    return kind, tuple(number(field(data, key)) for key in _PARAMETERS[kind]), arity


def read_weights(data: dict[Any, Any], count: int, name: str) -> Weights:
    """An object from indices below ``count`` to numbers."""
    weights = {key: weight for key, text in data.items() if (weight := number(text))}
    return dict(zip(_indices(weights, count, name), weights.values()))


def _indices(data: dict[Any, Any], count: int, name: str) -> list[int]:
    keys = [int(key) if isinstance(key, str) and _INDEX.fullmatch(key) else key for key in data]
    return positions(keys, count, name)


def read_domain(data: Any, inputs: int) -> Domain:
    space: list[Any] = [(None, None)] * inputs
    if (points := field(data, "points", list, None)) is not None:
        return Domain(space, [], [vector(point, inputs, "a point") for point in in_time(points)])
    given = items(field(data, "box", default=[[None, None]] * inputs), inputs, "the box")
    box: list[Any] = [
        tuple(None if end is None else number(end) for end in items(ends, 2, "a range"))
        for ends in given
    ]
    where = [_read_constraint(row, inputs, 0) for row in field(data, "where", list, [])]
    step = number(data["step"]) if "step" in data else None
    demand(step is None or step > 0, "the step of a grid must be positive")
    return Domain(box, where, None, step)


def read_property(data: Any, inputs: int, outputs: int) -> list[Case]:
    choice(data, "version", (1,))
    choice(data, "inputs", (inputs,))
    choice(data, "outputs", (None, outputs), None)
    return [
        Case(
            read_domain(case, inputs),
            [
                [_read_constraint(row, inputs, outputs) for row in items(clause, None, "a clause")]
                for clause in field(case, "clauses", list)
            ],
        )
        for case in in_time(field(data, "cases", list))
    ]


def _read_constraint(data: Any, inputs: int, outputs: int) -> Constraint:
    return Constraint(
        read_weights(field(data, "x", dict, {}), inputs, "a constraint's input"),
        read_weights(field(data, "y", dict, {}), outputs, "a constraint's output"),
        number(field(data, "bias")),
        field(data, "strict", bool),
    )
