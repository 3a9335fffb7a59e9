"""A partition of a convex set into relatively open convex cells, as a regular cell complex.

Rays count as vertices at infinity, so that every closed cell is a ball. Lines that all the cells
share are factored out.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import LimitError
from exactnn.base.signals import uninterrupted
from exactnn.runtime.kernels import Kernel, run_over, step

with uninterrupted():
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

MAX_FACES = 20_000_000
"""The most faces, of all dimensions together, that one complex may have."""

Mask = np.ndarray
"""A flag for each cell."""


def check_faces(count: int, limit: int = MAX_FACES) -> None:
    if count > limit:
        raise LimitError(f"the faces of this set are past the limit of {limit:,}")


def component_labels(ends: Any, count: int) -> np.ndarray:
    """The connected component of each node, where edges join ``ends[0]`` to ``ends[1]``."""
    graph = csr_array((np.ones(len(ends[0]), bool), tuple(ends)), (count, count))
    return connected_components(graph, directed=False)[1]


def in_order_of_firsts(labels: np.ndarray) -> np.ndarray:
    """The same classes, numbered from 0 in the order in which they first appear."""
    _, firsts, numbers = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[numbers]


@dataclass(frozen=True, eq=False)
class Complex:
    """Cells numbered by rising dimension, so the vertices come first."""

    firsts: list[int]
    """The first cell of each dimension, and last the number of cells."""
    starts: np.ndarray
    facets: np.ndarray
    """The facets of cell c are ``facets[starts[c] : starts[c + 1]]``."""
    is_point: np.ndarray
    """For each vertex, whether it is a point and not a ray."""
    lineality: int = 0
    """The number of lines that were factored out: each cell's true dimension is so much higher."""

    def __len__(self) -> int:
        return self.firsts[-1]

    @property
    def top(self) -> int:
        return len(self.firsts) - 2

    def level(self, dimension: int) -> slice:
        return slice(self.firsts[dimension], self.firsts[dimension + 1])

    def facets_of(self, cell: int) -> list[int]:
        return self.facets[self.starts[cell] : self.starts[cell + 1]].tolist()

    def faces_of(self, cell: int) -> list[list[int]]:
        """The cells of the closure by falling dimension, from the cell itself to its vertices."""
        levels = [[cell]]
        while levels[-1][0] >= self.firsts[1]:
            levels.append(sorted({f for face in levels[-1] for f in self.facets_of(face)}))
        return levels

    @cached_property
    def dimensions(self) -> np.ndarray:
        return np.repeat(np.arange(self.top + 1, dtype=np.int8), np.diff(self.firsts))

    @cached_property
    def owners(self) -> np.ndarray:
        """For each entry of ``facets``, the cell whose facet it is."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.starts))

    @property
    def incidence(self) -> Any:
        """The sparse matrix whose row c flags the facets of cell c."""
        return self._matrix(np.ones(len(self.facets), bool))

    def restricted(self, kept: Mask) -> "Complex":
        """The complex of some cells, which hold the faces of each of them."""
        before = np.concatenate([[0], np.cumsum(kept, dtype=np.int32)])
        starts = np.concatenate([[0], np.cumsum(np.diff(self.starts)[kept])])
        facets = before[self.facets[kept[self.owners]]].astype(np.int32)
        is_point = self.is_point[kept[self.level(0)]]
        return Complex(before[self.firsts].tolist(), starts, facets, is_point, self.lineality)

    def gathered(self, values: np.ndarray, operation: np.ufunc = np.bitwise_or) -> np.ndarray:
        """For each cell, the values of all its faces, joined. Those left out count as zero."""
        result = np.zeros((len(self), *values.shape[1:]), values.dtype)
        result[: len(values)] = values
        for dimension in range(1, self.top + 1):
            level = self.level(dimension)
            starts = self.starts[level.start : level.stop + 1]
            below = result[self.facets[starts[0] : starts[-1]]]
            result[level] = operation(
                result[level], operation.reduceat(below, starts[:-1] - starts[0])
            )
        return result

    def star(self, cells: Mask) -> Mask:
        """The cells that have one of these as a face."""
        return self.gathered(cells)

    def closure(self, cells: Mask) -> Mask:
        result = cells.copy()
        for dimension in range(self.top, 0, -1):
            level = self.level(dimension)
            entries = slice(self.starts[level.start], self.starts[level.stop])
            result[self.facets[entries][result[self.owners[entries]]]] = True
        return result

    @cached_property
    def finite(self) -> Mask:
        """The cells that are not at infinity."""
        return self.star(self.is_point)

    @cached_property
    def bounded(self) -> Mask:
        """The cells with no ray."""
        return ~self.star(~self.is_point)

    @cached_property
    def outer_boundary(self) -> Mask:
        """The boundary of the whole convex set, at infinity too."""
        sides = np.bincount(self.facets, minlength=len(self))
        return self.closure((sides == 1) & (self.dimensions == self.top - 1))

    def counts(self, cells: Mask) -> tuple[int, ...]:
        """How many of these cells have each true dimension, from 0 up."""
        found = np.bincount(self.dimensions[cells], minlength=self.top + 1)
        return (0,) * self.lineality + tuple(found.tolist())

    def components(self, cells: Mask) -> np.ndarray:
        """For each cell the number of its connected part among these cells, or else -1."""
        joined = cells[self.owners] & cells[self.facets]
        pairs = [np.stack([self.owners[joined], self.facets[joined]])]
        # Two cells of the set can also touch across dimensions that it lacks.
        between = ~cells & self.star(cells) & self.closure(cells)
        if between.any():
            pairs.append(self._distant_pairs(cells, between))
        labels = np.full(len(self), -1)
        found = component_labels(np.concatenate(pairs, axis=1), len(self))[cells]
        labels[cells] = np.unique(found, return_inverse=True)[1]
        return labels

    def _distant_pairs(self, cells: Mask, between: Mask) -> np.ndarray:
        tops = np.unique(self.owners[cells[self.owners] & between[self.facets]]).tolist()
        pairs = [(t, f) for t in tops for level in self.faces_of(t) for f in level if cells[f]]
        return np.array(pairs).reshape(-1, 2).T

    def boundary(self, budget: Budget) -> Any:
        """The sparse matrix whose row c is the boundary of cell c, under some orientations."""
        if "signs" not in vars(self):
            signs, met = np.zeros(len(self.facets), np.int8), np.zeros(len(self), np.int64)
            if self.top:
                signs[: 2 * (self.firsts[2] - self.firsts[1])].reshape(-1, 2)[:] = (-1, 1)
                arrays = self.starts, self.facets, signs, met
                run_over(_ORIENT, self.firsts[2], len(self), budget, *arrays)
            vars(self)["signs"] = signs
        return self._matrix(vars(self)["signs"])

    def _matrix(self, entries: np.ndarray) -> Any:
        # With long starts, scipy would copy the facets into long integers too.
        starts = self.starts.astype(np.int32) if len(entries) < 2**31 else self.starts
        return csr_array((entries, self.facets, starts), (len(self), len(self)))


def _orient(
    first: int,
    last: int,
    starts: np.ndarray,
    facets: np.ndarray,
    signs: np.ndarray,
    met: np.ndarray,
) -> None:
    """Sign the facets of each cell so that the two on each ridge cancel there.

    ``met[ridge]`` is plus or minus the cell's number once a signed facet has that ridge.
    """
    for cell in range(first, last):
        unsigned = starts[cell + 1] - starts[cell]
        while unsigned:
            for entry in range(starts[cell], starts[cell + 1]):
                if signs[entry] == 0:
                    facet, sign = facets[entry], 1
                    if entry > starts[cell]:
                        sign = _cancelling_sign(cell, facet, starts, facets, signs, met)
                    if sign:
                        signs[entry] = sign
                        unsigned -= 1
                        for ridge in range(starts[facet], starts[facet + 1]):
                            met[facets[ridge]] = cell * sign * int(signs[ridge])


@step
def _cancelling_sign(
    cell: int,
    facet: int,
    starts: np.ndarray,
    facets: np.ndarray,
    signs: np.ndarray,
    met: np.ndarray,
) -> int:
    for ridge in range(starts[facet], starts[facet + 1]):
        if abs(met[facets[ridge]]) == cell:
            return -1 if (met[facets[ridge]] > 0) == (signs[ridge] > 0) else 1
    return 0


_ORIENT = Kernel(_orient)


class OrientedBoundary(NamedTuple):
    """The facets that have a chosen cell on just one side."""

    facets: np.ndarray
    cells: np.ndarray
    signs: np.ndarray
    """With these signs, the facets of one component are its boundary, up to a common sign."""
    components: np.ndarray
    """A label that the cells share which are connected across facets."""


def oriented_boundary(boundary: Any, chosen: Mask) -> OrientedBoundary:
    """The boundary of a union of top cells, from the boundary matrix alone."""
    cells = np.flatnonzero(chosen)
    sides = boundary[cells].tocsc()
    counts = np.diff(sides.indptr)
    shared = sides.indptr[:-1][counts == 2]
    # Node 2k is cell k as it is and 2k + 1 is its reverse. Join those that cancel on a facet.
    first = 2 * sides.indices[shared]
    second = 2 * sides.indices[shared + 1] + (sides.data[shared] == sides.data[shared + 1])
    ends = np.concatenate([first, first ^ 1]), np.concatenate([second, second ^ 1])
    labels = component_labels(ends, 2 * len(cells)).reshape(-1, 2)
    facets = np.flatnonzero(counts == 1)
    owners, signs = sides.indices[sides.indptr[facets]], sides.data[sides.indptr[facets]]
    turned = labels[owners, 0] > labels[owners, 1]
    return OrientedBoundary(
        facets, cells[owners], np.where(turned, -signs, signs), labels[owners].min(axis=1)
    )
