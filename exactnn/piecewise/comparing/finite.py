"""Optima on finite domains. Floats under a proven bound rule points out."""

import math
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, cast

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, OutOfTime
from exactnn.circuit.estimates import output_bounds
from exactnn.exact.arithmetic import product
from exactnn.exact.rationals import Rationals, Vector, float_below
from exactnn.exact.reading import Floats
from exactnn.geometry.box import Box, read_domain
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network
from exactnn.network.outputs import read_output
from exactnn.piecewise.optimum import Optimum, objective_circuit
from exactnn.runtime.jobs import Resources
from exactnn.runtime.progress import Progress, watch


def read_any_domain(
    domain: Any, input_names: tuple[str, ...], floats: Floats = "auto"
) -> Polyhedron | FiniteSet:
    if not isinstance(domain, FiniteSet):
        return read_domain(domain, input_names, floats)
    if domain.ambient_dimension != len(input_names):
        raise InputError(
            f"the network has {len(input_names)} inputs, "
            f"but the domain's points have {domain.ambient_dimension} coordinates"
        )
    return domain.with_names(input_names)


@dataclass(frozen=True, repr=False, eq=False)
class FiniteOptimum(Optimum):
    """An optimum among finitely many points."""

    def all_points(
        self,
        *,
        timeout: float | None = None,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: Progress = False,
    ) -> tuple[Polyhedron, ...]:
        """Each point at which the optimum is attained, as a Box."""
        if self.value is None:
            return super().all_points()
        sign = 1 if self.sense == "maximum" else -1
        heights, top = _Heights(self.network, self.weights, sign), sign * self.value
        found: set[Vector] = set()
        with watch("all points", timeout, progress) as budget:
            for batch in cast(FiniteSet, self.domain).batches(budget):
                budget.check(f"at least {len(found):,} points")
                highest, points = heights.highest(batch, top, budget)
                found.update(map(tuple, points.fractions()) if highest == top else ())
        return tuple(Box(zip(point, point)) for point in sorted(found))


class _Heights:
    """A weighted sum of the outputs, times a sign."""

    def __init__(self, network: Network, weights: Vector, sign: int) -> None:
        self._network, self._circuit = network, objective_circuit(network, weights, sign)
        self._weights = Rationals.of([[sign * weight] for weight in weights])

    def highest(
        self, points: Rationals, floor: Fraction | None, budget: Budget
    ) -> tuple[Fraction | None, Rationals]:
        """The largest value and all its points. Below the floor they may be left out."""
        (low,), (high,) = output_bounds(self._circuit, points.floats())
        least = -np.inf if floor is None else float_below(floor)
        points = points[high >= low.max(initial=least)]
        if not len(points):
            return None, points
        outputs = self._network.outputs_at(points, Budget(budget.remaining))
        values, scale = product(outputs, self._weights).integers
        return Fraction(int(values.max()), scale), points[values[:, 0] == values.max()]


def finite_optimum(
    network: Network, domain: Any, output: Any, sign: int, resources: Resources
) -> Optimum:
    """Maximise the output times ``sign``. Of several best points, the first is given."""
    resources.refuse_checkpoint("on a Grid or Points")
    weights = read_output(network, output)
    domain = read_any_domain(domain, network.input_names)
    sense: Any = "maximum" if sign > 0 else "minimum"
    heights, best, point = _Heights(network, weights, sign), None, None
    for batch in domain.batches(resources.budget):
        try:
            resources.budget.check()
            top, points = heights.highest(batch, best, resources.budget)
        except OutOfTime:
            low = -math.inf if best is None else best
            bounds = (low, math.inf) if sign > 0 else (-math.inf, -low)
            return FiniteOptimum(
                sense, "timeout", None, point, None, bounds, network, domain, weights
            )
        if top is not None and (best is None or top > best):
            best, point = top, tuple(points[0].fractions())
    if best is None:
        raise InputError(f"the domain is empty, so there is no {sense}")
    value = sign * best
    return FiniteOptimum(
        sense, "attained", value, point, None, (value, value), network, domain, weights
    )
