"""A continuous function at the vertices of a skeleton. Floats order most of its values."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from exactnn.base.budget import Budget
from exactnn.cells.maps import AffineMaps
from exactnn.cells.skeleton import Skeleton
from exactnn.exact.rationals import coprime_fraction, nearest_float
from exactnn.exact.roundoff import ROUNDING, TINY
from exactnn.geometry.topology.cells import Complex


def _by_size(ratio: tuple[int, int]) -> tuple[float, Fraction]:
    return nearest_float(*ratio), coprime_fraction(*ratio)


class Heights:
    """The height of a point is the function's value. That of a ray is its rate of change.

    The skeleton must be that of a walk with the objective "ties" and no cutoff.
    """

    def __init__(self, skeleton: Skeleton, cells: Complex, budget: Budget) -> None:
        self._skeleton, self._cells, self._budget = skeleton, cells, budget
        self._maps = AffineMaps(skeleton.walk, skeleton.sign_bits, budget)

    def exact(self, vertices: Sequence[int]) -> list[Fraction]:
        return list(map(Fraction, *self._quotients(np.array(vertices, int))))

    def _quotients(self, vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Numerators and positive denominators. Lowest terms would cost more than all the rest."""
        forms, rows = (
            self._maps.outputs(vertices)[:, 0],
            self._skeleton.solve(vertices, self._budget),
        )
        divisors = np.where(self._cells.is_point[vertices], rows[:, 0], 1) * self._maps.scale
        return (forms * rows).sum(axis=1), divisors

    def ranks(self) -> np.ndarray:
        """Whole numbers: for a ray the sign of its height, and for a point a rank from 0.

        The ranks at the two ends of an edge compare as their heights do, ties included.
        """
        (low, high), scale = self._bounds(), self._skeleton.walk.objective_scale
        tops, bottoms = np.zeros((2, len(low)), object)
        is_solved, edges = np.zeros(len(low), bool), self._bounded_edges()
        wanted = np.flatnonzero(~self._cells.is_point & (low <= 0) & (high >= 0))
        # The end with the wider bounds is solved first, which often decides the edge.
        for _ in range(2):
            edges = edges[:, (low[edges[0]] <= high[edges[1]]) & (low[edges[1]] <= high[edges[0]])]
            with np.errstate(all="ignore"):
                widths = np.where(is_solved[edges], -1, high[edges] - low[edges])
            wanted = np.union1d(wanted, np.where(widths[0] > widths[1], *edges))
            wanted = wanted[~is_solved[wanted]]
            tops[wanted], bottoms[wanted] = self._quotients(wanted)
            # Rounding keeps a height within its bounds, so decided edges stay decided.
            low[wanted] = high[wanted] = list(
                map(nearest_float, scale * tops[wanted], bottoms[wanted])
            )
            is_solved[wanted] = True
        solved, signs = np.flatnonzero(is_solved), np.where(low > 0, 1, -1)
        signs[solved] = np.sign(tops[solved])
        _, numbers, counts = np.unique(low, return_inverse=True, return_counts=True)
        alike = solved[counts[numbers[solved]] > 1]
        exact = [value.as_integer_ratio() for value in map(Fraction, tops[alike], bottoms[alike])]
        order = {v: k for k, v in enumerate(sorted(set(exact), key=_by_size))}
        keys = numbers * (len(order) + 1)
        keys[alike] += np.array([order[value] for value in exact], int)
        return np.where(self._cells.is_point, keys, signs)

    def _bounded_edges(self) -> np.ndarray:
        """Two rows, with the ends of each edge that has no ray."""
        cells = self._cells
        ends = cells.facets[: cells.starts[cells.firsts[min(2, cells.top + 1)]]].reshape(-1, 2).T
        return ends[:, cells.is_point[ends[0]] & cells.is_point[ends[1]]].astype(np.intp)

    @np.errstate(all="ignore")
    def _bounds(self) -> np.ndarray:
        """Two rows: floats below and above each height, in the scale of the walk's objective."""
        value, error, w, radius = self._skeleton.estimates.T
        # Each end is one rounding from a true bound, and the quotient adds a third.
        bounds = np.array([[value - error], [value + error]])
        divisors = np.where(self._cells.is_point, [w - radius, w + radius], 1.0)
        quotients = (bounds / divisors).reshape(4, -1)
        room = 4 * ROUNDING * np.abs(quotients).max(axis=0) + TINY
        ends = [quotients.min(axis=0) - room, quotients.max(axis=0) + room]
        return np.where((divisors[0] > 0) & np.isfinite(room), ends, [[-np.inf], [np.inf]])
