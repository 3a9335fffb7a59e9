"""The cheap work on a node: narrowing ranges, bounding each clause alone, and halving an input."""

import numpy as np

from exactnn.relaxation import records as r
from exactnn.relaxation.ascent import ascend, start_slopes
from exactnn.relaxation.backward import (
    back_substitute,
    clear_modes,
    conclude,
    give_extra,
    narrow_targets,
)
from exactnn.relaxation.intervals import EMPTY, UNCHANGED, measure, revise
from exactnn.relaxation.records import HIGH, IMPOSED, LOW
from exactnn.runtime.kernels import hot_step, step
from exactnn.runtime.lanes import WIDTH
from exactnn.search import stack as s
from exactnn.search.attack import try_point
from exactnn.search.branching import input_to_blame, set_ends
from exactnn.search.stack import State, close, split

_TIED = 1e-8
"""A bound ties with the floor if it is nearer to it than this share of its terms' sizes."""


@hot_step
def is_tied(state: State, room: float) -> bool:
    """Whether lane 0's bound exceeds the floor by too little for floats to work with."""
    share = max(_TIED / state.stack.cursor[0]["unit"], 4.0)
    return room < share * state.sweep.bounds[1, 0]


@step
def measure_all(state: State, node: np.ndarray) -> int:
    cursor, sweep = state.stack.cursor[0], state.sweep
    for variable in range(len(node)):
        if measure(state.graph, node, sweep.slack, cursor["unit"], variable, state.log) == EMPTY:
            return close(state)
    return s.PAUSED


@step
def propagate(state: State, node: np.ndarray, level: np.void) -> int:
    """One sweep over all rows in each direction. It is repeated while it narrows anything."""
    graph, cursor = state.graph, state.stack.cursor[0]
    if level["clause"] >= 0 and suppose(state, node, level["clause"]) == EMPTY:
        return close(state)
    count, outcome = (len(node) - graph.first) * cursor["propagates"], UNCHANGED
    for k in range(2 * count):
        variable = len(node) - 1 - k if k < count else graph.first + k - count
        found = revise(graph, node, state.sweep.slack, variable, cursor["narrows"], state.log)
        if found == EMPTY:
            return close(state)
        outcome = max(outcome, found)
    cursor["work"] -= 8 * len(graph.weights) * cursor["propagates"]
    if outcome == UNCHANGED:
        cursor["phase"] = s.RELAX if level["is_relaxed"] else s.TIGHTEN
        cursor["variable"] = graph.first
    return s.RUNNING


@step
def suppose(state: State, node: np.ndarray, clause: int) -> int:
    """Impose a clause's bounds. With a log the floor never moves, so they are the claim's."""
    clauses = state.clauses
    for place in range(clauses.starts[clause], clauses.starts[clause + 1]):
        variable = clauses.variables[place]
        node[variable, IMPOSED] = 1
        node[variable, LOW] = max(node[variable, LOW], _demand(state, clause, place))
        if node[variable, LOW] > node[variable, HIGH]:
            return EMPTY
    return UNCHANGED


@hot_step
def _demand(state: State, clause: int, place: int) -> float:
    is_margin = place < state.clauses.margins_end[clause]
    return max(
        state.clauses.floors[place], state.stack.cursor[0]["floor"] if is_margin else -np.inf
    )


@step
def tighten(state: State, node: np.ndarray, level: np.void) -> int:
    """Narrow the next few unstable gates of one stage, by back-substitution."""
    graph, sweep, cursor, scratch = state.graph, state.sweep, state.stack.cursor[0], state.scratch
    variable, count, targets = cursor["variable"], 0, scratch.targets
    while variable < len(node) and count < WIDTH:
        if count and graph.stages[variable] != graph.stages[targets[0, 0]]:
            break
        kind = graph.kinds[variable]
        is_stale = cursor["depth"] == 0 or graph.stages[variable] == 1
        if is_stale and revise(graph, node, sweep.slack, variable, False, state.log) == EMPTY:
            return close(state)
        if r.is_unstable(kind, node[variable, LOW], node[variable, HIGH]):
            if graph.stages[variable] == 1:  # Intervals are exact on a form of the inputs.
                _note_weights(state, variable)
            else:
                for side in range(2):
                    targets[count, 0], targets[count, 1] = variable, side
                    count += 1
        variable += 1
    cursor["variable"], cursor["phase"] = variable, s.BOUND if variable == len(node) else s.TIGHTEN
    if count and _bound_targets(state, node, count, targets[count - 1, 0] + 1) == EMPTY:
        return close(state)
    for lane in range(0, count, 2):
        for axis in range(scratch.influence.shape[1]):
            both = sweep.coefficients[scratch.free[axis], lane : lane + 2]
            scratch.influence[targets[lane, 0], axis] = abs(both[0]) + abs(both[1])
    return s.RUNNING


@hot_step
def _note_weights(state: State, variable: int) -> None:
    graph, scratch = state.graph, state.scratch
    for axis in range(scratch.influence.shape[1]):
        scratch.influence[variable, axis] = 0.0
        for entry in range(graph.starts[variable], graph.starts[variable + 1]):
            if graph.columns[entry] == scratch.free[axis]:
                scratch.influence[variable, axis] = abs(graph.weights[entry])


@step
def _bound_targets(state: State, node: np.ndarray, count: int, end: int) -> int:
    """Prove a bound on each of the first targets. At the root, each gets slopes of its own."""
    graph, sweep, cursor, targets = (
        state.graph,
        state.sweep,
        state.stack.cursor[0],
        state.scratch.targets,
    )
    rounds = state.stack.levels[cursor["depth"]]["rounds"]
    for lane in range(count):
        give_extra(sweep, targets[lane, 0], lane, 2.0 * targets[lane, 1] - 1)
    if rounds:
        start_slopes(graph, node, sweep, end)
        for variable in range(end):
            state.ascent.tunes[variable] = False
        cursor["work"] -= ascend(graph, node, sweep, state.ascent, end, rounds)
    else:
        cursor["work"] -= back_substitute(graph, node, sweep, end, False)
    outcome = narrow_targets(graph, node, sweep, targets[:count], end, rounds > 0, state.log)
    clear_modes(sweep)
    return outcome


@step
def bound_clauses(state: State, node: np.ndarray, level: np.void) -> int:
    """Bound the clauses one row at a time. Then leave the node, or halve it, or take one clause."""
    cursor, clauses = state.stack.cursor[0], state.clauses
    alive, targets, count = state.stack.alive[cursor["depth"]], state.scratch.targets, 0
    cursor["tally"][s.BOUNDS] += 1
    for clause in range(len(alive)):
        for place in range(clauses.starts[clause], clauses.starts[clause + 1] * alive[clause]):
            if count == WIDTH:
                if _bound_targets(state, node, count, len(node)) == EMPTY:
                    return close(state)
                count = 0
            targets[count, 0], targets[count, 1] = clauses.variables[place], HIGH
            count += 1
    if _bound_targets(state, node, count, len(node)) == EMPTY:
        return close(state)
    leader, margin, others = _leading_clause(state, node, level, alive)
    if leader < 0:
        return close(state)
    if level["later_rounds"]:
        level["rounds"], level["later_rounds"] = level["later_rounds"], 0
        cursor["phase"], cursor["variable"] = s.TIGHTEN, state.graph.first
        return s.RUNNING
    if level["halvings"] > 0 and (level["clause"] >= 0 or others):
        _count_unstable(state, node, level)
        status = _halve(state, node, level, leader, margin) if level["halvings"] > 0 else -1
        if status >= 0:
            return status
        level["halvings"] = 0
    cursor["phase"] = s.RELAX
    return s.RUNNING if level["clause"] >= 0 else split(state, level, ~leader)


@step
def _leading_clause(
    state: State, node: np.ndarray, level: np.void, alive: np.ndarray
) -> tuple[int, int, int]:
    """Drop the refuted clauses. Returns the best one, its lowest margin, and how many others."""
    clauses, leader, lowest, others = state.clauses, -1, 0, -1
    for clause in range(len(alive)):
        was_alive, margin = alive[clause], clauses.variables[clauses.starts[clause]]
        for place in range(clauses.starts[clause], clauses.starts[clause + 1] * was_alive):
            variable = clauses.variables[place]
            alive[clause] &= not node[variable, HIGH] < _demand(state, clause, place)
            if place < clauses.margins_end[clause] and node[variable, HIGH] < node[margin, HIGH]:
                margin = variable
        if alive[clause]:
            others += 1
            if leader < 0 or node[margin, HIGH] > node[lowest, HIGH]:
                leader, lowest = clause, margin
        elif was_alive:
            s.write_clause(state.log, clause, False)
    level["ceiling"] = min(level["ceiling"], node[lowest, HIGH])
    return leader, lowest, others


@step
def _count_unstable(state: State, node: np.ndarray, level: np.void) -> None:
    """Halving goes on while it fixes gates, until so few are left that a program is better."""
    cursor, count = state.stack.cursor[0], 0
    for variable in range(state.graph.first, len(node)):
        count += r.is_unstable(
            state.graph.kinds[variable], node[variable, LOW], node[variable, HIGH]
        )
    if count < level["fewest"]:
        level["fewest"], level["halvings"] = count, cursor["halvings"]
    if count <= cursor["few_gates"]:
        level["halvings"] = 0


@step
def _halve(state: State, node: np.ndarray, level: np.void, clause: int, margin: int) -> int:
    """Clip the box to where the clause can hold, and split an input. -1 if none would help."""
    graph, sweep, cursor, clauses = state.graph, state.sweep, state.stack.cursor[0], state.clauses
    start = clauses.starts[clause]
    rows = clauses.variables[start : min(clauses.starts[clause + 1], start + WIDTH - 1)]
    give_extra(sweep, margin, 0, 1.0)
    for lane in range(len(rows)):
        give_extra(sweep, rows[lane], lane + 1, 1.0)
    cursor["work"] -= back_substitute(graph, node, sweep, len(node), False)
    outcome = UNCHANGED
    for lane in range(1, (len(rows) + 1) * (level["clause"] >= 0)):
        if outcome != EMPTY:
            outcome = conclude(
                graph, node, sweep, len(node), lane, False, state.scratch.free, state.log
            )
    clear_modes(sweep)
    if outcome == EMPTY:
        return close(state)
    axis = 0
    for lane in range(len(rows) + 1):  # A margin such as a distance may read no gate at all.
        axis = axis or input_to_blame(state, node, lane)
    for variable in range(graph.first):
        state.scratch.point[variable] = node[variable, int(sweep.coefficients[variable, 0] > 0)]
    try_point(state, clause)
    # A tie by chance does not outlive a split. On a plateau, no split would end it.
    was_tied, level["is_tied"] = (
        level["is_tied"],
        is_tied(state, level["ceiling"] - cursor["floor"]),
    )
    if axis == 0 or (was_tied and level["is_tied"]):
        return -1
    cursor["tally"][s.HALVINGS] += 1
    set_ends(graph, level, axis, (node[axis, LOW] + node[axis, HIGH]) / 2)
    level["first_side"] = sweep.coefficients[axis, 0] > 0
    return split(state, level, axis)
