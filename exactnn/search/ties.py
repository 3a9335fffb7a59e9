"""All points at which a goal has its greatest value, or is satisfied."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import LimitError
from exactnn.cells.maximum import ArgmaxJob, largest_parts
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Vector, float_below
from exactnn.geometry.finite import FiniteSet, Grid
from exactnn.geometry.sets import Box, Polyhedron
from exactnn.relaxation import records as r
from exactnn.relaxation.exact_program import ExactProgram
from exactnn.relaxation.system import Range
from exactnn.runtime.jobs import Resources
from exactnn.search import choice
from exactnn.search.finite import points_of_interest
from exactnn.search.goal import Goal
from exactnn.search.parts import Part
from exactnn.search.problem import Problem
from exactnn.search.running import SearchJob
from exactnn.search.settling import OFF, grid_box
from exactnn.search.walking import objective_circuit

MAX_FOUND_POINTS = 2**20
"""Of a finite domain, in one answer."""

_BATCH = 1_000


def all_points(goal: Goal, maximum: Fraction | None, resources: Resources) -> list[Vector]:
    """Of a finite domain, in order: all that satisfy a goal, or at which it has its maximum."""
    found: set[Vector] = set()

    def take(domain: FiniteSet) -> None:
        for point in points_of_interest(goal, domain, maximum, Budget(resources.budget.remaining)):
            found.add(point)
            if len(found) > MAX_FOUND_POINTS:
                raise LimitError(f"the points are past the limit of {MAX_FOUND_POINTS:,}")

    assert isinstance(goal.domain, FiniteSet)
    if choice.prefers_enumeration(goal):
        take(goal.domain)
    elif not (goal.problem.is_empty or (problem := choice.structured(goal.problem)[0]).is_empty):
        for leaf in _leaves(problem, maximum, resources):
            box = Box([(known.low, known.high) for known in grid_box(problem, leaf)])
            take(Grid(goal.region & box, problem.step or 1))
    return sorted(found)


def tied_points(goal: Goal, value: Fraction, resources: Resources) -> tuple[Polyhedron, ...]:
    """Polyhedra of which none holds another. The goal is one form. May raise OutOfTime."""
    if isinstance(goal.domain, FiniteSet):
        return tuple(Box(zip(point, point)) for point in all_points(goal, value, resources))
    if choice.prefers_walk(goal) or (choice.has_few_inputs(goal) and choice.walks_by_turns(goal)):
        return _walked(goal, [goal.region], value, resources)
    problem = goal.problem
    if choice.has_few_inputs(goal):
        nodes = (
            leaf.node[1 : problem.system.first, :2].T for leaf in _leaves(problem, value, resources)
        )
        boxes = [np.where(box == r.POSITIVE, 0.0, box) for box in nodes]
        regions = [goal.region & Box(box.T.tolist(), floats="binary") for box in _apart(boxes)]
        return _walked(goal, regions, value, resources)
    # Splits of inputs would show in the answer as needless seams.
    leaves = sorted(
        _leaves(problem, value, resources, only_gates=True), key=lambda leaf: leaf.node.tobytes()
    )
    parts = [part for leaf in leaves for part in _tied_in(goal, leaf, value, resources.budget)]
    kept: list[Polyhedron] = []
    for part in sorted(parts, key=lambda part: -part.dimension):
        resources.budget.check()
        kept = [other for other in kept if other.dimension > part.dimension or not other <= part]
        if not any(part <= other for other in kept):
            kept.append(part)
    return tuple(part.simplified for part in kept)


def _leaves(
    problem: Problem, value: Fraction | None, resources: Resources, only_gates: bool = False
) -> Iterator[Part]:
    """Parts that hold every point of interest. They come in batches, while the search waits."""
    least = -math.inf if value is None else float_below(value)
    job = SearchJob(choice.search_for(problem, only_gates=only_gates, least=least, collects=True))

    def watch(done: float | None, note: str) -> None:
        resources.budget.report(done, note)
        if len(job.found.leaves) > _BATCH:
            own.cancel()

    while job.left:
        resources.budget.check()
        job.run(replace(resources, budget=(own := Budget(resources.budget.remaining, watch))))
        yield from job.found.leaves
        job.found.leaves.clear()


def _apart(boxes: list[np.ndarray]) -> list[np.ndarray]:
    """Boxes that cover these and do not touch, so that no connected set of points is cut."""
    kept = np.empty((0, *boxes[0].shape))
    for box in boxes:
        while (touched := ((kept[:, 0] <= box[1]) & (box[0] <= kept[:, 1])).all(axis=1)).any():
            joined = np.concatenate([kept[touched], box[None]])
            kept, box = kept[~touched], np.array([joined[:, 0].min(0), joined[:, 1].max(0)])
        kept = np.concatenate([kept, box[None]])
    return sorted(kept, key=lambda box: box.tolist())


def _walked(
    goal: Goal, regions: list[Polyhedron], value: Fraction, resources: Resources
) -> tuple[Polyhedron, ...]:
    parts: list[Polyhedron] = []
    for region in regions:
        if not region.is_empty:
            job = ArgmaxJob(objective_circuit(goal), region, resources.budget, value, one=False)
            job.run(resources)
            parts += job.parts
    return largest_parts(parts)


def _tied_in(goal: Goal, leaf: Part, value: Fraction, budget: Budget) -> Iterator[Polyhedron]:
    """Where the goal's one margin has this value, which must be its greatest."""
    system, ((margin,), _) = goal.problem.system, goal.problem.clauses[0]
    node = leaf.node.copy()
    node[(system.kinds == r.RELU) & (node[:, r.LOW] == r.POSITIVE), r.LOW] = 0.0
    pending = [leaf._replace(node=node).within({margin: Range(value)})]
    while pending:
        part = pending.pop()
        program = ExactProgram(system, part.node, part.ends, part.guess, False, budget)
        if program.maximize([margin]).status == "infeasible":
            continue
        if program.open:
            gate = program.open[0]
            pending += [
                part.within({gate: side}) for side in _sides_met(program, gate, system.kinds[gate])
            ]
        elif not (found := _in_inputs(goal, part, program, value)).is_empty:
            yield found


def _sides_met(program: ExactProgram, gate: int, kind: int) -> list[Range]:
    """A ReLU that does not cross the tied points needs one side only."""
    if kind == r.STEP:
        return [OFF, OFF.rest]
    for sign, side in ((1, OFF), (-1, -OFF)):
        if (far := program.maximize([gate], sign)).status == "optimal" and far.level <= 0:
            return [side]
    return [OFF, -OFF]


def _in_inputs(goal: Goal, part: Part, program: ExactProgram, value: Fraction) -> Polyhedron:
    """The points at which the imposed gates have their states, and the margin has its value."""
    system, forms, rows, strict = goal.problem.system, program.forms, list[tuple[int, ...]](), 0
    for variable, row in zip(forms.variables.tolist(), forms.numerators.tolist()):
        kind, is_on = system.kinds[variable], part.node[variable, r.HIGH] > 0
        if variable in goal.problem.clauses[0].margins:
            row[0] -= value * forms.denominator
        elif kind == r.LINEAR:
            continue
        elif not is_on:
            row = [-entry for entry in row]
        is_strict = bool(kind == r.STEP and is_on)
        if any(row) or is_strict:
            strict |= is_strict << len(rows)
            rows.append(primitive(row))
    return goal.region.cut(rows, strict)
