"""The oriented boundary of a union of top cells, with no coordinates."""

from typing import Any, NamedTuple

import numpy as np

from exactnn.base.signals import uninterrupted
from exactnn.geometry.topology.cells import Mask

with uninterrupted():
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components


class Rim(NamedTuple):
    """The facets that have a chosen cell on just one side."""

    facets: np.ndarray
    cells: np.ndarray
    signs: np.ndarray
    """With these signs, the facets of one body are its boundary, up to one sign for them all."""
    bodies: np.ndarray
    """A label that the cells share which are connected across facets."""


def oriented_rim(boundary: Any, chosen: Mask) -> Rim:
    cells = np.flatnonzero(chosen)
    sides = boundary[cells].tocsc()
    counts = np.diff(sides.indptr)
    shared = sides.indptr[:-1][counts == 2]
    # Node 2k is cell k as it is and 2k + 1 is its reverse. Join those that cancel on a facet.
    first = 2 * sides.indices[shared]
    second = 2 * sides.indices[shared + 1] + (sides.data[shared] == sides.data[shared + 1])
    ends = np.concatenate([first, first ^ 1]), np.concatenate([second, second ^ 1])
    graph = csr_array((np.ones(len(ends[0]), bool), ends), (2 * len(cells),) * 2)
    labels = connected_components(graph, directed=False)[1].reshape(-1, 2)
    facets = np.flatnonzero(counts == 1)
    owners, signs = sides.indices[sides.indptr[facets]], sides.data[sides.indptr[facets]]
    turned = labels[owners, 0] > labels[owners, 1]
    return Rim(facets, cells[owners], np.where(turned, -signs, signs), labels[owners].min(axis=1))
