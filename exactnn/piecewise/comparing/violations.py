"""Finding a point at which some output of a network is positive, or is not zero."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import OutOfTime
from exactnn.cells.cells import Cells
from exactnn.cells.kernel import records as r
from exactnn.cells.running import WalkJob
from exactnn.cells.skeleton import has_sign
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.estimates import output_bounds
from exactnn.circuit.lowering import lower
from exactnn.circuit.samples import sample_points
from exactnn.exact.rationals import Rationals, Vector
from exactnn.geometry.finite import FiniteSet
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network
from exactnn.runtime.jobs import Resources
from exactnn.search.goal import Clause, Goal
from exactnn.search.solving import WALKED_INPUTS, solve


def find_violation(
    network: Network, domain: Polyhedron | FiniteSet, resources: Resources, *, two_sided: bool
) -> Vector | None:
    """A point with a positive output or, if ``two_sided``, a negative one; else None."""
    circuit = lower(network)
    if not circuit.outputs.weights.values.any():
        return None
    first_among = partial(_first_among, network, two_sided, Budget(resources.budget.remaining))
    if isinstance(domain, FiniteSet):
        for batch in domain.batches(resources.budget):
            resources.budget.check("no counterexample so far")
            if not two_sided:
                batch = batch[(output_bounds(circuit, batch.floats())[1] > 0).any(axis=0)]
            if (point := first_among(batch)) is not None:
                return point
        return None
    if domain.is_empty:
        return None
    if (point := first_among(sample_points(domain))) is not None:
        return point
    # Bounds can prune an inequality. They cannot prove an equation, which they only get near to.
    can_prune = not two_sided and circuit.is_continuous and domain.is_bounded
    if can_prune or domain.dimension > WALKED_INPUTS * (2 - domain.is_bounded):
        ways = (1, -1) if two_sided else (1,)
        wanted = [Side(k, way, True) for k in range(network.output_count) for way in ways]
        return search_for(network, domain, wanted, resources)
    hunt = _Hunt(circuit, domain, two_sided)
    hunt.run(resources)
    return hunt.point


class Side(NamedTuple):
    """Where an output times ``way`` is positive or, unless ``strict``, zero."""

    output: int
    way: int
    strict: bool


def search_for(
    network: Network, domain: Polyhedron, sides: Sequence[Side], resources: Resources
) -> Vector | None:
    """A point on any of these sides, by branch and bound. The domain must not be empty."""
    first = 1 + network.input_count
    forms = np.zeros((len(sides), first + network.output_count), np.int64)
    for row, side in zip(forms, sides):
        row[first + side.output] = side.way
    clauses = tuple(Clause((number,)) for number in range(len(sides)))
    strict = frozenset(number for number, side in enumerate(sides) if side.strict)
    goal = Goal(network, lower(network), Rationals(forms), clauses, domain, True, strict)
    answer = solve(goal, resources)
    if answer.best is None and answer.ceiling is not None:
        raise OutOfTime(f"out of time after {resources.budget.timeout:g} s: the search is not done")
    return None if answer.best is None else answer.best.point


def _first_among(
    network: Network, two_sided: bool, budget: Budget, points: Rationals
) -> Vector | None:
    outputs = network.outputs_at(points, budget).values
    wrong = np.flatnonzero((outputs != 0 if two_sided else outputs > 0).any(axis=1))
    return tuple(points[wrong[0]].fractions()) if len(wrong) else None


class _Hunt(WalkJob):
    """Cuts along each output too, and ends at the first leaf on which one has a wrong sign.

    Without steps a wrong sign holds on an open set, so cells are enough. With them it takes faces.
    """

    def __init__(self, circuit: Circuit, domain: Polyhedron, two_sided: bool) -> None:
        probed = circuit.with_stage(circuit.outputs)
        walk = Walk(probed, domain, faces=not circuit.is_continuous)
        super().__init__(walk, r.KEEP_SIGNS, "cells hold no counterexample")
        self._probes = [column + walk.shift for column in range(*probed.starts[-2:])]
        self._wrong = [r.POSITIVE, r.NEGATIVE] if two_sided else [r.POSITIVE]
        self.point: Vector | None = None

    def take(self, cells: Cells) -> bool:
        for side in self._wrong:
            wrong = np.flatnonzero(has_sign(cells.signs, side, self._probes).any(axis=1))
            if len(wrong):
                self.point = cells.polyhedron(int(wrong[0])).interior_point
                return True
        return False
