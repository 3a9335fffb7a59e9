"""The one choice between walking every region and searching by branch and bound.

A walk costs about as much as there are vertices of regions, which grows as a power of the inputs.
Bounds cost more for each node, but can discard most of a large network's regions unseen.
"""

import math

from exactnn.circuit.circuit import Circuit
from exactnn.geometry.sets import Polyhedron
from exactnn.search.goal import Goal
from exactnn.search.walking import is_equation, is_walkable

FEW_REGIONS = 5_000
"""A network with about this many regions is walked without any bounds."""
PLANE = 2
"""With so few inputs, bounding all gates a few dozen times costs more than walking all regions."""
WALKED_INPUTS = 6
"""With more inputs a cell has too many vertices to be walked, if there is another way."""

_FEW_REGIONS_FOR_ALL_GATES = 2_000_000


def may_walk(goal: Goal) -> bool:
    """Whether a search may hand parts of its box to the cell engine."""
    return is_walkable(goal) and goal.box.dimension <= WALKED_INPUTS


def prefers_walk(goal: Goal) -> bool:
    """Whether a walk is likely to beat bounds."""
    circuit, inputs = goal.lowered, goal.domain.dimension
    if not is_walkable(goal) or inputs > 2 * WALKED_INPUTS:
        return False
    if is_equation(goal):  # Bounds can only come near to proving one.
        return inputs <= WALKED_INPUTS or not goal.domain.is_bounded
    if inputs > WALKED_INPUTS or circuit.input_count > 16 * WALKED_INPUTS:
        return False
    # A step network is constant on whole cells, so that bounds meet ties everywhere.
    few = FEW_REGIONS * (1 if circuit.is_continuous else 100)
    return inputs <= PLANE or _most_regions(circuit.gate_count, inputs) <= few


def prefers_walk_to_exact_programs(goal: Goal) -> bool:
    """For where floats give no bounds. Exact programs cost a power of the number of gates.

    On all of space, the walk has no more dimensions than there are gates.
    """
    inputs = goal.domain.dimension
    is_cheaper = inputs < goal.lowered.gate_count or not goal.domain.rows
    return is_walkable(goal) and inputs <= WALKED_INPUTS * (2 if is_cheaper else 1)


def prefers_walk_for_all_gates(circuit: Circuit, domain: Polyhedron) -> bool:
    """For a question about every gate, which takes one walk or else a search for each gate."""
    if domain.dimension > WALKED_INPUTS:
        return False
    regions = _most_regions(len(set(circuit.unit_columns.tolist())), domain.dimension)
    return regions <= _FEW_REGIONS_FOR_ALL_GATES or not domain.is_bounded


def seconds_before_walking(goal: Goal, unstable_gates: int) -> float:
    """How long bounds may try. On a deep network they can cost more than all its regions.

    This is a high estimate of the walk, since trained networks crowd their regions into the domain.
    """
    if not may_walk(goal):
        return math.inf
    inputs = goal.box.dimension
    faces = 1 if goal.lowered.is_continuous else 2**inputs
    return 0.1 + 1e-5 * _most_regions(unstable_gates, inputs) * faces


def _most_regions(gates: int, inputs: int) -> int:
    """The regions of so many hyperplanes in general position. Deep networks seldom have more."""
    return sum(math.comb(gates, k) for k in range(inputs + 1))
