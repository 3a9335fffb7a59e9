"""Rewriting a node without the gates whose state is known, so that deep nodes are small."""

import numpy as np

from exactnn.exact.roundoff import SLACK
from exactnn.relaxation import records as r
from exactnn.relaxation.bounds import add_row, clear
from exactnn.relaxation.records import Node, first_gate_column, span
from exactnn.runtime.kernels import hot_step, step


@step
def mark_needed(node: Node) -> bool:
    """Mark the rows that still matter. False if all of them are to stay as they are."""
    first, changes = first_gate_column(node), False
    for index in range(len(node.rows)):
        row = node.rows[index]
        is_live = row["clause"] == r.EVERY_CLAUSE or node.ceilings[row["clause"]] > -np.inf
        row["is_needed"] = row["is_cut"] if index < node.gates else is_live
    for index in range(len(node.rows) - 1, -1, -1):
        row = node.rows[index]
        changes |= row["state"] != r.OPEN or not row["is_needed"]
        is_constant = row["state"] == r.OFF or (row["state"] == r.ON and row["kind"] == r.STEP)
        if row["is_needed"] and (row["is_cut"] or not is_constant):
            entries = node.entries[span(node, index)]
            for gate in range(len(entries) - first):
                node.rows[gate]["is_needed"] |= entries[first + gate] != 0
    return changes


@step
def compact(node: Node, rows: np.ndarray, start: int, form: np.ndarray) -> tuple[int, int, int]:
    """Write the needed open gates, the cuts as conditions, and then the other needed rows.

    Their entries go from ``start`` on. Returns the numbers of gates and rows, and the entries' end.
    """
    count = gates = 0
    for part in range(3):
        for index in range(node.gates if part < 2 else len(node.rows)):
            old = node.rows[index]
            is_open = old["is_needed"] and old["state"] == r.OPEN
            if old["is_cut"] if part == 1 else is_open and (part == 0 or index >= node.gates):
                rows[count] = old
                start += _rewrite(node, index, rows[count], start, form)
                count += 1
        if part == 0:
            gates = count
    return gates, count, start


@step
def _rewrite(node: Node, index: int, new: np.void, start: int, form: np.ndarray) -> int:
    """Put the rows of the gates that are on in place of their values. Returns the new width."""
    old, first = node.rows[index], first_gate_column(node)
    clear(form, old["width"])
    error = add_row(node, index, -1.0 if old["state"] == r.OFF else 1.0, form)
    for gate in range(old["width"] - first - 1, -1, -1):
        weight, row = form[first + gate], node.rows[gate]
        if weight != 0 and row["state"] == r.ON:
            if row["kind"] == r.STEP:
                form[0] += weight
            else:
                error += add_row(node, gate, weight, form)
    width = _store(node, form[: old["width"]], node.entries[start:])
    skip = 0
    while first + skip < width and node.entries[start + first + skip] == 0:
        skip += 1
    new["start"], new["width"], new["skip"] = start, width, skip
    new["error"] = error * SLACK
    # The new row is no larger than the rows that it was made of, whose slack is in the error.
    new["slack"] = 3 * new["error"]
    if old["is_cut"]:
        new["kind"], new["state"], new["is_cut"] = r.CONDITION, r.OPEN, False
    return width


@hot_step
def _store(node: Node, form: np.ndarray, entries: np.ndarray) -> int:
    width = first = first_gate_column(node)
    r.copy(form[:first], entries)
    for gate in range(len(form) - first):
        if node.rows[gate]["is_needed"] and node.rows[gate]["state"] == r.OPEN:
            entries[width] = form[first + gate]
            width += 1
    return width
