"""The entry to the search: it runs the method that suits a goal."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import OutOfTime
from exactnn.relaxation import records as r
from exactnn.runtime.jobs import Resources
from exactnn.search import choice
from exactnn.search.descent import tableau_size, tightened, whole
from exactnn.search.goal import Goal, Incumbent
from exactnn.search.parts import Leaf, Part
from exactnn.search.reduction import Table, outer_box, tabulate
from exactnn.search.running import Findings, Method, Search, SearchJob, floor_of
from exactnn.search.sampling import promising_point
from exactnn.search.settling import Settlement
from exactnn.search.tail import capped
from exactnn.search.traversal import advance
from exactnn.search.walking import is_equation, walk

HALVED_INPUTS = 8
"""With more inputs, halving one gains too little."""
GATES_PER_INPUT = 3
"""A node with no more unstable gates than this has its gates split instead."""
TAIL_GATES = 6
"""So many last gates are walked on their own for a bound, in as many dimensions."""
DENSE_CELLS = 2**20
"""A larger linear program is left to HiGHS, which keeps it sparse."""

_LONG_ROOT = 2_000_000
"""Products in the first node, from which the uncompiled kernel is not even tried."""


class SearchOutcome(NamedTuple):
    best: Incumbent | None
    upper_bound: Fraction | float | None = None
    """If time ran out, a proved bound on the goal's value. None if the search got to its end."""


def solve(goal: Goal, resources: Resources, known: Incumbent | None = None) -> SearchOutcome:
    """The best point of a goal, or the known one if no point beats it."""
    if not (choice.prefers_walk(goal) and is_equation(goal)):
        goal = capped(goal, TAIL_GATES)
    if not goal.clauses:
        return SearchOutcome(known)
    if choice.prefers_walk(goal):
        return _by_walking(goal, known, resources)
    try:
        table = tabulate(goal, outer_box(goal.box), resources.budget)
    except OutOfTime:
        return SearchOutcome(known, math.inf)
    if table is not None:
        return _by_bounds(goal, table, known, resources)
    if choice.prefers_walk_to_exact_programs(goal):
        return _by_walking(goal, known, resources)
    resources.refuse_checkpoint(
        "of many inputs on an unbounded domain, or with numbers too large or too many for floats"
    )
    return _by_exact_programs(goal, known, resources.budget)


def _by_walking(goal: Goal, known: Incumbent | None, resources: Resources) -> SearchOutcome:
    best, is_done = walk(goal, goal.domain, known, resources)
    if is_done:
        return SearchOutcome(best)
    table = tabulate(goal, outer_box(goal.box), Budget())
    return SearchOutcome(best, math.inf if table is None else _upper_bound(best, [whole(table)]))


def _upper_bound(best: Incumbent | None, parts: list[Part]) -> Fraction | float:
    highest = max(part.ceiling for part in parts)
    bound = Fraction(highest) if math.isfinite(highest) else highest
    return bound if best is None else max(bound, best.value)


def _by_bounds(
    goal: Goal, rough: Table, best: Incumbent | None, resources: Resources
) -> SearchOutcome:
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
        return SearchOutcome(best, _upper_bound(best, [whole(rough)]))
    if table is None:
        return SearchOutcome(best)
    job = SearchJob(Search(goal, table, method_for(goal, table)), Findings(best))
    seconds = choice.seconds_before_walking(goal, table.root.gates)
    left = job.run(resources if resources.checkpoint else _shortened(resources, seconds))
    best, is_done = job.found.best, not left
    if left and not resources.budget.expired:
        best, is_done = walk(goal, goal.domain, best, resources)
    return SearchOutcome(best, None if is_done else _upper_bound(best, left))


def _shortened(resources: Resources, seconds: float) -> Resources:
    if seconds >= resources.budget.remaining:
        return resources
    return replace(resources, budget=Budget(seconds, resources.budget.report))


def _sampled(goal: Goal, table: Table, best: Incumbent | None) -> Incumbent | None:
    estimate, point = promising_point(table.root, seed=0)
    return goal.improved(best, point) if estimate >= floor_of(goal, best) else best


def prepared(rough: Table, cutoff: float, budget: Budget) -> Table | None:
    """The table that all parts share. None if no point can reach the cutoff."""
    if whole(rough).ceiling < cutoff:
        return None
    if len(rough.root.rows) * len(rough.root.entries) > _LONG_ROOT:
        advance.expect_large_job()
    return tightened(rough, cutoff, budget)


def method_for(goal: Goal, table: Table) -> Method:
    inputs = goal.box.dimension
    is_closed = goal.lowered.is_continuous and not goal.domain.strict
    return Method(
        halvings=2 * inputs + 2 if inputs <= HALVED_INPUTS else 0,
        few_gates=GATES_PER_INPUT * inputs,
        is_dense=tableau_size(table.root) <= DENSE_CELLS,
        may_walk=choice.may_walk(goal) and (is_closed or goal.is_satisfied_at_zero),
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


def _by_exact_programs(goal: Goal, best: Incumbent | None, budget: Budget) -> SearchOutcome:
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
        return SearchOutcome(best if settlement is None else settlement.best, math.inf)
    return SearchOutcome(settlement.best)
