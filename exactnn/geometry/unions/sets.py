"""Finite unions of polyhedra, with open and closed kept apart."""

import math
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import FrozenInstanceError
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats
from exactnn.geometry.box import Box, as_polyhedron
from exactnn.geometry.descriptions import checked_dimension, require_alike, unequal_kind
from exactnn.geometry.homogeneous import Row
from exactnn.geometry.inequality import Inequality, Names, first_names, read_axis_names, read_point
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.geometry.rounding import require_plane
from exactnn.geometry.unions import algebra
from exactnn.geometry.unions.outline import Outline
from exactnn.geometry.volume import exact_sum

if TYPE_CHECKING:  # The modules on cells import scipy, so they are imported where they are used.
    from exactnn.geometry.unions.marked import Marked

_PRINTED_PIECES = 8


class PolyhedralSet(Result):
    """The union of finitely many polyhedra, which may overlap, be flat, or lack some faces.

    ``|``, ``&``, ``-``, ``^``, ``~``, ``<=`` and ``==`` are exact operations on sets of points.

    >>> frame = Box([(0, 3), (0, 3)]) - Box([(1, 2), (1, 2)])
    >>> frame.volume, frame.betti, (1, 1) in frame, frame == frame.closure
    (Fraction(8, 1), (1, 1), False, False)
    """

    ambient_dimension: int
    names: Names = None
    """What the axes are called in print, in every piece too."""
    _overlapping = True
    """False where no two pieces share any volume."""

    def __init__(self, pieces: Iterable[Any], ambient_dimension: int | None = None) -> None:
        given = list(map(as_set, pieces if isinstance(pieces, Iterable) else [pieces]))
        if ambient_dimension is None and not given:
            raise InputError("with no pieces, give the ambient dimension")
        dimension = given[0].ambient_dimension if ambient_dimension is None else ambient_dimension
        vars(self)["ambient_dimension"] = checked_dimension(dimension)
        for each in given:
            require_alike(self, each, PolyhedralSet)
        names = first_names(given)
        pieces = tuple(piece.with_names(names) for each in given for piece in each.pieces)
        vars(self).update(pieces=pieces, names=names)

    @staticmethod
    def of_pieces(
        pieces: Iterable[Polyhedron], dimension: int, overlapping: bool, names: Names = None
    ) -> "PolyhedralSet":
        """From polyhedra that are known not to be empty."""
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
        shell: Any, holes: Any = (), *, closed: bool = True, floats: Floats = "auto"
    ) -> "PolyhedralSet":
        """A polygon that need not be convex, with all of its edges or with none.

        Give vertex lists in either direction, or a shapely Polygon or MultiPolygon. A ring may
        touch itself but not cross itself.

        >>> PolyhedralSet.from_polygon([(0, 0), (2, 0), (1, 1), (2, 2), (0, 2)]).volume
        Fraction(3, 1)
        """
        from exactnn.geometry.unions.marked import convex_pieces, marked_cells
        from exactnn.geometry.unions.polygons import polygon_cells, read_polygons

        found, inside = polygon_cells(read_polygons(shell, holes, floats), closed)
        result = PolyhedralSet.of_pieces(convex_pieces(found, inside), 2, overlapping=False)
        vars(result)["_marked"] = marked_cells(found, inside)
        return result

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    def with_names(self, names: Iterable[str]) -> "PolyhedralSet":
        """The same set, which prints with these names for its axes, as do the sets made from it."""
        read = read_axis_names(names, self.ambient_dimension)
        return PolyhedralSet.of_pieces(self.pieces, self.ambient_dimension, self._overlapping, read)

    def _made_of(
        self, pieces: Iterable[Polyhedron], overlapping: bool, *others: "PolyhedralSet"
    ) -> "PolyhedralSet":
        """The result of an operation on this set and any others."""
        names = first_names([self, *others])
        return PolyhedralSet.of_pieces(pieces, self.ambient_dimension, overlapping, names)

    @cached_property
    def pieces(self) -> tuple[Polyhedron, ...]:
        """Polyhedra, none of them empty, whose union is the set."""
        return algebra.collected(piece.with_names(self.names) for piece in self._find_pieces())

    def _find_pieces(self) -> Iterable[Polyhedron]:
        """For subclasses, whose pieces wait until they are asked for."""
        return ()

    @cached_property
    def _marked(self) -> "Marked":
        from exactnn.geometry.unions.marked import marked_union

        with self._watch("faces") as budget:
            return marked_union(self.pieces, self.ambient_dimension, budget)

    def _watch(self, label: str) -> AbstractContextManager[Budget]:
        """The clock for one property. A plain union has no time limit."""
        return nullcontext(Budget())

    @property
    def is_empty(self) -> bool:
        return not self.pieces

    @property
    def point(self) -> Vector | None:
        """Some point of the set, inside a piece of the highest dimension; None if there is none."""
        best = max(self.pieces, key=lambda piece: piece.dimension, default=None)
        return None if best is None else best.interior_point

    @property
    def dimension(self) -> int:
        """That of the part with the highest; -1 if the set is empty."""
        return max((piece.dimension for piece in self.pieces), default=-1)

    @property
    def is_bounded(self) -> bool:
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
    def components(self) -> "tuple[PolyhedralSet, ...]":
        """The connected parts. Two that touch only in points that the set lacks are apart."""
        from exactnn.geometry.unions.shape import connected_parts

        with self._watch("components") as budget:
            parts = connected_parts(self.pieces, budget)
        return tuple(self._made_of(part, self._overlapping) for part in parts)

    @cached_property
    def betti(self) -> tuple[int, ...]:
        """The ranks of the rational homology: parts, loops, cavities, and so on to degree d - 1."""
        length = max(self.ambient_dimension, 1)
        with self._watch("Betti numbers") as budget:
            return (*self._find_betti(budget), *[0] * length)[:length]

    def _find_betti(self, budget: Budget) -> list[int]:
        from exactnn.geometry.topology.betti import betti_numbers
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
    def closure(self) -> "PolyhedralSet":
        return self._made_of((piece.closure for piece in self.pieces), self._overlapping)

    @cached_property
    def interior(self) -> "PolyhedralSet":
        """The interior in the ambient space."""
        return self - (~self).closure

    def union(self, other: Any) -> "PolyhedralSet":
        return PolyhedralSet([self, other])

    def intersection(self, other: Any) -> "PolyhedralSet":
        other = self._alike(other)
        common = algebra.intersection(self.pieces, other.pieces)
        return self._made_of(common, self._overlapping or other._overlapping, other)

    def difference(self, other: Any) -> "PolyhedralSet":
        other = self._alike(other)
        left = algebra.difference(self.pieces, other.pieces)
        return self._made_of(left, self._overlapping, other)

    def symmetric_difference(self, other: Any) -> "PolyhedralSet":
        """The points in just one of the two. Its ``point`` shows where two sets differ."""
        parts = self.difference(other), self._alike(other).difference(self)
        overlapping = any(part._overlapping for part in parts)
        return self._made_of(parts[0].pieces + parts[1].pieces, overlapping, *parts)

    def issubset(self, other: Any) -> bool:
        return next(algebra.difference(self.pieces, self._alike(other).pieces), None) is None

    __or__ = __ror__ = union
    __xor__ = __rxor__ = symmetric_difference
    __sub__ = difference
    __le__ = issubset

    def __and__(self, other: Any) -> "PolyhedralSet":
        return self.intersection(other)

    __rand__ = __and__

    def __rsub__(self, other: Any) -> "PolyhedralSet":
        return as_set(other).difference(self)

    def __ge__(self, other: Any) -> bool:
        return as_set(other).issubset(self)

    def __invert__(self) -> "PolyhedralSet":
        return as_set(Polyhedron.space(self.ambient_dimension)).difference(self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, PolyhedralSet | Polyhedron):
            return unequal_kind(other)
        return self.ambient_dimension == other.ambient_dimension and self <= other <= self

    def __hash__(self) -> int:
        return hash((self.ambient_dimension, self.dimension))

    def _alike(self, other: Any) -> "PolyhedralSet":
        result = as_set(other)
        require_alike(self, result, PolyhedralSet)
        return result

    def holds(self, point: Row) -> bool:
        """Membership of a point in homogeneous integers."""
        return any(piece.holds(point) for piece in self.pieces)

    def __bool__(self) -> bool:
        return not self.is_empty

    def __contains__(self, point: Any) -> bool:
        return self.holds(read_point(point, self.ambient_dimension))

    def outline(self, window: Any = None) -> Outline:
        """The exact rings, segments and points of a set in the plane, each marked in or out.

        An unbounded set needs a ``window``: a bounded Polyhedron, or the ranges of a Box.
        """
        from exactnn.geometry.unions.tracing import trace

        require_plane(self.ambient_dimension, "an outline")
        if window is not None:
            return self.intersection(as_polyhedron(window, "the window")).outline()
        if not self.is_bounded:
            raise Unsupported("the set is unbounded: give a bounded window, such as a Box")
        with self._watch("outline") as budget:
            return Outline((), (), (), (), ()) if self.is_empty else trace(self._marked, budget)

    def to_shapely(self, window: Any = None) -> Any:
        """The closure as one valid geometry. The union is exact, and rounding comes last."""
        return self.outline(window).to_shapely()

    def __str__(self) -> str:
        if not self.pieces:
            return f"the empty set in R^{self.ambient_dimension}"
        shown = [str(piece.simplified) for piece in self.pieces[:_PRINTED_PIECES]]
        more = len(self.pieces) - len(shown)
        return "\nor ".join([*shown, f"{more:,} more pieces"] if more else shown)

    def to_json(self) -> Json:
        pieces = [piece.to_json() for piece in self.pieces]
        return {"ambient_dimension": self.ambient_dimension, "pieces": pieces}


def as_set(given: Any) -> PolyhedralSet:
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
