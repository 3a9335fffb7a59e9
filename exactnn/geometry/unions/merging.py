"""A union of polyhedra in few pieces, which may overlap.

The method is that of two-level logic minimization: a piece is expanded until it would leave the
set, the pieces that it then holds are dropped, and at the end so is any that the others cover.
"""

from collections.abc import Sequence
from functools import cache, reduce
from operator import and_, or_
from typing import Generic

from exactnn.base.budget import check_time
from exactnn.exact.linear import dot, primitive
from exactnn.geometry.homogeneous import Row, members, negated
from exactnn.geometry.system import System, irredundant_rows
from exactnn.geometry.unions.algebra import Piece, difference, nearby
from exactnn.geometry.unions.sides import Sides, has_few_generators

MOST_MERGED = 600
"""A set of more pieces is left as it is."""
_MOST_MERGED_BY_PROGRAMS = 16

_Halfspace = tuple[Row, bool]
"""A row, and whether it is strict."""


def merged(pieces: Sequence[Piece]) -> list[Piece]:
    """The union of nonempty pieces, in no more pieces and with no needless row.

    They are few, though not always the fewest.
    """
    are_listed = all(map(has_few_generators, pieces))
    if 1 < len(pieces) <= (MOST_MERGED if are_listed else _MOST_MERGED_BY_PROGRAMS):
        return _Merger(pieces).cover()
    return list(map(_irredundant, pieces))


def _irredundant(piece: Piece) -> Piece:
    check_time()
    return piece.keeping(irredundant_rows(piece), vars(piece).get("generators"))


def _halfspaces(piece: System) -> list[_Halfspace]:
    return [(primitive(row), bool(piece.strict >> k & 1)) for k, row in enumerate(piece.rows)]


def _cut(piece: Piece, halfspaces: Sequence[_Halfspace]) -> Piece:
    strict = sum(strict << k for k, (_, strict) in enumerate(halfspaces))
    return piece.cut([row for row, _ in halfspaces], strict)


class _Merger(Generic[Piece]):
    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._pieces = pieces = sorted(map(_irredundant, pieces), key=lambda p: -p.dimension)
        self._all, sides = (1 << len(pieces)) - 1, Sides(pieces)
        rows = dict.fromkeys(row for piece in pieces for row, _ in _halfspaces(piece))
        rows |= dict.fromkeys(map(negated, rows))
        self._holding = {
            (row, strict): held
            for row in sorted(rows, key=lambda row: (sum(map(bool, row[1:])), sum(map(abs, row))))
            for strict in (False, True)
            if (held := sides.holding(row, strict))
        }
        """For each halfspace on a piece's wall, the simplest first: the pieces that lie in it."""
        first = pieces[0]
        space = first.of_rows([], first.ambient_dimension, names=first.names)
        valid = [each for each, held in self._holding.items() if held == self._all]
        self._envelope = _irredundant(_cut(space, valid))
        self._gaps = list(difference([self._envelope], pieces))
        """The parts of the envelope that are outside the set."""
        self._gap_sides = Sides(self._gaps)
        self._excluded = cache(self._gaps_outside)

    def _gaps_outside(self, halfspace: _Halfspace) -> int:
        return self._gap_sides.holding(negated(halfspace[0]), not halfspace[1])

    def cover(self) -> list[Piece]:
        found, uncovered = [], self._all
        while uncovered:
            walls = self._expanded(next(members(uncovered)), uncovered)
            uncovered &= ~reduce(and_, (self._holding[wall] for wall in walls), self._all)
            found.append(_irredundant(_cut(self._envelope, walls)))
        return _without_covered(found)

    def _expanded(self, seed: int, wanted: int) -> list[_Halfspace]:
        """Halfspaces that hold one piece and many wanted ones, and leave nothing of the gaps."""
        holding, walls, kept = self._holding, [], self._all
        usable = [each for each, held in holding.items() if held >> seed & 1]
        part, unseen = self._envelope, (1 << len(self._gaps)) - 1
        while unseen:
            gap = next(members(unseen))
            if (point := self._common_point(part, gap)) is None:
                unseen ^= 1 << gap
                continue
            # The seed's own walls are usable, so some usable halfspace lacks the point.
            wall = max(
                (each for each in usable if dot(each[0], point) < each[1]),
                key=lambda each: (
                    (holding[each] & kept & wanted).bit_count(),
                    holding[each].bit_count(),
                ),
            )
            walls.append(wall)
            part, kept = _cut(part, [wall]), kept & holding[wall]
            unseen &= ~self._excluded(wall)
        for wall in sorted(walls, key=lambda each: holding[each].bit_count()):
            others = [each for each in walls if each != wall]
            if self._is_inside([*others, (negated(wall[0]), not wall[1])]):
                walls = others
        return walls

    def _is_inside(self, halfspaces: list[_Halfspace]) -> bool:
        """Whether the part of the envelope in these halfspaces lies in the set."""
        part = _cut(self._envelope, halfspaces)
        near = (1 << len(self._gaps)) - 1 & ~reduce(or_, map(self._excluded, halfspaces))
        return part.is_empty or all(self._common_point(part, gap) is None for gap in members(near))

    def _common_point(self, part: Piece, gap: int) -> Row | None:
        check_time()
        point = part.cut(self._gaps[gap].rows, self._gaps[gap].strict).interior_point
        return None if point is None else primitive((1, *point))


def _without_covered(pieces: list[Piece]) -> list[Piece]:
    kept = set(range(len(pieces)))
    for index, near in reversed(list(enumerate(nearby(pieces, pieces)))):
        check_time()
        others = [pieces[k] for k in near if k != index and k in kept]
        if next(difference([pieces[index]], others), None) is None:
            kept.remove(index)
    return [pieces[index] for index in sorted(kept)]
