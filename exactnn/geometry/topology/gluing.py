"""Joining coarse cells to a fine complex, along faces that the fine one subdivides."""

from itertools import pairwise

import numpy as np

from exactnn.base.signals import uninterrupted
from exactnn.geometry.topology.cells import Complex, Mask, check_faces
from exactnn.geometry.topology.lattice import Lists, stacked

with uninterrupted():
    from scipy.sparse import csr_array


def glued(fine: Complex, coarse: Complex, kept: Mask, carriers: np.ndarray) -> Complex:
    """All the fine cells, and after them in each dimension the coarse ones that are kept.

    A facet of a kept cell that is not kept gives way to its parts. ``carriers`` has for each fine
    cell the coarse one of its dimension that it is a part of, or else -1.
    """
    check_faces(len(fine) + int(kept.sum()))
    levels = []
    for lower, upper in pairwise(range(fine.top + 1)):
        own, added = carriers[fine.level(lower)], np.flatnonzero(kept[coarse.level(lower)])
        owners = np.concatenate([own, added + coarse.firsts[lower]])
        parts = np.flatnonzero(owners >= 0)
        shape = len(coarse), len(owners)
        split = csr_array((np.ones(len(parts), bool), (owners[parts], parts)), shape)
        rows = coarse.firsts[upper] + np.flatnonzero(kept[coarse.level(upper)])
        facets = coarse.incidence[rows] @ split
        facets.sort_indices()
        starts = fine.starts[fine.firsts[upper] : fine.firsts[upper + 1] + 1]
        items = fine.facets[starts[0] : starts[-1]] - np.int32(fine.firsts[lower])
        starts = np.concatenate([starts[:-1] - starts[0], len(items) + facets.indptr.astype(int)])
        levels.append(Lists(starts, np.concatenate([items, facets.indices], dtype=np.int32)))
    is_point = np.concatenate([fine.is_point, coarse.is_point[kept[coarse.level(0)]]])
    return stacked(levels, is_point, fine.lineality)
