"""The cells of a continuous walk as one complex, made from sign vectors with no coordinates.

Without steps, cells meet face to face and a sign vector names one face. So equal sign vectors are
one vertex, and the gates that are zero at a vertex are the walls that it lies on.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import LimitError
from exactnn.base.signals import uninterrupted
from exactnn.cells.cells import Cells
from exactnn.cells.faces import Faces
from exactnn.cells.kernel import records as r
from exactnn.cells.running import WalkJob
from exactnn.cells.sign_vectors import has_sign, is_point, sign_mask, vertex_numbers, zero_columns
from exactnn.cells.vertices import solve_points
from exactnn.cells.walk import Walk
from exactnn.exact.linear import primitive
from exactnn.geometry.homogeneous import Row
from exactnn.geometry.topology.cells import MAX_FACES, Complex, check_faces
from exactnn.geometry.topology.lattice import Lists, face_lattice, facets_of_cells
from exactnn.runtime.jobs import Resources

with uninterrupted():
    from scipy.sparse import csr_array


LeafFilter = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From the sign vectors of the generators, and each leaf's first row, to the leaves to keep."""


class TooManyCorners(LimitError):
    """A walk was stopped at a bound that its caller set."""


class _KeptBatch(NamedTuple):
    """What is kept of one batch of leaves."""

    leaves: Cells
    kept: np.ndarray
    sizes: np.ndarray
    corners: np.ndarray
    """For each kept leaf in turn, its rows of ``signs``."""
    signs: np.ndarray
    rows: np.ndarray
    """For each row of ``signs``, a row of the batch's generators that has it."""
    estimates: np.ndarray
    lines: int


class Skeleton:
    """The leaves of a walk that pass a filter, as lists of vertices. There is at least one."""

    def __init__(self, walk: Walk, kept_batches: list[_KeptBatch]) -> None:
        self.walk = walk
        signs = np.concatenate([each.signs for each in kept_batches])
        numbers, places = vertex_numbers(signs)
        offsets = np.cumsum([0, *(len(each.signs) for each in kept_batches)])
        numbers = numbers.astype(np.int32)
        corners = np.concatenate(
            [numbers[o:][each.corners] for o, each in zip(offsets, kept_batches)]
        )
        sizes = np.concatenate([each.sizes for each in kept_batches])
        owners = np.repeat(np.arange(len(sizes)), sizes)
        # In the order of their first leaves, neighbours lie close in memory.
        firsts = np.full(len(places), len(sizes))
        np.minimum.at(firsts, corners, owners)
        order = np.sort(firsts << 32 | np.arange(len(places))).astype(np.int32)
        numbers, places = np.empty_like(order), places[order]
        numbers[order] = np.arange(len(order))
        self.sign_bits = signs.take(places, 0)
        """The bitsets NEGATIVE and POSITIVE of each vertex."""
        owners <<= 32
        owners |= numbers[corners]
        owners.sort()
        ordered = owners.astype(np.int32)
        self._corners = Lists(np.concatenate([[0], np.cumsum(sizes)]), ordered)
        self.batches = [each.leaves for each in kept_batches]
        self._kept = [each.kept for each in kept_batches]
        self._owners = (np.searchsorted(offsets, places, "right") - 1).astype(np.int32)
        self._rows = np.concatenate([each.rows for each in kept_batches])[places]
        """For each vertex a batch, and a row of its generators."""
        self.estimates = np.concatenate([each.estimates for each in kept_batches]).take(places, 0)
        """If the walk has an objective, its form and then w at each vertex, each with its error."""
        self._lines = kept_batches[0].lines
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
        """The face lattice of the leaves."""
        top, lineality = self.walk.dimension - self._lines, self._lines + len(self.walk.lines)
        return face_lattice(
            self._corners, self._walls(), is_point(self.sign_bits), top, lineality, budget
        )

    @property
    def has_lines(self) -> bool:
        """Whether the leaves hold lines in the kernel's coordinates."""
        return self._lines > 0

    def faces_in_domain(self, cells: Complex) -> np.ndarray:
        return faces_in_domain(self.walk, self.sign_bits, cells)

    def adjacent_pairs(self, budget: Budget) -> np.ndarray:
        """Two rows, with the earlier and the later leaf at each facet that two leaves share."""
        top = self.walk.dimension - self._lines
        return shared_facets(facets_of_cells(self._corners, self._walls(), top, budget))[1]

    def _walls(self) -> Lists:
        """For each vertex, the columns that are zero there."""
        return Lists(*zero_columns(self.walk, self.sign_bits))

    def locate(self, vertices: Sequence[int], budget: Budget) -> list[Row]:
        """Exact homogeneous coordinates in lowest terms, which are remembered."""
        wanted = [vertex for vertex in vertices if vertex not in self._located]
        for vertex, row in zip(wanted, self.solve(np.array(wanted, int), budget).tolist()):
            budget.check()
            self._located[vertex] = primitive(row)
        return [self._located[vertex] for vertex in vertices]

    def solve(self, vertices: np.ndarray, budget: Budget) -> np.ndarray:
        """A positive multiple of each vertex's row. Rays, and points on lines, go cell by cell."""
        found = np.zeros((len(vertices), 1 + self.walk.circuit.input_count), object)
        is_easy, frame = is_point(self.sign_bits[vertices]) & (not self._lines), self.walk.embedding
        points = solve_points(self.walk, self.sign_bits[vertices[is_easy]], budget)
        found[is_easy] = points if frame is None else points @ frame.values.T
        places = np.flatnonzero(~is_easy)
        owners, rows = self._owners[vertices[places]], self._rows[vertices[places]]
        for owner, row, place in sorted(zip(owners.tolist(), rows.tolist(), places.tolist())):
            budget.check()
            batch = self.batches[owner]
            leaf = int(np.searchsorted(batch.generator_arrays.ends, row, "right"))
            found[place] = batch.exact_generator(leaf, row)
        return found


def faces_in_domain(walk: Walk, sign_bits: np.ndarray, cells: Complex) -> np.ndarray:
    """From the signs of the vertices, the faces that are not at infinity, nor on a wall where the
    walk bans the sign zero."""
    columns = [0, *(column for column, signs in walk.kernel_bans.items() if "0" in signs)]
    flags = has_sign(sign_bits, r.POSITIVE, columns)
    return np.logical_and.reduce([cells.star(column) for column in flags.T])


def shared_facets(facets: Lists) -> tuple[np.ndarray, np.ndarray]:
    """From the facets of each cell: those that two share, and two rows with the two in order."""
    order = np.argsort(facets.items, kind="stable")
    owners = np.repeat(np.arange(len(facets.starts) - 1), np.diff(facets.starts))[order]
    items = facets.items[order]
    shared = np.flatnonzero(items[1:] == items[:-1])
    return items[shared], np.stack([owners[shared], owners[shared + 1]])


class _SkeletonJob(WalkJob):
    def __init__(self, walk: Walk, leaf_filter: LeafFilter | None, most_corners: int) -> None:
        super().__init__(walk, "generators", "cells")
        self._filter = leaf_filter
        self._corner_count, self._most_corners = 0, most_corners
        self.kept_batches: list[_KeptBatch] = []

    def take(self, cells: Cells) -> bool:
        found = cells.generator_arrays
        lines = int(np.count_nonzero(found.lines[: found.ends[0]]))
        rows = np.flatnonzero(found.lines == 0)
        signs = found.signs[rows] if lines else found.signs
        # In place where that is allowed, since the generators are not kept.
        signs = np.bitwise_and(
            signs, sign_mask(self.walk), signs if signs.flags.writeable else None
        )
        sizes = np.diff(found.ends, prepend=0) - lines
        kept = np.arange(len(sizes))
        if self._filter is not None:
            passes = self._filter(signs, np.cumsum(sizes) - sizes)
            own = np.repeat(passes, sizes)
            kept, sizes, signs, rows = kept[passes], sizes[passes], signs[own], rows[own]
        if len(kept):
            numbers, places = vertex_numbers(signs)
            corners, rows = numbers.astype(np.int32), rows[places].astype(np.int32)
            estimates = found.values.take(rows, 0)
            if self.walk.objective:
                estimates = np.hstack([estimates, found.vectors.take(rows, 0)[:, [0, -2]]])
            # The generators take most memory, and can be found again.
            cells = Cells(self.walk, cells.batch._replace(generators=None))
            self.kept_batches.append(
                _KeptBatch(
                    cells, kept, sizes, corners, signs.take(places, 0), rows, estimates, lines
                )
            )
            self._corner_count += len(corners)
            check_faces(self._corner_count)
            if self._corner_count > self._most_corners:
                raise TooManyCorners
        return False


def find_skeleton(
    walk: Walk,
    resources: Resources,
    leaf_filter: LeafFilter | None = None,
    most_corners: int = MAX_FACES,
) -> Skeleton | None:
    """Run a walk and join its leaves, in its own order. None if no leaf is kept.

    Past ``most_corners`` in all the kept leaves together, it raises `TooManyCorners`.
    """
    job = _SkeletonJob(walk, leaf_filter, most_corners)
    job.run(resources)
    kept_batches = sorted(job.kept_batches, key=lambda each: each.leaves.position)
    return Skeleton(walk, kept_batches) if kept_batches else None


def neighbours(walk: Walk, resources: Resources) -> tuple[int, np.ndarray]:
    """The number of leaves, and two rows with the leaves on the two sides of each inner facet."""
    if walk.is_empty:
        return 0, np.zeros((2, 0), np.int64)
    if not walk.circuit.is_continuous:
        return _across_jumps(Faces(walk.circuit, walk.domain, resources), walk.domain.dimension)
    skeleton = find_skeleton(walk, resources)
    assert skeleton is not None
    return len(skeleton), skeleton.adjacent_pairs(resources.budget)


def _across_jumps(faces: Faces, dimension: int) -> tuple[int, np.ndarray]:
    numbers, pairs = np.cumsum(faces.codimensions == 0) - 1, set()
    for wall in np.flatnonzero(faces.codimensions == 1).tolist():
        for (left, part), (right, other) in combinations(faces.around(wall, 0), 2):
            if part is other or (part & other).dimension == dimension - 1:
                pairs.add((numbers[left], numbers[right]))
    return int(numbers[-1]) + 1, np.array(sorted(pairs), np.int64).reshape(-1, 2).T


def graph(count: int, pairs: np.ndarray) -> csr_array:
    """The symmetric matrix with a 1 for each pair of different nodes."""
    pairs = pairs[:, pairs[0] != pairs[1]]
    rows, columns = np.hstack([pairs, pairs[::-1]])
    return csr_array((np.ones(len(rows), bool), (rows, columns)), (count, count)).astype(np.int64)
