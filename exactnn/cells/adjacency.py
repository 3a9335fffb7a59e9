"""Which activation regions share a facet."""

from itertools import combinations

import numpy as np

from exactnn.base.signals import uninterrupted
from exactnn.cells.faces import Faces
from exactnn.cells.skeleton import find_skeleton
from exactnn.cells.walk import Walk
from exactnn.runtime.jobs import Resources

with uninterrupted():
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components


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


def connected_labels(count: int, pairs: np.ndarray) -> np.ndarray:
    """For each node, a number from 0 that it shares with just the nodes of its connected part."""
    return connected_components(graph(count, pairs), directed=False)[1]
