"""The cells of a continuous walk as one complex, made from sign vectors with no coordinates.

Without steps, cells meet face to face and a sign vector names one face. So equal sign vectors are
one vertex, and the gates that are zero at a vertex are the walls that it lies on.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.cells.cells import Cells
from exactnn.cells.kernel import records as r
from exactnn.cells.running import WalkJob
from exactnn.cells.sign_vectors import sign_mask, vertex_numbers, zero_columns
from exactnn.cells.vertices import solve_points
from exactnn.cells.walk import Walk
from exactnn.exact.linear import primitive
from exactnn.geometry.homogeneous import Row
from exactnn.geometry.topology.cells import Complex, check_faces
from exactnn.geometry.topology.lattice import Lists, face_lattice, facets_of_cells
from exactnn.runtime.jobs import Resources

Filter = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From the sign vectors of generators, and where each leaf's begin, to the leaves that matter."""


class _Stretch(NamedTuple):
    """What is kept of one batch of leaves."""

    leaves: Cells
    kept: np.ndarray
    sizes: np.ndarray
    corners: np.ndarray
    """For each kept leaf in turn, its rows of ``signs``."""
    signs: np.ndarray
    rows: np.ndarray
    """For each row of ``signs``, a row of the batch's generators that has it."""
    lines: int


class Skeleton:
    """The leaves of a walk that pass a filter, by their vertices. There is at least one."""

    def __init__(self, walk: Walk, stretches: list[_Stretch]) -> None:
        self.walk = walk
        signs = np.concatenate([each.signs for each in stretches])
        numbers, places = vertex_numbers(signs)
        self.signs = signs[places]
        """The bitsets NEGATIVE and POSITIVE of each vertex."""
        offsets = np.cumsum([0, *(len(each.signs) for each in stretches)])
        corners = [numbers[offset + each.corners] for offset, each in zip(offsets, stretches)]
        sizes = np.concatenate([each.sizes for each in stretches])
        owners = np.repeat(np.arange(len(sizes)) << 32, sizes)
        ordered = np.sort(owners | np.concatenate(corners)).astype(np.int32)
        self._corners = Lists(np.concatenate([[0], np.cumsum(sizes)]), ordered)
        self.batches = [each.leaves for each in stretches]
        self._kept = [each.kept for each in stretches]
        self._owners = (np.searchsorted(offsets, places, "right") - 1).astype(np.int32)
        self._rows = np.concatenate([each.rows for each in stretches])[places]
        """For each vertex a batch, and a row of its generators."""
        self._lines = stretches[0].lines
        self._located: dict[int, Row] = {}

    def __len__(self) -> int:
        return len(self._corners.starts) - 1

    def leaves(self) -> list[tuple[Cells, int]]:
        """Each top cell as a batch of the engine and its place there."""
        return [
            (batch, index)
            for batch, kept in zip(self.batches, self._kept)
            for index in kept.tolist()
        ]

    def complex(self, budget: Budget) -> Complex:
        is_point = has_sign(self.signs, r.POSITIVE, [0])[:, 0]
        top, lineality = self.walk.dimension - self._lines, self._lines + len(self.walk.lines)
        return face_lattice(self._corners, self._walls(), is_point, top, lineality, budget)

    def top_facets(self, budget: Budget) -> Lists:
        """The facets of each top cell. Two cells that share one give it the same number."""
        top = self.walk.dimension - self._lines
        return facets_of_cells(self._corners, self._walls(), top, budget)

    def _walls(self) -> Lists:
        """For each vertex, the columns that are zero there."""
        return Lists(*zero_columns(self.walk, self.signs))

    def vectors(self) -> np.ndarray:
        """The engine's floats for each vertex."""
        vectors = [batch.generators.vectors for batch in self.batches]
        return np.concatenate(vectors)[
            np.cumsum([0, *map(len, vectors)])[self._owners] + self._rows
        ]

    def locate(self, vertices: Sequence[int], budget: Budget) -> list[Row]:
        """Points are solved in bulk, but rays and what lies beside lines by cell."""
        wanted = np.array([vertex for vertex in vertices if vertex not in self._located], int)
        is_easy = has_sign(self.signs[wanted], r.POSITIVE, [0])[:, 0] & (not self._lines)
        points = solve_points(self.walk, self.signs[wanted[is_easy]], budget)
        for vertex, point in zip(wanted[is_easy].tolist(), points.tolist()):
            budget.check()
            self._located[vertex] = self.walk.embed(primitive(point))
        others = wanted[~is_easy]
        for vertex in others[np.lexsort([self._rows[others], self._owners[others]])].tolist():
            budget.check()
            batch, row = self.batches[self._owners[vertex]], self._rows.item(vertex)
            leaf = int(np.searchsorted(batch.generators.ends, row, "right"))
            self._located[vertex] = batch.exact_generator(leaf, row)
        return [self._located[vertex] for vertex in vertices]


class _Survey(WalkJob):
    def __init__(self, walk: Walk, matters: Filter | None, generators: bool) -> None:
        super().__init__(walk, r.KEEP_GENERATORS, "cells")
        self._matters, self._keeps_generators = matters, generators
        self._corner_count = 0
        self.stretches: list[_Stretch] = []

    def take(self, cells: Cells) -> bool:
        found = cells.generators
        lines = int(np.count_nonzero(found.lines[: found.ends[0]]))
        rows = np.flatnonzero(found.lines == 0)
        signs = (found.signs[rows] if lines else found.signs) & sign_mask(self.walk)
        sizes = np.diff(found.ends, prepend=0) - lines
        kept = np.arange(len(sizes))
        if self._matters is not None:
            matter = self._matters(signs, np.cumsum(sizes) - sizes)
            own = np.repeat(matter, sizes)
            kept, sizes, signs, rows = kept[matter], sizes[matter], signs[own], rows[own]
        if len(kept):
            numbers, places = vertex_numbers(signs)
            corners, rows = numbers.astype(np.int32), rows[places].astype(np.int32)
            if not self._keeps_generators:  # They take most memory, and can be found again.
                cells = Cells(self.walk, cells.batch._replace(generators=None))
            self.stretches.append(_Stretch(cells, kept, sizes, corners, signs[places], rows, lines))
            self._corner_count += len(corners)
            check_faces(self._corner_count)
        return False


def survey(
    walk: Walk, resources: Resources, matters: Filter | None = None, generators: bool = False
) -> Skeleton | None:
    """None if no leaf is left. The result does not depend on the number of workers."""
    job = _Survey(walk, matters, generators)
    job.run(resources)
    stretches = sorted(job.stretches, key=lambda stretch: stretch.leaves.batch.task)
    return Skeleton(walk, stretches) if stretches else None


def has_sign(signs: np.ndarray, side: int, columns: Sequence[int]) -> np.ndarray:
    """A flag for each sign vector and each of these columns."""
    places = np.array(columns, dtype=np.int64)
    return signs[:, side, places >> 6] & r.BITS[places & 63] != 0
