"""Optima and claims on finite domains. Floats under a proven bound rule points out."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, cast

import numpy as np

from exactnn.base.errors import InputError
from exactnn.exact.arithmetic import product
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.box import Box, read_domain
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.circuit import RELU_GATE, Circuit, Sums
from exactnn.network.network import Network
from exactnn.network.outputs import read_output
from exactnn.piecewise.optimum import Optimum, objective_circuit
from exactnn.runtime.jobs import Resources
from exactnn.runtime.progress import Progress, watch

_ROUNDING = 2.0**-52
_UNDERFLOW = 2.0**-1000


def read_any_domain(domain: Any, input_names: tuple[str, ...]) -> Polyhedron | FiniteSet:
    if not isinstance(domain, FiniteSet):
        return read_domain(domain, input_names)
    if domain.ambient_dimension != len(input_names):
        raise InputError(
            f"the network has {len(input_names)} inputs, "
            f"but the domain's points have {domain.ambient_dimension} coordinates"
        )
    return domain


@np.errstate(all="ignore")
def output_ranges(circuit: Circuit, points: Rationals) -> tuple[np.ndarray, np.ndarray]:
    """Floats below and above each output at each point: outputs by points."""
    values, errors = np.ones((circuit.starts[-1], len(points))), np.zeros(circuit.starts[-1])
    sizes = np.ones(len(errors))

    def store(columns: slice, found: np.ndarray, error: Any) -> None:
        values[columns], sizes[columns] = found, np.abs(found).max(axis=1, initial=0)
        errors[columns] = error + 2 * _ROUNDING * sizes[columns] + _UNDERFLOW

    def summed(sums: Sums) -> tuple[np.ndarray, np.ndarray]:
        # A sum of n products of rounded weights is off by under (n + 1) roundings of its terms'
        # sizes. That is doubled, for the roundings of this bound and of what is done with it.
        weights, error, size = sums.weights.floats(), errors[sums.sources], sizes[sums.sources]
        lost = (len(size) + 4) * _ROUNDING
        bound = np.abs(weights) @ (error + lost * size) + _UNDERFLOW * (size + error + 1).sum()
        return weights @ values[sums.sources], bound * (1 + 2 * lost)

    store(slice(1, circuit.starts[0]), points.floats().T, 0)
    for start, stage in zip(circuit.starts, circuit.stages if circuit.is_continuous else ()):
        found, error = summed(stage.sums)
        if set(stage.gates) == {RELU_GATE}:
            found = np.maximum(found, 0, out=found)
        else:
            slopes = Rationals.of([gate.below for gate in stage.gates]).floats()
            found = np.where(found > 0, found, slopes[:, None] * found)
            error = error * np.maximum(1, np.abs(slopes))
        store(slice(start, start + len(found)), found, error)
    found, error = summed(circuit.outputs)
    known = circuit.is_continuous & np.isfinite(found) & np.isfinite(error)[:, None]
    low, high = found - error[:, None], found + error[:, None]
    return np.where(known, low, -np.inf), np.where(known, high, np.inf)


@dataclass(frozen=True, repr=False, eq=False)
class FiniteOptimum(Optimum):
    """An optimum among finitely many points."""

    def all_points(
        self, *, timeout: float | None = None, progress: Progress = False, **unused: Any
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
                highest, points = heights.highest(batch, top)
                found.update(map(tuple, points.fractions()) if highest == top else ())
        return tuple(Box(zip(point, point)) for point in sorted(found))


class _Heights:
    """A weighted sum of the outputs, times a sign."""

    def __init__(self, network: Network, weights: Vector, sign: int) -> None:
        self._network, self._circuit = network, objective_circuit(network, weights, sign)
        self._weights = Rationals.of([[sign * weight] for weight in weights])

    def highest(
        self, points: Rationals, floor: Fraction | None
    ) -> tuple[Fraction | None, Rationals]:
        """The largest value and all its points. Below the floor they may be left out."""
        (low,), (high,) = output_ranges(self._circuit, points)
        least = -np.inf if floor is None else np.nextafter(Rationals.of(floor).floats(), -np.inf)
        points = points[high >= low.max(initial=least)]
        if not len(points):
            return None, points
        values, scale = product(self._network.outputs_at(points), self._weights).integers
        return Fraction(int(values.max()), scale), points[values[:, 0] == values.max()]


def finite_optimum(
    network: Network, domain: Any, output: Any, sign: int, resources: Resources
) -> Optimum:
    """Maximise the output times ``sign``. Of several best points, the first is given."""
    weights = read_output(network, output)
    read_any_domain(domain, network.input_names)
    sense: Any = "maximum" if sign > 0 else "minimum"
    heights, best, point = _Heights(network, weights, sign), None, None
    for batch in domain.batches(resources.budget):
        if resources.budget.expired:
            low = -math.inf if best is None else best
            bounds = (low, math.inf) if sign > 0 else (-math.inf, -low)
            return FiniteOptimum(
                sense, "timeout", None, point, None, bounds, network, domain, weights
            )
        top, points = heights.highest(batch, best)
        if top is not None and (best is None or top > best):
            best, point = top, tuple(points[0].fractions())
    if best is None:
        raise InputError(f"the domain is empty, so there is no {sense}")
    value = sign * best
    return FiniteOptimum(
        sense, "attained", value, point, None, (value, value), network, domain, weights
    )
