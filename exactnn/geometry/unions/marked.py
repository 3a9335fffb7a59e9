"""A set as the marked open cells of a complex: its convex pieces, and its volume."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpz, fmpz_mat

from exactnn.base.budget import Budget
from exactnn.exact.linear import dot, to_fraction
from exactnn.geometry.homogeneous import Row, summed
from exactnn.geometry.hulls import hull_rows
from exactnn.geometry.system import System
from exactnn.geometry.topology.cells import Complex, Mask, oriented_boundary
from exactnn.geometry.topology.homology import boundary_of
from exactnn.geometry.unions.algebra import Piece
from exactnn.geometry.unions.partition import Overlay, overlay
from exactnn.geometry.volume import sum_in_pairs


class Marked(NamedTuple):
    """A complex, and which of its open cells are in the set."""

    cells: Complex
    inside: Mask
    locate: Callable[[Sequence[int], Budget], list[Row]]
    """The exact coordinates of vertices, which may cost something to find."""


def marked_union(pieces: Sequence[System], dimension: int, budget: Budget) -> Marked:
    found = overlay(pieces, dimension, budget)
    inside = np.zeros(len(found.cells), bool)
    for cell in np.flatnonzero(found.cells.finite).tolist():
        sample = found.sample(cell)
        near = {index for leaf in found.leaves[cell] for index in leaf.pieces}
        inside[cell] = any(pieces[index].holds(sample) for index in near)
    return marked_cells(found, inside)


def marked_cells(found: Overlay, inside: Mask) -> Marked:
    return Marked(found.cells, inside, partial(_look_up, found.vertices))


def _look_up(vertices: list[Row], numbers: Sequence[int], _: Budget) -> list[Row]:
    return [vertices[number] for number in numbers]


def convex_pieces(kind: type[Piece], found: Overlay, inside: Mask) -> list[Piece]:
    """Sets of a class that cover these cells: each a cell with those of its faces that fit."""
    pieces, covered = [], ~inside
    for cell in np.flatnonzero(inside)[::-1].tolist():
        if covered[cell]:
            continue
        levels = found.cells.faces_of(cell)
        samples = {f: found.sample(f) for level in levels for f in level if found.cells.finite[f]}
        outside = [sample for face, sample in samples.items() if not inside[face]]
        piece = _without_faces(kind, found, cell, outside)
        covered[[face for face, sample in samples.items() if piece.holds(sample)]] = True
        pieces.append(piece)
    return pieces


def _without_faces(kind: type[Piece], found: Overlay, cell: int, samples: list[Row]) -> Piece:
    """The closed cell without the faces that these points are inside of, the largest first."""
    generators = found.cones[cell].generators
    walls = hull_rows(generators)
    lacking: list[Row] = []
    for sample in samples:
        if all(dot(row, sample) for row in lacking):
            lacking.append(summed(row for row in walls if not dot(row, sample)))
    rows = [*lacking, *(row for row in walls if row not in lacking)]
    return kind.of_rows(rows, len(walls[0]) - 1, (1 << len(lacking)) - 1, generators)


_Simplices = list[tuple[int, tuple[int, ...]]]
"""Oriented simplices: each a sign, and its vertices in order."""


def enclosed_volume(marked: Marked, budget: Budget) -> Fraction:
    """The volume of bounded cells, as the sum of signed cones from the origin to their boundary.

    Inner vertices are never located, so they cost nothing.
    """
    cells, inside, locate = marked
    if not cells.top:
        return Fraction(int(inside.any()))
    boundary = cells.boundary(budget)
    border = oriented_boundary(boundary, inside & (cells.dimensions == cells.top))
    known: dict[int, _Simplices] = {}
    facets = border.facets.tolist()
    for facet in facets:
        budget.check()
        _triangulate(facet, boundary, known)
    vertices = [cell for cell in known if cell < cells.firsts[1]]
    points = {v: list(map(fmpz, point)) for v, point in zip(vertices, locate(vertices, budget))}
    components = defaultdict(list)
    for done, (facet, sign, component) in enumerate(
        zip(facets, border.signs.tolist(), border.components.tolist())
    ):
        budget.check()
        budget.report(done / len(facets), "volume")
        components[component].append(
            sign * sum(s * _cone([points[v] for v in vs]) for s, vs in known[facet])
        )
    total = sum_in_pairs(
        [abs(sum_in_pairs(terms, budget)) for terms in components.values()], budget
    )
    return to_fraction(total / math.factorial(cells.top))


def _triangulate(cell: int, boundary: Any, known: dict[int, _Simplices]) -> _Simplices:
    """Join one vertex to the simplices of the facets that do not have it."""
    if cell not in known:
        signs = boundary_of(cell, boundary)
        facets = [
            (int(sign), _triangulate(facet, boundary, known)) for facet, sign in signs.items()
        ]
        # Each cell's apex is its least vertex, and stands first in all its simplices.
        apex = min((simplices[0][1][0] for _, simplices in facets), default=cell)
        known[cell] = [
            (sign * inner, (apex, *simplex))
            for sign, simplices in facets
            if simplices[0][1][0] != apex
            for inner, simplex in simplices
        ] or [(1, (cell,))]
    return known[cell]


def _cone(corners: list[list[Any]]) -> Any:
    size = fmpz_mat([corner[1:] for corner in corners]).det()
    return fmpq(size, math.prod([corner[0] for corner in corners]))
