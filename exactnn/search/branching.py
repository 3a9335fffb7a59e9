"""Choosing a split. These choices affect the time that a search takes, and never its answer."""

import numpy as np

from exactnn.relaxation import records as r
from exactnn.relaxation.intervals import activity, multiple_above
from exactnn.relaxation.records import HIGH, IMPOSED, LOW, POSITIVE, Graph
from exactnn.relaxation.simplex import Tableau, value_of
from exactnn.runtime.kernels import hot_step, step
from exactnn.search.stack import State

_CLEAR = 1e-3
"""A share of a range that is too large to come from rounding."""


@hot_step
def looseness(kind: int, low: float, high: float) -> float:
    """The height of an unstable gate's relaxation."""
    return 1.0 if kind == r.STEP else -low * high / (high - low)


@hot_step
def is_worth_splitting(state: State, node: np.ndarray, variable: int) -> bool:
    """A ReLU that passes 0 by rounding errors alone is as good as stable."""
    kind, low, high = state.graph.kinds[variable], node[variable, LOW], node[variable, HIGH]
    is_clear = kind == r.STEP or min(-low, high) > 16 * state.sweep.slack[variable]
    return r.is_unstable(kind, low, high) and is_clear


@hot_step
def set_ends(graph: Graph, level: np.void, variable: int, at: float) -> None:
    """Say where the lower child's range ends and the upper child's starts. No value is between."""
    quantum, ends = graph.quanta[variable], level["at"]
    ends[0], ends[1] = at, POSITIVE if at == 0 else at
    if abs(at) < quantum * 2.0**39:
        count = np.floor(at / quantum)
        ends[0] = -multiple_above(-(count + 0.25) * quantum, quantum)
        ends[1] = multiple_above((count + 0.75) * quantum, quantum)


@hot_step
def can_halve(state: State, node: np.ndarray, variable: int) -> bool:
    width = node[variable, HIGH] - node[variable, LOW]
    return width > max(0.5 * state.graph.quanta[variable], 64 * state.sweep.slack[variable])


@step
def input_to_blame(state: State, node: np.ndarray, lane: int) -> int:
    """The input that is most to blame for the looseness of a lane's bound, or 0 for none."""
    graph, free, scores = state.graph, state.scratch.free, state.scratch.scores
    for axis in range(len(free)):
        scores[axis] = 0.0
    for variable in range(graph.first, len(node)):
        if is_worth_splitting(state, node, variable):
            influence, reach = state.scratch.influence[variable], 1e-300
            for axis in range(len(free)):
                reach += influence[axis] * (node[free[axis], HIGH] - node[free[axis], LOW])
            height = looseness(graph.kinds[variable], node[variable, LOW], node[variable, HIGH])
            blame = abs(state.sweep.coefficients[variable, lane]) * height / reach
            for axis in range(len(free)):
                scores[axis] += blame * influence[axis]
    best, highest = 0, 0.0
    for axis in range(len(free)):
        score = scores[axis] * (node[free[axis], HIGH] - node[free[axis], LOW])
        if score > highest and can_halve(state, node, free[axis]):
            best, highest = free[axis], score
    return best


@step
def choose_by_gaps(state: State, node: np.ndarray, level: np.void, tableau: Tableau) -> int:
    """The gate whose relaxation adds most to the program's bound, or else a fractional input.

    Fills in the level's split, and returns its variable. 0 means that floats can do no more.
    """
    graph, sweep = state.graph, state.sweep
    best, highest = 0, 0.0
    for owner in range(1, tableau.sizes[3]):
        variable, role = state.program.variables[owner], state.program.owners[owner]["role"]
        low, high = node[variable, LOW], node[variable, HIGH]
        first, second = value_of(tableau, 2 * owner), value_of(tableau, 2 * owner + 1)
        own, multiplier = sweep.coefficients[variable, 0], sweep.multipliers[variable, 0]
        at = misfit = gap = 0.0
        if role == r.INPUT and graph.quanta[variable] > 0:
            at = first * state.program.owners[owner]["scales"][0]
            quantum = graph.quanta[variable]
            share, middle = at / quantum % 1.0, (np.floor(at / quantum) + 0.5) * quantum
            # Both children must lose a point, whatever the rounding.
            misfit = min(share, 1 - share) * (low < middle < high and abs(at) < quantum * 2.0**39)
            first, second = share, 1 - share
        elif role == r.RELU and is_worth_splitting(state, node, variable):
            misfit, gap = (
                100 * min(first, second),
                max(-multiplier * low, (own - multiplier) * high),
            )
        elif role == r.STEP and is_worth_splitting(state, node, variable):
            misfit = abs(first - (second > 0))
            gap, first, second = misfit * (abs(own) + abs(multiplier) * (high - low)), second, 0.0
        score = max(gap, 0.0) + 1e-9 * sweep.bounds[0, 0] * misfit + 1e-300
        if misfit > 1e-6 and score > highest:
            best, highest, level["first_side"] = variable, score, first > second
            set_ends(graph, level, variable, at)
    return best


@hot_step
def _is_ambiguous(state: State, node: np.ndarray, variable: int) -> bool:
    """Whether a gate is unstable by more than the errors that propagation piles up."""
    low, high = node[variable, LOW], node[variable, HIGH]
    is_clear = state.graph.kinds[variable] == r.STEP or min(-low, high) > _CLEAR * (high - low)
    is_wide = (
        high - low > 1e4 * state.sweep.slack[variable] or state.graph.kinds[variable] == r.STEP
    )
    return is_clear and is_wide and is_worth_splitting(state, node, variable)


@hot_step
def _may_halve(state: State, node: np.ndarray, level: np.void, variable: int) -> bool:
    """Halving must come to an end, as it does by itself on an input with few values."""
    width = node[variable, HIGH] - node[variable, LOW]
    is_early = (
        width > _CLEAR * state.scratch.widths[variable] and level["splits"] < state.graph.first + 4
    )
    is_due = is_early or width < 4 * state.graph.quanta[variable]
    return is_due and state.stack.cursor[0]["narrows"] and can_halve(state, node, variable)


@hot_step
def _is_open(state: State, node: np.ndarray, variable: int) -> bool:
    """Whether a range is imposed, and its row can still leave it."""
    if node[variable, IMPOSED] == 0 or state.graph.shapes[variable] >= 0:
        return False
    low, high, _, _ = activity(state.graph, node, variable)
    excess = max(node[variable, LOW] - low, high - node[variable, HIGH])
    return excess > _CLEAR * (high - low) + 16 * state.sweep.slack[variable]


@step
def choose_by_readers(state: State, node: np.ndarray, level: np.void) -> int:
    """The variable that most open constraints and unstable gates read with either sign.

    Fills in the level's split, and returns its variable or 0.
    """
    graph, rising, falling = state.graph, state.scratch.scores, state.scratch.point
    for variable in range(len(node)):
        rising[variable] = falling[variable] = 0.0
    for variable in range(len(node) - 1, graph.first - 1, -1):
        count = 1.0 * (_is_ambiguous(state, node, variable) or _is_open(state, node, variable))
        if r.passes_on(graph.kinds[variable], node[variable, LOW], node[variable, HIGH]):
            count = max(count, min(rising[variable] + falling[variable], 1.0))
        for entry in range(graph.starts[variable], graph.starts[variable + 1] * (count > 0)):
            (rising if graph.weights[entry] > 0 else falling)[graph.columns[entry]] += count
    best, highest = 0, 0.0
    for variable in range(1, len(node)):
        is_input = variable < graph.first
        score = rising[variable] * falling[variable] + 0.01 * (rising[variable] + falling[variable])
        if is_input and score > highest and _may_halve(state, node, level, variable):
            best, highest = variable, score
        elif not is_input and score + 1e-3 > highest and _is_ambiguous(state, node, variable):
            best, highest = variable, score + 1e-3
    if best:
        middle = (node[best, LOW] + node[best, HIGH]) / 2
        set_ends(graph, level, best, middle if best < graph.first else 0.0)
        level["first_side"] = falling[best] > rising[best]
    return best


@step
def choose_trials(state: State, node: np.ndarray, most: int) -> int:
    """Put in the targets the ReLUs whose chords add most to lane 0's bound. Returns how many."""
    graph, scores = state.graph, state.scratch.scores
    for variable in range(graph.first, len(node)):
        scores[variable] = 0.0
        if graph.kinds[variable] == r.RELU and is_worth_splitting(state, node, variable):
            own = state.sweep.coefficients[variable, 0]
            height = looseness(r.RELU, node[variable, LOW], node[variable, HIGH])
            scores[variable] = max(own, -1e-6 * own) * height
    for count in range(most):
        best = graph.first
        for variable in range(graph.first, len(node)):
            best = variable if scores[variable] > scores[best] else best
        if not scores[best] > 0:
            return count
        state.scratch.targets[count, 0], scores[best] = best, 0.0
    return most
