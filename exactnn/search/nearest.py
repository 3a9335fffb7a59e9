"""The nearest point at which one of some forms of the outputs is not negative.

Bounds are tight only on small boxes. So feasibility searches on balls first find roughly the right
radius, and only then is the distance minimised, within the distance of the best point so far.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from exactnn.base.errors import OutOfTime
from exactnn.circuit.lowering import lower
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.sets import Box, Polyhedron
from exactnn.network.activation import Activation
from exactnn.network.layer import Layer
from exactnn.network.network import Network
from exactnn.runtime.jobs import Resources
from exactnn.search.goal import Clause, Goal, Incumbent, better
from exactnn.search.solving import solve

_RADII = range(-10, 4)
"""The first balls' radii, as powers of two times the size of the point or the domain."""
_SHRINKING = Fraction(7, 8)
_SHRINKS = 8
_BISECTIONS = 12
_FEW_COLUMNS = 12
"""On so small a circuit any radius will do."""


class Nearest:
    """After ``run``, the value of ``best`` is minus its distance, and ``low`` is a lower bound."""

    def __init__(
        self,
        network: Network,
        centre: Vector,
        leads: list[list[int]],
        domain: Polyhedron,
        is_sum: bool,
    ) -> None:
        """``leads`` are forms of the outputs. The norm is the 1-norm if ``is_sum``, else max."""
        self.best: Incumbent | None = None
        self.low, self.is_done = Fraction(0), False
        self._centre, self._domain, self._is_sum = centre, domain, is_sum
        size = 1 + network.input_count
        self._network = _with_offsets(network, centre) if self._is_sum else network
        self._lowered = lower(self._network)
        self._leads = np.zeros((len(leads), size + self._network.output_count), dtype=np.int64)
        self._leads[:, size : size + network.output_count] = leads
        self._anywhere = self._goal(None)
        self._is_tiny = self._lowered.starts[-1] <= _FEW_COLUMNS

    def run(self, resources: Resources) -> None:
        try:
            if not self._domain.is_empty and self._find_any(resources):
                self._shrink(resources)
                self._minimise(resources)
            self.is_done = True
        except OutOfTime:
            pass

    def _distance(self, point: Vector) -> Fraction:
        offsets = [abs(x - c) for x, c in zip(point, self._centre)]
        return sum(offsets, Fraction(0)) if self._is_sum else max(offsets, default=Fraction(0))

    def _near(self, radius: Fraction) -> Polyhedron:
        return self._domain & Box([(c - radius, c + radius) for c in self._centre])

    def _nearness(self, radius: Fraction) -> Rationals:
        """Forms whose minimum is the radius minus the distance."""
        size, width = len(self._centre), self._leads.shape[1]
        if self._is_sum:
            return Rationals.of([[radius, *[0] * (width - 1 - size), *[-1] * size]])
        constants = Rationals.of([[radius + sign * c] for sign in (1, -1) for c in self._centre])
        axes = np.eye(size, width - 1, dtype=np.int64)
        return Rationals.concatenate([constants, Rationals(np.r_[-axes, axes])], axis=1)

    def _goal(self, radius: Fraction | None, on_box: bool = False) -> Goal:
        """Is there such a point within the radius, or on the box around that ball?"""
        forms, count = Rationals(self._leads), len(self._leads)
        clauses = tuple(Clause((k,)) for k in range(count))
        if radius is not None and self._is_sum and not on_box:
            forms = Rationals.concatenate([forms, self._nearness(radius)])
            clauses = tuple(Clause((k, count)) for k in range(count))
        domain = self._domain if radius is None else self._near(radius)
        return Goal(self._network, self._lowered, forms, clauses, domain, frozenset())

    def _ask(self, radius: Fraction | None, resources: Resources, on_box: bool = False) -> bool:
        resources.budget.check()
        goal = self._anywhere if radius is None else self._goal(radius, on_box)
        outcome = None if goal.region.is_empty else solve(goal, resources)
        if outcome is not None and outcome.best is not None:
            self._take(outcome.best.point)
            return True
        if outcome is not None and outcome.upper_bound is not None:
            raise OutOfTime
        self.low = max(self.low, radius or self.low)
        return False

    def _take(self, point: Vector) -> None:
        """Keep the nearest such point that bisection finds between this one and the centre."""
        start, way = self._centre, [x - c for x, c in zip(point, self._centre)]
        inner, outer = Fraction(0), Fraction(1)
        for _ in range(_BISECTIONS):
            share = (inner + outer) / 2
            between = tuple(c + share * step for c, step in zip(start, way))
            if self._anywhere.problem.incumbent_at(between) is None:
                inner = share
            else:
                outer, point = share, between
        self.best = better(self.best, Incumbent(-self._distance(point), point))

    def _find_any(self, resources: Resources) -> bool:
        if self._anywhere.problem.incumbent_at(self._centre) is not None:
            self.best = Incumbent(Fraction(0), self._centre)
            return True
        box = self._anywhere.box
        sides = [high - low for low, high in box.ranges if low is not None and high is not None]
        scale = max(sides if box.is_bounded else map(abs, self._centre), default=0) or Fraction(1)
        radii = [scale * Fraction(2) ** power for power in _RADII if not self._is_tiny]
        return any(self._ask(radius, resources, on_box=True) for radius in [*radii, None])

    def _shrink(self, resources: Resources) -> None:
        for _ in range(0 if self._is_tiny else _SHRINKS):
            assert self.best is not None
            radius = _rounded_up(-self.best.value * _SHRINKING)
            if radius <= self.low or not self._ask(radius, resources):
                return

    def _minimise(self, resources: Resources) -> None:
        assert self.best is not None
        if self.best.value == 0:
            return
        nearness, count = self._nearness(Fraction(0)), len(self._leads)
        margins = tuple(range(count, count + len(nearness)))
        forms = Rationals.concatenate([Rationals(self._leads), nearness])
        clauses = tuple(Clause(margins, (k,)) for k in range(count))
        domain = self._near(_rounded_up(-self.best.value))
        outcome = solve(
            Goal(self._network, self._lowered, forms, clauses, domain), resources, self.best
        )
        self.best = outcome.best
        if outcome.upper_bound is not None:
            if isinstance(outcome.upper_bound, Fraction):
                self.low = max(self.low, -outcome.upper_bound)
            raise OutOfTime


def _rounded_up(value: Fraction) -> Fraction:
    """To about ten bits."""
    unit = Fraction(2) ** (value.numerator.bit_length() - value.denominator.bit_length() - 10)
    return -(-value // unit) * unit


def _with_offsets(network: Network, centre: Vector) -> Network:
    """The network with one more output for each input: its distance from the centre's."""
    rows = [{axis: Fraction(1)} for axis in range(len(centre))]
    layer = Layer.from_rows(rows, [-c for c in centre], [Activation("abs")] * len(centre))
    added = range(network.value_count, network.value_count + len(centre))
    return replace(network, layers=(*network.layers, layer), outputs=(*network.outputs, *added))
