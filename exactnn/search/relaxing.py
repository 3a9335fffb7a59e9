"""Bounding one clause on a node by its whole relaxation, and splitting where that is loosest."""

import numpy as np

from exactnn.exact.roundoff import ROUNDING
from exactnn.relaxation import program as lp
from exactnn.relaxation import records as r
from exactnn.relaxation.ascent import ascend, start_slopes
from exactnn.relaxation.backward import back_substitute, clear_modes, conclude, start_step
from exactnn.relaxation.intervals import EMPTY, UNCHANGED, narrow
from exactnn.relaxation.records import HIGH, IMPOSED, LOW, POSITIVE
from exactnn.relaxation.simplex import Tableau, value_of
from exactnn.runtime.kernels import hot_step, step
from exactnn.runtime.lanes import WIDTH, filled, store
from exactnn.search import stack as s
from exactnn.search.attack import try_point
from exactnn.search.bounding import is_tied
from exactnn.search.branching import choose_by_gaps, choose_by_readers, choose_trials, set_ends
from exactnn.search.stack import State, close, margins_of, split, tableau_at

_FIRST_ROUNDS = 50
_TRIAL_ROUNDS = 12
_OWN = 2


@step
def relax(state: State, node: np.ndarray, level: np.void) -> int:
    """By a linear program if its tableau fits, and else by gradient steps on the multipliers."""
    cursor, tableau = state.stack.cursor[0], tableau_at(state.stack, level["slot"])
    level["is_relaxed"] = True
    if level["counts"]:
        variable = choose_by_readers(state, node, level)
        if variable:
            return split(state, level, variable)
        level["counts"] = False
    if not level["has_program"]:
        margins = state.clauses.variables[margins_of(state.clauses, level["clause"])]
        level["has_program"] = lp.build(
            state.graph, node, margins, state.program, tableau, state.sweep
        )
        cursor["work"] -= len(state.graph.weights) * (1 + tableau.sizes[2] * level["has_program"])
    cursor["tally"][s.PROGRAMS if level["has_program"] else s.ASCENTS] += 1
    if level["has_program"]:
        return _by_program(state, node, level, tableau)
    return _by_ascent(state, node, level)


@step
def _by_program(state: State, node: np.ndarray, level: np.void, tableau: Tableau) -> int:
    graph, sweep, program, cursor = state.graph, state.sweep, state.program, state.stack.cursor[0]
    lp.follow_node(node, program, tableau)
    floor = np.inf
    for margin in state.clauses.variables[margins_of(state.clauses, level["clause"])]:
        floor = min(floor, node[margin, LOW])
    status, line, pivots = lp.solve(node, program, tableau, floor, 20 * tableau.sizes[3])
    lp.read_multipliers(program, tableau, line, sweep)
    cursor["work"] -= (pivots + 2) * tableau.sizes[0] * tableau.sizes[2]
    cursor["work"] -= back_substitute(graph, node, sweep, len(node), False)
    _lower_ceiling(state, node, level)
    narrowed = program.variables[1 : tableau.sizes[3] * cursor["narrows"]]
    outcome = conclude(graph, node, sweep, len(node), 0, False, narrowed, state.log)
    clear_modes(sweep)
    if outcome == EMPTY:
        return close(state)
    for variable in range(graph.first):
        state.scratch.point[variable] = node[variable, LOW]
    for owner in range(1, tableau.sizes[3]):
        if program.owners[owner]["role"] == r.INPUT:
            value = value_of(tableau, 2 * owner) * program.owners[owner]["scales"][0]
            state.scratch.point[program.variables[owner]] = value
    try_point(state, level["clause"])
    variable = choose_by_gaps(state, node, level, tableau)
    if status == lp.CUT_OFF or status == lp.INFEASIBLE:  # Rounding has kept the proof from working.
        return s.UNDECIDED
    if variable == 0 and outcome != UNCHANGED:
        return s.RUNNING
    return _split_or_hand_over(state, node, level, variable)


@step
def _split_or_hand_over(state: State, node: np.ndarray, level: np.void, variable: int) -> int:
    cursor = state.stack.cursor[0]
    if is_tied(state, state.sweep.bounds[0, 0]):
        if cursor["settles_ties"]:
            return s.UNDECIDED
        if cursor["propagates"] and choose_by_readers(state, node, level):
            level["counts"], level["has_program"], level["has_slopes"] = True, False, False
            return s.RUNNING
    return split(state, level, variable) if variable else s.UNDECIDED


@step
def _lower_ceiling(state: State, node: np.ndarray, level: np.void) -> None:
    """Lane 0's total is what the weighted margins can exceed their lower bounds by."""
    sweep, weight, lows, size = state.sweep, 0.0, 0.0, 0.0
    margins = state.clauses.variables[margins_of(state.clauses, level["clause"])]
    for margin in margins:
        multiplier = sweep.multipliers[margin, 0]
        if multiplier > 0:
            weight, lows = weight + multiplier, lows + multiplier * node[margin, LOW]
            size += multiplier * abs(node[margin, LOW])
    room = sweep.bounds[0, 0]
    ceiling = (lows + room + (2 * len(margins) + 8) * ROUNDING * (size + abs(room))) / weight
    if weight > 0 and ceiling < level["ceiling"]:
        level["ceiling"] = ceiling


@step
def _by_ascent(state: State, node: np.ndarray, level: np.void) -> int:
    graph, sweep, cursor = state.graph, state.sweep, state.stack.cursor[0]
    _restore_tuning(state, node, level)
    rounds = 0 if level["has_slopes"] else _FIRST_ROUNDS
    cursor["work"] -= ascend(graph, node, sweep, state.ascent, len(node), rounds)
    level["has_slopes"] = True
    _lower_ceiling(state, node, level)
    if conclude(graph, node, sweep, len(node), 0, True, state.scratch.free[:0], state.log) == EMPTY:
        clear_modes(sweep)
        return close(state)
    for variable in range(graph.first):
        state.scratch.point[variable] = node[variable, int(sweep.coefficients[variable, 0] > 0)]
    try_point(state, level["clause"])
    count = choose_trials(state, node, WIDTH // 2)
    status = -1
    if count and not (is_tied(state, sweep.bounds[0, 0]) and cursor["propagates"]):
        status = _by_trials(state, node, level, count)
    clear_modes(sweep)
    if status >= 0:
        return status
    level["has_slopes"] = False
    return _split_or_hand_over(state, node, level, choose_by_readers(state, node, level))


@step
def _restore_tuning(state: State, node: np.ndarray, level: np.void) -> None:
    """Start all lanes from the parent's multipliers, with 1 on the clause's lowest margin."""
    graph, sweep = state.graph, state.sweep
    saved = state.stack.tunings[state.stack.cursor[0]["depth"], _OWN]
    start_slopes(graph, node, sweep, len(node))
    for variable in range(graph.first, len(node)):
        is_unstable = r.is_unstable(
            graph.kinds[variable], node[variable, LOW], node[variable, HIGH]
        )
        state.ascent.tunes[variable] = node[variable, IMPOSED] != 0 and not is_unstable
        if state.ascent.tunes[variable]:
            sweep.modes[variable] = r.EXTRA
            store(
                sweep.extras, variable, filled(saved[variable, 1] if level["has_slopes"] else 0.0)
            )
        elif is_unstable and level["has_slopes"]:
            store(sweep.slopes, variable, filled(saved[variable, 0]))
    margins = state.clauses.variables[margins_of(state.clauses, level["clause"])]
    lowest = margins[0]
    for margin in margins:
        lowest = margin if node[margin, HIGH] < node[lowest, HIGH] else lowest
    state.ascent.tunes[lowest] = False
    store(sweep.extras, lowest, filled(1.0))


@step
def _by_trials(state: State, node: np.ndarray, level: np.void, count: int) -> int:
    """Strong branching: each pair of lanes tunes the bounds on the two sides of one gate."""
    graph, sweep, cursor = state.graph, state.sweep, state.stack.cursor[0]
    gates, bounds, before = state.scratch.targets[:count, 0], sweep.bounds[0], sweep.bounds[0, 0]
    for pair in range(count):
        gate = gates[pair]
        state.ascent.tunes[gate], sweep.modes[gate] = True, r.TRIAL
        store(sweep.extras, gate, filled(0.0))
        store(sweep.sides, gate, filled(0.0))
        sweep.sides[gate, 2 * pair], sweep.sides[gate, 2 * pair + 1] = -1.0, 1.0
    cursor["work"] -= ascend(graph, node, sweep, state.ascent, len(node), _TRIAL_ROUNDS)
    best = _best_pair(bounds[: 2 * count], before)
    tunings = state.stack.tunings[cursor["depth"]]
    outcome = UNCHANGED
    for lane in range(2 * count):
        if bounds[lane] < 0 and outcome != EMPTY:  # That side is refuted, so the gate is stable.
            gate, side = gates[lane // 2], lane % 2
            start_step(graph, node, sweep, len(node), lane, True, state.log)
            node[gate, IMPOSED] = 1 - 2 * side
            outcome = narrow(node, gate, side, 0.0 if side == HIGH else POSITIVE, state.log)
    if outcome == EMPTY:
        return close(state)
    if outcome != UNCHANGED:
        _save_tuning(state, 2 * best + (bounds[2 * best] < 0), tunings[_OWN])
        return s.RUNNING
    for side in range(2):
        _save_tuning(state, 2 * best + side, tunings[side])
    set_ends(graph, level, gates[best], 0.0)
    level["first_side"] = bounds[2 * best + 1] > bounds[2 * best]
    return split(state, level, gates[best])


@hot_step
def _best_pair(bounds: np.ndarray, before: float) -> int:
    """The pair with the largest product of gains, if possible among those with a refuted side."""
    top, best, highest = before, 0, -np.inf
    for bound in bounds:
        top = max(top, bound)
    for pair in range(len(bounds) // 2):
        off, on = bounds[2 * pair] / top, bounds[2 * pair + 1] / top
        score = (1.0001 - max(off, 0.0)) * (1.0001 - max(on, 0.0)) + 2 * (min(off, on) < 0)
        if score > highest:
            best, highest = pair, score
    return best


@step
def _save_tuning(state: State, lane: int, saved: np.ndarray) -> None:
    for variable in range(state.graph.first, len(saved)):
        saved[variable, 0] = state.sweep.slopes[variable, lane]
        saved[variable, 1] = (
            state.sweep.extras[variable, lane] if state.ascent.tunes[variable] else 0.0
        )
