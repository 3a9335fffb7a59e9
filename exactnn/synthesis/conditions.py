"""Each row of a table as conditions on the unknowns, and all rows together as a sign system."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

import numpy as np

from exactnn.base.errors import Unsupported
from exactnn.base.numerals import format_name, format_point
from exactnn.circuit.lowering import lower
from exactnn.exact.intervals import Interval
from exactnn.exact.rationals import Vector
from exactnn.network.activation import RELU, Activation, is_extreme, pieces_of
from exactnn.network.builder import Form, of_node
from exactnn.network.graph import with_values
from exactnn.network.network import Network
from exactnn.synthesis.demands import Demand
from exactnn.synthesis.families import Computation
from exactnn.synthesis.products import ProductBuilder, Step
from exactnn.synthesis.ranges import Unknown, sides_of
from exactnn.synthesis.sign_systems import BANNED, SignSystem
from exactnn.tables.matching import Wanted

_FEW_RANGES = 6
"""A box has 2^d vertices, so only so many ranges are met before the rows have cut the cells."""


class Check(NamedTuple):
    """The condition ``form relation 0``, where the relation is a key of BANNED."""

    form: Form
    relation: str

    def holds_at(self, value: Fraction) -> bool:
        return "-0+"[(value >= 0) + (value > 0)] not in BANNED[self.relation]


class Row(NamedTuple):
    """Unknown k is the node k. The units are ReLUs, steps, maxima and minima."""

    point: Vector
    steps: Mapping[int, Step]
    checks: Sequence[Check]
    unknowns: Sequence[int]
    """Those that it reads, the one nearest to the outputs first."""


class _RowBuilder(ProductBuilder):
    floor = 0
    """No new unit is put in an earlier layer."""

    def unit(self, activation: Activation, *rows: Form) -> Form:
        if is_extreme(activation) or activation.kind in ("relu", "step"):
            return super().unit(activation, *rows)
        if activation.kind == "sign":
            return 2 * super().unit(Activation("step", strict=activation.strict), *rows) - 1
        pieces = pieces_of(activation)
        bends = [(change, self.relu(rows[0] - kink)) for kink, change in pieces.bends]
        return Form.sum([(pieces.gains[0], rows[0]), *bends], pieces.offsets[0])

    def at(self, computation: Computation, point: Vector) -> Callable[[Form], Form]:
        """Take a computation's steps at a point. The result translates its forms."""
        given = {node: self.input(f"w{node}") for node in computation.unknowns}
        given |= {n: Form({}, x) for n, x in zip(computation.inputs, point) if n is not None}
        return self.replay(computation.steps, given)

    def row(self, point: Vector, checks: Sequence[Check]) -> Row:
        forms = [check.form for check in checks]
        steps = self.steps_for(forms)
        forms += (form for step in reversed(steps.values()) for form in step.forms)
        read = dict.fromkeys(node for form in forms for node in form.terms if node not in steps)
        return Row(point, steps, checks, list(read))

    def gates(self, checks: Iterable[Check]) -> list[Check]:
        """Each check as a ReLU with its form as the pre-activation. Later units come after them."""
        found = [Check(of_node(self._node(RELU, [form])), relation) for form, relation in checks]
        self.floor = max(self.depths, default=0) + 1
        return found

    def _add(self, activation: Activation, rows: Sequence[Form], depth: int) -> int:
        return super()._add(activation, rows, max(depth, self.floor))

    def simplified(self, checks: Iterable[Check]) -> list[Check]:
        """Without those that always hold. One on a step unit becomes one on its pre-activation."""
        found, left = [], list(checks)[::-1]
        while left:
            form, _ = check = left.pop()
            unit = self.units.get(next(iter(form.terms))) if len(form.terms) == 1 else None
            if unit is not None and unit.activation.kind == "step":
                on = check.holds_at(form.constant + sum(form.terms.values()))
                if on != check.holds_at(form.constant):
                    relation = ">" if unit.activation.strict == on else ">="
                    left.append(Check(unit.rows[0] * (1 if on else -1), relation))
                elif not on:
                    found.append(Check(Form(), ">"))
            elif form.terms or not check.holds_at(form.constant):
                found.append(check)
        return found


def table_rows(computation: Computation, demand: Demand) -> list[Row]:
    """The rows that can fail."""
    (points, wanted, level), rows = demand, []
    for index in np.flatnonzero(wanted.care.any(axis=1)).tolist():
        builder, point = _RowBuilder(), tuple(points[index].fractions())
        translated = builder.at(computation, point)
        outputs = [translated(output) - level for output in computation.outputs]
        if checks := builder.simplified(_checks(outputs, wanted, index)):
            rows.append(builder.row(point, checks))
    return rows


def _checks(outputs: Sequence[Form], wanted: Wanted, index: int) -> Iterator[Check]:
    values = wanted.values[index].fractions().tolist()
    for output, value, is_asked in zip(outputs, values, wanted.care[index]):
        if is_asked and wanted.rule == "equal":
            yield Check(output - value, "==")
        elif is_asked and wanted.rule == "sign":
            yield Check(output, ">") if value == 1 else Check(-output, ">=")
        elif is_asked and value != 1:
            yield Check(outputs[values.index(1)] - output, ">")


def refuse_products(rows: Iterable[Row], unknowns: Sequence[Unknown]) -> None:
    """Raise Unsupported if two factors depend on unknowns that are not from finite sets."""
    for row in rows:
        names = {
            k: str(format_name(unknowns[k].name)) for k in row.unknowns if not unknowns[k].choices
        }
        for node, (activation, forms) in row.steps.items():
            read = [next((names[n] for n in form.terms if n in names), "") for form in forms]
            if activation is None and all(read):
                raise Unsupported(
                    f"at the inputs {format_point(row.point)}, a term in {read[0]} multiplies a "
                    f"term in {read[1]}. That is not linear in the unknowns, so the solutions need "
                    "not be polyhedra, or even rational. Fix one of the two, or give it a finite "
                    "set. For the weight of a ReLU whose own weights are free, {-1, 0, 1} is enough"
                )
            if any(read):
                names[node] = max(read)


def sign_system(
    rows: Iterable[Row], unknowns: Sequence[Unknown], fixed: Mapping[int, Fraction]
) -> SignSystem | None:
    """The conditions on the unknowns that are not fixed, or None if one is plainly false.

    Each row has stages of its own, so that a walk meets its conditions before the next row's gates.
    """
    builder = _RowBuilder()
    given = {k: builder.input(f"w{k}") for k in range(len(unknowns)) if k not in fixed}
    ranges = [found for k, form in given.items() if (found := _within(form, unknowns[k].span))]
    given |= {k: Form({}, value) for k, value in fixed.items()}
    checks = builder.gates(chain(*ranges[:_FEW_RANGES]))
    for row in rows:
        translated = builder.replay(row.steps, given)
        own = builder.simplified(Check(translated(form), rel) for form, rel in row.checks)
        if not all(check.form.terms for check in own):
            return None
        checks += builder.gates(own)
    checks += builder.gates(chain(*ranges[_FEW_RANGES:]))
    checks = checks or builder.gates([Check(Form() + 1, ">")])
    network = Network.of_graph(builder.graph([check.form for check in checks]))
    circuit, banned = lower(with_values(network, network.outputs)), dict[int, str]()
    columns = circuit.outputs.sources[(circuit.outputs.weights.values != 0).argmax(axis=1)]
    for column, check in zip(columns.tolist(), checks):
        banned[column] = banned.get(column, "") + BANNED[check.relation]
    return SignSystem(circuit, banned)


def _within(form: Form, span: Interval) -> list[Check]:
    sides = sides_of(span)
    return [Check((form - end) * sign, ">" if is_open else ">=") for end, sign, is_open in sides]
