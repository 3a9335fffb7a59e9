"""All points at which a goal has its greatest value."""

from fractions import Fraction

import numpy as np

from exactnn.cells.maximum import ArgmaxJob, largest_parts
from exactnn.exact.rationals import float_below
from exactnn.geometry.sets import Polyhedron
from exactnn.runtime.jobs import Resources
from exactnn.search import choice, solving
from exactnn.search.goal import Goal
from exactnn.search.parts import Leaf
from exactnn.search.reduction import Table, outer_box, tabulate
from exactnn.search.running import Findings, Method, Search, SearchJob
from exactnn.search.settling import Settlement, region_of
from exactnn.search.walking import objective_circuit


def tied_points(goal: Goal, value: Fraction, resources: Resources) -> tuple[Polyhedron, ...]:
    """Polyhedra of which none holds another. The goal is one form. May raise OutOfTime."""
    is_small = choice.prefers_walk(goal)
    table = None if is_small else tabulate(goal, outer_box(goal.box), resources.budget)
    if table is None and choice.prefers_walk_to_exact_programs(goal):
        return _walked(goal, [goal.domain], value, resources)
    if table is None:
        return _solved(goal, [solving.unbounded_leaf(goal)], value, resources)
    table = solving.prepared(table, float_below(value), resources.budget)
    assert table is not None, "the greatest value is reached somewhere"
    method = solving.method_for(goal, table)._replace(ties=value)
    if choice.may_walk(goal):
        boxes = [leaf.part.box for leaf in _leaves(goal, table, method, resources)]
        return _walked(goal, [region_of(goal, box) for box in _apart(boxes)], value, resources)
    # Splits of inputs would show in the answer as needless seams.
    leaves = _leaves(goal, table, method._replace(halvings=0, clips=False), resources)
    return _solved(goal, leaves, value, resources)


def _leaves(goal: Goal, table: Table, method: Method, resources: Resources) -> list[Leaf]:
    handover = method.few_gates if method.halvings else -1
    job = SearchJob(Search(goal, table, method), Findings(handover=handover))
    if job.run(resources):
        resources.budget.check()
    return sorted(job.found.leaves, key=lambda leaf: leaf.part.path)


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
        job = ArgmaxJob(objective_circuit(goal), region, resources.budget, value, one=False)
        job.run(resources)
        parts += job.parts
    return largest_parts(parts)


def _solved(
    goal: Goal, leaves: list[Leaf], value: Fraction, resources: Resources
) -> tuple[Polyhedron, ...]:
    parts = [
        part
        for leaf in leaves
        for part in Settlement(goal, leaf, None, resources.budget).ties(value)
    ]
    kept: list[Polyhedron] = []
    for part in sorted(parts, key=lambda part: -part.dimension):
        resources.budget.check()
        kept = [other for other in kept if other.dimension > part.dimension or not other <= part]
        if not any(part <= other for other in kept):
            kept.append(part)
    return tuple(part.simplified for part in kept)
