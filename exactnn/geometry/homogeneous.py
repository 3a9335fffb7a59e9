"""Points, directions and affine forms as tuples of integers.

A point x is (w, w*x) with w > 0 and a direction is (0, x). The form weights.x + bias is
(bias, *weights), so the sign of a form at a point is the sign of a dot product.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from math import gcd
from typing import NamedTuple

from exactnn.exact.linear import dot, nullspace, primitive, solve
from exactnn.exact.rationals import Vector, coprime_fraction

Row = tuple[int, ...]


class Generators(NamedTuple):
    """A closed polyhedron as the hull of points, plus the cone of rays, plus the span of lines.

    Each is a primitive tuple (w, x1, ..., xd), with w > 0 for points and w = 0 otherwise.
    """

    points: list[Row]
    rays: list[Row]
    lines: list[Row]


def negated(row: Row) -> Row:
    return tuple([-entry for entry in row])


def combined(weight: int, row: Row, other_weight: int, other: Row) -> Row:
    return primitive([weight * a + other_weight * b for a, b in zip(row, other)])


def summed(rows: Iterable[Row]) -> Row:
    """A point in the relative interior of what these points and rays generate."""
    return primitive([sum(column) for column in zip(*rows)])


def unit(index: int, length: int) -> Row:
    return (0,) * index + (1,) + (0,) * (length - index - 1)


def coordinates(generator: Row) -> Vector:
    """A point or a direction in ordinary coordinates."""
    weight = generator[0] or 1
    return tuple([coprime_fraction(x // (g := gcd(x, weight)), weight // g) for x in generator[1:]])


def mapped_rows(rows: Iterable[Row], factor: Fraction, shift: Vector) -> list[Row]:
    """Rows that have at factor * x + shift the signs that these have at x."""
    (scale, top, *steps), sign = primitive((1, factor, *shift)), 1 if factor > 0 else -1
    return [
        primitive([sign * (top * bias - dot(weights, steps)), *(sign * scale * w for w in weights)])
        for bias, *weights in rows
    ]


def order_bits(points: Iterable[Row]) -> int:
    """Quotients by the points' weights keep their order when rounded down to so many bits."""
    return 2 * (max([point[0] for point in points], default=1) - 1).bit_length()


def in_order(points: Sequence[Row]) -> list[Row]:
    """Points sorted by their coordinates, without the cost of comparing Fractions."""
    bits = order_bits(points)
    return sorted(points, key=lambda point: [(x << bits) // point[0] for x in point[1:]])


def members(mask: int) -> Iterator[int]:
    """The positions of the bits that are set, from the lowest."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def transposed(masks: Iterable[int]) -> dict[int, int]:
    """For each bit that is set somewhere, the bitset of the masks that have it."""
    columns: dict[int, int] = {}
    for index, mask in enumerate(masks):
        for position in members(mask):
            columns[position] = columns.get(position, 0) | 1 << index
    return columns


def maximal(masks: Iterable[int], barred: Iterable[int] = ()) -> list[int]:
    """The distinct bitsets that lie within no other, nor within a barred one."""
    kept = list(barred)
    first = len(kept)
    for mask in sorted(set(masks), key=int.bit_count, reverse=True):
        for other in kept:
            if mask & other == mask:
                break
        else:
            kept.append(mask)
    return kept[first:]


class Chart(NamedTuple):
    """The points ``origin + t1 * basis[0] + t2 * basis[1] + ...``, each for just one t."""

    origin: Vector
    basis: list[Row]

    @staticmethod
    def of_equations(rows: Sequence[Row]) -> "Chart":
        """Where all these forms (bias, *weights) are zero, which they must be somewhere."""
        weights = [row[1:] for row in rows]
        origin = solve(weights, [-row[0] for row in rows])
        assert origin is not None
        return Chart(origin, nullspace(weights))

    def restrict(self, row: Row) -> Row:
        """A form (bias, *weights) of x as a positive multiple of itself in t."""
        bias = row[0] + sum(weight * x for weight, x in zip(row[1:], self.origin) if weight)
        return primitive([bias, *(dot(row[1:], direction) for direction in self.basis)])

    def embed(self, generator: Row) -> Row:
        """A homogeneous point or direction in t as one in x."""
        weight, *steps = generator
        moved = [
            weight * start + sum(step * way[k] for step, way in zip(steps, self.basis))
            for k, start in enumerate(self.origin)
        ]
        return primitive([weight, *moved])
