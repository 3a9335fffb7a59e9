"""A continuous function given by affine pieces, as a maximum of minima of affine maps.

For pieces i and j, let h be an affine map that is at least the function on piece i and at most the
function on piece j. The minimum of such maps over all j equals the function on piece i and exceeds
it nowhere, so the maximum of those minima is the function. By the sandwich theorem such an h exists
whenever the function is Lipschitz, as every ReLU network is. It is mostly some piece's own map.
"""

from collections.abc import Sequence
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from exactnn.base.budget import check_time
from exactnn.exact.linear import dot, primitive
from exactnn.exact.rationals import Vector
from exactnn.geometry.homogeneous import Row, members, negated, unit
from exactnn.geometry.sets import Polyhedron
from exactnn.geometry.unions.sides import Sides
from exactnn.lp.rows import maximize_rows


class Clash(NamedTuple):
    """Two pieces that no Lipschitz function joins."""

    first: int
    second: int
    point: Vector | None
    """A common point of their closures at which their maps differ, if there is one."""


class _Map(NamedTuple):
    form: Vector
    above: int
    below: int
    """The bitsets of the pieces on which it is at least the function, and at most."""


def max_of_minima(
    pieces: Sequence[Polyhedron], forms: Sequence[Vector]
) -> list[list[Vector]] | Clash:
    """The terms of each minimum, for a form (constant, *weights) on each nonempty piece."""
    graphs = Sides(list(map(_graph, pieces, forms)))

    def compared(form: Vector) -> _Map:
        row = primitive((*form, -1))
        return _Map(form, graphs.holding(row), graphs.holding(negated(row)))

    maps = list(map(compared, dict.fromkeys(forms)))
    everywhere = (1 << len(pieces)) - 1
    minima: dict[int, list[_Map]] = {}
    """By the bitset of the pieces on which each equals the function."""
    unmet = everywhere
    while unmet:
        index = next(members(unmet))
        usable = [each for each in maps if each.above >> index & 1]
        while missed := everywhere & ~reduce(or_, (each.below for each in usable)):
            other = next(members(missed))
            between = _sandwiched(pieces[index], forms[index], pieces[other], forms[other])
            if between is None:
                return _clash(pieces, forms, *sorted((index, other)))
            maps.append(compared(between))
            usable.append(maps[-1])
        terms = [usable[k] for k in _small_cover([each.below for each in usable])]
        met = reduce(and_, (each.above for each in terms))
        minima[met], unmet = terms, unmet & ~met
    found = list(minima.values())
    return [[each.form for each in found[k]] for k in _small_cover(list(minima))]


def _graph(piece: Polyhedron, form: Vector) -> Polyhedron:
    """The closure of the form's graph over a piece."""
    row = primitive((*form, -1))
    rows = [row, negated(row), *((*each, 0) for each in piece.rows)]
    return Polyhedron.of_rows(rows, piece.ambient_dimension + 1)


def _small_cover(sets: Sequence[int]) -> list[int]:
    """The places of some bitsets with the same union as all, chosen greedily."""
    chosen, left = [], reduce(or_, sets)
    while left:
        check_time()
        gains = [(each & left).bit_count() for each in sets]
        chosen.append(gains.index(max(gains)))
        left &= ~sets[chosen[-1]]
    return sorted(chosen)


def _sandwiched(first: Polyhedron, low: Vector, second: Polyhedron, high: Vector) -> Vector | None:
    """A form that is at least ``low`` on the first piece, and at most ``high`` on the second.

    By Farkas' lemma, ``high - low`` must be a nonnegative combination of the pieces' rows and 1.
    """
    rows: list[Row] = [*first.rows, *second.rows, unit(0, len(low))]
    signs = [negated(unit(k, len(rows) + 1)) for k in range(len(rows))]
    sums = [(*column, top - bottom) for column, bottom, top in zip(zip(*rows), low, high)]
    found = maximize_rows(
        [-1] * len(first.rows) + [0] * (1 + len(second.rows)), [*signs, *sums], len(sums)
    )
    if found.status != "optimal":
        return None
    shares = found.point[: len(first.rows)]
    return tuple(entry + dot(shares, column) for entry, column in zip(low, zip(*rows)))


def _clash(pieces: Sequence[Polyhedron], forms: Sequence[Vector], first: int, second: int) -> Clash:
    common = pieces[first].closure & pieces[second].closure
    gap = primitive([a - b for a, b in zip(forms[first], forms[second])])
    points = (common.cut([row], 1).interior_point for row in (gap, negated(gap)))
    return Clash(first, second, next((point for point in points if point is not None), None))
