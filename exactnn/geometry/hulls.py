"""Convex hulls: of given points, and of a set that tells its farthest point in any direction.

The rows that hold on a hull form a cone, whose extreme rays are the facets and whose lines are the
equations. Each generator of the hull is one condition on that cone.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import and_
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import check_time
from exactnn.exact.arithmetic import product
from exactnn.exact.linear import dot, primitive
from exactnn.exact.rationals import Rationals, narrowed
from exactnn.geometry.cone import Cone
from exactnn.geometry.homogeneous import (
    Generators,
    Row,
    in_order,
    members,
    negated,
    order_bits,
    transposed,
    unit,
)

Farthest = Callable[[np.ndarray], Sequence[Row]]
"""From integer directions, one to a row, to a homogeneous point that is farthest along each."""

_DIRECTIONS_AT_ONCE = 256


class Hull(NamedTuple):
    """A nonempty closed polyhedron."""

    rows: list[Row]
    """Each equation as two opposite rows, and then the facets."""
    cone: Cone | None
    """Its double description, unless it has lines."""


def hull_of(generators: Generators) -> Hull:
    """The hull of generators that need not be minimal. There must be a point."""
    return _read_off(_valid_rows(generators))


def hull_rows(generators: Generators) -> list[Row]:
    return _description(_valid_rows(generators))[0]


def grown_hull(
    farthest: Farthest, dimension: int, rays: Sequence[Row] = (), lines: Sequence[Row] = ()
) -> Hull:
    """Grow a hull from inside, until no facet has a point of the set beyond it.

    ``farthest`` must have finitely many answers. It is asked only for directions in which the
    ``rays`` and ``lines`` leave the set bounded.
    """
    first = farthest(np.zeros((1, dimension), np.int64))
    valid, confirmed = _valid_rows(Generators(list(first), list(rays), list(lines))), set[Row]()
    while asked := [row for row in _both_ways(valid.lines) + valid.rays if row not in confirmed]:
        beyond = set()
        for start in range(0, len(asked), _DIRECTIONS_AT_ONCE):
            check_time()
            rows = asked[start : start + _DIRECTIONS_AT_ONCE]
            for row, point in zip(rows, farthest(narrowed(-np.array(rows, object)[:, 1:]))):
                if dot(row, point) >= 0:
                    confirmed.add(row)
                else:
                    beyond.add(point)
        valid = valid.within(sorted(beyond, key=hash))
    return _read_off(valid)


def minkowski_sum(first: Generators, second: Generators) -> Hull:
    """Farthest points add up, so the sums of all pairs of vertices are never listed."""
    ours, theirs = _farthest_among(first.points), _farthest_among(second.points)

    def farthest(directions: np.ndarray) -> list[Row]:
        return [
            primitive([p[0] * q[0], *(x * q[0] + y * p[0] for x, y in zip(p[1:], q[1:]))])
            for p, q in zip(ours(directions), theirs(directions))
        ]

    dimension = len(first.points[0]) - 1
    return grown_hull(farthest, dimension, first.rays + second.rays, first.lines + second.lines)


def _farthest_among(points: list[Row]) -> Farthest:
    """A tie goes to the first point in order, so that the answers for two sets add to a vertex."""
    points, bits = in_order(points), order_bits(points)
    table = narrowed(np.array(points, object)).T

    def farthest(directions: np.ndarray) -> list[Row]:
        heights = product(Rationals(directions), Rationals(table[1:])).values
        if bits:
            heights = (heights.astype(object) << bits) // table[0].astype(object)
        return [points[index] for index in heights.argmax(axis=1)]

    return farthest


def _both_ways(lines: Sequence[Row]) -> list[Row]:
    return [way for line in lines for way in (line, negated(line))]


def _valid_rows(generators: Generators) -> Cone:
    points, rays, lines = generators
    # In sorted order every point would be a vertex of the hull so far.
    conditions = [*_both_ways(lines), *dict.fromkeys(rays), *sorted(set(points), key=hash)]
    return Cone.everything(len(points[0])).within(conditions)


def _description(valid: Cone) -> tuple[list[Row], list[int]]:
    """The rows of the hull, and for each the bitset of the generators that lie on it."""
    facets = [
        (row, tight)
        for row, tight in sorted(zip(valid.rays, valid.tight))
        if any(valid.rows[k][0] for k in members(tight))  # The facet at infinity has no point.
    ]
    rows = [*_both_ways(valid.lines), *(row for row, _ in facets)]
    return rows, [(1 << len(valid.rows)) - 1] * 2 * len(valid.lines) + [on for _, on in facets]


def _read_off(valid: Cone) -> Hull:
    """A generator is extreme just if no other lies on all the facets that it lies on."""
    rows, holders = _description(valid)
    if valid.tight_everywhere:  # That generator's opposite is in the hull too.
        return Hull(rows, None)
    holders.insert(0, sum(1 << k for k, generator in enumerate(valid.rows) if not generator[0]))
    everything = (1 << len(valid.rows)) - 1
    extreme = {
        valid.rows[k]: tight
        for k, tight in (transposed(holders) if rows else {0: 0}).items()
        if reduce(and_, map(holders.__getitem__, members(tight)), everything) == 1 << k
    }
    at_infinity = unit(0, len(valid.rows[0]))
    return Hull(rows, Cone(list(extreme), list(extreme.values()), [], (at_infinity, *rows)))
