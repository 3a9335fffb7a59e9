"""Intersections, differences and contacts of lists of polyhedra that are not empty."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import LimitError
from exactnn.exact.linear import dot
from exactnn.exact.rationals import nearest_float
from exactnn.geometry.homogeneous import Row, negated
from exactnn.geometry.system import System

Piece = TypeVar("Piece", bound=System)

MAX_PIECES = 500_000
"""The most convex pieces that an operation on sets may produce."""


def float_bounds(pieces: Sequence[System], dimension: int) -> np.ndarray:
    """Each piece's bounding box in floats. Rounding is monotone, so boxes that meet still do."""
    bounds = np.empty((len(pieces), 2, dimension))
    bounds[:, 0], bounds[:, 1] = -math.inf, math.inf
    for box, piece in zip(bounds, pieces):
        if piece.is_small:
            points, rays, lines = piece.generators
            corners = [[nearest_float(x, point[0]) for x in point[1:]] for point in points]
            box[:] = np.min(corners, axis=0), np.max(corners, axis=0)
            for direction in (*rays, *lines, *map(negated, lines)):
                box[0, [x < 0 for x in direction[1:]]] = -math.inf
                box[1, [x > 0 for x in direction[1:]]] = math.inf
    return bounds


def nearby(first: Sequence[System], second: Sequence[System]) -> Iterator[list[int]]:
    """For each of the first, the indices of those of the second whose closures it may meet."""
    if first:
        dimension = first[0].ambient_dimension
        theirs = float_bounds(second, dimension)
        lows, highs = theirs[:, 0].T.copy(), theirs[:, 1].T.copy()
        for low, high in (theirs if first is second else float_bounds(first, dimension))[..., None]:
            yield np.flatnonzero(((lows <= high) & (low <= highs)).all(axis=0)).tolist()


def intersection(first: Sequence[Piece], second: Sequence[Piece]) -> Iterator[Piece]:
    for piece, near in zip(first, nearby(first, second)):
        for index in near:
            if (common := _meet(piece, second[index])) is not None:
                yield common


def difference(first: Sequence[Piece], second: Sequence[Piece]) -> Iterator[Piece]:
    for piece, near in zip(first, nearby(first, second)):
        yield from _without(piece, [second[index] for index in near])


def disjoint(pieces: Sequence[Piece]) -> Iterator[Piece]:
    """The same union, by pieces that share no point."""
    for index, near in enumerate(nearby(pieces, pieces)):
        yield from _without(pieces[index], [pieces[other] for other in near if other < index])


def contacts(pieces: Sequence[System], budget: Budget) -> Iterator[tuple[int, int]]:
    """The pairs whose union is connected: one meets the closure of the other."""
    for index, near in enumerate(nearby(pieces, pieces)):
        budget.check()
        for other in near:
            a, b = pieces[index], pieces[other]
            if other < index and (
                _meet(a, b.closure) is not None or (a.strict and _meet(b, a.closure) is not None)
            ):
                yield index, other


def collected(pieces: Iterable[Piece]) -> tuple[Piece, ...]:
    found = []
    for piece in pieces:
        found.append(piece)
        if len(found) > MAX_PIECES:
            raise LimitError(f"the result is past the limit of {MAX_PIECES:,} convex pieces")
    return tuple(found)


def _may_meet(piece: System, row: Row, strict: int) -> bool:
    """False only if the row fails all over the piece."""
    if not piece.is_small:
        return True
    points, rays, lines = piece.generators
    for point in points:
        if dot(row, point) >= strict:
            return True
    return any(dot(row, ray) > 0 for ray in rays) or any(dot(row, line) for line in lines)


def _conditions(piece: System) -> list[tuple[Row, int]]:
    return [(row, piece.strict >> index & 1) for index, row in enumerate(piece.rows)]


def _meet(piece: Piece, other: Piece) -> Piece | None:
    """The intersection, or None if it is empty. Rows that plainly cut nothing are left out."""
    conditions = _conditions(other)
    if not all(_may_meet(piece, row, strict) for row, strict in conditions):
        return None
    cuts = [
        (row, strict) for row, strict in conditions if _may_meet(piece, negated(row), 1 - strict)
    ]
    strict = sum(strict << index for index, (_, strict) in enumerate(cuts))
    common = piece.cut([row for row, _ in cuts], strict) if cuts else piece
    return None if common.is_empty else common


def _without(piece: Piece, holes: list[Piece]) -> Iterator[Piece]:
    """Subtract the holes: cut along the rows of one, and go on in each part that lies outside."""
    pending = [(piece, holes)]
    while pending:
        part, holes = pending.pop()
        # Holes from the middle of the list tend to halve it.
        while holes and _meet(part, holes[len(holes) // 2]) is None:
            holes.pop(len(holes) // 2)
        if not holes:
            yield part
            continue
        for row, strict in _conditions(holes.pop(len(holes) // 2)):
            beyond = negated(row), 1 - strict
            if _may_meet(part, *beyond) and (outside := part.cut([beyond[0]], beyond[1])):
                pending.append((outside, [hole for hole in holes if _may_meet(hole, *beyond)]))
                part = part.cut([row], strict)
                holes = [hole for hole in holes if _may_meet(hole, row, strict)]
