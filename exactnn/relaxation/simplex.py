"""The dual simplex method on a small dense tableau, in floats. It only ever proposes.

Every variable runs from 0 to its range, and is replaced by range - itself where that is wanted,
so that the variables outside the basis are all 0. Each line of the tableau gives a variable of the
basis as a form of those, with the constant last. The last line is the objective.
"""

from typing import NamedTuple

import numpy as np

from exactnn.runtime.kernels import hot_step, step

_NEGLIGIBLE = 1e-10


class Tableau(NamedTuple):
    cells: np.ndarray
    basic: np.ndarray
    """The variable of each line."""
    resting: np.ndarray
    """The variable of each column."""
    ranges: np.ndarray
    """Infinite for a slack, and -1 for a variable that has no bounds at all."""
    flipped: np.ndarray
    ratios: np.ndarray
    scales: np.ndarray
    """For the caller: the multiple of its own row that each line began as."""


@hot_step
def line_at(line: int, columns: int) -> slice:
    return slice(line * (columns + 1), (line + 1) * (columns + 1))


@step
def pivot(tableau: Tableau, lines: int, columns: int, line: int, column: int) -> None:
    """Exchange the variables of a line and a column."""
    source = tableau.cells[line_at(line, columns)]
    factor = -1.0 / source[column]
    source[column] = -1.0
    for k in range(len(source)):
        source[k] *= factor
    for other in range(lines + 1):
        target = tableau.cells[line_at(other, columns)]
        weight = target[column]
        if other != line and weight != 0:
            target[column] = 0.0
            for k in range(len(target)):
                target[k] += weight * source[k]
    tableau.basic[line], tableau.resting[column] = tableau.resting[column], tableau.basic[line]


@step
def flip_column(tableau: Tableau, lines: int, columns: int, column: int) -> None:
    """Move a variable outside the basis to its other end."""
    variable = tableau.resting[column]
    tableau.flipped[variable] = not tableau.flipped[variable]
    for line in range(lines + 1):
        cells = tableau.cells[line_at(line, columns)]
        cells[columns] += cells[column] * tableau.ranges[variable]
        cells[column] = -cells[column]


@step
def optimise(tableau: Tableau, lines: int, columns: int, enough: float) -> tuple[int, int]:
    """Pivot until the objective is at its optimum or below ``enough``.

    No slack outside the basis may have a positive cost. Returns the line that holds the proof,
    which is the objective's unless the program is infeasible, and the number of pivots.
    """
    costs = tableau.cells[line_at(lines, columns)]
    for column in range(columns):
        if costs[column] > 0 and tableau.ranges[tableau.resting[column]] < np.inf:
            flip_column(tableau, lines, columns, column)
    pivots = 0
    while pivots < 3 * (lines + 10) and not costs[columns] < enough:
        line = _leaving(tableau, lines, columns)
        if line < 0:
            break
        column = _entering(tableau, lines, columns, line)
        if column < 0:
            return line, pivots
        pivot(tableau, lines, columns, line, column)
        pivots += 1
    return lines, pivots


@step
def _leaving(tableau: Tableau, lines: int, columns: int) -> int:
    """The line that is farthest out of its range for its length, turned so that it is negative."""
    best, farthest = -1, 0.0
    for line in range(lines):
        cells, top = tableau.cells[line_at(line, columns)], tableau.ranges[tableau.basic[line]]
        excess = max(-cells[columns], cells[columns] - top)
        if excess > _NEGLIGIBLE and top >= 0:
            length = 1.0
            for column in range(columns):
                length += cells[column] * cells[column]
            if excess * excess > farthest * length:
                best, farthest = line, excess * excess / length
    if best >= 0 and tableau.cells[line_at(best, columns)][columns] > 0:
        cells, variable = tableau.cells[line_at(best, columns)], tableau.basic[best]
        for column in range(columns + 1):
            cells[column] = -cells[column]
        cells[columns] += tableau.ranges[variable]
        tableau.flipped[variable] = not tableau.flipped[variable]
    return best


@step
def _entering(tableau: Tableau, lines: int, columns: int, line: int) -> int:
    """The cheapest column that can lift a line to 0, after cheaper ones have gone all the way."""
    cells, costs = tableau.cells[line_at(line, columns)], tableau.cells[line_at(lines, columns)]
    ratios = tableau.ratios[:columns]
    for column in range(columns):
        ratio = (abs(costs[column]) + 1e-14) / cells[column]
        ratios[column] = ratio if cells[column] > _NEGLIGIBLE else np.inf
    while True:
        best, least = -1, np.inf
        for column in range(columns):
            if ratios[column] < least:
                best, least = column, ratios[column]
        if best < 0:
            return best
        if not cells[best] * tableau.ranges[tableau.resting[best]] < -cells[columns] - _NEGLIGIBLE:
            return best
        flip_column(tableau, lines, columns, best)
        ratios[best] = np.inf
