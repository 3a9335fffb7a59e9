"""What a system of linear inequalities says of its solutions, by generators or by LP."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any

from exactnn.exact.linear import dot
from exactnn.exact.rationals import Vector
from exactnn.geometry import programs
from exactnn.geometry.chart import Chart
from exactnn.geometry.cone import Cone
from exactnn.geometry.homogeneous import Generators, Row, coordinates, members, negated, summed
from exactnn.geometry.inequality import Inequality, Names, read_point
from exactnn.geometry.volume import polytope_volume

_FEW_VERTICES = 1_000
_FEW_DIMENSIONS = 12


class System:
    """The measures of a Polyhedron. Whoever makes one gives ``rows`` or ``inequalities``."""

    ambient_dimension: int
    strict: int
    """The bitset of the inequalities that are strict."""
    names: Names = None
    """What the axes are called in print. They have no part in ``==`` or in JSON."""

    @cached_property
    def inequalities(self) -> tuple[Inequality, ...]:
        strict = self.strict
        return tuple(
            Inequality.of_row(row, bool(strict >> k & 1), self.names)
            for k, row in enumerate(self.rows)
        )

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        """Each inequality as integers (bias, *weights)."""
        return tuple(inequality.row for inequality in self.inequalities)

    @cached_property
    def cone(self) -> Cone:
        """The double description of the rows, all taken as not strict."""
        known = vars(self).get("generators")
        if known and known.points:
            return Cone.of_generators(known, self.rows)
        return Cone.of_polyhedron(self.rows, self.ambient_dimension)

    @property
    def is_small(self) -> bool:
        """Whether the generators are at hand, or few by the upper bound theorem."""
        if "cone" in vars(self) or "generators" in vars(self):
            return True
        half = self.ambient_dimension // 2
        bound = math.comb(max(len(self.rows) - half, 0), half)
        return self.ambient_dimension <= _FEW_DIMENSIONS and bound <= _FEW_VERTICES

    @cached_property
    def _core(self) -> tuple[Row, int] | None:
        """A point of the relative interior, and the bitset of the rows that are zero all over."""
        if self.is_small:
            inside = summed(self.cone.rays)
            found = (inside, self.cone.tight_everywhere >> 1) if inside and inside[0] else None
        else:
            found = programs.relative_interior(self.rows, self.ambient_dimension, self.strict)
        return None if found is None or found[1] & self.strict else found

    @property
    def is_empty(self) -> bool:
        return self._core is None

    @property
    def interior_point(self) -> Vector | None:
        """A point of the interior, relative to the affine hull; None if the set is empty."""
        return None if self._core is None else coordinates(self._core[0])

    @cached_property
    def chart(self) -> Chart | None:
        """Coordinates on the affine hull; None if that is all of space, or the set is empty."""
        flat = [self.rows[k] for k in members(self._core[1] if self._core else 0)]
        return Chart.of_equations(flat) if any(map(any, flat)) else None

    @property
    def dimension(self) -> int:
        """The dimension of the set itself: -1 if it is empty."""
        if self.is_empty:
            return -1
        return self.ambient_dimension if self.chart is None else len(self.chart.basis)

    @cached_property
    def is_bounded(self) -> bool:
        if self.is_small:
            return not self.generators.rays and not self.generators.lines
        return self.is_empty or programs.is_bounded(self.rows, self.ambient_dimension)

    @cached_property
    def generators(self) -> Generators:
        """The minimal generators of the closure, as integers."""
        return Generators([], [], []) if self.is_empty else self.cone.generators

    @cached_property
    def vertices(self) -> tuple[Vector, ...]:
        """The closure's vertices, sorted. With ``lines``, one point of each smallest face."""
        return tuple(sorted(map(coordinates, self.generators.points)))

    @cached_property
    def rays(self) -> tuple[Vector, ...]:
        """The extreme directions in which the set is unbounded, up to ``lines``."""
        return tuple(sorted(map(coordinates, self.generators.rays)))

    @cached_property
    def lines(self) -> tuple[Vector, ...]:
        """A basis of the directions in which the set is unbounded both ways."""
        return tuple(map(coordinates, self.generators.lines))

    def extent(self, row: Row) -> tuple[Fraction | None, Fraction | None]:
        """The infimum and supremum of a form on a set that is not empty; None where infinite."""
        least = self._supremum(negated(row))
        return None if least is None else -least, self._supremum(row)

    def _supremum(self, row: Row) -> Fraction | None:
        if not self.is_small:
            return programs.supremum(row, self.rows)
        points, rays, lines = self.generators
        if any(dot(row, ray) > 0 for ray in rays) or any(dot(row, line) for line in lines):
            return None
        return max(Fraction(dot(row, point), point[0]) for point in points)

    @cached_property
    def volume(self) -> Fraction | float:
        """The volume in the ambient space: 0 if the set is flat, else ``math.inf`` if unbounded."""
        if self.dimension < self.ambient_dimension:
            return Fraction(0)
        return polytope_volume(self.cone.rays, self.cone.tight) if self.is_bounded else math.inf

    def holds(self, point: Row) -> bool:
        """Membership of a point in homogeneous integers."""
        return all(dot(row, point) >= self.strict >> k & 1 for k, row in enumerate(self.rows))

    def __bool__(self) -> bool:
        return not self.is_empty

    def __contains__(self, point: Any) -> bool:
        return self.holds(read_point(point, self.ambient_dimension))
