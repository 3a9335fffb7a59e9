"""Choosing a split. These choices affect the time that a search takes, and never its answer."""

import numpy as np

from exactnn.relaxation import records as r
from exactnn.relaxation.bounds import clear
from exactnn.relaxation.clauses import sum_at, value_of
from exactnn.relaxation.records import Node, Scratch, first_gate_column
from exactnn.runtime.kernels import hot_step, step


@step
def guiding_row(node: Node, clause: int, margin: int) -> int:
    """The row whose bound halving should tighten: the margin, or one that reads far more gates.

    The offsets of a distance are margins, and would blame none of the network's gates.
    """
    guide, most = margin, 2 * _gates_read(node, margin)
    for index in range(node.gates, len(node.rows)):
        count = _gates_read(node, index) if node.rows[index]["clause"] == clause else 0
        if count > most:
            guide, most = index, count
    return guide


@step
def _gates_read(node: Node, index: int) -> int:
    count = 0
    for entry in node.entries[r.span(node, index)][first_gate_column(node) :]:
        count += entry != 0
    return count


@step
def choose_input(node: Node, guide: int, scratch: Scratch) -> int:
    """The input that is most to blame for the open gates' looseness; -1 if none can be halved.

    ``scratch.form`` holds the coefficients from the bound on the guiding row.
    """
    first, scores, box = first_gate_column(node), scratch.scores, node.box
    clear(scores, first - 1)
    for gate in range(node.rows[guide]["width"] - first):
        row = node.rows[gate]
        if _is_worth_splitting(row):
            influence = scratch.influence[gate]
            total = 1e-300
            for axis in range(first - 1):
                total += influence[axis] * (box[1, axis] - box[0, axis])
            blame = abs(scratch.form[first + gate]) * _looseness(row) / total
            for axis in range(first - 1):
                scores[axis] += blame * influence[axis]
    best, highest = -1, 0.0
    for axis in range(first - 1):
        low, high = box[0, axis], box[1, axis]
        if scores[axis] * (high - low) > highest and low < (low + high) / 2 < high:
            best, highest = axis, scores[axis] * (high - low)
    return best


@hot_step
def _is_worth_splitting(row: np.void) -> bool:
    """A ReLU that passes 0 by rounding errors alone is as good as fixed."""
    reach = min(-row["low"], row["high"])
    return row["state"] == r.OPEN and (row["kind"] == r.STEP or reach > 16 * row["slack"])


@hot_step
def _looseness(row: np.void) -> float:
    """The height of a gate's relaxation."""
    low, high = row["low"], row["high"]
    return 1.0 if row["kind"] == r.STEP else -low * high / (high - low)


@step
def choose_gate(node: Node, scratch: Scratch) -> tuple[int, int]:
    """The gate whose relaxation adds most to the bound, and its side at the program's point.

    If none adds anything, one whose value there is wrong. Else -1: floats can do no more.
    """
    best, highest = -1, 0.0
    for gate in range(node.gates):
        if _is_worth_splitting(node.rows[gate]) and scratch.gaps[gate] > highest:
            best, highest = gate, scratch.gaps[gate]
    if best < 0:
        best = _worst_fit(node, scratch.point)
    return best, int(best >= 0 and sum_at(node, best, scratch.point) > 0)


@hot_step
def _worst_fit(node: Node, point: np.ndarray) -> int:
    best, highest = -1, 1e-7
    for gate in range(node.gates):
        row = node.rows[gate]
        if _is_worth_splitting(row):
            true = value_of(row, sum_at(node, gate, point))
            misfit = abs(point[first_gate_column(node) + gate] - true) / _looseness(row)
            if misfit > highest:
                best, highest = gate, misfit
    return best
