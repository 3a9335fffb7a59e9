"""Bounding the clauses of a node one row at a time, and trying points on them."""

import numpy as np

from exactnn.exact.roundoff import ROUNDING, SLACK
from exactnn.relaxation import records as r
from exactnn.relaxation.bounds import UNDERFLOW, measure_row, row_maximum
from exactnn.relaxation.records import Node, Scratch, copy_box, span
from exactnn.runtime.kernels import hot_step, step


@step
def bound_clauses(node: Node, floor: float, clips: bool, scratch: Scratch) -> bool:
    """Lower the ceilings, and clip the box to where the floor may be reached. False if nowhere."""
    own, hull = scratch.boxes[0], scratch.boxes[1]
    for axis in range(node.box.shape[1]):
        hull[0, axis], hull[1, axis] = np.inf, -np.inf
    first, alive = node.gates, False
    while first < len(node.rows):
        clause, end = node.rows[first]["clause"], first
        while end < len(node.rows) and node.rows[end]["clause"] == clause:
            end += 1
        if clause == r.EVERY_CLAUSE:
            if _bound_rows(node, node.box, first, end, floor, clips, scratch) == -np.inf:
                return False
        elif node.ceilings[clause] > -np.inf:
            copy_box(node.box, own)
            ceiling = _bound_rows(node, own, first, end, floor, clips, scratch)
            if lower_ceiling(node, clause, ceiling, floor):
                alive = True
                for axis in range(own.shape[1]):
                    hull[0, axis] = min(hull[0, axis], own[0, axis])
                    hull[1, axis] = max(hull[1, axis], own[1, axis])
        first = end
    if alive:
        copy_box(hull, node.box)
    return alive


@hot_step
def lower_ceiling(node: Node, clause: int, ceiling: float, floor: float) -> bool:
    """Take in a new bound on a clause. False if the clause can no longer reach the floor."""
    if ceiling < node.ceilings[clause]:
        node.ceilings[clause] = ceiling
    if node.ceilings[clause] < floor:
        node.ceilings[clause] = -np.inf
    return node.ceilings[clause] > -np.inf


@step
def _bound_rows(
    node: Node, box: np.ndarray, first: int, end: int, floor: float, clips: bool, scratch: Scratch
) -> float:
    """The least bound on the margins among these rows; -inf if some row cannot be met."""
    ceiling = np.inf
    for index in range(first, end):
        row = node.rows[index]
        rough = measure_row(node, index, scratch.ranges)[1]
        bound = row_maximum(node, box, index, 1.0, scratch.form)
        row["high"], needed = min(rough, bound), 0.0
        if row["kind"] == r.MARGIN:
            ceiling, needed = min(ceiling, row["high"]), floor
        if row["high"] < needed:
            return -np.inf
        if clips and bound - needed < np.inf:
            _clip(box, scratch.form, bound - needed)
    return ceiling


@hot_step
def _clip(box: np.ndarray, form: np.ndarray, room: float) -> None:
    """Keep the part of the box on which the form is within ``room`` of its maximum."""
    for axis in range(box.shape[1]):
        weight, low, high = form[1 + axis], box[0, axis], box[1, axis]
        if weight != 0:
            reach = room / abs(weight) * SLACK + 2 * ROUNDING * max(-low, high) + UNDERFLOW
            if weight > 0 and high - reach > low:
                box[0, axis] = high - reach
            elif weight < 0 and low + reach < high:
                box[1, axis] = low + reach


@step
def tightest_margin(node: Node, clause: int) -> int:
    """The margin of a clause that has the lowest bound."""
    best = -1
    for index in range(node.gates, len(node.rows)):
        row = node.rows[index]
        is_own = row["kind"] == r.MARGIN and row["clause"] == clause
        if is_own and (best < 0 or row["high"] < node.rows[best]["high"]):
            best = index
    return best


@hot_step
def sum_at(node: Node, index: int, point: np.ndarray) -> float:
    entries, total = node.entries[span(node, index)], 0.0
    for column in range(len(entries)):
        total += entries[column] * point[column]
    return total


@hot_step
def value_of(row: np.void, total: float) -> float:
    return max(total, 0.0) if row["kind"] == r.RELU else 1.0 * (total > 0)


@step
def estimate_at(node: Node, clause: int, point: np.ndarray) -> float:
    """About the value of a clause at the point's inputs. Its other columns are overwritten."""
    first, value = r.first_gate_column(node), np.inf
    point[0] = 1.0
    for index in range(len(node.rows)):
        row = node.rows[index]
        if index < node.gates:
            point[first + index] = value_of(row, sum_at(node, index, point))
        elif r.applies(node, index, clause):
            total = sum_at(node, index, point)
            if row["kind"] == r.MARGIN:
                value = min(value, total)
            elif total < -1e3 * row["slack"]:
                return -np.inf
    return value
