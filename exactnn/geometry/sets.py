"""The public sets: polyhedra, boxes, and finite unions of polyhedra.

Operations on each of the three give the others, so they share this module. The algorithms are in
``system``, ``box`` and ``unions``. Those on cell complexes need scipy, so are imported on use.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import FrozenInstanceError
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from exactnn.base.arguments import check_same_places
from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, Unsupported
from exactnn.base.files import located
from exactnn.base.like import MatrixLike, PointLike, RangesLike, VectorLike
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.base.result import Json, Result, plain
from exactnn.exact.intervals import format_ends
from exactnn.exact.linear import dot, primitive
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats
from exactnn.geometry import descriptions
from exactnn.geometry.box import Bound, BoxSystem, finite_bounds, read_bounds
from exactnn.geometry.homogeneous import Row, negated, unit
from exactnn.geometry.inequality import Inequality, Names, first_names, read_axis_names, read_point
from exactnn.geometry.plane import convex_shape, require_plane
from exactnn.geometry.system import System, irredundant_rows
from exactnn.geometry.unions import algebra
from exactnn.geometry.volume import exact_sum

if TYPE_CHECKING:
    from shapely import Geometry

    from exactnn.geometry.unions.marked import Marked
    from exactnn.geometry.unions.outline import Outline

_PRINTED_PIECES = 8
_CACHED_WITH_NAMES = {"inequalities", "facets", "closure", "simplified", "bounding_box", "in_chart"}


class Polyhedron(System, Result):
    """The points that meet finitely many linear inequalities, some of which may be strict.

    It may be empty, of lower dimension, unbounded or not closed. Each property is exact, and is
    computed when first asked for. ``|``, ``&``, ``-``, ``^``, ``~``, ``<=``, ``==`` and ``in``
    treat it as a set of points, however it is described. It is true unless it is empty.

    Parameters
    ----------
    inequalities : iterable of Inequality
        The conditions that all its points meet.
    ambient_dimension : int, optional
        The number of axes. It is needed only if there are no inequalities.

    See Also
    --------
    Polyhedron.from_matrices, Polyhedron.from_vertices, Box, PolyhedralSet

    Examples
    --------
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
    def space(dimension: int) -> Polyhedron:
        """All of the space with this ``dimension``."""
        return Polyhedron([], dimension)

    @staticmethod
    def nothing(dimension: int) -> Polyhedron:
        """The empty set, in the space with this ``dimension``."""
        dimension = descriptions.checked_dimension(dimension)
        return Polyhedron.of_rows([negated(unit(0, dimension + 1))], dimension)

    @staticmethod
    @public
    def from_matrices(
        A: MatrixLike = (),
        b: VectorLike = (),
        A_eq: MatrixLike = (),
        b_eq: VectorLike = (),
        *,
        strict: bool | Sequence[bool] | Sequence[int] = False,
        floats: Floats = "auto",
    ) -> Polyhedron:
        """The set where ``A x <= b`` and ``A_eq x == b_eq``. No variable is taken to be positive.

        Parameters
        ----------
        A, b : MatrixLike, VectorLike
            The inequalities, one to a row.
        A_eq, b_eq : MatrixLike, VectorLike
            The equations.
        strict : bool or sequence
            Which rows of A have ``<``: True for all, a flag for each, or their indices.
        floats
        """
        return Polyhedron(*descriptions.of_matrices(A, b, A_eq, b_eq, strict, floats))

    @staticmethod
    @public
    def from_vertices(
        vertices: MatrixLike,
        rays: MatrixLike = (),
        lines: MatrixLike = (),
        *,
        floats: Floats = "auto",
    ) -> Polyhedron:
        """The convex hull of the points, plus the cone of the rays and the span of the lines.

        Parameters
        ----------
        vertices : MatrixLike
            Points, one to a row. They need not all be vertices of the hull.
        rays, lines : MatrixLike
            Directions in which the set is unbounded one way, and both ways.
        floats

        Examples
        --------
        >>> Polyhedron.from_vertices([(0, 0), (2, 2), (1, 1)]).dimension
        1
        """
        generators, dimension = descriptions.read_generators(vertices, rays, lines, floats)
        if not generators.points:
            return Polyhedron.nothing(dimension)
        return Polyhedron.of_rows(descriptions.hull_rows(generators), dimension)

    def with_names(self, names: Iterable[str] | None) -> Self:
        """The same set, which prints with these names for its axes, as do the sets made from it.

        A set that comes from a network has the names of its inputs. With None, the axes print as x,
        y, z, or from four on as x1, x2, .... Operations match axes by position, never by name.

        >>> Polyhedron.from_matrices([[1, -1]], [0]).with_names(["cost", "price"])
        {cost - price <= 0}
        """
        if (
            names is self.names
            or (read := read_axis_names(names, self.ambient_dimension)) == self.names
        ):
            return self
        named, given = object.__new__(type(self)), vars(self).get("inequalities")
        vars(named).update({k: v for k, v in vars(self).items() if k not in _CACHED_WITH_NAMES})
        vars(named)["names"] = read
        if given is not None:  # They keep the scale in which they were written.
            vars(named)["inequalities"] = tuple(each.with_names(read) for each in given)
        return named

    @cached_property
    def in_chart(self) -> Polyhedron:
        """The same set in the coordinates of ``chart``, where it has full dimension."""
        if self.chart is None:
            return self
        rows = [self.chart.restrict(row) for row in self.rows]
        whole = Polyhedron.of_rows(rows, len(self.chart.basis), self.strict)
        return whole.keeping([k for k, row in enumerate(rows) if any(row[1:])])

    @cached_property
    def bounding_box(self) -> Box:
        """The smallest closed box that holds the set."""
        dimension = self.ambient_dimension
        if self.is_empty:
            return Box([(1, 0)] * dimension)
        axes = [unit(k + 1, dimension + 1) for k in range(dimension)]
        return Box([self.extent(axis) for axis in axes]).with_names(self.names)

    @cached_property
    def simplified(self) -> Polyhedron:
        """The same set with no inequality that follows from the others."""
        if self.is_empty:
            return Polyhedron.nothing(self.ambient_dimension)
        return self.keeping(irredundant_rows(self), vars(self).get("generators"))

    @cached_property
    def facets(self) -> tuple[Inequality, ...]:
        """One inequality for each facet of the closure, within the affine hull."""
        if self.interior_point is None:
            return ()
        inside = primitive((1, *self.interior_point))
        return tuple(each for each in self.closure.simplified.inequalities if dot(each.row, inside))

    def intersection(self, other: Polyhedron | Inequality) -> Polyhedron:
        """The points that are in the ``other`` set too, as ``&`` gives them."""
        other = self._alike(other)
        return self.cut(other.rows, other.strict).with_names(self.names or other.names)

    def issubset(self, other: Polyhedron | Inequality) -> bool:
        """Whether every point is in the ``other`` set, as ``<=`` tells."""
        other = self._alike(other)
        return all(
            self.cut([negated(row)], ~other.strict >> k & 1).is_empty
            for k, row in enumerate(other.rows)
        )

    def _alike(self, other: Polyhedron | Inequality) -> Polyhedron:
        if isinstance(other, Inequality):
            other = Polyhedron([other])
        descriptions.require_alike(self, other, Polyhedron)
        return other

    def __and__(self, other: object) -> Polyhedron:
        convex = isinstance(other, Polyhedron | Inequality)
        return self.intersection(other) if convex else NotImplemented  # type: ignore[arg-type]

    def __or__(self, other: SetLike) -> PolyhedralSet:
        return as_set(self) | other

    def __sub__(self, other: SetLike) -> PolyhedralSet:
        return as_set(self) - other

    def __xor__(self, other: SetLike) -> PolyhedralSet:
        return as_set(self) ^ other

    def __invert__(self) -> PolyhedralSet:
        return ~as_set(self)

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

    def to_shapely(self, window: DomainLike = None) -> Geometry:
        """The closure as a Polygon, LineString or Point, rounded to floats.

        An unbounded set needs a ``window``: a bounded Polyhedron, or the ranges of a Box.
        """
        require_plane(self.ambient_dimension, "to_shapely")
        seen = self if window is None else self.intersection(as_polyhedron(window, "the window"))
        if not seen.is_bounded:
            raise Unsupported("the set is unbounded: give a bounded window, such as a Box")
        return convex_shape(seen.generators.points)

    def __str__(self) -> str:
        if not self.rows:
            return f"all of R^{self.ambient_dimension}"
        return "{" + ", ".join(descriptions.conditions(descriptions.with_equations(self))) + "}"

    def _printed_formulas(self) -> list[str]:
        return [text] if (text := str(self)).startswith("{") else []

    def to_json(self) -> Json:
        """The inequalities, and the generators too where they are few."""
        keys = ["ambient_dimension", "dimension", "inequalities"]
        keys += ["vertices", "rays", "lines"] if self.is_small else []
        return {key: plain(getattr(self, key)) for key in keys}


DomainLike: TypeAlias = Polyhedron | RangesLike | None
"""A polyhedron, the ranges of a box, or None for all of space."""


@public
class Box(BoxSystem, Polyhedron):
    """The Polyhedron of the points with ``low <= x <= high`` on each axis.

    Parameters
    ----------
    ranges : RangesLike
        A pair (low, high) for each axis. None or an infinite float is no bound. Equal ends fix an
        axis, and ``low > high`` makes the box empty.
    floats

    Attributes
    ----------
    lows, highs : tuple of Fraction or None
        The ends of each range.

    Examples
    --------
    >>> box = Box([(-4, 4), (0, None), ("1/2", 0.5)])
    >>> box
    [-4, 4] x [0, inf) x [1/2, 1/2]
    >>> box.dimension, box.is_bounded
    (2, False)
    """

    of_rows = Polyhedron.of_rows  # type: ignore[assignment]  # What is cut from a box is no box.

    @public
    def __init__(self, ranges: RangesLike, *, floats: Floats = "auto") -> None:
        bounds = read_bounds(ranges, floats)
        lows, highs = tuple(bounds[::2]), tuple(bounds[1::2])
        vars(self).update(lows=lows, highs=highs, ambient_dimension=len(lows), strict=0)

    @staticmethod
    def of_bounds(lows: Sequence[Bound], highs: Sequence[Bound]) -> Box:
        """From ``lows`` and ``highs`` that are Fractions or None, which is not checked."""
        box = Box.__new__(Box)
        lows, highs = tuple(lows), tuple(highs)
        vars(box).update(lows=lows, highs=highs, ambient_dimension=len(lows), strict=0)
        return box

    @cached_property
    def in_chart(self) -> Box:
        """The box without its fixed axes."""
        if self.dimension in (-1, self.ambient_dimension):
            return self
        return Box([(self.lows[axis], self.highs[axis]) for axis in self._free_axes])

    @property
    def bounding_box(self) -> Box:
        return self

    @cached_property
    def simplified(self) -> Polyhedron:
        """The box itself, unless it is empty."""
        return Polyhedron.nothing(self.ambient_dimension) if self.is_empty else self

    def intersection(self, other: Polyhedron | Inequality) -> Polyhedron:
        if not isinstance(other := self._alike(other), Box):
            return super().intersection(other)
        lows = [max(finite_bounds(pair), default=None) for pair in zip(self.lows, other.lows)]
        highs = [min(finite_bounds(pair), default=None) for pair in zip(self.highs, other.highs)]
        return Box.of_bounds(lows, highs).with_names(self.names or other.names)

    def issubset(self, other: Polyhedron | Inequality) -> bool:
        other = self._alike(other)
        if self.is_empty:
            return True
        if isinstance(other, Box):
            return self.intersection(other).bounding_box.ranges == self.ranges
        for index, row in enumerate(other.rows):
            deepest = self._supremum(negated(row))
            if deepest is None or deepest > 0 or (deepest == 0 and other.strict >> index & 1):
                return False
        return True

    def __str__(self) -> str:
        sides = list(map(format_ends, self.lows, self.highs))
        if len(sides) > 2 and len(set(sides)) == 1:
            return f"{sides[0]}^{len(sides)}"
        return " x ".join(sides) or super().__str__()


class PolyhedralSet(Result):
    """The union of finitely many polyhedra, which may overlap, differ in dimension or lack faces.

    ``|``, ``&``, ``-``, ``^``, ``~``, ``<=``, ``==`` and ``in`` are exact operations on sets of
    points, and keep open and closed apart. It is true unless it is empty. Each property is computed
    when first asked for. Operations go piece by piece, and suit up to some thousands of pieces.

    Parameters
    ----------
    pieces : iterable of Polyhedron, Inequality or PolyhedralSet
        The sets to unite.
    ambient_dimension : int, optional
        The number of axes. It is needed only if there are no pieces.

    See Also
    --------
    PolyhedralSet.from_polygon, level_set

    Examples
    --------
    >>> frame = Box([(0, 3), (0, 3)]) - Box([(1, 2), (1, 2)])
    >>> frame.volume, frame.betti, (1, 1) in frame, frame == frame.closure
    (Fraction(8, 1), (1, 1), False, False)
    """

    ambient_dimension: int
    names: Names = None
    """What the axes are called in print, in every piece too."""
    _overlapping = True
    """False where no two pieces share any volume."""
    _JSON = ("ambient_dimension", "pieces")

    def __init__(self, pieces: Iterable[SetLike], ambient_dimension: int | None = None) -> None:
        given = list(map(as_set, pieces if isinstance(pieces, Iterable) else [pieces]))
        if ambient_dimension is None and not given:
            raise InputError("with no pieces, give the ambient dimension")
        dimension = given[0].ambient_dimension if ambient_dimension is None else ambient_dimension
        vars(self)["ambient_dimension"] = descriptions.checked_dimension(dimension)
        for each in given:
            descriptions.require_alike(self, each, PolyhedralSet)
        names = first_names(given)
        named = tuple(piece.with_names(names) for each in given for piece in each.pieces)
        vars(self).update(pieces=named, names=names)

    @staticmethod
    def of_pieces(
        pieces: Iterable[Polyhedron], dimension: int, overlapping: bool, names: Names = None
    ) -> PolyhedralSet:
        """From nonempty ``pieces`` with ``dimension`` axes and these ``names``, unchecked.

        ``overlapping`` may be False only if no two of them share any volume.
        """
        result = PolyhedralSet.__new__(PolyhedralSet)
        kept = algebra.collected(pieces)
        if names := names or first_names(kept):
            kept = tuple(piece.with_names(names) for piece in kept)
        vars(result).update(
            pieces=kept, ambient_dimension=dimension, _overlapping=overlapping, names=names
        )
        return result

    @staticmethod
    @public
    def from_polygon(
        shell: MatrixLike | Geometry,
        holes: Iterable[MatrixLike] = (),
        *,
        closed: bool = True,
        floats: Floats = "auto",
    ) -> PolyhedralSet:
        """A polygon that need not be convex, with all of its edges or with none.

        Parameters
        ----------
        shell : MatrixLike, or a shapely Polygon or MultiPolygon
            The vertices in either direction. A ring may touch itself, but not cross itself.
        holes : iterable of MatrixLike
            The vertices of each hole. A shapely polygon brings its own.
        closed : bool
            Whether the edges belong to the set.
        floats

        Examples
        --------
        >>> PolyhedralSet.from_polygon([(0, 0), (2, 0), (1, 1), (2, 2), (0, 2)]).volume
        Fraction(3, 1)
        """
        from exactnn.geometry.unions.marked import convex_pieces, marked_cells
        from exactnn.geometry.unions.polygons import polygon_cells, read_polygons

        found, inside = polygon_cells(read_polygons(shell, holes, floats), closed)
        pieces = convex_pieces(Polyhedron, found, inside)
        result = PolyhedralSet.of_pieces(pieces, 2, overlapping=False)
        vars(result)["_marked"] = marked_cells(found, inside)
        return result

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    def with_names(self, names: Iterable[str]) -> PolyhedralSet:
        """The same set, which prints with these names for its axes, as do the sets made from it."""
        read = read_axis_names(names, self.ambient_dimension)
        return PolyhedralSet.of_pieces(self.pieces, self.ambient_dimension, self._overlapping, read)

    def _made_of(
        self, pieces: Iterable[Polyhedron], overlapping: bool, *others: PolyhedralSet
    ) -> PolyhedralSet:
        """The result of an operation on this set and any others."""
        names = first_names([self, *others])
        return PolyhedralSet.of_pieces(pieces, self.ambient_dimension, overlapping, names)

    @cached_property
    def pieces(self) -> tuple[Polyhedron, ...]:
        """Polyhedra, none of them empty, whose union is the set."""
        return algebra.collected(piece.with_names(self.names) for piece in self._find_pieces())

    def _find_pieces(self) -> Iterable[Polyhedron]:
        """For subclasses that compute their pieces only when these are asked for."""
        return ()

    @cached_property
    def _marked(self) -> Marked:
        from exactnn.geometry.unions.marked import marked_union

        with self._watch("faces") as budget:
            return marked_union(self.pieces, self.ambient_dimension, budget)

    def _watch(self, label: str) -> AbstractContextManager[Budget]:
        """The budget for computing one property. Only subclasses have a timeout."""
        return nullcontext(Budget())

    @property
    def is_empty(self) -> bool:
        """Whether it has no point."""
        return not self.pieces

    @property
    def point(self) -> Vector | None:
        """Some point of the set, inside a piece of the highest dimension; None if there is none."""
        best = max(self.pieces, key=lambda piece: piece.dimension, default=None)
        return None if best is None else best.interior_point

    @property
    def dimension(self) -> int:
        """The highest dimension of any piece; -1 if the set is empty."""
        return max((piece.dimension for piece in self.pieces), default=-1)

    @property
    def is_bounded(self) -> bool:
        """Whether it lies within some box."""
        return all(piece.is_bounded for piece in self.pieces)

    @cached_property
    def bounding_box(self) -> Box:
        """The smallest closed box that holds the set."""
        pieces = self.pieces or [Polyhedron.nothing(self.ambient_dimension)]
        ranges = []
        for axis in zip(*(piece.bounding_box.ranges for piece in pieces)):
            ends = zip(zip(*axis), (min, max))
            ranges.append([None if None in bounds else outer(bounds) for bounds, outer in ends])
        return Box(ranges).with_names(self.names)

    @cached_property
    def volume(self) -> Fraction | float:
        """The volume in the ambient space, which may be ``math.inf``."""
        solid = [piece for piece in self.pieces if piece.dimension == self.ambient_dimension]
        if not all(piece.is_bounded for piece in solid):
            return math.inf
        parts = algebra.disjoint([piece.closure for piece in solid]) if self._overlapping else solid
        return exact_sum(part.volume for part in parts)

    @cached_property
    def components(self) -> tuple[PolyhedralSet, ...]:
        """The connected components. Parts that touch only outside the set are not connected."""
        from exactnn.geometry.unions.shape import connected_parts

        with self._watch("components") as budget:
            parts = connected_parts(self.pieces, budget)
        return tuple(self._made_of(part, self._overlapping) for part in parts)

    @cached_property
    def betti(self) -> tuple[int, ...]:
        """The Betti numbers over the rationals: components, loops, cavities, up to degree d - 1.

        They are those of the set itself: an open disc, a halfplane and a point all have (1, 0).
        """
        length = max(self.ambient_dimension, 1)
        with self._watch("Betti numbers") as budget:
            return (*self._find_betti(budget), *[0] * length)[:length]

    def _find_betti(self, budget: Budget) -> list[int]:
        from exactnn.geometry.topology.homology import betti_numbers
        from exactnn.geometry.unions.shape import betti_in_many_dimensions

        if len(self.pieces) < 2:
            return [len(self.pieces)]
        if self.ambient_dimension > 3:
            return betti_in_many_dimensions(self.pieces, budget)
        return betti_numbers(self._marked.cells, self._marked.inside, budget)

    @property
    def euler_characteristic(self) -> int:
        """The alternating sum of the Betti numbers, so 1 for any convex set that is not empty."""
        return sum(self.betti[::2]) - sum(self.betti[1::2])

    @cached_property
    def closure(self) -> PolyhedralSet:
        """The smallest closed set that holds this one."""
        return self._made_of((piece.closure for piece in self.pieces), self._overlapping)

    @cached_property
    def simplified(self) -> PolyhedralSet:
        """The same set in few pieces, which may overlap. More than 600 pieces are not merged."""
        from exactnn.geometry.unions.merging import merged

        with self._watch("pieces"):
            return self._made_of(merged(self.pieces), True)

    @cached_property
    def interior(self) -> PolyhedralSet:
        """The interior in the ambient space."""
        return self - (~self).closure

    def union(self, other: SetLike) -> PolyhedralSet:
        """The points in this set or the ``other``, as ``|`` gives them."""
        return PolyhedralSet([self, other])

    def intersection(self, other: SetLike) -> PolyhedralSet:
        """The points that are in the ``other`` set too, as ``&`` gives them."""
        other = self._alike(other)
        common = algebra.intersection(self.pieces, other.pieces)
        return self._made_of(common, self._overlapping or other._overlapping, other)

    def difference(self, other: SetLike) -> PolyhedralSet:
        """The points that are not in the ``other`` set, as ``-`` gives them."""
        other = self._alike(other)
        left = algebra.difference(self.pieces, other.pieces)
        return self._made_of(left, self._overlapping, other)

    def symmetric_difference(self, other: SetLike) -> PolyhedralSet:
        """The points in just one of this set and the ``other``. Its ``point`` tells them apart."""
        parts = self.difference(other), self._alike(other).difference(self)
        overlapping = any(part._overlapping for part in parts)
        return self._made_of(parts[0].pieces + parts[1].pieces, overlapping, *parts)

    def issubset(self, other: SetLike) -> bool:
        """Whether every point is in the ``other`` set, as ``<=`` tells."""
        return next(algebra.difference(self.pieces, self._alike(other).pieces), None) is None

    __or__ = __ror__ = union
    __xor__ = __rxor__ = symmetric_difference
    __sub__ = difference
    __le__ = issubset

    def __and__(self, other: SetLike) -> PolyhedralSet:
        return self.intersection(other)

    __rand__ = __and__

    def __rsub__(self, other: SetLike) -> PolyhedralSet:
        return as_set(other).difference(self)

    def __ge__(self, other: SetLike) -> bool:
        return as_set(other).issubset(self)

    def __invert__(self) -> PolyhedralSet:
        return as_set(Polyhedron.space(self.ambient_dimension)).difference(self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, PolyhedralSet | Polyhedron):
            return descriptions.unequal_kind(other)
        return self.ambient_dimension == other.ambient_dimension and self <= other <= self

    def __hash__(self) -> int:
        return hash((self.ambient_dimension, self.dimension))

    def _alike(self, other: SetLike) -> PolyhedralSet:
        result = as_set(other)
        descriptions.require_alike(self, result, PolyhedralSet)
        return result

    def holds(self, point: Row) -> bool:
        """Whether it has a ``point`` given as homogeneous integers. ``in`` takes any point."""
        return any(piece.holds(point) for piece in self.pieces)

    def __bool__(self) -> bool:
        return not self.is_empty

    def __contains__(self, point: PointLike) -> bool:
        return self.holds(read_point(point, self.ambient_dimension))

    def outline(self, window: DomainLike = None) -> Outline:
        """The exact rings, segments and points of a set in the plane, each marked in or out.

        An unbounded set needs a ``window``: a bounded Polyhedron, or the ranges of a Box.
        """
        from exactnn.geometry.unions.outline import Outline
        from exactnn.geometry.unions.tracing import trace

        require_plane(self.ambient_dimension, "an outline")
        if window is not None:
            return self.intersection(as_polyhedron(window, "the window")).outline()
        if not self.is_bounded:
            raise Unsupported("the set is unbounded: give a bounded window, such as a Box")
        with self._watch("outline") as budget:
            return Outline((), (), (), (), ()) if self.is_empty else trace(self._marked, budget)

    def to_shapely(self, window: DomainLike = None) -> Geometry:
        """The closure of a set in the plane as one valid geometry, within any ``window``.

        The union is exact and rounding comes last, so there are no cracks. An area too thin for
        floats is left out, and a vertex past their range raises `LimitError`.
        """
        return self.outline(window).to_shapely()

    def __str__(self) -> str:
        if not self.pieces:
            return f"the empty set in R^{self.ambient_dimension}"
        shown = [str(piece.simplified) for piece in self.pieces[:_PRINTED_PIECES]]
        more = len(self.pieces) - len(shown)
        return "\nor ".join([*shown, f"{more:,} more pieces"] if more else shown)


SetLike: TypeAlias = PolyhedralSet | Polyhedron | Inequality


def as_set(given: Any) -> PolyhedralSet:
    """A user's SetLike as a PolyhedralSet."""
    if isinstance(given, PolyhedralSet):
        return given
    piece = Polyhedron([given]) if isinstance(given, Inequality) else given
    if not isinstance(piece, Polyhedron):
        raise InputError(
            f"{excerpt(given)} is not a Polyhedron or a PolyhedralSet: "
            "for a polygon use PolyhedralSet.from_polygon"
        )
    pieces = [] if piece.is_empty else [piece]
    return PolyhedralSet.of_pieces(pieces, piece.ambient_dimension, False, piece.names)


def as_polyhedron(given: Any, name: str, floats: Floats = "auto") -> Polyhedron:
    """A Polyhedron as it is, or a list of ranges as a Box."""
    if isinstance(given, Polyhedron):
        return given
    with located(name):
        return Box(given, floats=floats)


def read_domain(domain: Any, input_names: Sequence[str], floats: Floats = "auto") -> Polyhedron:
    """A user's domain: a Polyhedron, the ranges of a Box, or None for all of space.

    Its axes take the inputs' names, and so do those of every set that is cut from it.
    """
    count = len(input_names)
    polyhedron = (
        Polyhedron.space(count) if domain is None else as_polyhedron(domain, "the domain", floats)
    )
    if polyhedron.ambient_dimension != count:
        raise InputError(
            f"the network has {count} inputs, "
            f"but the domain has {polyhedron.ambient_dimension} coordinates"
        )
    remedy = "put the domain's axes in that order, or pass domain.with_names(None)"
    check_same_places(polyhedron.names or (), input_names, remedy)
    return polyhedron.with_names(input_names)
