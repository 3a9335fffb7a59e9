"""The exact volume of a polytope, from its vertices and the rows that they lie on.

A polytope with more vertices than facets is a signed sum with a term at each vertex. Any other is
cut into simplices.
"""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import count
from operator import or_
from typing import Any

from flint import fmpq, fmpz_mat

from exactnn.base.budget import Budget, check_time, enforced_budget
from exactnn.exact.linear import dot, pivot_columns, to_fmpq, to_fraction
from exactnn.geometry.homogeneous import Row, maximal, members, transposed
from exactnn.geometry.plane import counterclockwise

_MANY_SIMPLICES = 12

_Simplices = list[tuple[Any, tuple[int, ...]]]
"""Simplices by their vertices, each with the rational number of times that its volume counts."""


def polytope_volume(
    points: Sequence[Row], tight: Sequence[int], normals: Sequence[Row] = ()
) -> Fraction:
    """The volume of a bounded polyhedron of full dimension.

    ``points`` are its vertices (w, x1, ..., xd), and ``tight`` has for each the bitset of the valid
    inequalities that it lies on. Every facet must have a bit; redundant bits do no harm. The signed
    sum needs the inward ``normals`` of those inequalities.

    >>> polytope_volume([(1, 0, 0), (1, 1, 0), (2, 0, 1)], [0b011, 0b110, 0b101])
    Fraction(1, 4)
    """
    dimension = len(points[0]) - 1
    if dimension == 2:
        return _area(counterclockwise(points))
    if normals and dimension > 2 and len(points) > reduce(or_, tight).bit_count():
        terms = _vertex_terms(points, tight, normals)
    else:
        triangulation = _Triangulation(points, set(transposed(tight).values()))
        simplices = triangulation.cones((1 << len(points)) - 1, dimension)
        terms = [times * _size([points[k] for k in simplex]) for times, simplex in simplices]
    return to_fraction(sum_in_pairs(terms, enforced_budget()) / math.factorial(dimension))


def lattice_index(equations: Sequence[Row]) -> tuple[list[int], int]:
    """Axes that are coordinates on the solutions of linear equations, and the volume that a cell of
    the integer solutions has in them.

    That volume is the minor on the other axes, over the common factor of all minors of its size.
    """
    echelon, _, rank = fmpz_mat(equations).rref()
    pivots, solved = pivot_columns(echelon, rank), fmpz_mat(echelon.tolist()[:rank])
    lattice = solved.transpose().hnf()
    index = math.prod(solved[k, axis] for k, axis in enumerate(pivots))
    index //= math.prod(lattice[k, k] for k in range(rank))
    return [axis for axis in range(echelon.ncols()) if axis not in pivots], abs(int(index))


def _vertex_terms(points: Sequence[Row], tight: Sequence[int], normals: Sequence[Row]) -> list[Any]:
    """Lawrence's formula (1991): terms that add up to d! times the volume.

    At a vertex v on d facets with the inward normals A, write a direction c as g A. The term is
    (-c.v)^d / (|det A| g_1 ... g_d). Any c will do for which no g is 0. A vertex on more facets has
    a term for each simplex of a triangulation of its normals.
    """
    dimension = len(points[0]) - 1
    used = sum(1 << k for k, normal in enumerate(normals) if any(normal))
    tight = [mask & used for mask in tight]
    corners = [
        (point, fmpz_mat([normals[k] for k in simplex]).transpose())
        for point, mask in zip(points, tight)
        for simplex in _normal_simplices(mask, tight, dimension)
    ]
    for attempt in count(1):
        draw, bits = random.Random(attempt), (len(corners) * dimension).bit_length() + 6 * attempt
        direction = [draw.getrandbits(bits) for _ in range(dimension)]
        column, terms = fmpz_mat(dimension, 1, direction), []
        for point, matrix in corners:
            check_time()
            if not (below := math.prod(matrix.solve(column).entries(), start=abs(matrix.det()))):
                break
            terms.append(fmpq(-dot(direction, point[1:]), point[0]) ** dimension / below)
        else:
            break
    return terms


def _normal_simplices(cone: int, walls: Iterable[int], rank: int) -> Iterator[Iterable[int]]:
    """The pulling triangulation of the normals in a bitset, which span so many dimensions."""
    if cone.bit_count() == rank:
        yield members(cone)
        return
    check_time()
    apex, faces = next(members(cone)), {cone & wall for wall in walls} - {cone}
    for facet in maximal(faces | {0}):
        if not facet >> apex & 1:
            yield from ((apex, *simplex) for simplex in _normal_simplices(facet, faces, rank - 1))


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
        check_time()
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
