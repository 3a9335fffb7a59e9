"""What a certificate about linear units on points states in Lean.

The weights are the variables, and ``meets`` says that they meet every demand. Either given weights
do, or the certificate's multipliers refute it.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from exactnn.base.result import Json
from exactnn.certificates.demands import ClosedBox, Demands, read_place, read_point_classes
from exactnn.certificates.fields import Number, in_time, number, vector
from exactnn.certificates.fits import contradicting_rows, wanted_value
from exactnn.certificates.lean import terms
from exactnn.certificates.lean.networks import NO_HINTS, Hints, Program
from exactnn.certificates.lean.pieces import Theorem, at_points, everywhere
from exactnn.certificates.lean.terms import Names, Term, constant, linear, relation
from exactnn.certificates.networks.circuit import Circuit
from exactnn.certificates.networks.reading import Case, Constraint, Domain

KINDS = ("separable", "inseparable", "linear_fit")


class _Row(NamedTuple):
    """``end`` is <, ≤ or = a weighted sum of the variables."""

    end: Number
    sign: str
    weights: dict[int, Number]
    multiplier: Number = 0
    ranges: Sequence[tuple[int, int, Number, Number]] = ()
    """More terms: a variable, a sign, and the ends of a cell, of which the worse one counts."""

    def term(self, variables: Sequence[Term], hints: Hints) -> Term:
        parts = [(weight, variables[k]) for k, weight in self.weights.items()]
        for k, sign, *ends in self.ranges:
            parts.append(
                (1, terms.call("min", 0, *(linear([(sign * x, variables[k])]) for x in ends)))
            )
        return relation(constant(self.end), self.sign, linear(parts), hints)


def theorem(certificate: Json, suffix: str) -> Theorem:
    read = _fit if certificate["kind"] == "linear_fit" else _separation
    wanted, rows, solution = read(certificate)
    names, name = list(map(Names().new, wanted)), "meets" + suffix
    program = Program(len(names))
    variables = [program.value(*each) for each in enumerate(names)]

    def demands(hints: Hints) -> Term:
        return terms.every([row.term(variables, hints) for row in in_time(rows)])

    meets = demands(NO_HINTS)
    definitions = [f"def {name}{terms.parameters(names)} : Prop :=\n    {meets.text}"]
    if solution is not None:
        statement = terms.applied(name, list(map(constant, solution)))
        return Theorem(definitions, [at_points(statement, [solution], program, meets)])
    where, multipliers = [], list[Number]()
    for row in rows:
        for sign in (1, -1) if row.sign == "=" else (1,):
            weights = {k: sign * weight for k, weight in row.weights.items() if weight}
            where.append(Constraint(weights, {}, -sign * row.end, row.sign == "<"))
            multipliers += [len(names) + len(where), max(0, sign * row.multiplier)]
    case = Case(Domain([(None, None)] * len(names), where), [[]])
    steps = [["bound", "intervals", 0, multipliers, [], []]]
    statement = f"{terms.for_all(names)}¬ {terms.applied(name, variables)}"
    formulas = lambda root, _: (demands(root), terms.FALSE)  # noqa: E731
    return Theorem(
        definitions,
        [everywhere(statement, names, program, formulas, Circuit(len(names)), case, steps)],
    )


_Problem = tuple[list[str], list[_Row], list[Number] | None]
"""The names of the variables, the rows, and the values that meet them if there are any."""


def _weight_names(columns: Iterable[str], unit: str = "") -> list[str]:
    return [*(f"w{unit} {column}" for column in columns), f"b{unit}"]


def _fit(certificate: Json) -> _Problem:
    classes, count = (
        read_point_classes(certificate),
        len(certificate["columns"]) + ("bias" in certificate),
    )
    names = _weight_names(certificate["columns"])[:count]

    def row(box: ClosedBox, value: Number, multiplier: Number = 0) -> _Row:
        return _Row(value, "=", dict(zip(range(count), (*box.low, 1))), multiplier)

    if not number(certificate["mean_squared_error"]):
        rows = [row(box, wanted_value(group)) for group in classes for box in group.boxes]
        return (
            names,
            rows,
            vector([*certificate["weights"], certificate.get("bias", 0)][:count], None, ""),
        )
    found = contradicting_rows(certificate, classes)
    sign = 1 if sum(weight * wanted_value(group) for weight, group, _ in found) > 0 else -1
    return (
        names,
        [row(group.boxes[k], wanted_value(group), sign * w) for w, group, k in found],
        None,
    )


def _separation(certificate: Json) -> _Problem:
    asked = Demands(certificate)
    size, units = len(asked.bounds), range(asked.unit_count)
    names = [x for u in units for x in _weight_names(asked.columns, str(u) if units[1:] else "")]
    places = [[u * size + j for j in range(size)] for u in units]
    if asked.shared:
        names = [x for k, x in enumerate(names[:-1]) if (k + 1) % size] + ["b"]
        places = [[*range(u * (size - 1), (u + 1) * (size - 1)), len(names) - 1] for u in units]

    def row(group: int, unit: int, box: ClosedBox, multiplier: Number = 0) -> _Row:
        demand, weights, ranges = asked.demands[group, unit], dict[int, Number](), []
        for own, sign in demand.signs.items():
            for k, low, high in zip(places[own], (*box.low, 1), (*box.high, 1)):
                if low == high:
                    weights[k] = weights.get(k, 0) + sign * low
                else:
                    ranges.append((k, sign, low, high))
        return _Row(0, "<" if demand.strict else "≤", weights, multiplier, ranges)

    solution: list[Number] | None = None
    if certificate["kind"] == "separable":
        dropped = {read_place(entry, asked.classes) for entry in certificate.get("dropped", [])}
        rows = [
            row(group, unit, box)
            for group, unit in asked.demands
            for index, box in enumerate(asked.classes[group].boxes)
            if (group, index) not in dropped
        ]
        values = {
            k: w
            for own, unit in zip(places, asked.read_units(certificate))
            for k, w in zip(own, unit)
        }
        solution = [values[k] for k in range(len(names))]
    else:
        found = asked.read_multipliers(certificate)
        rows = [row(m.group, m.unit, ClosedBox(m.point, m.point), m.weight) for m in found]
    totals = [
        sum(each.multiplier * each.weights.get(k, 0) for each in rows) for k in range(len(names))
    ]
    for k, (low, high) in {k: ends for own in places for k, ends in zip(own, asked.bounds)}.items():
        rows += [] if low is None else [_Row(low, "≤", {k: 1}, -totals[k])]
        rows += [] if high is None else [_Row(-high, "≤", {k: -1}, totals[k])]
    return names, rows, solution
