"""The measures of a finite union of convex sets: dimension, volume and Betti numbers.

The algorithms on cell complexes need scipy, so are imported on use.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import FrozenInstanceError
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Generic

from exactnn.base.budget import Budget
from exactnn.base.like import PointLike
from exactnn.exact.rationals import Vector
from exactnn.geometry.homogeneous import Row
from exactnn.geometry.inequality import Names, read_point
from exactnn.geometry.unions import algebra
from exactnn.geometry.unions.algebra import Piece
from exactnn.geometry.volume import exact_sum

if TYPE_CHECKING:
    from exactnn.geometry.unions.marked import Marked


class Union(Generic[Piece]):
    """The base of PolyhedralSet: all that it computes, apart from other sets."""

    ambient_dimension: int
    names: Names = None
    """What the axes are called in print, in every piece too."""
    _overlapping = True
    """False where no two pieces share any volume."""

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        """Polyhedra, none of them empty, whose union is the set."""
        return algebra.collected(piece.with_names(self.names) for piece in self._find_pieces())

    def _find_pieces(self) -> Iterable[Piece]:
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
    def volume(self) -> Fraction | float:
        """The volume in the ambient space, which may be ``math.inf``."""
        solid = [piece for piece in self.pieces if piece.dimension == self.ambient_dimension]
        if not all(piece.is_bounded for piece in solid):
            return math.inf
        parts = algebra.disjoint([piece.closure for piece in solid]) if self._overlapping else solid
        return exact_sum(part.volume for part in parts)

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

    def holds(self, point: Row) -> bool:
        """Whether it has a ``point`` given as homogeneous integers. ``in`` takes any point."""
        return any(piece.holds(point) for piece in self.pieces)

    def __bool__(self) -> bool:
        return not self.is_empty

    def __contains__(self, point: PointLike) -> bool:
        return self.holds(read_point(point, self.ambient_dimension))
