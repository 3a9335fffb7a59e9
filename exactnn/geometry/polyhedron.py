"""Convex sets cut out by linear inequalities, some of which may be strict."""

from collections.abc import Iterable, Sequence
from dataclasses import FrozenInstanceError
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from exactnn.base.errors import Unsupported
from exactnn.base.numerals import format_numbers
from exactnn.base.result import Json, Result
from exactnn.exact.linear import dot, primitive
from exactnn.exact.reading import Floats
from exactnn.geometry import descriptions
from exactnn.geometry.homogeneous import Generators, Row, negated, unit
from exactnn.geometry.inequality import Inequality, Names, first_names, read_axis_names
from exactnn.geometry.rounding import convex_shape, require_plane
from exactnn.geometry.system import System

if TYPE_CHECKING:
    from exactnn.geometry.box import Box
    from exactnn.geometry.unions.sets import PolyhedralSet

_FEW_NUMBERS = 100
"""A larger set prints as it was given, so that printing starts no long work."""

_HOLDING_NAMES = {"inequalities", "facets", "closure", "simplified", "bounding_box", "in_chart"}


class Polyhedron(System, Result):
    """The points that meet all the inequalities. It may be empty, flat, unbounded or not closed.

    Each property is exact, and is worked out when first asked for. ``==`` compares sets.

    >>> triangle = Polyhedron.from_matrices([[-1, 0], [0, -1], [1, 1]], [0, 0, 1], strict=[2])
    >>> triangle
    {x >= 0, y >= 0, x + y < 1}
    >>> triangle.volume, (0, 0) in triangle, (0, 1) in triangle
    (Fraction(1, 2), True, False)
    """

    def __init__(
        self, inequalities: Iterable[Inequality], ambient_dimension: int | None = None
    ) -> None:
        given, dimension = descriptions.checked(inequalities, ambient_dimension)
        strict = sum(inequality.strict << k for k, inequality in enumerate(given))
        if names := first_names(given):
            given = tuple(each.with_names(names) for each in given)
        vars(self).update(
            inequalities=given, ambient_dimension=dimension, strict=strict, names=names
        )

    @staticmethod
    def of_rows(
        rows: Iterable[Row],
        dimension: int,
        strict: int = 0,
        generators: Generators | None = None,
        names: Names = None,
    ) -> "Polyhedron":
        """From integer rows ``(bias, *weights)`` and the closure's generators, unchecked."""
        polyhedron = Polyhedron.__new__(Polyhedron)
        vars(polyhedron).update(
            rows=tuple(rows), ambient_dimension=dimension, strict=strict, names=names
        )
        if generators is not None:
            vars(polyhedron)["generators"] = generators
        return polyhedron

    @staticmethod
    def space(dimension: int) -> "Polyhedron":
        """All of space."""
        return Polyhedron([], dimension)

    @staticmethod
    def nothing(dimension: int) -> "Polyhedron":
        """The empty set."""
        dimension = descriptions.checked_dimension(dimension)
        return Polyhedron.of_rows([negated(unit(0, dimension + 1))], dimension)

    @staticmethod
    def from_matrices(
        A: Any = (),
        b: Any = (),
        A_eq: Any = (),
        b_eq: Any = (),
        *,
        strict: bool | Sequence[bool] | Sequence[int] = False,
        floats: Floats = "auto",
    ) -> "Polyhedron":
        """The set where ``A x <= b`` and ``A_eq x == b_eq``. No variable is taken to be positive.

        ``strict`` turns rows of A into ``<``: True for all, a flag for each, or their indices.
        """
        return Polyhedron(*descriptions.of_matrices(A, b, A_eq, b_eq, strict, floats))

    @staticmethod
    def from_vertices(
        vertices: Any, rays: Any = (), lines: Any = (), *, floats: Floats = "auto"
    ) -> "Polyhedron":
        """The convex hull of the points, plus the cone of the rays and the span of the lines.

        >>> Polyhedron.from_vertices([(0, 0), (2, 2), (1, 1)]).dimension
        1
        """
        generators, dimension = descriptions.read_generators(vertices, rays, lines, floats)
        if not generators.points:
            return Polyhedron.nothing(dimension)
        return Polyhedron.of_rows(descriptions.hull_rows(generators), dimension)

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    def with_names(self, names: Iterable[str] | None) -> Self:
        """The same set, which prints with these names for its axes, as do the sets made from it.

        >>> Polyhedron.from_matrices([[1, -1]], [0]).with_names(["cost", "price"])
        {cost - price <= 0}
        """
        if (
            names is self.names
            or (read := read_axis_names(names, self.ambient_dimension)) == self.names
        ):
            return self
        named, given = object.__new__(type(self)), vars(self).get("inequalities")
        vars(named).update({k: v for k, v in vars(self).items() if k not in _HOLDING_NAMES})
        vars(named)["names"] = read
        if given is not None:  # They keep the scale in which they were written.
            vars(named)["inequalities"] = tuple(each.with_names(read) for each in given)
        return named

    @cached_property
    def in_chart(self) -> "Polyhedron":
        """The same set in the coordinates of ``chart``, where it has full dimension."""
        if self.chart is None:
            return self
        rows = [self.chart.restrict(row) for row in self.rows]
        whole = Polyhedron.of_rows(rows, len(self.chart.basis), self.strict)
        return whole.keeping([k for k, row in enumerate(rows) if any(row[1:])])

    @cached_property
    def closure(self) -> "Polyhedron":
        if not self.strict or self.is_empty:
            return self
        known = vars(self).get("generators")
        return Polyhedron.of_rows(self.rows, self.ambient_dimension, 0, known, self.names)

    @cached_property
    def bounding_box(self) -> "Box":
        """The smallest closed box that holds the set."""
        from exactnn.geometry.box import Box

        dimension = self.ambient_dimension
        if self.is_empty:
            return Box([(1, 0)] * dimension)
        axes = [unit(k + 1, dimension + 1) for k in range(dimension)]
        return Box([self.extent(axis) for axis in axes]).with_names(self.names)

    @cached_property
    def simplified(self) -> "Polyhedron":
        """The same set with no inequality that follows from the others."""
        from exactnn.geometry.redundancy import needed_rows

        if self.is_empty:
            return Polyhedron.nothing(self.ambient_dimension)
        return self.keeping(needed_rows(self), vars(self).get("generators"))

    @cached_property
    def facets(self) -> tuple[Inequality, ...]:
        """One inequality for each facet of the closure, within the affine hull."""
        if self.interior_point is None:
            return ()
        inside = primitive((1, *self.interior_point))
        return tuple(each for each in self.closure.simplified.inequalities if dot(each.row, inside))

    def keeping(self, kept: Sequence[int], generators: Generators | None = None) -> "Polyhedron":
        """The set of only the inequalities with these indices."""
        strict = sum((self.strict >> old & 1) << new for new, old in enumerate(kept))
        rows = [self.rows[index] for index in kept]
        return Polyhedron.of_rows(rows, self.ambient_dimension, strict, generators, self.names)

    def cut(self, rows: Sequence[Row], strict: int = 0) -> "Polyhedron":
        """The part that meets these rows too. Known generators are cut, not found anew."""
        joined, strict = (*self.rows, *rows), self.strict | strict << len(self.rows)
        part = Polyhedron.of_rows(joined, self.ambient_dimension, strict, names=self.names)
        if self.is_small and (self.ambient_dimension <= 3 or len(rows) <= 2):
            vars(part)["cone"] = self.cone.within(rows)
        return part

    def intersection(self, other: "Polyhedron | Inequality") -> "Polyhedron":
        other = self._alike(other)
        return self.cut(other.rows, other.strict).with_names(self.names or other.names)

    def issubset(self, other: "Polyhedron | Inequality") -> bool:
        other = self._alike(other)
        return all(
            self.cut([negated(row)], ~other.strict >> k & 1).is_empty
            for k, row in enumerate(other.rows)
        )

    def _alike(self, other: "Polyhedron | Inequality") -> "Polyhedron":
        if isinstance(other, Inequality):
            other = Polyhedron([other])
        descriptions.require_alike(self, other, Polyhedron)
        return other

    def __and__(self, other: object) -> "Polyhedron":
        convex = isinstance(other, Polyhedron | Inequality)
        return self.intersection(other) if convex else NotImplemented  # type: ignore[arg-type]

    def __or__(self, other: Any) -> "PolyhedralSet":
        return self._as_set() | other

    def __sub__(self, other: Any) -> "PolyhedralSet":
        return self._as_set() - other

    def __xor__(self, other: Any) -> "PolyhedralSet":
        return self._as_set() ^ other

    def __invert__(self) -> "PolyhedralSet":
        return ~self._as_set()

    def _as_set(self) -> "PolyhedralSet":
        from exactnn.geometry.unions.sets import as_set

        return as_set(self)

    def __le__(self, other: object) -> bool:
        return self.issubset(other) if isinstance(other, Polyhedron) else NotImplemented

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Polyhedron):
            return descriptions.unequal_kind(other)
        if self.ambient_dimension != other.ambient_dimension:
            return False
        same_rows = (self.rows, self.strict) == (other.rows, other.strict)
        return same_rows or (self.issubset(other) and other.issubset(self))

    def __hash__(self) -> int:
        return hash((self.ambient_dimension, self.dimension))

    def to_shapely(self, window: Any = None) -> Any:
        """The closure as a Polygon, LineString or Point, rounded to floats.

        An unbounded set needs a ``window``: a bounded Polyhedron, or the ranges of a Box.
        """
        from exactnn.geometry.box import as_polyhedron

        require_plane(self.ambient_dimension, "to_shapely")
        seen = self if window is None else self.intersection(as_polyhedron(window, "the window"))
        if not seen.is_bounded:
            raise Unsupported("the set is unbounded: give a bounded window, such as a Box")
        return convex_shape(seen.generators.points)

    def __str__(self) -> str:
        if not self.rows:
            return f"all of R^{self.ambient_dimension}"
        return "{" + ", ".join(descriptions.conditions(self._with_equations())) + "}"

    def _with_equations(self) -> Sequence[Inequality]:
        """The inequalities, with any equations that they only imply spelled out, as for a point."""
        if self.ambient_dimension * len(self.rows) > _FEW_NUMBERS or self.is_empty:
            return self.inequalities
        inside = primitive((1, *(self.interior_point or ())))
        flat = {row for row in self.rows if not dot(row, inside)}
        if flat == set(map(negated, flat)):
            return self.inequalities
        solved = descriptions.solved_equations(list(flat))
        equations = [Inequality.of_row(row, names=self.names) for row in solved]
        return [*equations, *(each for each in self.inequalities if each.row not in flat)]

    def to_json(self) -> Json:
        """The inequalities, and the generators too where they are few."""
        data: Json = {
            "ambient_dimension": self.ambient_dimension,
            "dimension": self.dimension,
            "inequalities": [inequality.to_json() for inequality in self.inequalities],
        }
        if self.is_small:
            for key in ("vertices", "rays", "lines"):
                data[key] = [format_numbers(vector) for vector in getattr(self, key)]
        return data
