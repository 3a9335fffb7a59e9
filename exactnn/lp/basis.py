"""The basis of the simplex method: a square system of the rows that are tight at its point."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from flint import fmpz_mat, nmod_mat

from exactnn.base.budget import Budget
from exactnn.base.long_steps import in_child_process, is_long_solve
from exactnn.exact.linear import MatrixSource, integer_matrix, nullspace, pivot_columns

Scaled = tuple[list[Any], Any]
"""A rational vector as flint numbers over one positive denominator."""

_BLOCKS_FROM = 40
"""The size from which it pays to take rows on a single variable out of a solve."""

_PRIME = 2**61 - 1


class Basis:
    """As many independent rows (a, b) as there are variables.

    A member is the index of a row, or ``~j`` for a *pin*: the artificial row x_j = 0, which keeps
    a free variable nonbasic until a real row takes its place.
    """

    def __init__(self, rows: Sequence[Sequence[int]], size: int) -> None:
        self._rows = rows
        self.row_sizes = [max(map(abs, row[:-1]), default=0) or 1 for row in rows]
        self._bits = max(self.row_sizes, default=1).bit_length()
        self._all = fmpz_mat(len(rows), size + 1, list(chain(*rows)))
        self.budget = Budget()
        self.size = size
        self.members = [~column for column in range(size)]
        self._matrix = fmpz_mat(size, size)
        for column in range(size):
            self._matrix[column, column] = 1

    def start_from(self, tiers: Sequence[Sequence[int]]) -> None:
        """Take the first independent members of the tiers, which must include every pin.

        Rows that are independent modulo a prime are independent.
        """
        candidates = list(chain(*tiers))
        flat = [entry for member in candidates for entry in self.normal(member)]
        residues = nmod_mat(fmpz_mat(len(candidates), self.size, flat).transpose(), _PRIME)
        self.members = [candidates[place] for place in pivot_columns(*residues.rref())]
        self._matrix = fmpz_mat([self.normal(member) for member in self.members])

    def replace(self, place: int, row: int) -> None:
        self.members[place] = row
        for column, entry in enumerate(self.normal(row)):
            self._matrix[place, column] = entry

    def excess(self, point: Scaled) -> list[Any]:
        """a.x - b for every row, times the point's denominator."""
        numerators, denominator = point
        return (self._all * fmpz_mat(self.size + 1, 1, [*numerators, -denominator])).entries()

    def point(self) -> Scaled:
        return self.solve([self._rows[member][-1] if member >= 0 else 0 for member in self.members])

    def solve(self, right: Sequence[int]) -> Scaled:
        """The x at which the members take these values."""
        if not self._has_bounds():
            return self._solve(self._matrix, right)
        return self._solve_in_blocks(right, transposed=False)

    def combine(self, target: Sequence[int]) -> Scaled:
        """The multiples of the members whose sum is the target."""
        if not self._has_bounds():
            return self._solve(self._matrix.transpose(), target)
        return self._solve_in_blocks(target, transposed=True)

    def _has_bounds(self) -> bool:
        return self.size >= _BLOCKS_FROM and any(
            member < 0 or self._rows[member].count(0) >= self.size - 1 for member in self.members
        )

    def normal(self, member: int) -> list[int]:
        if member >= 0:
            return list(self._rows[member][:-1])
        return [0] * ~member + [1] + [0] * (self.size + member)

    def _solve_in_blocks(self, right: Sequence[int], transposed: bool) -> Scaled:
        """Bounds and pins make the matrix block triangular, with one block that is diagonal."""
        normals = [self.normal(member) for member in self.members]
        singles = {
            place: row.index(sum(row))
            for place, row in enumerate(normals)
            if row.count(0) == self.size - 1
        }
        places = [place for place in range(self.size) if place not in singles]
        columns = sorted(set(range(self.size)) - set(singles.values()))
        core = fmpz_mat(len(places), len(places), [normals[p][c] for p in places for c in columns])
        matrix = self._matrix.transpose() if transposed else self._matrix
        if transposed:
            order = [(core.transpose(), columns, places), (None, singles.values(), singles)]
        else:
            order = [(None, singles, singles.values()), (core, places, columns)]
        solution, scale = fmpz_mat(self.size, 1), 1
        for block, equations, unknowns in order:
            rest = fmpz_mat(self.size, 1, list(right)) * scale - matrix * solution
            if block is None:
                pairs = zip(equations, unknowns)
                part, factor = _divide([(rest[e, 0], matrix[e, u]) for e, u in pairs])
            else:
                part, factor = self._solve(block, [rest[equation, 0] for equation in equations])
            solution, scale = solution * factor, scale * factor
            for unknown, entry in zip(unknowns, part):
                solution[unknown, 0] = entry
        return solution.entries(), scale

    def _solve(self, matrix: fmpz_mat, right: Sequence[int]) -> Scaled:
        if not right:
            return [], 1
        if len(right) > 16 and is_long_solve(len(right), self._bits, self.budget):
            rows = [list(map(int, row)) for row in matrix.tolist()]
            return in_child_process(self.budget, _solve_rows, rows, list(map(int, right)))
        return _solve_square(matrix, right)


def _solve_square(matrix: fmpz_mat, right: Sequence[int]) -> Scaled:
    numerators, denominator = matrix.solve(fmpz_mat(len(right), 1, list(right))).numer_denom()
    return numerators.entries(), denominator


def _solve_rows(rows: list[list[int]], right: Sequence[int]) -> Scaled:
    return _solve_square(fmpz_mat(rows), right)


def _divide(pairs: list[tuple[Any, Any]]) -> Scaled:
    common: Any = 1
    for _, divisor in pairs:
        common = abs(divisor.lcm(common))
    return [entry * (common // divisor) for entry, divisor in pairs], common


def spanning_rows(matrix: MatrixSource) -> list[int]:
    """The indices of independent rows of which all others are combinations.

    Rows that are independent modulo a prime are independent. They span the rest if every vector
    that is orthogonal to them is so to all.

    >>> spanning_rows([[0, 0], [1, 2], [2, 4], [1, 2 + _PRIME]])
    [1, 3]
    """
    whole = integer_matrix(matrix)[0]
    width = whole.ncols()
    chosen = pivot_columns(*nmod_mat(whole.transpose(), _PRIME).rref())
    while len(chosen) < width:
        part = fmpz_mat(len(chosen), width, [whole[i, j] for i in chosen for j in range(width)])
        products = whole * fmpz_mat(nullspace(part)).transpose()
        if products.is_zero():
            break
        chosen.append(next(index for index, row in enumerate(products.tolist()) if any(row)))
    return chosen
