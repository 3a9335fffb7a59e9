"""Coordinates on an affine subspace."""

from collections.abc import Sequence
from typing import NamedTuple

from exactnn.exact.linear import dot, nullspace, primitive, solve
from exactnn.exact.rationals import Vector
from exactnn.geometry.homogeneous import Row


class Chart(NamedTuple):
    """The points ``origin + t1 * basis[0] + t2 * basis[1] + ...``, each for just one t."""

    origin: Vector
    basis: list[Row]

    @staticmethod
    def of_equations(rows: Sequence[Row]) -> "Chart":
        """Where all these forms (bias, *weights) are zero, which they must be somewhere."""
        weights = [row[1:] for row in rows]
        origin = solve(weights, [-row[0] for row in rows])
        assert origin is not None
        return Chart(origin, nullspace(weights))

    def restrict(self, row: Row) -> Row:
        """A form (bias, *weights) of x as a positive multiple of itself in t."""
        bias = row[0] + sum(weight * x for weight, x in zip(row[1:], self.origin) if weight)
        return primitive([bias, *(dot(row[1:], direction) for direction in self.basis)])

    def embed(self, generator: Row) -> Row:
        """A homogeneous point or direction in t as one in x."""
        weight, *steps = generator
        moved = [
            weight * start + sum(step * way[k] for step, way in zip(steps, self.basis))
            for k, start in enumerate(self.origin)
        ]
        return primitive([weight, *moved])
