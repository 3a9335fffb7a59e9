"""Proved upper bounds on a node, from any multipliers of its rows.

Take a multiple of each row's sum. Adding it as a form of earlier columns and taking it off as a
free number changes nothing, and what is left falls apart into one small maximum for each gate and
each input. So multipliers need not be accurate, only the sum does; docs/internals/search.md bounds
its rounding. Every test on a bound is written so that NaN decides nothing.
"""

import numpy as np

from exactnn.exact.roundoff import ROUNDING, SLACK
from exactnn.relaxation import records as r
from exactnn.relaxation.records import Node, Scratch, first_gate_column, span
from exactnn.runtime.kernels import hot_step, step

LEAST_MAGNITUDE = 2.0**-200
LARGEST = 2.0**200
"""No column of a table is larger, and a bound whose error is larger is given up."""
UNDERFLOW = 2.0**-600
"""Covers everything that is lost to underflow."""
_WORTH_SKIPPING = 24


@hot_step
def clear(form: np.ndarray, width: int) -> None:
    for column in range(width):
        form[column] = 0.0


@hot_step
def add_row(node: Node, index: int, multiple: float, form: np.ndarray) -> float:
    """Add a multiple of a row to a form, and return the error that this may bring."""
    row, entries = node.rows[index], node.entries[span(node, index)]
    start = 0
    if row["skip"] > _WORTH_SKIPPING:
        start = first_gate_column(node) + row["skip"]
        _add(multiple, entries[: first_gate_column(node)], form)
    _add(multiple, entries[start:], form[start:])
    return abs(multiple) * row["slack"]


@hot_step
def _add(multiple: float, entries: np.ndarray, form: np.ndarray) -> None:
    for column in range(len(entries)):
        form[column] += multiple * entries[column]


@hot_step
def gate_maximum(row: np.void, weight: float, multiplier: float) -> float:
    """The most that weight * (value of the gate) - multiplier * (its sum) can be."""
    low, high = row["low"], row["high"]
    off = on = -np.inf
    if row["state"] != r.ON:
        off = max(-multiplier * low, -multiplier * min(high, 0.0))
    if row["state"] != r.OFF:
        rate, constant = weight - multiplier, 0.0
        if row["kind"] == r.STEP:
            rate, constant = -multiplier, weight
        on = constant + max(rate * high, rate * max(low, 0.0))
    return max(off, on)


@hot_step
def usual_multiplier(row: np.void, weight: float) -> float:
    """The choice of DeepPoly and CROWN: the chord from above, the nearer piece from below."""
    low, high = row["low"], row["high"]
    if row["kind"] == r.STEP or row["state"] == r.OFF:
        return 0.0
    if row["state"] == r.ON:
        return weight
    if weight > 0:
        return weight * (high / (high - low))
    return weight if high > -low else 0.0


@hot_step
def box_maximum(box: np.ndarray, form: np.ndarray, total: float, error: float) -> float:
    """Finish a bound: add the maximum over the inputs, and the error."""
    total += form[0]
    for axis in range(box.shape[1]):
        weight = form[1 + axis]
        total += max(weight * box[0, axis], weight * box[1, axis])
    # A finite error shows that nothing overflowed, so that no max() has hidden a NaN.
    return total + (error * SLACK + UNDERFLOW) if error < LARGEST else np.inf


@step
def row_maximum(node: Node, box: np.ndarray, index: int, sign: float, form: np.ndarray) -> float:
    """A bound on a row's true sum times a sign. The final coefficients are left in ``form``."""
    width, first = node.rows[index]["width"], first_gate_column(node)
    clear(form, width)
    total, error = 0.0, add_row(node, index, sign, form)
    for gate in range(width - first - 1, -1, -1):
        weight, row = form[first + gate], node.rows[gate]
        if weight != 0 and row["state"] != r.OFF:
            multiplier = usual_multiplier(row, weight)
            if row["state"] == r.OPEN or row["kind"] == r.STEP:
                total += gate_maximum(row, weight, multiplier)
            if multiplier != 0:
                error += add_row(node, gate, multiplier, form)
    return box_maximum(box, form, total, error)


@step
def proposed_ceiling(node: Node, clause: int, multipliers: np.ndarray, form: np.ndarray) -> float:
    """The bound on a clause that a linear program's multipliers prove, whatever they are."""
    first = first_gate_column(node)
    clear(form, first + node.gates)
    total = error = margins = 0.0
    for index in range(len(node.rows) - 1, -1, -1):
        multiplier = multipliers[index]
        if index < node.gates:
            total += gate_maximum(node.rows[index], form[first + index], multiplier)
        elif not (multiplier > 0 and r.applies(node, index, clause)):
            continue
        elif node.rows[index]["kind"] == r.MARGIN:
            margins += multiplier
        if multiplier != 0:
            error += add_row(node, index, multiplier, form)
    bound = box_maximum(node.box, form, total, error)
    if margins == 0:
        return -np.inf if bound < 0 else np.inf
    ceiling = bound / margins
    ceiling += abs(ceiling) * (len(node.rows) + 4) * ROUNDING + UNDERFLOW
    return ceiling if abs(ceiling) < np.inf else np.inf


@hot_step
def _set_range(ranges: np.ndarray, column: int, low: float, high: float) -> None:
    ranges[column, 0], ranges[column, 1] = low, high
    ranges[column, 2] = max(-low, high, LEAST_MAGNITUDE)


@step
def measure_inputs(node: Node, ranges: np.ndarray) -> None:
    _set_range(ranges, 0, 1.0, 1.0)
    for axis in range(node.box.shape[1]):
        _set_range(ranges, 1 + axis, node.box[0, axis], node.box[1, axis])


@hot_step
def rounding_factor(node: Node) -> float:
    """Twice the relative error of the most roundings that any term of a bound goes through."""
    return (len(node.rows) + first_gate_column(node) + node.gates + 8) * ROUNDING


@step
def measure_row(node: Node, index: int, ranges: np.ndarray) -> tuple[float, float]:
    """Set a row's slack. Returns the bounds on its true sum from the ranges of its columns."""
    entries, row = node.entries[span(node, index)], node.rows[index]
    size = low = high = 0.0
    for column in range(len(entries)):
        entry = entries[column]
        size += abs(entry) * ranges[column, 2]
        low += min(entry * ranges[column, 0], entry * ranges[column, 1])
        high += max(entry * ranges[column, 0], entry * ranges[column, 1])
    row["slack"] = row["error"] + rounding_factor(node) * size + UNDERFLOW
    error = row["slack"] * SLACK
    return (low - error, high + error) if error < LARGEST else (-np.inf, np.inf)


@step
def tighten_gate(node: Node, gate: int, scratch: Scratch) -> int:
    """Narrow an open gate's bounds, and fix its state if they allow. Returns the work done.

    The gates before it must have been through this.
    """
    row, form, influence = node.rows[gate], scratch.form, scratch.influence[gate]
    low, high = measure_row(node, gate, scratch.ranges)
    if row["state"] == r.OPEN:
        _narrow(row, 1.0, high)
        _narrow(row, -1.0, -low)
    work = 20 + 3 * row["width"]
    clear(influence, len(influence))
    sign = 1.0 if row["high"] < -row["low"] else -1.0  # The end that is nearer to 0 comes first.
    for _ in range(2):
        if row["state"] == r.OPEN:
            _narrow(row, sign, row_maximum(node, node.box, gate, sign, form))
            for axis in range(len(influence)):
                influence[axis] += abs(form[1 + axis])
            work += (row["width"] + 40) * (4 + row["width"] - first_gate_column(node)) // 8
        sign = -sign
    row["slack"] += rounding_factor(node) * max(abs(row["low"]), abs(row["high"]))
    low, high = max(row["low"], 0.0), max(row["high"], 0.0)
    if row["kind"] == r.STEP:
        low, high = 1.0 * (row["state"] == r.ON), 1.0 * (row["state"] != r.OFF)
    _set_range(scratch.ranges, first_gate_column(node) + gate, low, high)
    return work


@hot_step
def _narrow(row: np.void, sign: float, bound: float) -> None:
    if sign > 0 and bound < row["high"]:
        row["high"] = bound
    elif sign < 0 and -bound > row["low"]:
        row["low"] = -bound
    if row["high"] < 0:
        row["state"] = r.OFF
    elif row["low"] > 0:
        row["state"] = r.ON
