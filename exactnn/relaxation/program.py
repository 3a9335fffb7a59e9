"""The linear program of a node: each open gate is relaxed to the convex hull of its graph.

Its variables are numbered as the node's columns, scaled to run from 0 to 1, with the least margin
in the constant's place. Then come the slacks of its lines: two for each gate, and one for each
other row of the clause.
"""

import numpy as np

from exactnn.relaxation import records as r
from exactnn.relaxation.bounds import LEAST_MAGNITUDE, clear
from exactnn.relaxation.records import Node, Scratch, first_gate_column, span
from exactnn.relaxation.simplex import Tableau, line_at, optimise, pivot
from exactnn.runtime.kernels import hot_step, step


@hot_step
def hull(row: np.void) -> tuple[float, float, float, float]:
    """a, b, c and t such that a * sum <= value <= b * sum + c and 0 <= value <= t."""
    low, high = min(row["low"], -LEAST_MAGNITUDE), max(row["high"], LEAST_MAGNITUDE)
    if row["kind"] == r.STEP:
        least = 1e-6 * (high - low)
        return 1 / max(high, least), 1 / max(-low, least), 1.0, 1.0
    slope = high / (high - low)
    return 1.0, slope, -slope * low, high


@step
def propose(
    node: Node, clause: int, margin: int, floor: float, tableau: Tableau, scratch: Scratch
) -> int:
    """Solve for a clause, and fill in the multipliers, the point and the gaps. Returns the work."""
    columns = first_gate_column(node) + node.gates
    lines = len(node.rows) + node.gates
    spans = scratch.form
    _set_spans(node, spans)
    unit = _fill(node, clause, margin, tableau, spans)
    pivot(tableau, lines, columns, node.gates + margin, 0)
    _start_from_usual_multipliers(node, tableau, lines, columns)
    proof, pivots = optimise(tableau, lines, columns, floor / unit - 1e-7)
    _read_multipliers(node, tableau, proof, scratch)
    _read_point(node, tableau, lines, spans, scratch.point)
    return (pivots + node.gates // 2 + 4) * lines * columns // 2


@hot_step
def _set_spans(node: Node, spans: np.ndarray) -> None:
    first = first_gate_column(node)
    for axis in range(first - 1):
        spans[1 + axis] = node.box[1, axis] - node.box[0, axis]
    for gate in range(node.gates):
        spans[first + gate] = hull(node.rows[gate])[3]


@step
def _scaled_row(node: Node, index: int, spans: np.ndarray, cells: np.ndarray) -> float:
    """Write a row in the scaled variables, and return its length."""
    entries = node.entries[span(node, index)]
    clear(cells, len(cells))
    constant, length = entries[0], LEAST_MAGNITUDE
    for axis in range(node.box.shape[1]):
        constant += entries[1 + axis] * node.box[0, axis]
    for column in range(1, len(entries)):
        cells[column] = entries[column] * spans[column]
        length = max(length, abs(cells[column]))
    cells[-1] = constant
    return max(length, 1e-6 * abs(constant))


@step
def _fill(node: Node, clause: int, margin: int, tableau: Tableau, spans: np.ndarray) -> float:
    """Write the tableau, and return the unit in which it measures the least margin."""
    first = first_gate_column(node)
    columns, lines = first + node.gates, len(node.rows) + node.gates
    scales = tableau.scales
    objective = tableau.cells[line_at(lines, columns)]
    unit = _scaled_row(node, margin, spans, objective)
    clear(objective, columns + 1)
    objective[0] = 1.0
    for gate in range(node.gates):
        below, above = (
            tableau.cells[line_at(2 * gate, columns)],
            tableau.cells[line_at(2 * gate + 1, columns)],
        )
        _scaled_row(node, gate, spans, below)
        least, slope, intercept, top = hull(node.rows[gate])
        scales[2 * gate], scales[2 * gate + 1] = -least / top, slope / top
        for column in range(columns + 1):
            above[column] = below[column] * scales[2 * gate + 1]
            below[column] *= scales[2 * gate]
        below[first + gate], above[first + gate] = 1.0, -1.0
        above[columns] += intercept / top
    for index in range(node.gates, len(node.rows)):
        cells = tableau.cells[line_at(node.gates + index, columns)]
        scale = 1 / _scaled_row(node, index, spans, cells)
        if not r.applies(node, index, clause):
            scale = 0.0
        for column in range(columns + 1):
            cells[column] *= scale
        if node.rows[index]["kind"] == r.MARGIN:
            cells[0] = -unit * scale
        scales[node.gates + index] = scale
    _name_variables(tableau, lines, columns)
    return unit


@hot_step
def _name_variables(tableau: Tableau, lines: int, columns: int) -> None:
    for variable in range(columns + lines):
        tableau.flipped[variable] = False
        if variable < columns:
            tableau.resting[variable], tableau.ranges[variable] = variable, 1.0
        else:
            tableau.basic[variable - columns], tableau.ranges[variable] = variable, np.inf
    tableau.ranges[0] = -1.0


@hot_step
def _start_from_usual_multipliers(node: Node, tableau: Tableau, lines: int, columns: int) -> None:
    costs, first = tableau.cells[line_at(lines, columns)], first_gate_column(node)
    for gate in range(node.gates - 1, -1, -1):
        row, cost = node.rows[gate], costs[first + gate]
        if row["kind"] == r.RELU and (cost > 0 or (cost < 0 and row["high"] > -row["low"])):
            pivot(tableau, lines, columns, 2 * gate + (cost > 0), first + gate)


@hot_step
def _read_multipliers(node: Node, tableau: Tableau, proof: int, scratch: Scratch) -> None:
    clear(scratch.multipliers, len(node.rows))
    clear(scratch.gaps, node.gates)
    columns = first_gate_column(node) + node.gates
    cells = tableau.cells[line_at(proof, columns)]
    for column in range(columns):
        _add_price(node, tableau, columns, tableau.resting[column], -cells[column], scratch)
    if proof < len(node.rows) + node.gates:  # A line that cannot be met is part of its own proof.
        _add_price(node, tableau, columns, tableau.basic[proof], 1.0, scratch)


@step
def _add_price(
    node: Node, tableau: Tableau, columns: int, variable: int, price: float, scratch: Scratch
) -> None:
    line = variable - columns
    if line >= 0 and price > 0:
        index = line // 2 if line < 2 * node.gates else line - node.gates
        scratch.multipliers[index] += price * tableau.scales[line]
        if index < node.gates:
            _, _, intercept, top = hull(node.rows[index])
            if line % 2 or node.rows[index]["kind"] == r.STEP:
                scratch.gaps[index] += price * intercept / top


@hot_step
def _read_point(
    node: Node, tableau: Tableau, lines: int, spans: np.ndarray, point: np.ndarray
) -> None:
    first = first_gate_column(node)
    columns = first + node.gates
    clear(point, columns)
    for line in range(lines):
        if tableau.basic[line] < columns:
            point[tableau.basic[line]] = min(
                max(tableau.cells[line_at(line, columns)][-1], 0.0), 1.0
            )
    for column in range(1, columns):
        share = 1 - point[column] if tableau.flipped[column] else point[column]
        point[column] = share * spans[column] + (node.box[0, column - 1] if column < first else 0.0)
    point[0] = 1.0
