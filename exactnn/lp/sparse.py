"""The basis of the simplex method for sparse rows, by an exact sparse LU factorization.

A basis is mostly triangular, and the rest has few entries to a row. So Gaussian elimination on the
shortest row first adds few entries, and most of its numbers stay short. Each number is a rational
of its own, since a common denominator would be as long as the determinant. Only if what is left
to eliminate has become dense is it handed to the dense solver.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from flint import fmpq, fmpz

from exactnn.base.budget import Budget
from exactnn.base.errors import LimitError
from exactnn.exact.linear import cleared, to_fraction
from exactnn.lp.basis import Basis, Scaled

MAX_ENTRIES = 50_000_000
"""The most entries of a program, and of the factors of its basis."""

SPARSE_COST = 10
"""A nonzero entry of a sparse row costs about as much as this many entries of a dense one."""

_SHORT_ROW, _DENSITY = 10, 1 / 20
"""Elimination stops once all rows are longer, and such a share of the entries is nonzero."""

_ONE = fmpq(1)


class SparseRow(NamedTuple):
    """The constraint that the terms add up to at most the right side."""

    terms: dict[int, Any]
    """The nonzero coefficients, by variable."""
    right: Any


def excesses(rows: Iterable[SparseRow], point: Sequence[Any], weight: int = 1) -> Scaled:
    """a.x - weight * b for every row.

    Where the point's common denominator is about as short as its longest, it spares every gcd.
    """
    denominators = {entry.denominator for entry in point}
    longest, common = max((each.bit_length() for each in denominators), default=0), fmpz(1)
    for denominator in denominators:
        if (common := common.lcm(denominator)).bit_length() > 2 * longest + 64:
            return [_dot(terms, point) - weight * right for terms, right in rows], 1
    whole = [entry.numerator * (common // entry.denominator) for entry in point]
    return [_dot(terms, whole) - weight * right * common for terms, right in rows], common


def _dot(terms: Mapping[int, Any], vector: Any) -> Any:
    total = 0
    for key, entry in terms.items():
        if value := vector[key]:
            total += entry * value
    return total


class SparseBasis:
    """What ``Basis`` is for dense rows. Its vectors are rationals over the denominator 1."""

    def __init__(self, rows: Sequence[SparseRow], size: int, budget: Budget) -> None:
        self._rows, self.size, self.budget = rows, size, budget
        self.row_sizes = [max(map(abs, terms.values()), default=1) for terms, _ in rows]
        self.start_from([])

    def start_from(self, tiers: Sequence[Sequence[int]]) -> None:
        """Take as many independent members of each tier in turn as can be, and then pins."""
        self._factors = _Factorization(self._normals(tiers), self.size, self.budget)
        self.members = self._factors.members

    def replace(self, place: int, row: int) -> None:
        self.members[place] = row
        normals = self._normals([self.members])
        self._factors = _Factorization(normals, self.size, self.budget, is_basis=True)

    def normal(self, row: int) -> list[int]:
        terms = self._rows[row].terms
        return [terms.get(column, 0) for column in range(self.size)]

    def excess(self, point: Scaled) -> list[Any]:
        return excesses(self._rows, *point)[0]

    def point(self) -> Scaled:
        return self.solve([self._rows[row].right if row >= 0 else 0 for row in self.members])

    def solve(self, right: Sequence[int]) -> Scaled:
        return self._factors.solve(defaultdict(int, zip(self.members, right))), 1

    def combine(self, target: Sequence[int]) -> Scaled:
        weights = self._factors.combine(list(target))
        return [weights[member] for member in self.members], 1

    def _normals(self, tiers: Sequence[Sequence[int]]) -> list[dict[int, dict[int, Any]]]:
        rows = self._rows
        return [{m: dict(rows[m].terms) if m >= 0 else {~m: 1} for m in tier} for tier in tiers]


class _Pivot(NamedTuple):
    member: int
    column: int
    inverse: fmpq
    """Of the pivot entry."""
    rest: dict[int, Any]
    """The other entries of the pivot row: a row of U."""
    multiples: dict[int, fmpq]
    """How many times the pivot row was subtracted from each other row: a column of L."""


class _Factorization:
    """Gaussian elimination that also chooses its rows, which it uses up.

    ``is_basis`` says that they are known to be independent, and must all be kept.
    """

    def __init__(
        self,
        tiers: list[dict[int, dict[int, Any]]],
        size: int,
        budget: Budget,
        is_basis: bool = False,
    ) -> None:
        self._size, self._budget = size, budget
        self._rows = {member: row for tier in tiers for member, row in tier.items()}
        self._holders: dict[int, set[int]] = {column: set() for column in range(size)}
        """For each column that is left, the rows that have an entry in it."""
        for member, row in self._rows.items():
            for column in row:
                self._holders[column].add(member)
        self._entries = sum(map(len, self._rows.values()))
        self._pivots: list[_Pivot] = []
        self._core: _DenseCore | None = None
        if all(map(self._eliminate, tiers)):
            self._pivots += [_Pivot(~column, column, _ONE, {}, {}) for column in self._holders]
        else:
            self._core = _DenseCore(self._rows, list(self._holders), budget, is_basis)
        self.members = [pivot.member for pivot in self._pivots]
        self.members += self._core.members if self._core else []

    def _eliminate(self, tier: dict[int, dict[int, Any]]) -> bool:
        """Pivot on the shortest row and its shortest column. False if it stops at a dense rest."""
        rows, holders = self._rows, self._holders
        queue = [(len(row), member) for member, row in tier.items()]
        # A row that is alone in a column changes no other row, so it goes first.
        queue += [(0, m) for own in holders.values() if len(own) == 1 for m in own if m in tier]
        heapq.heapify(queue)
        while queue:
            length, member = heapq.heappop(queue)
            row = rows.get(member)
            if not row or 0 < length < len(row):  # It has been queued again since.
                continue
            if length > max(_SHORT_ROW, _DENSITY * len(holders)) and self._is_dense():
                return False
            self._budget.check()
            pivot = self._pivot(member, min(row, key=lambda column: len(holders[column])))
            for other in pivot.multiples:
                if other in tier:
                    heapq.heappush(queue, (len(rows[other]), other))
            for column in pivot.rest:
                if len(holders[column]) == 1 and (last := min(holders[column])) in tier:
                    heapq.heappush(queue, (0, last))
        return True

    def _pivot(self, member: int, column: int) -> _Pivot:
        rest, holders = self._rows.pop(member), self._holders
        inverse, multiples = _ONE / rest.pop(column), {}
        for own in rest:
            holders[own].remove(member)
        for other in holders.pop(column) - {member}:
            row = self._rows[other]
            multiple = multiples[other] = row.pop(column) * inverse
            for own, entry in rest.items():
                if own not in row:
                    row[own] = -multiple * entry
                    holders[own].add(other)
                    self._entries += 1
                elif value := row[own] - multiple * entry:
                    row[own] = value
                else:
                    del row[own]
                    holders[own].remove(other)
        if self._entries * SPARSE_COST > MAX_ENTRIES:
            raise LimitError(f"the basis fills in past the limit of {MAX_ENTRIES:,} entries")
        self._pivots.append(_Pivot(member, column, inverse, rest, multiples))
        return self._pivots[-1]

    def _is_dense(self) -> bool:
        columns = self._holders.values()
        height = max(len(columns), sum(map(bool, self._rows.values())))
        return height * len(columns) <= min(MAX_ENTRIES, sum(map(len, columns)) / _DENSITY)

    def solve(self, right: dict[int, Any]) -> list[Any]:
        """The x at which the members take these values, which are used up."""
        for pivot in self._pivots:
            if value := right[pivot.member]:
                for other, multiple in pivot.multiples.items():
                    right[other] -= multiple * value
        point: list[Any] = [0] * self._size
        for column, value in self._core.solve(right) if self._core else ():
            point[column] = value
        for member, column, inverse, rest, _ in reversed(self._pivots):
            self._budget.check()
            point[column] = (right[member] - _dot(rest, point)) * inverse
        return point

    def combine(self, target: list[Any]) -> dict[int, Any]:
        """The multiples of the members whose sum is the target, which is used up."""
        weights: dict[int, Any] = defaultdict(int)
        for member, column, inverse, rest, _ in self._pivots:
            if target[column]:
                weight = weights[member] = target[column] * inverse
                for own, entry in rest.items():
                    target[own] -= weight * entry
        weights.update(self._core.combine(target) if self._core else ())
        for pivot in reversed(self._pivots):
            self._budget.check()
            weights[pivot.member] -= _dot(pivot.multiples, weights)
        return weights


class _DenseCore:
    """The rows and columns that sparse elimination left, as a dense basis of integer rows."""

    def __init__(
        self, rows: dict[int, dict[int, Any]], columns: list[int], budget: Budget, is_basis: bool
    ) -> None:
        names = [member for member, row in rows.items() if row]
        scaled = [_cleared([*(rows[m].get(column, 0) for column in columns), 0]) for m in names]
        self._columns, self._basis = columns, Basis([row for row, _ in scaled], len(columns))
        self._basis.budget = budget
        if is_basis:  # A choice modulo a prime could pass over one of them.
            for place in range(len(columns)):
                self._basis.replace(place, place)
        else:
            self._basis.start_from([range(len(names)), self._basis.members])
        chosen = self._basis.members
        self.members = [names[m] if m >= 0 else ~columns[~m] for m in chosen]
        self._scales = [scaled[m][1] if m >= 0 else 1 for m in chosen]

    def solve(self, right: Mapping[int, Any]) -> Iterable[tuple[int, fmpq]]:
        whole, scale = _cleared([right[m] * own for m, own in zip(self.members, self._scales)])
        values, divisor = self._basis.solve(whole)
        return zip(self._columns, (fmpq(value, divisor * scale) for value in values))

    def combine(self, target: Sequence[Any]) -> Iterable[tuple[int, fmpq]]:
        whole, scale = _cleared([target[column] for column in self._columns])
        values, divisor = self._basis.combine(whole)
        weights = (fmpq(value * own, divisor * scale) for value, own in zip(values, self._scales))
        return zip(self.members, weights)


def _cleared(vector: Sequence[Any]) -> tuple[list[int], int]:
    return cleared([to_fraction(entry) if entry else 0 for entry in vector])
