"""The depth-first search, as a kernel that can stop at any step and go on from its arrays."""

import numpy as np

from exactnn.relaxation import records as r
from exactnn.relaxation.bounds import (
    measure_inputs,
    proposed_ceiling,
    row_maximum,
    tighten_gate,
)
from exactnn.relaxation.clauses import (
    bound_clauses,
    estimate_at,
    lower_ceiling,
    tightest_margin,
)
from exactnn.relaxation.compaction import compact, mark_needed
from exactnn.relaxation.program import propose
from exactnn.relaxation.records import Node, Scratch, Stack, leading_clause
from exactnn.relaxation.simplex import Tableau
from exactnn.runtime.kernels import Kernel, hot_step, step
from exactnn.search.branching import choose_gate, choose_input, guiding_row

_TIED = 1000.0
"""A ceiling within this many rounding errors of the floor is a tie."""


def _advance(stack: Stack, scratch: Scratch, tableau: Tableau) -> int:
    """Search until the work is used up or something is needed; the status says which."""
    cursor = stack.cursor[0]
    status = r.RUNNING
    while status == r.RUNNING:
        depth, phase = cursor["depth"], cursor["phase"]
        if depth < 0:
            return r.FINISHED
        if cursor["work"] <= 0:
            return r.PAUSED
        if phase == r.DESCEND:
            status = _descend(stack)
        elif phase == r.TIGHTEN:
            _tighten(inherited_node(stack, depth), cursor, scratch)
        elif phase == r.BOUND:
            status = _bound(stack, scratch)
        elif phase == r.PROPOSE:
            status = _propose(stack, scratch, tableau)
        else:
            status = _judge(stack, scratch)
    return status


advance = Kernel(_advance)


@hot_step
def inherited_node(stack: Stack, depth: int) -> Node:
    level = stack.levels[depth]
    rows = stack.rows[level["first"] : level["kept"]]
    gates = level["first_gates"]
    return Node(rows, gates, stack.entries, stack.boxes[depth], stack.ceilings[depth])


@hot_step
def kept_node(stack: Stack, depth: int) -> Node:
    level = stack.levels[depth]
    rows = stack.rows[level["kept"] : level["end"]]
    gates = level["kept_gates"]
    return Node(rows, gates, stack.entries, stack.boxes[depth], stack.ceilings[depth])


@step
def _tighten(node: Node, cursor: np.void, scratch: Scratch) -> None:
    measure_inputs(node, scratch.ranges)
    while cursor["row"] < node.gates and cursor["work"] > 0:
        cursor["work"] -= tighten_gate(node, cursor["row"], scratch)
        cursor["row"] += 1
    if cursor["row"] == node.gates:
        cursor["phase"] = r.BOUND


@step
def _bound(stack: Stack, scratch: Scratch) -> int:
    """Drop the node if its clauses fail one row at a time. Else compact it, and maybe halve it."""
    cursor = stack.cursor[0]
    depth = cursor["depth"]
    node, level = inherited_node(stack, depth), stack.levels[depth]
    cursor["nodes"] += 1
    cursor["work"] -= 200 + (len(node.rows) - node.gates + 2) * (node.gates + 8) ** 2 // 4
    excess = node.ceilings[leading_clause(node)] - cursor["floor"]
    if not bound_clauses(node, cursor["floor"], cursor["clips"], scratch):
        return leave(cursor)
    clause = leading_clause(node)
    margin = tightest_margin(node, clause)
    # A tie by chance does not outlive a split. On a plateau, no split would end it.
    cursor["was_tied"] = excess < _TIED * node.rows[margin]["slack"]
    axis = side = -1
    if level["halvings"] > 0:
        guide = guiding_row(node, clause, margin)
        row_maximum(node, node.box, guide, 1.0, scratch.form)
        axis = choose_input(node, guide, scratch)
        side = int(scratch.form[1 + axis] > 0)
        for k in range(node.box.shape[1]):
            scratch.point[1 + k] = node.box[int(scratch.form[1 + k] > 0), k]
        _try_point(node, clause, cursor, scratch)
    _keep(node, level, stack, scratch)
    if level["halvings"] > 0 and level["kept_gates"] < level["fewest"]:
        level["fewest"], level["halvings"] = level["kept_gates"], cursor["halvings"]
    cursor["phase"] = r.PROPOSE
    if level["kept_gates"] <= cursor["handover"]:
        return r.UNDECIDED
    if axis >= 0 and level["kept_gates"] > cursor["few_gates"]:
        if cursor["was_tied"]:
            return r.UNDECIDED
        _split(stack, r.INPUT, axis, (node.box[0, axis] + node.box[1, axis]) / 2, side)
    return r.RUNNING


@hot_step
def _keep(node: Node, level: np.void, stack: Stack, scratch: Scratch) -> None:
    """Write the rows that the node's children inherit."""
    rows = stack.rows[level["kept"] :]
    gates, count = node.gates, len(node.rows)
    if stack.cursor[0]["compacts"] and mark_needed(node):
        gates, count, level["entries_end"] = compact(node, rows, level["entries_end"], scratch.form)
    else:
        r.copy(node.rows, rows)
    level["kept_gates"], level["end"] = gates, level["kept"] + count


@step
def _propose(stack: Stack, scratch: Scratch, tableau: Tableau) -> int:
    cursor = stack.cursor[0]
    node = kept_node(stack, cursor["depth"])
    cursor["phase"] = r.JUDGE
    if not cursor["compacts"]:
        return r.NEEDS_PROGRAM
    clause = leading_clause(node)
    margin = tightest_margin(node, clause)
    cursor["work"] -= propose(node, clause, margin, cursor["floor"], tableau, scratch)
    return r.RUNNING


@step
def _judge(stack: Stack, scratch: Scratch) -> int:
    """Prove what the program proposed for the leading clause, and split if that is not enough."""
    cursor = stack.cursor[0]
    node = kept_node(stack, cursor["depth"])
    clause = leading_clause(node)
    ceiling = proposed_ceiling(node, clause, scratch.multipliers, scratch.form)
    cursor["phase"] = r.PROPOSE
    is_alive = lower_ceiling(node, clause, ceiling, cursor["floor"])
    count = 0
    for each in node.ceilings:
        count += each > -np.inf
    if not is_alive:
        return r.RUNNING if count else leave(cursor)
    gate, side = choose_gate(node, scratch)
    _try_point(node, clause, cursor, scratch)
    if count > 1:
        _split(stack, r.CLAUSE, clause, 0.0, 1)
    elif gate >= 0 and not cursor["was_tied"]:
        _split(stack, r.GATE, gate, 0.0, side)
    else:
        return r.UNDECIDED
    return r.RUNNING


@step
def _try_point(node: Node, clause: int, cursor: np.void, scratch: Scratch) -> None:
    estimate = estimate_at(node, clause, scratch.point)
    if estimate > cursor["estimate"]:
        cursor["estimate"] = estimate
        cursor["work"] = min(cursor["work"], cursor["patience"])
        r.copy(scratch.point[1 : r.first_gate_column(node)], scratch.candidate)


@hot_step
def _split(stack: Stack, kind: int, index: int, value: float, first_side: int) -> None:
    cursor = stack.cursor[0]
    level = stack.levels[cursor["depth"]]
    level["split"], level["index"], level["value"] = kind, index, value
    level["first_side"], level["children"] = first_side, 0
    cursor["phase"] = r.DESCEND
    if cursor["pauses"]:
        cursor["work"] = 0


@hot_step
def leave(cursor: np.void) -> int:
    """The node at the top is settled."""
    cursor["depth"] -= 1
    cursor["phase"] = r.DESCEND
    return r.RUNNING


@step
def _descend(stack: Stack) -> int:
    """Enter the next child of the node at the top, or leave that node."""
    cursor = stack.cursor[0]
    depth = cursor["depth"]
    level, parent = stack.levels[depth], kept_node(stack, depth)
    if level["children"] == 2 or parent.ceilings[leading_clause(parent)] < cursor["floor"]:
        return leave(cursor)
    if not _has_room(stack, level, parent):
        return r.FULL
    below = stack.levels[depth + 1]
    below["first"], below["kept"] = level["end"], level["end"] + len(parent.rows)
    below["first_gates"], below["entries_end"] = parent.gates, level["entries_end"]
    below["fewest"], below["halvings"] = level["fewest"], halvings_below(level)
    child = inherited_node(stack, depth + 1)
    r.copy(parent.rows, child.rows)
    r.copy(parent.ceilings, child.ceilings)
    r.copy_box(parent.box, child.box)
    take_side(child, level, level["first_side"] ^ level["children"])
    level["children"] += 1
    cursor["depth"], cursor["phase"], cursor["row"] = depth + 1, r.TIGHTEN, 0
    return r.RUNNING


@hot_step
def halvings_below(level: np.void) -> int:
    """Once gates or clauses are split, inputs never are again."""
    return level["halvings"] - 1 if level["split"] == r.INPUT else 0


@hot_step
def _has_room(stack: Stack, level: np.void, parent: Node) -> bool:
    needed = 0  # A child's rows are never wider than its parent's.
    for index in range(len(parent.rows) if stack.cursor[0]["compacts"] else 0):
        needed += parent.rows[index]["width"]
    return (
        stack.cursor[0]["depth"] + 1 < len(stack.levels)
        and level["end"] + 2 * len(parent.rows) <= len(stack.rows)
        and level["entries_end"] + needed <= len(stack.entries)
    )


@hot_step
def take_side(node: Node, level: np.void, side: int) -> None:
    """Narrow a node to one side of a level's split."""
    index = level["index"]
    if level["split"] == r.INPUT:
        node.box[1 - side, index] = level["value"]
    elif level["split"] == r.GATE:
        cut(node.rows[index], side)
    else:
        for clause in range(len(node.ceilings)):
            if (clause == index) != (side == 1):
                node.ceilings[clause] = -np.inf


@hot_step
def cut(row: np.void, side: int) -> None:
    row["is_cut"] = True
    if side:
        row["state"], row["low"] = r.ON, 0.0
    else:
        row["state"], row["high"] = r.OFF, 0.0
