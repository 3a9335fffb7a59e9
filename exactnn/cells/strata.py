"""The faces of a function: those of its units, joined wherever the function shows no bend.

Near a point, a continuous function and its domain look the same along just the directions that lie
in each true wall through the point, and in each facet of the domain there. A *stratum* is a
connected set of points with equally many such directions. It is open in an affine space of that
dimension, is a union of faces, and need not be convex.
"""

from functools import cache

import numpy as np
from flint import fmpz_mat

from exactnn.base.budget import Budget
from exactnn.base.signals import uninterrupted
from exactnn.cells.subdivision import Subdivision
from exactnn.exact.linear import primitive
from exactnn.geometry.homogeneous import Row, negated
from exactnn.geometry.topology.cells import Mask, component_labels

with uninterrupted():
    from scipy.sparse import csr_array


def strata(found: Subdivision, is_true: np.ndarray, budget: Budget) -> np.ndarray:
    """For each face that has the dimension of its stratum, a label of that; for the others -1.

    ``is_true`` flags the walls that count.
    """
    cells = found.cells
    false, true = np.zeros(len(cells), bool), found.in_domain & (cells.dimensions == cells.top - 1)
    false[found.walls[~is_true]] = True
    true &= ~false
    on_true = cells.closure(true)
    dimensions = np.where(on_true, cells.dimensions, cells.top)
    # The facets through a face meet in its hull, so only a false wall can leave more directions.
    doubtful = on_true & cells.closure(false) & found.in_domain
    if doubtful.any():
        facets = np.flatnonzero(true & cells.star(doubtful))
        dimensions[doubtful] = cells.top - _ranks(found, facets, doubtful, budget)
    joined = found.in_domain[cells.facets] & (dimensions[cells.owners] == dimensions[cells.facets])
    labels = component_labels((cells.owners[joined], cells.facets[joined]), len(cells))
    return np.where(found.in_domain & (dimensions == cells.dimensions), labels, -1)


def _ranks(found: Subdivision, facets: np.ndarray, faces: Mask, budget: Budget) -> np.ndarray:
    """For each of these faces, the rank of the hyperplanes of those facets that hold it."""
    cells, numbers = found.cells, dict[Row, int]()
    planes = [numbers.setdefault(row, len(numbers)) for row in _planes(found, facets, budget)]
    rows, size, down = list(numbers), len(cells), cells.incidence.T
    level = through = csr_array((np.ones(len(facets), bool), (facets, planes)), (size, len(rows)))
    for _ in range(cells.top - 1):
        budget.check()
        level = down @ level
        through = through + level

    chosen = csr_array(through)[np.flatnonzero(faces)]
    counts = np.diff(chosen.indptr)
    ranks = np.minimum(counts, cells.top - cells.dimensions[faces])
    # Two distinct hyperplanes are independent, and no rank passes the face's codimension.
    for place in np.flatnonzero(ranks > 2).tolist():
        budget.check()
        own = chosen.indices[chosen.indptr[place] : chosen.indptr[place + 1]].tolist()
        ranks[place] = fmpz_mat([rows[plane] for plane in own]).rank()
    return ranks


def _planes(found: Subdivision, facets: np.ndarray, budget: Budget) -> list[Row]:
    """For each facet a form on the domain, which those on one hyperplane share."""
    maps, is_wall = found.maps(budget), np.isin(facets, found.walls)
    forms = np.zeros((len(facets), 1 + found.walk.circuit.input_count), object)
    forms[is_wall] = maps.walls(*found.sides[:, np.searchsorted(found.walls, facets[is_wall])])
    for place, row in zip(np.flatnonzero(~is_wall), found.boundary_rows(facets[~is_wall])):
        forms[place] = row
    normal = cache(lambda row: max(primitive(row), primitive(negated(row))))
    return list(map(normal, map(tuple, maps.on_domain(forms).tolist())))
