"""The depth-first search, as a kernel that can stop at any step and go on from its arrays."""

import numpy as np

from exactnn.relaxation.intervals import EMPTY, start_interval_step
from exactnn.relaxation.records import HIGH, IMPOSED, LOW, write_conclusion
from exactnn.relaxation.simplex import copy_tableau
from exactnn.runtime.kernels import Kernel, hot_step, step
from exactnn.search import stack as s
from exactnn.search.attack import attack
from exactnn.search.bounding import bound_clauses, measure_all, propagate, suppose, tighten
from exactnn.search.relaxing import relax
from exactnn.search.stack import State, close, leave, tableau_at


def _advance(state: State) -> int:
    """Search until the work is used up or something is needed; the status says which."""
    cursor, log = state.stack.cursor[0], state.log
    status = s.RUNNING
    while status == s.RUNNING:
        depth, phase = cursor["depth"], cursor["phase"]
        if depth < 0:
            return s.FINISHED
        if cursor["work"] <= 0 or 2 * log.marks[0] > len(log.entries):
            return s.PAUSED
        node, level = state.stack.nodes[depth], state.stack.levels[depth]
        if phase == s.DESCEND:
            status = _descend(state, level)
        elif phase == s.PROPAGATE:
            status = propagate(state, node, level)
        elif phase == s.TIGHTEN:
            status = tighten(state, node, level)
        elif phase == s.BOUND:
            status = bound_clauses(state, node, level)
        elif phase == s.RELAX:
            status = relax(state, node, level)
        elif phase == s.MEASURE:
            status = measure_all(state, node)
        else:
            status = attack(state, node)
    return status


advance = Kernel(_advance)


@step
def _descend(state: State, level: np.void) -> int:
    """Enter the next child of the node at the top, or leave that node."""
    stack, cursor = state.stack, state.stack.cursor[0]
    depth = cursor["depth"]
    if level["children"] == level["last"] or (
        level["ceiling"] < cursor["floor"] and not len(state.log.entries)
    ):
        return leave(cursor)
    if depth + 1 == len(stack.levels):
        return s.FULL
    side = level["first_side"] ^ level["children"]
    stack.levels[depth + 1] = level
    below, node, alive = stack.levels[depth + 1], stack.nodes[depth + 1], stack.alive[depth + 1]
    _copy(stack.nodes[depth], node)
    for clause in range(len(alive)):
        alive[clause] = stack.alive[depth, clause]
    if level["has_program"] and level["children"] == 0:  # The second child takes over the tableau.
        below["slot"] += 1
        copy_tableau(tableau_at(stack, level["slot"]), tableau_at(stack, below["slot"]))
    elif level["has_slopes"] and not level["has_program"]:
        _copy(stack.tunings[depth, side], stack.tunings[depth + 1, 2])
    level["children"] += 1
    cursor["depth"], cursor["phase"] = depth + 1, s.PROPAGATE
    cursor["work"] -= len(node)
    if side and level["variable"] > 0 and state.graph.quanta[level["variable"]] > 0:
        start_interval_step(state.log, 0, 0.0)  # No multiple lies between the two children.
        write_conclusion(state.log, level["variable"], LOW, level["at"][1])
    if not _take_side(below, node, alive, side):
        return close(state)
    if level["variable"] < 0 and not (
        side and cursor["propagates"]
    ):  # No gate's range has changed.
        cursor["phase"] = s.BOUND
        if side and suppose(state, node, below["clause"]) == EMPTY:
            return close(state)
    return s.RUNNING


@hot_step
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Slice assignment may allocate, which kernels cannot."""
    for k in range(source.size):
        target.flat[k] = source.flat[k]


@hot_step
def _take_side(level: np.void, node: np.ndarray, alive: np.ndarray, side: int) -> bool:
    """Narrow a copy of a level to one side of its split. False if nothing is left there."""
    variable, is_left = level["variable"], False
    level["splits"] += 1
    if variable >= 0:
        bound, old = level["at"][side], node[variable, 1 - side]
        node[variable, 1 - side] = max(bound, old) if side else min(bound, old)
        node[variable, IMPOSED] = 2 * side - 1
        level["halvings"] -= 1
        return node[variable, LOW] <= node[variable, HIGH]
    for clause in range(len(alive)):
        alive[clause] &= (clause == ~variable) == (side == 1)
        is_left |= alive[clause]
    level["clause"] = ~variable if side else -1
    return is_left
