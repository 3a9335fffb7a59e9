"""A continuous function that is given by cases, in max and min units.

Conditions and values may read units. Each such unit is one more coordinate, in which all is affine.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnn.base.budget import check_time
from exactnn.base.errors import InputError, LimitError, Unsupported
from exactnn.base.numerals import format_name, format_number
from exactnn.exact.linear import dot, primitive
from exactnn.exact.rationals import Vector
from exactnn.geometry.sets import Polyhedron
from exactnn.geometry.unions.algebra import difference, nearby
from exactnn.network.activation import is_extreme, pieces_of
from exactnn.network.builder import Builder, Form, Unit, of_node
from exactnn.network.expressions.operations import Condition, Positivity, comparison, joined
from exactnn.network.lattice import Clash, max_of_minima
from exactnn.network.names import natural_order

MAX_CASE_PIECES = 5_000
"""The most convex pieces that the cases of one function may have."""

PARTIAL = "where none of the cases holds, the values are only one continuous extension of them"
"""The note on a network whose cases leave out some inputs."""


class Case(NamedTuple):
    condition: Condition | None
    """None for wherever no earlier case holds."""
    value: Form | None
    """None where the function is not defined."""


def by_cases(builder: Builder, cases: Sequence[Case], first_wins: bool) -> tuple[Form, bool]:
    """The function, and whether it is defined everywhere. Cases that overlap must agree, unless
    the first wins. The units that they read are free at first, as most cases fit together anyway.
    """
    forms = [form for case in cases for form in _forms(case.condition)]
    forms += [case.value for case in cases if case.value is not None]
    nodes = {node for form in forms for node in form.terms}
    space = _Space(builder, nodes, [])
    if nodes & builder.units.keys():
        try:
            return space.function(cases, first_wins)
        except Unsupported:
            space = _Space.of_units(builder, nodes)
    return space.function(cases, first_wins)


def _forms(condition: Condition | None) -> Iterator[Form]:
    if isinstance(condition, Positivity):
        yield condition.form
    elif condition is not None:
        for part in condition.parts:
            yield from _forms(part)


def _graph_of(node: int, unit: Unit) -> Condition:
    """That a node has the value of its unit, which is not smooth."""
    value, activation, total = of_node(node), unit.activation, unit.rows[0]
    if is_extreme(activation):
        beats = ">=" if activation.kind == "max" else "<="
        bounds = [comparison(beats, value, row)[0] for row in unit.rows]
        reached = joined("or", [Positivity(-bound.form, False) for bound in bounds])
        return joined("and", [*bounds, reached])
    kinks, gains, offsets, on_at_kink = pieces_of(activation)
    past = [Positivity(total - kink, not on_at_kink) for kink in kinks]
    parts = []
    for index, (gain, offset) in enumerate(zip(gains, offsets)):
        sides = [*past[:index], *(~each for each in past[index:])]
        parts.append(joined("and", [*sides, *comparison("=", value, total * gain + offset)]))
    return joined("or", parts)


class _Space:
    """The values of some nodes that meet some constraints."""

    def __init__(self, builder: Builder, nodes: set[int], constraints: list[Condition]) -> None:
        self._builder, self._nodes = builder, sorted(nodes)
        whole = Polyhedron.space(len(nodes))
        self._parts = self._where([whole], joined("and", constraints))

    @staticmethod
    def of_units(builder: Builder, nodes: set[int]) -> "_Space":
        """The values that the nodes, and those that they depend on, really take."""
        nodes, constraints = set(nodes), []
        for node, unit in reversed(builder.units.items()):
            if node in nodes:
                if unit.activation.is_smooth:
                    raise Unsupported(
                        f"cases that read a {unit.activation.kind} must agree for all its values"
                    )
                nodes.update(source for row in unit.rows for source in row.terms)
                constraints.append(_graph_of(node, unit))
        return _Space(builder, nodes, constraints[::-1])

    def _vector(self, form: Form) -> Vector:
        return (form.constant, *(form.terms.get(node, Fraction(0)) for node in self._nodes))

    def _where(
        self, parts: list[Polyhedron], condition: Condition, holds: bool = True
    ) -> list[Polyhedron]:
        """The nonempty pieces of the parts on which a condition holds, or else fails."""
        check_time()
        if isinstance(condition, Positivity):
            form, strict = condition if holds else ~condition
            row = primitive(self._vector(form))
            return [cut for part in parts if (cut := part.cut([row], strict))]
        if condition.word == "not":
            return self._where(parts, condition.parts[0], not holds)
        is_meet = (condition.word == "and") == holds
        found = parts if is_meet else []
        for each in condition.parts:
            found = (
                self._where(found, each, holds)
                if is_meet
                else found + self._where(parts, each, holds)
            )
            _check_count(len(found))
        return found

    def function(self, cases: Sequence[Case], first_wins: bool) -> tuple[Form, bool]:
        given: list[tuple[int, Polyhedron]] = []
        for number, (condition, _) in enumerate(cases):
            parts = self._parts if condition is None else self._where(self._parts, condition)
            given += [(number, part) for part in parts]
            _check_count(len(given))
        areas = [part for _, part in given]
        pieces, numbers, forms = [], [], []
        for (number, area), near in zip(given, nearby(areas, areas)):
            condition, value = cases[number]
            if value is not None:
                gives_way = first_wins or condition is None
                earlier = [areas[k] for k in near if gives_way and given[k][0] < number]
                for piece in difference([area], earlier) if earlier else [area]:
                    pieces.append(piece)
                    numbers.append(number)
                    forms.append(self._vector(value))
                    _check_count(len(pieces))
        if not pieces:
            raise InputError("none of the cases holds anywhere")
        found = max_of_minima(pieces, forms)
        if isinstance(found, Clash):
            raise self._refusal(found, numbers, forms)
        minima = [self._builder.extreme("min", list(map(self._form, terms))) for terms in found]
        is_total = next(difference(self._parts, [piece.closure for piece in pieces]), None) is None
        return self._builder.extreme("max", minima), is_total

    def _form(self, vector: Vector) -> Form:
        return Form({node: w for node, w in zip(self._nodes, vector[1:]) if w}, vector[0])

    def _refusal(self, clash: Clash, numbers: list[int], forms: list[Vector]) -> Unsupported:
        which = f"cases {numbers[clash.first] + 1} and {numbers[clash.second] + 1}"
        if clash.point is None:
            return Unsupported(
                f"no network joins {which}: their values drift apart without bound, "
                "at points that stay near each other"
            )
        at, inputs = dict(zip(self._nodes, clash.point)), self._builder.inputs
        place = ", ".join(
            f"{format_name(name)} = {format_number(at.get(inputs[name], 0))}"
            for name in natural_order(inputs)
        )
        one, other = (format_number(dot(forms[k], (1, *clash.point))) for k in clash[:2])
        return Unsupported(
            f"{which} give {one} and {other} at {place}, so they are no continuous function: "
            "write a jump as a multiple of a step"
        )


def _check_count(count: int) -> None:
    check_time()
    if count > MAX_CASE_PIECES:
        raise LimitError(f"the cases are past the limit of {MAX_CASE_PIECES:,} convex pieces")
