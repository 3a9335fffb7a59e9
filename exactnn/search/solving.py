"""The way in: choosing a method for a goal, and running it."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import OutOfTime
from exactnn.relaxation import records as r
from exactnn.runtime.jobs import Resources
from exactnn.search.descent import tableau_size, tightened, whole
from exactnn.search.goal import Goal, Record
from exactnn.search.parts import Leaf, Part
from exactnn.search.reduction import Table, outer_box, tabulate
from exactnn.search.running import Findings, Method, Search, SearchJob, floor_of
from exactnn.search.sampling import promising_point
from exactnn.search.settling import Settlement
from exactnn.search.tail import capped
from exactnn.search.traversal import advance
from exactnn.search.walking import is_walkable, walk

FEW_REGIONS = 5_000
"""A network with about this many regions is walked without any bounds."""
PLANE = 2
"""With so few inputs, bounding all gates a few dozen times costs more than walking all regions."""
WALKED_INPUTS = 6
"""With more inputs a cell has too many vertices to be walked, if there is another way."""
HALVED_INPUTS = 8
"""With more inputs, halving one gains too little."""
GATES_PER_INPUT = 3
"""A node with no more open gates than this has its gates split instead."""
TAIL_GATES = 6
"""So many last gates are walked on their own for a bound, in as many dimensions."""
DENSE_CELLS = 2**20
"""A larger linear program is left to HiGHS, which keeps it sparse."""

_LONG_ROOT = 2_000_000
"""Products in the first node, from which the uncompiled kernel is not even tried."""


class Answer(NamedTuple):
    best: Record | None
    ceiling: Fraction | float | None = None
    """If time ran out, a proved bound on the goal's value. None if the search got to its end."""


def solve(goal: Goal, resources: Resources, known: Record | None = None) -> Answer:
    """The best record of a goal, or the known one."""
    goal = capped(goal, TAIL_GATES)
    if not goal.clauses:
        return Answer(known)
    if is_walkable(goal) and is_best_walked(goal):
        return _by_walking(goal, known, resources)
    try:
        table = tabulate(goal, outer_box(goal.box), resources.budget)
    except OutOfTime:
        return Answer(known, math.inf)
    if table is not None:
        return _by_bounds(goal, table, known, resources)
    if is_walkable(goal) and is_walked_for_want_of_bounds(goal):
        return _by_walking(goal, known, resources)
    resources.refuse_checkpoint(
        "of many inputs on an unbounded domain, or with numbers too large or too many for floats"
    )
    return _by_exact_programs(goal, known, resources.budget)


def free_inputs(goal: Goal) -> int:
    return goal.box.dimension if goal.box.dimension <= 2 else goal.domain.dimension


def is_best_walked(goal: Goal) -> bool:
    circuit, inputs = goal.lowered, free_inputs(goal)
    if inputs > WALKED_INPUTS or circuit.input_count > 16 * WALKED_INPUTS:
        return False
    if inputs <= PLANE:
        return True
    regions = _most_regions(circuit.starts[-1] - circuit.starts[0], inputs)
    # A step network is level on whole cells, so that bounds meet ties everywhere.
    return regions <= FEW_REGIONS * (1 if circuit.is_continuous else 100)


def is_walked_for_want_of_bounds(goal: Goal) -> bool:
    """Exact programs cost a power of the gates, and a cell's vertices a power of the inputs."""
    inputs, gates = free_inputs(goal), goal.lowered.starts[-1] - goal.lowered.starts[0]
    return inputs <= WALKED_INPUTS or inputs <= min(2 * WALKED_INPUTS, gates - 1)


def _most_regions(gates: int, inputs: int) -> int:
    """If the gates were planes. Deep networks seldom have more."""
    return sum(math.comb(gates, k) for k in range(inputs + 1))


def _by_walking(goal: Goal, known: Record | None, resources: Resources) -> Answer:
    best, is_done = walk(goal, goal.domain, known, resources)
    if is_done:
        return Answer(best)
    table = tabulate(goal, outer_box(goal.box), Budget())
    return Answer(best, math.inf if table is None else _ceiling(best, [whole(table)]))


def _ceiling(best: Record | None, parts: list[Part]) -> Fraction | float:
    highest = max(part.ceiling for part in parts)
    ceiling = Fraction(highest) if math.isfinite(highest) else highest
    return ceiling if best is None else max(ceiling, best.value)


def _by_bounds(goal: Goal, rough: Table, best: Record | None, resources: Resources) -> Answer:
    if whole(rough).ceiling >= floor_of(goal, best):
        best = _sampled(goal, rough, best)
    try:
        # The table must not depend on the best point, or a checkpoint would not fit it.
        table = (
            None
            if goal.is_settled_by(best)
            else prepared(rough, floor_of(goal, None), resources.budget)
        )
    except OutOfTime:
        return Answer(best, _ceiling(best, [whole(rough)]))
    if table is None:
        return Answer(best)
    job = SearchJob(Search(goal, table, method_for(goal, table)), Findings(best))
    # Bounds on a deep network can cost more than all its regions, so they get no longer than those.
    patience = math.inf
    if goal.box.dimension <= WALKED_INPUTS and is_walkable(goal) and resources.checkpoint is None:
        patience = _walking_seconds(goal, table)
    left = job.run(_shortened(resources, patience))
    best, is_done = job.found.best, not left
    if left and not resources.budget.expired:
        best, is_done = walk(goal, goal.domain, best, resources)
    return Answer(best, None if is_done else _ceiling(best, left))


def _walking_seconds(goal: Goal, table: Table) -> float:
    """On the high side, since trained networks crowd their regions into the domain."""
    inputs = goal.box.dimension
    faces = 1 if goal.lowered.is_continuous else 2**inputs
    return 0.1 + 1e-5 * _most_regions(table.root.gates, inputs) * faces


def _shortened(resources: Resources, seconds: float) -> Resources:
    if seconds >= resources.budget.remaining:
        return resources
    return replace(resources, budget=Budget(seconds, resources.budget.report))


def _sampled(goal: Goal, table: Table, best: Record | None) -> Record | None:
    estimate, point = promising_point(table.root, seed=0)
    return goal.improved(best, point) if estimate >= floor_of(goal, best) else best


def prepared(rough: Table, floor: float, budget: Budget) -> Table | None:
    """The table that all parts share. None if no point can reach the floor."""
    if whole(rough).ceiling < floor:
        return None
    if len(rough.root.rows) * len(rough.root.entries) > _LONG_ROOT:
        advance.expect_large_job()
    return tightened(rough, floor, budget)


def method_for(goal: Goal, table: Table) -> Method:
    inputs = goal.box.dimension
    is_closed = goal.lowered.is_continuous and not goal.domain.strict
    return Method(
        halvings=2 * inputs + 2 if inputs <= HALVED_INPUTS else 0,
        few_gates=GATES_PER_INPUT * inputs,
        is_dense=tableau_size(table.root) <= DENSE_CELLS,
        may_walk=inputs <= WALKED_INPUTS
        and is_walkable(goal)
        and (is_closed or goal.is_satisfied_at_zero),
        postpones=not goal.is_satisfied_at_zero,
    )


def unbounded_leaf(goal: Goal) -> Leaf:
    """The whole domain, with nothing known about it."""
    columns = goal.lowered.starts[-1]
    box = np.repeat([[-np.inf], [np.inf]], goal.network.input_count, axis=1)
    part = Part("", box, (), np.full(len(goal.clauses), np.inf))
    return Leaf(part, np.full(columns, r.OPEN), np.full((columns, 2), [-np.inf, np.inf]), None)


def _window(box: np.ndarray, reach: float) -> np.ndarray:
    """A bounded part of a box, to draw samples from."""
    near = np.clip(0.0, *box)
    with np.errstate(over="ignore"):  # A box past the floats gets no table anyway.
        return np.where(np.isfinite(box), box, near + [[-reach], [reach]] * (1 + np.abs(near)))


def _by_exact_programs(goal: Goal, best: Record | None, budget: Budget) -> Answer:
    leaf, settlement = unbounded_leaf(goal), None
    try:
        for reach in (1.0, 1e6):  # The best point far out is likely to be in an unbounded cell.
            if table := tabulate(goal, _window(outer_box(goal.box), reach), budget):
                guess = promising_point(table.root, seed=0)[1]
                leaf, best = leaf._replace(guess=guess), goal.improved(best, guess)
        settlement = Settlement(goal, leaf, best, budget)
        settlement.dive()
        settlement.run()
    except OutOfTime:
        return Answer(best if settlement is None else settlement.best, math.inf)
    return Answer(settlement.best)
