"""Searching a finite domain, point by point. Floats under a proven bound rule points out."""

import math
from fractions import Fraction

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import OutOfTime
from exactnn.circuit.floats import output_bounds
from exactnn.circuit.lowering import lower
from exactnn.exact.arithmetic import product
from exactnn.exact.rationals import Rationals, Vector, float_below
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.sets import Box
from exactnn.network.network import Network
from exactnn.search.goal import Incumbent
from exactnn.search.solving import SearchOutcome


class FiniteSearch:
    """Maximises a weighted sum of the outputs."""

    def __init__(self, network: Network, weights: Vector, domain: FiniteSet) -> None:
        self._network, self._circuit = network, lower(network).with_objective(weights)
        self._weights, self._domain = Rationals.of([[weight] for weight in weights]), domain

    def solve(self, budget: Budget) -> SearchOutcome:
        """Of several best points, the first is given."""
        best = None
        for batch in self._domain.batches(budget):
            try:
                budget.check()
                value, points = self._highest(batch, best.value if best else None, budget)
            except OutOfTime:
                return SearchOutcome(best, math.inf)
            if value is not None and (best is None or value > best.value):
                best = Incumbent(value, tuple(points[0].fractions()))
        return SearchOutcome(best)

    def tied_points(self, maximum: Fraction, budget: Budget) -> tuple[Box, ...]:
        """Each point at which the maximum is attained."""
        found: set[Vector] = set()
        for batch in self._domain.batches(budget):
            budget.check(f"at least {len(found):,} points")
            value, points = self._highest(batch, maximum, budget)
            found.update(map(tuple, points.fractions()) if value == maximum else ())
        return tuple(Box(zip(point, point)) for point in sorted(found))

    def _highest(
        self, points: Rationals, cutoff: Fraction | None, budget: Budget
    ) -> tuple[Fraction | None, Rationals]:
        """The largest value and all its points. Below the cutoff they may be left out."""
        (low,), (high,) = output_bounds(self._circuit, points.floats())
        least = -np.inf if cutoff is None else float_below(cutoff)
        points = points[high >= low.max(initial=least)]
        if not len(points):
            return None, points
        outputs = self._network.outputs_at(points, Budget(budget.remaining))
        values, scale = product(outputs, self._weights).integers
        return Fraction(int(values.max()), scale), points[values[:, 0] == values.max()]
