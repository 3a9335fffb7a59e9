"""Finding what a hand-built network computes, and exact ranges that follow from that.

Rows are rewritten in new linear variables, each with a pattern that bounds it better than its row:

- gates on one form, up to constants and factors, are one function of that form;
- a + relu(b - a) is the larger of a and b;
- relu(s) of a near copy is relu(s') of the original, plus a difference no larger than s - s'.

A rewriting is an identity between forms, given the gates that are stable. It is taken if it
narrows the row's range by intervals, so a wrong guess costs nothing but time.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from exactnn.base.budget import check_time
from exactnn.exact.rationals import Number, as_float
from exactnn.exact.sparse import float_product
from exactnn.relaxation import records as r
from exactnn.relaxation.system import (
    AffineForm,
    Extended,
    Pattern,
    Range,
    System,
    in_stages,
    quantum_of,
    reads_of,
)

_Item = TypeVar("_Item")

_MOST_WEIGHTS = 100_000
"""A larger system is left as it is, since this works on one number at a time."""
_FEW_WEIGHTS = 50
_FEW_LAST_GATES = 6
_NEAR = 0.05
_FAR = 1e30
"""Stands for an infinite end where widths are compared."""


class Fact(NamedTuple):
    """A range that follows from a row by intervals, or else from the variable's pattern."""

    variable: int
    range: Range
    row: AffineForm | None


class Structure(NamedTuple):
    """In all but ``system``, the given variables keep their numbers, and new ones follow them."""

    system: System
    order: Sequence[int]
    """Which variable each one of the system is."""
    rows: Sequence[AffineForm] = ()
    """Empty if nothing was rewritten."""
    patterns: Mapping[int, Pattern] = {}
    quanta: Mapping[int, Number] = {}
    facts: Sequence[Fact] = ()
    """The reasons for the system's ranges, each of which needs only those before it."""


def find_structure(system: System, wanted: Sequence[int]) -> Structure:
    """The system rewritten, with just what the wanted variables need, if that promises anything."""
    partners = _near_copies(system) if system.size <= _MOST_WEIGHTS else None
    if partners is None or not (partners or _may_have_structure(system)):
        return Structure(system, range(len(system)))
    rewriter = _Rewriter(system, partners)
    for variable in range(system.first, len(system)):
        check_time()
        rewriter.add(variable)
    return rewriter.result([*wanted, *system.constrained])


def _may_have_structure(system: System) -> bool:
    """Trained weights leave no exact ties, unless a few last gates clip the output."""
    if system.size <= _FEW_WEIGHTS or not np.isfinite(system.root[: system.first]).all():
        return True
    widths = [
        np.isin(system.kinds[a:b], (r.RELU, r.STEP)).sum() for a, b in pairwise(system.starts)
    ]
    if len(widths := list(filter(None, widths))) > 1 and widths[-1] <= _FEW_LAST_GATES:
        return True
    weights = np.abs(system.graph.weights)
    return 2 * len(np.unique(weights)) <= len(weights)


def _near_copies(system: System) -> dict[int, int]:
    """For some ReLUs, an earlier one of their stage that is nearly equal at a few points."""
    graph = system.graph
    rows = (
        np.sort(graph.weights[graph.starts[v] : graph.starts[v + 1]]) for v in system.starts[:-1]
    )
    box = system.root[: system.first, :2].clip(-1e6, 1e6)
    with np.errstate(all="ignore"):
        # The outputs of two near copies enter their difference with nearly opposite weights.
        if not any(np.abs(row + row[::-1]).sum() < 4 * _NEAR * np.abs(row).sum() for row in rows):
            return {}
        values = np.random.default_rng(0).uniform(box[:, :1], box[:, 1:], (system.first, 8))
        partners = {}
        for start, block in zip(system.starts, system.blocks):
            sums, kinds = (
                float_product(block, values),
                system.kinds[start : start + len(block), None],
            )
            order = [k for k in np.argsort(sums.sum(axis=1)).tolist() if kinds[k] == r.RELU]
            for one, other in map(sorted, [*pairwise(order), *zip(order, order[2:])]):
                is_near = np.abs(sums[one] - sums[other]).max() < _NEAR * np.ptp(sums[one])
                if is_near and start + one not in partners:
                    partners[start + other] = start + one
            own = np.where(kinds == r.STEP, sums > 0, np.where(kinds == r.RELU, sums.clip(0), sums))
            values = np.vstack([values, own])
    # In any trained network, a few units are nearly equal by chance.
    return partners if 4 * len(partners) >= np.count_nonzero(system.kinds == r.RELU) else {}


def _combined(*parts: tuple[Number, AffineForm]) -> AffineForm:
    total: AffineForm = defaultdict(int)
    for factor, form in parts:
        for variable, weight in form.items():
            total[variable] += factor * weight
    return {variable: weight for variable, weight in total.items() if weight}


def _ratio(top: Number, bottom: Number) -> Number:
    quotient = Fraction(top, bottom)
    return quotient.numerator if quotient.denominator == 1 else quotient


def _width(known: Range) -> float:
    return min(_rough(known.high), _FAR) - max(_rough(known.low), -_FAR)


def _rough(end: Extended) -> float:
    return end if isinstance(end, float) else as_float(end)


class _Gate(NamedTuple):
    """relu(factor * form + shift), for a form whose last weight is 1."""

    form: tuple[tuple[int, Number], ...]
    factor: Number
    shift: Number


class _Rewriter:
    """Variables keep their numbers, and new ones are numbered after all of those."""

    def __init__(self, system: System, partners: dict[int, int]) -> None:
        self._system, self._partners = system, partners
        self._rows, self._kinds = list(system.rows), system.kinds.tolist()
        self._ranges = {0: Range(1, 1)} | dict(system.ranges)
        self._quanta, self._patterns = dict(system.quanta), dict[int, Pattern]()
        self._facts: list[Fact] = []
        self._values: dict[int, AffineForm] = {}
        """For some variables, the form that later rows read in their place."""
        self._gates: dict[int, _Gate] = {}
        self._by_given_row: dict[frozenset[tuple[int, Number]], int] = {}
        self._made: dict[frozenset[tuple[int, Number]], int] = {}

    def add(self, variable: int) -> None:
        given, kind = self._system.rows[variable], self._kinds[variable]
        row = given
        if not self._values.keys().isdisjoint(given):
            row = _combined(*((w, self._values.get(read, {read: 1})) for read, w in given.items()))
        row = self._with_patterns(row)
        self._enter(variable, row := self._with_constant_apart(row) if kind == r.LINEAR else row)
        terms = sorted((read, weight) for read, weight in row.items() if read)
        if kind == r.LINEAR and len(terms) == 1:
            self._values[variable] = row
        if kind != r.RELU:
            return
        opposite = self._by_given_row.get(frozenset((read, -w) for read, w in given.items()))
        self._by_given_row[frozenset(given.items())] = variable
        if self._ranges[variable].high <= 0:
            self._values[variable] = {}
        elif len(terms) <= 1 and self._ranges[variable].low >= 0:
            self._values[variable] = row
        elif opposite is not None:  # relu(s) = relu(-s) + s
            own: AffineForm = row if len(terms) <= 2 else {self._new(row): 1}
            self._values[variable] = _combined(
                (1, self._values.get(opposite, {opposite: 1})), (1, own)
            )
        elif partner := self._partner(variable):
            apart = self._new(_combined((1, row), (-1, self._rows[partner])))
            pattern = Pattern(r.DIFFERENCE, (apart, partner, variable))
            self._values[variable] = {partner: 1, self._new({variable: 1, partner: -1}, pattern): 1}
        else:
            factor = terms[-1][1]
            form = tuple(terms if factor == 1 else [(read, _ratio(w, factor)) for read, w in terms])
            self._gates[variable] = _Gate(form, factor, row.get(0, 0))

    def _with_constant_apart(self, row: AffineForm) -> AffineForm:
        """On a grid, 2x + 4y + 1 is odd. That shows once 2x + 4y has a quantum of its own."""
        rest = {read: weight for read, weight in row.items() if read}
        quantum = len(rest) > 1 and self._quanta and quantum_of(rest, self._kinds, self._quanta)
        return {self._new(rest): 1, 0: row[0]} if quantum and row.get(0, 0) % quantum else row

    def _partner(self, variable: int) -> int | None:
        """Gates a constant apart, that one row reads, are better taken as one function."""
        partner, rows = self._partners.get(variable), self._system.rows
        if partner is None or partner in self._values:
            return None
        is_shifted = not any(_combined((1, rows[variable]), (-1, rows[partner])))
        is_function = is_shifted and any(variable in row and partner in row for row in rows)
        return None if is_function else partner

    def _enter(self, variable: int, row: AffineForm) -> None:
        self._rows[variable] = row
        self._learn(variable, self._by_intervals(row.items()), row)

    def _learn(self, variable: int, found: Range, row: AffineForm | None) -> None:
        known = self._ranges.get(variable, Range())
        self._ranges[variable] = narrower = known & found.rounded(self._quanta.get(variable))
        if narrower != known:
            self._facts.append(Fact(variable, found.rounded(self._quanta.get(variable)), row))

    def _value_range(self, variable: int) -> Range:
        return self._ranges.get(variable, Range()).of_value(self._kinds[variable])

    def _by_intervals(self, terms: Iterable[tuple[int, Number]]) -> Range:
        ends: list[Extended] = [0, 0]
        for read, weight in terms:
            own = self._value_range(read)
            for side in (0, 1):
                end = own[side ^ (weight < 0)]
                if isinstance(end, float):
                    ends[side] = math.inf if side else -math.inf
                elif end and not isinstance(ends[side], float):
                    ends[side] += weight * end
        return Range(ends[0], ends[1])

    def _new(self, row: AffineForm, pattern: Pattern | None = None) -> int:
        """A linear variable with this row. It is made only once."""
        variable = self._made.setdefault(frozenset(row.items()), len(self._rows))
        if variable == len(self._rows):
            self._rows.append(row)
            self._kinds.append(r.LINEAR)
            if self._quanta and (quantum := quantum_of(row, self._kinds, self._quanta)):
                self._quanta[variable] = quantum
            self._enter(variable, row)
        if pattern is not None and variable not in self._patterns:
            self._patterns[variable] = pattern
            self._learn(variable, self._by_pattern(pattern), None)
        return variable

    def _by_pattern(self, pattern: Pattern) -> Range:
        first, *others = (self._ranges.get(read, Range()) for read in pattern.reads)
        if pattern.kind == r.FUNCTION:
            return _image(pattern.pieces)
        if pattern.kind == r.MAXIMUM:
            return Range(max(first.low, others[0].low), max(first.high, others[0].high))
        return Range(min(first.low, 0), max(first.high, 0))

    def _with_patterns(self, row: AffineForm) -> AffineForm:
        groups = defaultdict(list)
        for read in sorted(row.keys() & self._gates.keys()):
            groups[self._gates[read].form].append(read)
        for form, gates in groups.items():
            if gates := [gate for gate in gates if gate in row]:
                options = [*self._as_function(row, form, gates), *self._as_maximum(row, gates)]
                gain, rewrite = max(options, key=lambda option: option[0], default=(0, None))
                if rewrite is not None and gain > 0:
                    row = rewrite()
        return row

    def _spread(self, row: AffineForm, variables: Iterable[int]) -> float:
        """What some terms add to the width of a row's range, and a little less."""
        return sum(
            abs(as_float(row[v])) * _width(self._value_range(v)) for v in variables if v in row
        )

    def _as_function(
        self, row: AffineForm, form: tuple[tuple[int, Number], ...], gates: list[int]
    ) -> Iterable[tuple[float, Callable[[], AffineForm]]]:
        """Ways to take the gates, and a multiple of their form, as one function; and the gains."""
        slopes = {_ratio(row[v], w) for v, w in form} if all(v in row for v, _ in form) else set()
        if len(slopes) > 4:
            return
        involved = [*gates, *(variable for variable, _ in form)]
        for slope in sorted(slopes | {0} if len(gates) > 1 else slopes):
            own = {gate: row[gate] for gate in gates}
            rest = _combined(
                (1, {v: row[v] for v in involved if v in row}), (-1, own), (-slope, dict(form))
            )
            pieces = self._pieces(own, slope, self._by_intervals(form))
            after = _width(_image(pieces)) + self._spread(rest, involved)

            def rewrite(slope: Number = slope, own: AffineForm = own) -> AffineForm:
                lead = own[gates[0]]
                function = self._function(
                    form, {g: _ratio(w, lead) for g, w in own.items()}, _ratio(slope, lead)
                )
                return _combined((1, row), (-1, own), (-slope, dict(form)), (lead, {function: 1}))

            yield 0.999 * self._spread(row, involved) - after, rewrite

    def _function(
        self, form: tuple[tuple[int, Number], ...], own: AffineForm, slope: Number
    ) -> int:
        is_variable = len(form) == 1 and self._kinds[form[0][0]] in (r.INPUT, r.LINEAR)
        argument = form[0][0] if is_variable else self._new(dict(form))
        for gate in own:
            _, factor, shift = self._gates[gate]
            self._rows[gate] = _combined((factor, {argument: 1}), (shift, {0: 1}))
        pieces = self._pieces(own, slope, self._ranges.get(argument, Range()))
        row = _combined((1, own), (slope, {argument: 1}))
        return self._new(row, Pattern(r.FUNCTION, (argument,), pieces))

    def _pieces(
        self, own: AffineForm, slope: Number, within: Range
    ) -> tuple[tuple[Extended, Extended, Number], ...]:
        """Of slope * s plus these multiples of gates on s."""
        gates = [(weight, *self._gates[gate][1:]) for gate, weight in own.items()]

        def piece(start: Extended, end: Extended) -> tuple[Extended, Extended, Number]:
            ends = [x for x in (start, end) if not isinstance(x, float)]
            inner = (
                Fraction(sum(ends), 2) if ends[1:] else sum(ends) + (1 if end == math.inf else -1)
            )
            on = [(w, factor, shift) for w, factor, shift in gates if factor * inner + shift > 0]
            rate, constant = slope + sum(w * a for w, a, _ in on), sum(w * b for w, _, b in on)
            if isinstance(start, float):
                return start, (-math.inf if rate > 0 else math.inf) if rate else constant, rate
            return start, constant + rate * start, rate

        bends = {_ratio(-shift, factor) for _, factor, shift in gates}
        knots = [within.low, *sorted(x for x in bends if within.low < x < within.high), within.high]
        pieces = [piece(*ends) for ends in pairwise(knots)]
        _, value, rate = pieces[-1]
        if not isinstance(end := within.high, float):
            value = slope * end + sum(w * max(a * end + b, 0) for w, a, b in gates)
        elif rate:
            value = math.inf if rate > 0 else -math.inf
        return (*pieces, (within.high, value, 0))

    def _as_maximum(
        self, row: AffineForm, gates: list[int]
    ) -> Iterable[tuple[float, Callable[[], AffineForm]]]:
        """Ways to write a gate on two variables, relu(b - a), as max(a, b) - a; and the gains."""
        gate = gates[0]
        form, factor, shift = self._gates[gate]
        for variable, weight in form if len(form) == 2 and len(gates) == 1 else ():
            if variable in row:
                first = {variable: -factor * weight}
                second = _combined((factor, dict(form)), (shift, {0: 1}), (1, first))
                ranges = [self._by_intervals(each.items()) for each in (first, second)]
                larger = Range(max(each.low for each in ranges), max(each.high for each in ranges))
                rest = _combined((1, {variable: row[variable]}), (-row[gate], first))
                after = abs(as_float(row[gate])) * _width(larger) + self._spread(rest, [variable])

                def rewrite(first: AffineForm = first, second: AffineForm = second) -> AffineForm:
                    pattern = Pattern(r.MAXIMUM, (self._new(first), self._new(second), gate))
                    maximum = self._new({pattern.reads[0]: 1, gate: 1}, pattern)
                    return _combined(
                        (1, row), (row[gate], {maximum: 1, gate: -1}), (-row[gate], first)
                    )

                yield 0.999 * self._spread(row, [gate, variable]) - after, rewrite

    def result(self, wanted: Sequence[int]) -> Structure:
        first, rows, patterns = self._system.first, self._rows, self._patterns
        needed = _reachable(wanted, lambda variable: reads_of(variable, rows, patterns))
        blocks, order = in_stages(first, rows, (v for v in needed if v >= first), patterns)
        numbers = {old: new for new, old in enumerate(order)}

        def renumbered(items: Mapping[int, _Item]) -> dict[int, _Item]:
            return {numbers[old]: item for old, item in items.items() if old in numbers}

        system = System(
            first,
            blocks,
            np.array([self._kinds[old] for old in order]),
            renumbered(self._ranges),
            frozenset(numbers[old] for old in self._system.constrained),
            renumbered(self._quanta),
            {
                variable: pattern._replace(reads=tuple(numbers[old] for old in pattern.reads))
                for variable, pattern in renumbered(patterns).items()
            },
        )
        return Structure(system, order, rows, patterns, self._quanta, self._facts)


def _image(pieces: Sequence[tuple[Extended, Extended, Number]]) -> Range:
    values = [value for _, value, _ in pieces]
    return Range(min(values), max(values))


def _reachable(starts: Iterable[int], reads: Callable[[int], Iterable[int]]) -> list[int]:
    """All that some variables depend on, each after what it reads."""
    done: dict[int, None] = {}
    pending = list(starts)
    while pending:
        if missing := [read for read in reads(pending[-1]) if read not in done]:
            pending += missing
        else:
            done[pending.pop()] = None
    return list(done)
