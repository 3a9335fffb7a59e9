"""A continuous function at the vertices of a skeleton. Floats order most of its values."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from exactnn.base.budget import Budget
from exactnn.cells.maps import AffineMaps
from exactnn.cells.skeleton import Skeleton
from exactnn.circuit.floats import output_bounds
from exactnn.exact.linear import dot
from exactnn.exact.rationals import as_float
from exactnn.exact.roundoff import ROUNDING, SLACK, TINY
from exactnn.geometry.topology.cells import Complex

_VALUES_AT_ONCE = 2**16
"""So that the working arrays stay in the cache."""


class Heights:
    """The height of a point is the function's value. That of a ray is its rate of change."""

    def __init__(self, skeleton: Skeleton, cells: Complex, budget: Budget) -> None:
        self._skeleton, self._cells, self._budget = skeleton, cells, budget
        self._maps = AffineMaps(skeleton.walk, skeleton.sign_bits, budget)

    def exact(self, vertices: Sequence[int]) -> list[Fraction]:
        forms = self._maps.outputs(np.array(vertices, int))[:, 0].tolist()
        rows = self._skeleton.locate(vertices, self._budget)
        scale = self._maps.scale
        return [Fraction(dot(form, row), scale * (row[0] or 1)) for form, row in zip(forms, rows)]

    def ranks(self) -> np.ndarray:
        """Whole numbers: for a ray the sign of its height, and for a point a rank from 0.

        The ranks at the two ends of an edge compare as their heights do, ties included.
        """
        low, high = self._bounds()
        undecided = np.flatnonzero(self._is_undecided(low, high))
        exact = self.exact(undecided.tolist())
        # Rounding keeps a height within its bounds, so the edges that they decide stay decided.
        rounded, tiebreaks, signs = low.copy(), np.zeros(len(low), int), np.where(low > 0, 1, -1)
        rounded[undecided] = list(map(as_float, exact))
        order = {v: k for k, v in enumerate(sorted(set(exact), key=lambda v: (as_float(v), v)))}
        tiebreaks[undecided] = [order[value] for value in exact]
        signs[undecided] = [(value > 0) - (value < 0) for value in exact]
        keys = np.unique(rounded, return_inverse=True)[1] * (len(order) + 1) + tiebreaks
        return np.where(self._cells.is_point, keys, signs)

    def _is_undecided(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The rays whose rate may be 0, and the points that may tie with a neighbour."""
        cells, is_point = self._cells, self._cells.is_point
        is_undecided = ~is_point & (low <= 0) & (high >= 0)
        edges = cells.facets[cells.dimensions[cells.owners] == 1].reshape(-1, 2)
        edges = edges[is_point[edges].all(axis=1)]
        is_undecided[edges[low[edges].max(axis=1) <= high[edges].min(axis=1)]] = True
        return is_undecided

    @np.errstate(all="ignore")
    def _bounds(self) -> np.ndarray:
        """Two rows: floats below and above each height."""
        circuit, vectors = self._skeleton.walk.integers.circuit, self._skeleton.vectors()
        vectors = vectors[:, :-1] / vectors[:, -1:]  # No coordinate is now larger than 1.
        w, points, radius = vectors[:, 0], vectors[:, 1:-1], vectors[:, -1] * SLACK + ROUNDING
        bounds = np.empty((2, 1, len(w)))
        step = 16 + _VALUES_AT_ONCE // circuit.starts[-1]
        for first in range(0, len(w), step):
            self._budget.check()
            part = slice(first, first + step)
            bounds[..., part] = output_bounds(circuit, points[part], w[part], radius[part])
        divisors = np.where(self._cells.is_point, [w - radius, w + radius], 1.0)
        quotients = (bounds / divisors).reshape(4, -1)
        room = 4 * ROUNDING * np.abs(quotients).max(axis=0) + TINY
        ends = [quotients.min(axis=0) - room, quotients.max(axis=0) + room]
        return np.where((divisors[0] > 0) & np.isfinite(room), ends, [[-np.inf], [np.inf]])
