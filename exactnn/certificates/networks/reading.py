"""From JSON to networks, domains and steps. Nothing here judges a proof."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from exactnn.base.numerals import excerpt
from exactnn.certificates.fields import (
    Number,
    choice,
    demand,
    field,
    in_time,
    items,
    number,
    position,
    texts,
    vector,
)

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
    rows: tuple[tuple[Weights, Number], ...]
    """The weights on earlier values, and the bias, of each of its sums."""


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


class Split(NamedTuple):
    variable: int
    at: Number


class Lemma(NamedTuple):
    variable: int
    relation: str
    value: Number
    sums: Weights
    rows: Weights


class Refutation(NamedTuple):
    clause: int | None
    """None stands for all of them: the branch has no point."""
    sums: Weights
    rows: Weights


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


def _read_rows(layer: Any, previous: range) -> list[tuple[Weights, Number]]:
    given = field(layer, "sources", list, previous)
    sources = [position(source, previous.stop, "a source") for source in given]
    demand(len(set(sources)) == len(sources), "a layer lists a source twice")
    rows = [
        read_weights(row, previous.stop, "a source")
        if isinstance(row, dict)
        else {k: w for k, w in zip(sources, vector(row, len(sources), "a row of weights")) if w}
        for row in in_time(field(layer, "weights", list))
    ]
    return list(zip(rows, vector(field(layer, "bias"), len(rows), "the bias")))


def _read_units(activation: Any, rows: list[tuple[Weights, Number]]) -> list[Unit]:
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
    weights = {}
    for key, text in data.items():
        index = int(key) if isinstance(key, str) and _INDEX.fullmatch(key) else key
        if weight := number(text):
            weights[position(index, count, name)] = weight
    return weights


def read_domain(data: Any, inputs: int) -> Domain:
    space: list[Any] = [(None, None)] * inputs
    if (points := field(data, "points", list, None)) is not None:
        return Domain(space, [], [vector(point, inputs, "a point") for point in in_time(points)])
    given = items(field(data, "box", default=[[None, None]] * inputs), inputs, "the box")
    box: list[Any] = [
        tuple(None if end is None else number(end) for end in items(ends, 2, "a range"))
        for ends in given
    ]
    return Domain(box, [_read_constraint(row, inputs, 0) for row in field(data, "where", list, [])])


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


def read_steps(data: Any, variables: int, case: Case) -> Iterator[Split | Lemma | Refutation]:
    for step in items(data, None, "a tree"):
        kind = choice(step, "step", ("split", "lemma", "refute"))
        if kind == "split":
            yield Split(_variable(step, variables), number(field(step, "at")))
            continue
        clause, count = None, len(case.domain.where)
        if kind == "refute" and (clause := field(step, "clause")) is not None:
            count += len(case.clauses[position(clause, len(case.clauses), "a clause")])
        sums = read_weights(field(step, "sums", dict, {}), variables, "a gate")
        rows = read_weights(field(step, "rows", dict, {}), count, "a row")
        if kind == "refute":
            yield Refutation(clause, sums, rows)
        else:
            relation = choice(step, "relation", ("<=", "<", ">=", ">"))
            value = number(field(step, "value"))
            yield Lemma(_variable(step, variables), relation, value, sums, rows)


def _variable(step: Any, count: int) -> int:
    variable = field(step, "variable")
    is_known = type(variable) is int and 0 < variable < count
    demand(is_known, f"there is no variable {excerpt(variable)}")
    return variable
