"""The simplex method in exact arithmetic, from any basis.

It maximizes c.x over free x subject to integer rows a.x <= b, of which the last few may be
equations. Dual pivots reach a feasible point, then primal pivots reach the optimum. From a basis
that is already optimal this comes to two solves and one product, which is the check of a proposal.

Both phases change to Bland's rule after a run of pivots that gain nothing, so neither can cycle.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from flint import fmpq

from exactnn.base.budget import Budget
from exactnn.exact.linear import primitive, to_fraction
from exactnn.exact.rationals import Vector
from exactnn.lp.basis import Basis, Scaled
from exactnn.lp.sparse import SparseBasis

Status = Literal["optimal", "infeasible", "unbounded"]

STALL_LIMIT = 20
"""Pivots without gain after which Bland's rule takes over, until the next gain."""


class Outcome(NamedTuple):
    """The answer to: maximize c.x subject to rows a.x <= b.

    ``multipliers`` maps rows to their nonzero weights, which are positive except on equations. If
    optimal, the weighted rows sum to (c, value). If infeasible, they sum to (0, a negative number).
    If unbounded, ``point + t * ray`` is feasible for all t >= 0, and c.ray > 0.
    """

    status: Status
    value: Fraction
    point: Vector
    multipliers: dict[int, Fraction]
    ray: Vector = ()


class Simplex:
    """A program and its current basis. A *price* is the dual value of a row of the basis."""

    def __init__(
        self,
        objective: Sequence[int],
        rows: Sequence[Any],
        equations: int,
        stall_limit: int = STALL_LIMIT,
        basis: SparseBasis | None = None,
    ) -> None:
        """The rows are dense, unless a ``basis`` of sparse ones is given."""
        self.objective, self.first_equation = objective, len(rows) - equations
        self.basis = basis or Basis(rows, len(objective))
        self._proposed: Sequence[int] = ()
        self._sizes = self.basis.row_sizes
        self._stalled, self._stall_limit = 0, stall_limit
        self.bits = max(self._sizes, default=1).bit_length()

    def start_from(self, rows: Sequence[int], pins: Sequence[int], priced: int = 0) -> None:
        """Begin at independent ones of these rows, the first ``priced`` above all, then pins."""
        self._proposed = rows
        self.basis.start_from([rows[:priced], rows[priced:], [~column for column in pins]])

    def run(self, budget: Budget) -> Outcome:
        self.basis.budget = budget
        prices: list[Any] | None = None
        while True:
            point = self.basis.point()
            excess = self.basis.excess(point)
            row = self._violated(excess)
            if row is None:
                return self._primal_phase(point, excess, budget)
            budget.check()
            sign = 1 if excess[row] > 0 else -1
            column, scale = self.basis.combine([sign * entry for entry in self.basis.normal(row)])
            place = self._pin_to_drop(column)
            if place is not None:
                prices, self._stalled = None, 0
            else:
                prices = prices or self._feasible_prices()
                place = self._dual_step(prices, column, scale)
                if place is None:
                    farkas = self._by_row(([-entry for entry in column], scale))
                    return Outcome("infeasible", Fraction(0), (), farkas | {row: Fraction(sign)})
            self.basis.replace(place, row)

    def _exceeding(self, rates: list[Any]) -> list[int]:
        """The inequalities with a positive entry and the equations with a nonzero one."""
        first = self.first_equation
        return [row for row, rate in enumerate(rates) if rate and (rate > 0 or row >= first)]

    def _violated(self, excess: list[Any]) -> int | None:
        """The row to enter in a dual pivot: a proposed one, an equation, or the most violated."""
        rows = self._exceeding(excess)
        if not rows or self._stalled >= self._stall_limit:
            return rows[0] if rows else None
        if self._proposed:
            violated = set(rows)
            rows = [row for row in self._proposed if row in violated][:1] or rows
            self._proposed = ()
        if rows[-1] >= self.first_equation:
            return rows[-1]
        sizes = self._sizes
        return max(rows, key=lambda r: int(excess[r] * 65536) // sizes[r])

    def _pin_to_drop(self, column: list[Any]) -> int | None:
        members = self.basis.members
        return next((at for at, entry in enumerate(column) if entry and members[at] < 0), None)

    def _feasible_prices(self) -> list[Any]:
        """The basis's multipliers for an objective near ours for which they are all positive.

        Any such objective guides the dual pivots to a feasible point. Entries at pins and
        equations are never read.
        """
        sizes = [self._sizes[member] if member >= 0 else 1 for member in self.basis.members]
        prices = [abs(price) for price in self.basis.combine(self.objective)[0]]
        least = min((price * size for price, size in zip(prices, sizes) if price), default=1)
        return [
            fmpq(price) if price else fmpq(least) / (size * (1009 + 7 * place))
            for place, (price, size) in enumerate(zip(prices, sizes))
        ]

    def _dual_step(self, prices: list[Any], column: list[Any], scale: Any) -> int | None:
        """The place whose price reaches 0 first as the new row's grows. Updates the prices."""
        members = self.basis.members
        ratios = [
            (prices[place] / entry, members[place], place)
            for place, entry in enumerate(column)
            if entry > 0 and members[place] < self.first_equation
        ]
        if not ratios:
            return None
        step, _, leaving = min(ratios)
        self._stalled = 0 if step else self._stalled + 1
        prices[:] = [price - step * entry for price, entry in zip(prices, column)]
        prices[leaving] = step * scale
        return leaving

    def _primal_phase(self, point: Scaled, excess: list[Any], budget: Budget) -> Outcome:
        """Primal pivots from a feasible point."""
        self._stalled = 0
        while True:
            prices = self.basis.combine(self.objective)
            place = self._improving(prices[0])
            if place is None:
                return Outcome("optimal", self._value(point), _vector(point), self._by_row(prices))
            budget.check()
            unit = [0] * self.basis.size
            unit[place] = 1 if prices[0][place] > 0 else -1
            direction = self.basis.solve(unit)[0]
            rates = self.basis.excess((direction, 0))
            blocking = self._exceeding(rates)
            if not blocking:
                ray = tuple(map(Fraction, primitive(list(map(to_fraction, direction)))))
                return Outcome("unbounded", self._value(point), _vector(point), {}, ray)
            row = blocking[0]
            for other in blocking[1:]:
                if excess[other] * abs(rates[row]) > excess[row] * abs(rates[other]):
                    row = other
            self._stalled = 0 if excess[row] else self._stalled + 1
            self.basis.replace(place, row)
            point = self.basis.point()
            excess = self.basis.excess(point)

    def _improving(self, prices: list[Any]) -> int | None:
        """The place in the basis of the row to leave in a primal pivot, or None at an optimum."""
        members = self.basis.members
        pin = self._pin_to_drop(prices)
        if pin is not None:
            return pin
        places = [at for at, p in enumerate(prices) if p < 0 and members[at] < self.first_equation]
        if self._stalled >= self._stall_limit:
            return min(places, key=members.__getitem__, default=None)
        return min(places, key=lambda at: prices[at] * self._sizes[members[at]], default=None)

    def _value(self, point: Scaled) -> Fraction:
        return _vector(([sum(c * x for c, x in zip(self.objective, point[0]))], point[1]))[0]

    def _by_row(self, weights: Scaled) -> dict[int, Fraction]:
        pairs = zip(self.basis.members, _vector(weights))
        return {row: weight for row, weight in pairs if weight}


def _vector(scaled: Scaled) -> Vector:
    entries, denominator = scaled[0], int(scaled[1])
    if denominator == 1:
        return tuple(map(to_fraction, entries))
    return tuple(Fraction(int(entry), denominator) for entry in entries)
