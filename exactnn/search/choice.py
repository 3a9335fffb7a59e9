"""The one choice of method: between walking, enumerating and searching, and how to search.

A walk costs about as much as there are vertices of regions, which grows as a power of the inputs.
Bounds cost more for each node, but can discard most of a large network's regions unseen. Where the
better of the two cannot be told beforehand, both run by turns.
"""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from exactnn.circuit.circuit import Circuit
from exactnn.geometry.finite import FiniteSet, Grid
from exactnn.geometry.sets import Polyhedron
from exactnn.relaxation import records as r
from exactnn.relaxation.structure import Structure
from exactnn.search.descent import Settings
from exactnn.search.goal import Goal
from exactnn.search.problem import Problem
from exactnn.search.runner import Findings, Search
from exactnn.search.traversal import advance
from exactnn.search.walking import is_equation, is_walkable

_FEW_REGIONS = 5_000
"""A network with about this many regions is walked without any bounds."""
_PLANE, _PLANE_GATES = 2, 1_000
"""With so few inputs, and up to so many gates, tightening costs more than walking all regions."""
_WALKED_INPUTS = 6
"""With more inputs a cell has too many vertices to be walked, if there is another way."""
_FEW_REGIONS_FOR_ALL_GATES = 2_000_000
_HALVED_INPUTS = 8
"""With more inputs, halving one gains too little."""
_ENUMERATED = 2**22
"""A grid's points times a network's gates, up to which trying every point is quickest."""
_MANY_TIES = 40
_LARGE_SYSTEM = 1_000
"""Weights, from which the uncompiled kernel is not even tried."""


class Method(NamedTuple):
    """What a search may use. None leaves the choice to this module."""

    walks: bool | None = None
    enumerates: bool | None = None
    halves: bool | None = None
    gates_per_input: int = 8
    """With no more unstable gates than this, gates are split and no longer inputs."""
    tableau_cells: int = 2**17
    levels: int = 128
    uses_floats: bool = True
    uses_structure: bool = True
    attacks: bool = True


_chosen = ContextVar[tuple[Method, Counter[str] | None]]("method", default=(Method(), None))


@contextmanager
def using(method: Method) -> Iterator[Counter[str]]:
    """Within this block searches use a method. It gives a count of each kind of work done."""
    token = _chosen.set((method, tally := Counter[str]()))
    try:
        yield tally
    finally:
        _chosen.reset(token)


def note_work(done: Counter[str]) -> None:
    if (tally := _chosen.get()[1]) is not None:
        tally += done


def structured(problem: Problem) -> tuple[Problem, Structure]:
    if not _chosen.get()[0].uses_structure:
        return problem, Structure(problem.system, range(len(problem.system)))
    problem, structure = problem.structured()
    note_work(Counter(patterns=len(problem.system.patterns)))
    return problem, structure


def search_for(problem: Problem, *, only_gates: bool = False, **fields: Any) -> Search:
    """With ``only_gates``, every range follows from the domain and the signs of some gates."""
    method, system = _chosen.get()[0], problem.system
    box = system.root[: system.first]
    inputs = int(np.count_nonzero(box[:, r.LOW] < box[:, r.HIGH]))
    halves = inputs <= _HALVED_INPUTS if method.halves is None else method.halves
    is_large = system.size > _LARGE_SYSTEM
    if is_large:
        advance.expect_large_job()
    settings = Settings(
        halvings=(2 * inputs + 2) * (halves and not only_gates),
        few_gates=method.gates_per_input * inputs,
        propagates=(problem.is_rewritten or bool(system.quanta)) and not only_gates,
        narrows=not only_gates,
        tableau_cells=method.tableau_cells,
        levels=method.levels,
    )
    attacks = method.attacks and not (fields.get("writer") or fields.get("collects"))
    share = attacks * (0.15 if problem.is_satisfied_at_zero else 0.03)
    rounds = 20 * (is_large or advance.is_compiled())
    return Search(
        problem, settings, rounds, share, method.uses_floats and problem.fits_floats, **fields
    )


def prefers_enumeration(goal: Goal) -> bool:
    if not isinstance(goal.domain, Grid):
        return isinstance(goal.domain, FiniteSet)
    if goal.domain.box_size and (forced := _chosen.get()[0].enumerates) is not None:
        return forced
    return goal.domain.box_size * (16 + goal.lowered.gate_count) <= _ENUMERATED


def may_walk(goal: Goal) -> bool:
    """Whether the cell engine is of any use."""
    is_allowed = _chosen.get()[0].walks is not False and is_walkable(goal)
    return is_allowed and goal.region.dimension <= 2 * _WALKED_INPUTS


def has_few_inputs(goal: Goal) -> bool:
    return may_walk(goal) and goal.box.dimension <= _WALKED_INPUTS


def prefers_walk(goal: Goal) -> bool:
    """Whether a walk is sure enough to beat bounds, so that those are not tried."""
    if not may_walk(goal) or _chosen.get()[0].walks:
        return may_walk(goal)
    circuit, inputs = goal.lowered, goal.region.dimension
    if inputs > _WALKED_INPUTS or circuit.input_count > 16 * _WALKED_INPUTS:
        return False
    # A step network is constant on whole cells, so that bounds meet ties everywhere.
    steps = sum(
        len(at) for stage in circuit.stages for gate, at in stage.kinds if gate.kind == "step"
    )
    few = _FEW_REGIONS * (100 if 4 * steps > circuit.gate_count else 1)
    is_plane = inputs <= _PLANE and circuit.gate_count <= _PLANE_GATES
    return is_plane or _most_regions(circuit.gate_count, inputs) <= few


def walks_for_proof(inputs: int) -> bool | None:
    """Whether a proof is to be the log of a walk. None if that depends on the claim."""
    forced = _chosen.get()[0].walks
    return forced if inputs <= _WALKED_INPUTS * (2 if forced else 1) else False


def walks_by_turns(goal: Goal) -> bool:
    """From the start, if floats can do little and a search costs an exact program for a region."""
    return may_walk(goal) and (
        is_equation(goal) or not (goal.region.is_bounded and goal.problem.fits_floats)
    )


def seconds_before_walking(goal: Goal, found: Findings) -> float:
    """How long a search runs alone. On a deep network, bounds can cost more than all its regions.

    This is a high estimate of the walk, since trained networks crowd their regions into the domain.
    """
    if found.tally["exact nodes"] > _MANY_TIES and goal.box.dimension <= _WALKED_INPUTS:
        return 0.0
    if found.unstable is None or goal.box.dimension > _WALKED_INPUTS:
        return math.inf
    inputs = goal.box.dimension
    faces = 1 if goal.lowered.is_continuous else 2**inputs
    return 0.1 + 1e-5 * _most_regions(found.unstable, inputs) * faces


def prefers_walk_for_all_gates(circuit: Circuit, domain: Polyhedron) -> bool:
    """For a question about every gate, which takes one walk or else a search for each gate."""
    regions = _most_regions(len(set(circuit.unit_columns.tolist())), domain.dimension)
    return domain.dimension <= _WALKED_INPUTS and regions <= _FEW_REGIONS_FOR_ALL_GATES


def _most_regions(gates: int, inputs: int) -> int:
    """The regions of so many hyperplanes in general position. Deep networks seldom have more."""
    return sum(math.comb(gates, k) for k in range(inputs + 1))
