"""The exact volume of a polytope, from its vertices and the rows that they lie on."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from flint import fmpq, fmpz_mat

from exactnn.base.budget import Budget
from exactnn.exact.linear import pivot_columns, to_fmpq, to_fraction
from exactnn.geometry.homogeneous import Row, maximal, members, transposed
from exactnn.geometry.plane import counterclockwise

_MANY_SIMPLICES = 12

_Simplices = list[tuple[Any, tuple[int, ...]]]
"""Simplices by their vertices, each with the rational number of times that its volume counts."""


def polytope_volume(points: Sequence[Row], tight: Sequence[int]) -> Fraction:
    """The volume of a bounded polyhedron of full dimension.

    ``points`` are its vertices (w, x1, ..., xd), and ``tight`` has for each the bitset of the valid
    inequalities that it lies on. Every facet must have a bit; redundant bits do no harm.

    >>> polytope_volume([(1, 0, 0), (1, 1, 0), (2, 0, 1)], [0b011, 0b110, 0b101])
    Fraction(1, 4)
    """
    dimension = len(points[0]) - 1
    if dimension == 2:
        return _area(counterclockwise(points))
    triangulation = _Triangulation(points, set(transposed(tight).values()))
    total = fmpq(0)
    for times, simplex in triangulation.cones((1 << len(points)) - 1, dimension):
        total += times * _size([points[index] for index in simplex])
    return to_fraction(total / math.factorial(dimension))


def _area(ring: Sequence[Row]) -> Fraction:
    """By the shoelace formula."""
    edges = zip(ring, [*ring[1:], ring[0]])
    terms = [fmpq(a[1] * b[2] - a[2] * b[1], 2 * a[0] * b[0]) for a, b in edges]
    return to_fraction(sum_in_pairs(terms, Budget()))


def exact_sum(numbers: Iterable[Fraction | Any]) -> Fraction:
    return to_fraction(sum_in_pairs(list(map(to_fmpq, numbers)), Budget()))


def sum_in_pairs(terms: list[Any], budget: Budget) -> Any:
    """Add flint's rationals so that few of the additions meet a long denominator."""
    while len(terms) > 1:
        budget.check()
        terms = [a + b for a, b in zip(terms[::2], terms[1::2])] + terms[len(terms) & ~1 :]
    return terms[0] if terms else fmpq(0)


def _size(corners: Sequence[Sequence[int]]) -> Any:
    """The volume of a simplex times the factorial of its dimension."""
    return fmpq(abs(fmpz_mat(corners).det()), math.prod([corner[0] for corner in corners]))


class _Triangulation:
    """The pulling triangulation. A face is the bitset of its vertices."""

    def __init__(self, points: Sequence[Row], walls: set[int]) -> None:
        self._points, self._walls = points, walls
        self._known: dict[int, _Simplices] = {}

    def cones(self, face: int, dimension: int) -> _Simplices:
        """Join the face's first vertex to the simplices of each facet that does not have it."""
        if face.bit_count() == dimension + 1:
            return [(1, tuple(members(face)))]
        apex = next(members(face))
        return [
            (times, (apex, *simplex))
            for facet in maximal({face & wall for wall in self._walls} - {face})
            if not facet >> apex & 1
            for times, simplex in self._simplices(facet, dimension - 1)
        ]

    def _simplices(self, face: int, dimension: int) -> _Simplices:
        if face not in self._known:
            found = self.cones(face, dimension)
            self._known[face] = self._merged(found) if len(found) > _MANY_SIMPLICES else found
        return self._known[face]

    def _merged(self, simplices: _Simplices) -> _Simplices:
        """One simplex that stands for all of a face, so that a cube does not cost d! of them.

        Ratios of volumes within the face survive a projection that is one to one on it.
        """
        first = simplices[0][1]
        echelon = fmpz_mat([self._points[index] for index in first]).rref()[0]
        columns = pivot_columns(echelon, len(first))
        sizes = [
            _size([[self._points[index][k] for k in columns] for index in simplex])
            for _, simplex in simplices
        ]
        return [(sum(times * size for (times, _), size in zip(simplices, sizes)) / sizes[0], first)]
