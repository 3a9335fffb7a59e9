"""The solutions of a system of linear inequalities, studied by their generators or else by LP."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import FrozenInstanceError
from fractions import Fraction
from functools import cached_property
from typing import Self

from exactnn.base.errors import LimitError
from exactnn.base.like import PointLike
from exactnn.exact.linear import dot
from exactnn.exact.rationals import Vector
from exactnn.geometry import programs
from exactnn.geometry.cone import Cone
from exactnn.geometry.homogeneous import (
    Chart,
    Generators,
    Row,
    coordinates,
    maximal,
    members,
    negated,
    summed,
    transposed,
)
from exactnn.geometry.inequality import Inequality, Names, read_point
from exactnn.geometry.volume import polytope_volume

_FEW_VERTICES = 1_000
_FEW_DIMENSIONS = 12
"""Within both, generators answer a question more quickly than linear programs."""

_FEW_RAYS = 1_000
"""Up to so many generators, cutting them with a row costs less than that row's linear program."""
_MOST_DIMENSIONS_TRIED = 32


class System:
    """The base of Polyhedron, on which the modules below ``sets`` work.

    It is made with either ``rows`` or ``inequalities``. All else is computed when first asked for.
    """

    ambient_dimension: int
    strict: int
    """The bitset of the inequalities that are strict."""
    names: Names = None
    """What the axes are called in print. They have no part in ``==`` or in JSON."""

    @classmethod
    def of_rows(
        cls,
        rows: Iterable[Row],
        dimension: int,
        strict: int = 0,
        generators: Generators | None = None,
        names: Names = None,
    ) -> Self:
        """From integer ``rows``, each a bias and then ``dimension`` weights, all unchecked.

        ``strict`` is the bitset of the strict rows, ``generators`` are those of the closure if they
        are known, and ``names`` are those of the axes.
        """
        system = cls.__new__(cls)
        vars(system).update(
            rows=tuple(rows), ambient_dimension=dimension, strict=strict, names=names
        )
        if generators is not None:
            vars(system)["generators"] = generators
        return system

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    @cached_property
    def inequalities(self) -> tuple[Inequality, ...]:
        """The inequalities as they were given."""
        strict = self.strict
        return tuple(
            Inequality.of_row(row, bool(strict >> k & 1), self.names)
            for k, row in enumerate(self.rows)
        )

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        """Each inequality as integers: the bias, and then the weights."""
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
    def _relative_interior(self) -> tuple[Row, int] | None:
        """A point of the relative interior, and the bitset of the rows that are zero all over."""
        if self.is_small:
            inside = summed(self.cone.rays)
            found = (inside, self.cone.tight_everywhere >> 1) if inside and inside[0] else None
        else:
            found = programs.relative_interior(self.rows, self.ambient_dimension, self.strict)
        return None if found is None or found[1] & self.strict else found

    @property
    def is_empty(self) -> bool:
        """Whether no point meets all the inequalities."""
        return self._relative_interior is None

    @property
    def interior_point(self) -> Vector | None:
        """A point of the interior, relative to the affine hull; None if the set is empty."""
        return None if self._relative_interior is None else coordinates(self._relative_interior[0])

    @cached_property
    def chart(self) -> Chart | None:
        """An origin and a basis of the affine hull; None if that is all of space or is empty."""
        _, tight = self._relative_interior or ((), 0)
        equations = [self.rows[k] for k in members(tight)]
        return Chart.of_equations(equations) if any(map(any, equations)) else None

    @property
    def dimension(self) -> int:
        """The dimension of the set itself: -1 if it is empty."""
        if self.is_empty:
            return -1
        return self.ambient_dimension if self.chart is None else len(self.chart.basis)

    @cached_property
    def is_bounded(self) -> bool:
        """Whether it lies within some box. The empty set does."""
        if self.is_small:
            return not self.generators.rays and not self.generators.lines
        return self.is_empty or programs.is_bounded(self.rows, self.ambient_dimension)

    @cached_property
    def generators(self) -> Generators:
        """The closure's minimal generators as integers (w, x1, ..., xd). Directions have w = 0."""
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
        """The infimum and supremum of the form ``row`` on a nonempty set. None is infinite."""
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

    @cached_property
    def closure(self) -> Self:
        """The smallest closed set that holds this one."""
        if not self.strict or self.is_empty:
            return self
        known = vars(self).get("generators")
        return self.of_rows(self.rows, self.ambient_dimension, 0, known, self.names)

    def keeping(self, kept: Sequence[int], generators: Generators | None = None) -> Self:
        """The set of only the rows with the indices ``kept``, and its ``generators`` if known."""
        strict = sum((self.strict >> old & 1) << new for new, old in enumerate(kept))
        rows = [self.rows[index] for index in kept]
        return self.of_rows(rows, self.ambient_dimension, strict, generators, self.names)

    def cut(self, rows: Sequence[Row], strict: int = 0) -> Self:
        """The part that meets these ``rows`` too. ``strict`` is the bitset of the strict ones."""
        joined, strict = (*self.rows, *rows), self.strict | strict << len(self.rows)
        part = self.of_rows(joined, self.ambient_dimension, strict, names=self.names)
        if self.is_small and (self.ambient_dimension <= 3 or len(rows) <= 2):
            vars(part)["cone"] = self.cone.within(rows)  # Quicker than starting again.
        return part

    def holds(self, point: Row) -> bool:
        """Whether it has a ``point`` given as homogeneous integers. ``in`` takes any point."""
        return all(dot(row, point) >= self.strict >> k & 1 for k, row in enumerate(self.rows))

    def __bool__(self) -> bool:
        return not self.is_empty

    def __contains__(self, point: PointLike) -> bool:
        return self.holds(read_point(point, self.ambient_dimension))


def irredundant_rows(system: System, most_rays: int = _FEW_RAYS) -> list[int]:
    """The indices of rows that give the same nonempty set, and of which none can be dropped.

    They are read off the generators, unless those are more than ``most_rays``: then by LP.
    """
    cone = system.cone if system.is_small else _cone_if_small(system, most_rays)
    if cone is None:
        everything = list(range(len(system.rows)))
        return _without_implied(system, everything, everything)
    equations = list(members(cone.tight_everywhere >> 1))
    return _without_implied(system, sorted([*equations, *_bounding_rows(system, cone)]), equations)


def _cone_if_small(system: System, most_rays: int) -> Cone | None:
    """Most systems have far fewer generators than the upper bound theorem allows."""
    if system.ambient_dimension > _MOST_DIMENSIONS_TRIED:
        return None
    cone = Cone.of_polyhedron([], system.ambient_dimension)
    for row in system.rows:
        try:
            cone = cone.within([row])
        except LimitError:
            return None
        if len(cone.rays) > most_rays:
            return None
    return cone


def _bounding_rows(system: System, cone: Cone) -> list[int]:
    """A row for each facet, and a strict one for each largest face that the set lacks."""
    whole = (1 << len(cone.rays)) - 1
    points = sum(1 << index for index, ray in enumerate(cone.rays) if ray[0])
    faces = {
        bit - 1: face
        for bit, face in sorted(transposed(cone.tight).items(), reverse=True)
        if face & points and face != whole
    }
    facets = {face: index for index, face in faces.items()}
    lacking = {face: index for index, face in faces.items() if system.strict >> index & 1}
    chosen = {face: facets[face] for face in maximal(facets)}
    return list((chosen | {face: lacking[face] for face in maximal(lacking)}).values())


def _without_implied(system: System, kept: list[int], candidates: list[int]) -> list[int]:
    for index in reversed(candidates):
        others = [other for other in kept if other != index]
        beyond = [negated(system.rows[index])], ~system.strict >> index & 1
        if system.keeping(others).cut(*beyond).is_empty:
            kept = others
    return kept
