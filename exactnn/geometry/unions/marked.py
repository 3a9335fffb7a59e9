"""A set as some of the open cells of a complex."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.exact.linear import dot
from exactnn.geometry.descriptions import hull_rows
from exactnn.geometry.homogeneous import Row, summed
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.geometry.topology.cells import Complex, Mask
from exactnn.geometry.unions.partition import Overlay, overlay


class Marked(NamedTuple):
    cells: Complex
    inside: Mask
    locate: Callable[[Sequence[int], Budget], list[Row]]
    """The exact coordinates of vertices, which may cost something to find."""


def marked_union(pieces: Sequence[Polyhedron], dimension: int, budget: Budget) -> Marked:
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


def convex_pieces(found: Overlay, inside: Mask) -> list[Polyhedron]:
    """Polyhedra that cover these cells: each cell with as many of its faces as it can take."""
    pieces, covered = [], ~inside
    for cell in np.flatnonzero(inside)[::-1].tolist():
        if covered[cell]:
            continue
        levels = found.cells.faces_of(cell)
        samples = {f: found.sample(f) for level in levels for f in level if found.cells.finite[f]}
        piece = _without_faces(found, cell, [s for face, s in samples.items() if not inside[face]])
        covered[[face for face, sample in samples.items() if piece.holds(sample)]] = True
        pieces.append(piece)
    return pieces


def _without_faces(found: Overlay, cell: int, samples: list[Row]) -> Polyhedron:
    """The closed cell without the faces that these points are inside of, the largest first."""
    generators = found.cones[cell].generators
    walls = hull_rows(generators)
    lacking: list[Row] = []
    for sample in samples:
        if all(dot(row, sample) for row in lacking):
            lacking.append(summed(row for row in walls if not dot(row, sample)))
    rows = [*lacking, *(row for row in walls if row not in lacking)]
    return Polyhedron.of_rows(rows, len(walls[0]) - 1, (1 << len(lacking)) - 1, generators)
