"""The relaxation of a node as an exact linear program. It needs no bounds, and decides ties.

Its unknowns are the inputs, the open gates, and last the level. An input that a guess has at an end
of its range is pinned there until the multipliers show that it should move.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.exact.linear import cleared, dot, primitive
from exactnn.exact.rationals import Number, Rationals, Vector, as_float
from exactnn.lp.rows import maximize_rows
from exactnn.lp.simplex import Outcome, Status
from exactnn.relaxation import records as r
from exactnn.relaxation.exact_forms import exact_forms
from exactnn.relaxation.system import Extended, Range, System

_NEAR = 1e-7


class Line(NamedTuple):
    """value * (a variable's value) + total * (its pre-activation) + constant >= 0."""

    variable: int
    value: Number
    total: Number
    constant: Number
    is_strict: bool = False


class Solution(NamedTuple):
    status: Status
    level: Fraction
    point: Vector
    """The inputs."""
    gates: dict[int, Fraction]
    multipliers: dict[int, Fraction]
    """Of pre-activations, as in ``backward.py``: they prove that the level is no higher."""
    is_inside: bool
    """Whether the strict lines hold strictly."""
    ray: Vector


def range_at(system: System, node: np.ndarray, ends: Mapping[int, Range], variable: int) -> Range:
    """A variable's range in a node, which may have exact ends beside its floats."""
    known = Range.of_floats(*node[variable, :2].tolist())
    for exact in (system.ranges, ends):
        known = known & exact[variable] if variable in exact else known
    return known


def range_lines(variable: int, known: Range) -> Iterator[Line]:
    for sign, side in ((1, known), (-1, -known)):
        if not isinstance(side.low, float):
            yield Line(variable, 0, sign, -side.low, side.is_low_open)


def _hull_lines(variable: int, kind: int, known: Range) -> Iterator[Line]:
    """A polygon around the graph of an unstable gate."""
    low, high = -_shortened(-known.low), _shortened(known.high)
    yield Line(variable, 1, 0, 0)
    yield Line(variable, -1, 0, 1) if kind == r.STEP else Line(variable, 1, -1, 0)
    if kind == r.RELU and not isinstance(low, float) and not isinstance(high, float):
        yield Line(variable, low - high, high, -low * high)
        return
    if not isinstance(high, float):
        yield Line(variable, high, -1, 0) if kind == r.STEP else Line(variable, -1, 0, high)
    if not isinstance(low, float):
        yield Line(variable, low if kind == r.STEP else -1, 1, -low)


def _shortened(end: Extended) -> Extended:
    """An upper end that is a long float, rounded up to 16 bits. A tie never rests on one."""
    if isinstance(end, float) or end.denominator.bit_count() > 1:
        return end
    shift = max(end.numerator.bit_length() - 16, 0) * (end.denominator > 2**32)
    return Fraction(-(-end.numerator >> shift) << shift, end.denominator)


class ExactProgram:
    def __init__(
        self,
        system: System,
        node: np.ndarray,
        ends: Mapping[int, Range],
        guess: np.ndarray | None,
        merges: bool,
        budget: Budget,
    ) -> None:
        """It has the node's imposed ranges. ``guess`` has the inputs at which it may be solved."""
        self.forms = forms = exact_forms(system, node, node[:, r.IMPOSED] != 0, merges)
        self.open: list[int] = forms.columns[system.first :].tolist()
        self.ranges = {
            variable: range_at(system, node, ends, variable)
            for variable in [*range(1, system.first), *forms.variables.tolist()]
        }
        self._first, self._budget, self._kinds = system.first, budget, system.kinds
        self._rows = dict(zip(forms.variables.tolist(), range(len(forms.variables))))
        self._lines: list[Line] = []
        for variable in self._rows:
            is_open, known = variable in self.open, self.ranges[variable]
            self._lines += _hull_lines(variable, system.kinds[variable], known) if is_open else ()
            self._lines += range_lines(variable, known) if node[variable, r.IMPOSED] else ()
        is_used = (forms.numerators[:, : system.first] != 0).any(axis=0)
        self._guess, self._pins = guess, dict[int, Number]()
        for variable in range(1, system.first):
            near = None if guess is None else guess[variable - 1]
            if (pin := _pin(self.ranges[variable], near, is_used[variable])) is not None:
                self._pins[variable] = pin

    def maximize(self, margins: Sequence[int], sign: int = 1) -> Solution:
        """The highest level that no margin, times the sign, is below. All lines count as weak."""
        return self._solve(self._lines, [Line(margin, 0, sign, 0) for margin in margins])

    def inner_point(self, margins: Sequence[int] = (), level: Number = 0) -> Solution:
        """A point with these margins at a level or above. There is one if the answer is inside."""
        lines = [*self._lines, *(Line(margin, 0, 1, -level) for margin in margins)]
        return self._solve(lines, None)

    def _solve(self, lines: list[Line], levelled: list[Line] | None) -> Solution:
        """With no lines for the level, it is the room in the strict lines, up to 1."""
        while True:
            free = [variable for variable in range(1, self._first) if variable not in self._pins]
            own = [*lines, *(line for v in free for line in range_lines(v, self.ranges[v]))]
            tied = levelled or [*(line for line in own if line.is_strict), Line(0, 0, 0, 1)]
            own = [line for line in own if levelled or not line.is_strict]
            rows, scales = self._matrix([*own, *tied], len(own), free)
            objective = (0,) * (len(free) + len(self.open)) + (1,)
            found = maximize_rows(
                objective, rows, budget=self._budget, start=self._tight(rows, free)
            )
            multipliers: dict[int, Fraction] = defaultdict(Fraction)
            for row, weight in found.multipliers.items():
                line = own[row] if row < len(own) else tied[row - len(own)]
                if line.total and line.variable >= self._first:
                    multipliers[line.variable] += weight * scales[row] * line.total
            if not self._unpin(multipliers):
                break
        whole = primitive([*found.point[:-1], 0, -1]) if found.point else ()
        is_inside = found.status != "infeasible" and all(
            dot(row, whole) < 0 for row, line in zip(rows, [*own, *tied]) if line.is_strict
        )
        return self._solution(found, free, multipliers, is_inside)

    def _matrix(
        self, lines: list[Line], plain: int, free: list[int]
    ) -> tuple[list[list[int]], list[Fraction]]:
        """The lines as rows (*a, b) of a.x <= b, and the multiple of each line that its row is.

        All but the first ``plain`` lines must be at least the level.
        """
        forms, pinned = self.forms, list(self._pins)
        values, scale = cleared([1, *self._pins.values()])
        constants = forms.numerators[:, [0, *pinned]] @ np.array(values, object)
        moving = [*free, *range(self._first, len(forms.columns))]
        totals = np.c_[-forms.numerators[:, moving] * scale, constants * 0, constants]
        places = dict(zip([*free, *self.open], range(len(moving))))
        rows, scales = [], []
        for number, (variable, *weights, _) in enumerate(lines):
            (value, total, constant), factor = cleared(weights)
            if total and variable >= self._first:
                row, one = (
                    (totals[self._rows[variable]] * total).tolist(),
                    forms.denominator * scale,
                )
            else:
                row, one, value = [0] * totals.shape[1], 1, value + total
            if value:
                row[places[variable]] -= value * one
            row[-2], row[-1] = factor * one * (number >= plain), row[-1] + constant * one
            divisor = math.gcd(*row) or 1
            rows.append([entry // divisor for entry in row] if divisor > 1 else row)
            scales.append(Fraction(factor * one, divisor))
        return rows, scales

    def _unpin(self, multipliers: Mapping[int, Fraction]) -> bool:
        """Free the inputs by whose moving the bound could be passed. False if there are none."""
        if not (self._pins and multipliers):
            return False
        rows, pinned = [self._rows[variable] for variable in multipliers], list(self._pins)
        weights = np.array(cleared(list(multipliers.values()))[0], object)
        for variable, rate in zip(pinned, weights @ self.forms.numerators[rows][:, pinned]):
            if rate and self._pins[variable] != self.ranges[variable][rate > 0]:
                del self._pins[variable]
        return len(self._pins) < len(pinned)

    @np.errstate(all="ignore")
    def _tight(self, rows: list[list[int]], free: list[int]) -> list[int] | None:
        """The rows that are about tight at the guess, with its gates' true values."""
        if self._guess is None:
            return None
        forms = self.forms
        floats, values = (
            Rationals(forms.numerators, forms.denominator).floats(),
            np.zeros(len(forms.columns)),
        )
        values[: self._first] = 1, *self._guess
        for column, gate in enumerate(self.open, self._first):
            total = floats[self._rows[gate]] @ values
            values[column] = total > 0 if self._kinds[gate] == r.STEP else max(total, 0)
        matrix = np.array(
            [[entry / size for entry in row] for row in rows for size in [max(map(abs, row)) or 1]]
        )
        near = np.r_[values[free], values[self._first :], 0, -1]
        is_levelled = matrix[:, -2] > 0
        near[-2] = np.min(-(matrix[is_levelled] @ near) / matrix[is_levelled, -2], initial=np.inf)
        slacks = -(matrix @ near) / (
            np.abs(matrix) @ (np.abs(near) + np.abs(near[:-1]).mean()) + 1e-300
        )
        order = np.argsort(np.abs(slacks), kind="stable")
        return order[np.abs(slacks[order]) < 10 * _NEAR].tolist() if slacks.min() > -1e-3 else None

    def _solution(
        self, found: Outcome, free: list[int], multipliers: dict[int, Fraction], is_inside: bool
    ) -> Solution:
        inputs, zero = range(1, self._first), Fraction(0)
        values, way = self._pins | dict(zip(free, found.point)), dict(zip(free, found.ray))
        point = tuple(Fraction(values[variable]) for variable in inputs) if found.point else ()
        ray = tuple(way.get(variable, zero) for variable in inputs)
        gates = dict(zip(self.open, found.point[len(free) :]))
        return Solution(found.status, found.value, point, gates, multipliers, is_inside, ray)


def _pin(known: Range, near: float | None, is_used: bool) -> Number | None:
    """The value at which an input is held at first, if any."""
    ends = [end for end in known[:2] if not isinstance(end, float)]
    if known.is_low_open or known.is_high_open:
        return None
    if not is_used or known.low == known.high:
        return ends[0] if ends and not (near is None and known.holds(0)) else 0
    if near is not None and len(ends) == 2:
        near, (low, high) = float(near), map(as_float, ends)
        if min(near - low, high - near) <= _NEAR * (high - low):
            return ends[int(high - near < near - low)]
    return None
