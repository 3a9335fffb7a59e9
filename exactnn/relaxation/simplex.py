"""The dual simplex method on a small dense tableau, in floats. It only ever proposes.

Every variable has two finite bounds, so any basis is made dual feasible by moving the variables
outside it to their better ends. Each line of the tableau gives a basic variable's rate of change
with each of those. Line 0 holds the direction in which each can move, and line 1 is the objective.

An *owner* has the two variables 2 * owner and 2 * owner + 1. A *cut* is a combination of those two.
It has a line only while it is violated, and a column only while it is tight.
"""

from typing import NamedTuple

import numpy as np

from exactnn.runtime.kernels import hot_step, step
from exactnn.runtime.lanes import WIDTH, Lanes, filled, if_positive, load, magnitude, store, total

DIRECTIONS, OBJECTIVE, FIRST_LINE = range(3)
NOWHERE = 0
TOLERANCE = 1e-9

VARIABLE = np.dtype(
    [
        ("owner", np.int32),
        ("number", np.int32),  # -1 for a cut.
        ("shares", np.float64, 2),  # Of the owner's two variables.
        ("low", np.float64),
        ("high", np.float64),
        ("value", np.float64),
    ],
    align=True,
)


class Tableau(NamedTuple):
    cells: np.ndarray
    """Each line is ``blocks`` rows of lanes."""
    basic: np.ndarray
    resting: np.ndarray
    """The variable of each line, and of each column."""
    places: np.ndarray
    """For each variable its line, the complement of its column, or NOWHERE."""
    sizes: np.ndarray
    """The numbers of lines, of columns, of blocks in a line, and of owners."""


class Scratch(NamedTuple):
    lanes: np.ndarray
    ratios: np.ndarray
    columns: np.ndarray


@hot_step
def cell(tableau: Tableau, line: int, column: int) -> float:
    return tableau.cells[line * tableau.sizes[2] + (column >> 4), column & 15]


@hot_step
def set_cell(tableau: Tableau, line: int, column: int, value: float) -> None:
    tableau.cells[line * tableau.sizes[2] + (column >> 4), column & 15] = value


@hot_step
def value_of(tableau: Tableau, number: int) -> float:
    place = tableau.places[number]
    return tableau.basic[place]["value"] if place >= 0 else tableau.resting[~place]["value"]


@step
def copy_tableau(source: Tableau, target: Tableau) -> None:
    lines, columns, blocks = source.sizes[0], source.sizes[1], source.sizes[2]
    for k in range(4):
        target.sizes[k] = source.sizes[k]
    for row in range(lines * blocks):
        store(target.cells, row, load(source.cells, row))
    for line in range(lines):
        target.basic[line] = source.basic[line]
    for column in range(columns):
        target.resting[column] = source.resting[column]
    for number in range(2 * source.sizes[3]):
        target.places[number] = source.places[number]


@hot_step
def _move(tableau: Tableau, column: int, change: float) -> None:
    tableau.resting[column]["value"] += change
    for line in range(OBJECTIVE, tableau.sizes[0]):
        tableau.basic[line]["value"] += cell(tableau, line, column) * change


@hot_step
def rest(tableau: Tableau, column: int, at_high: bool) -> None:
    """Put a variable outside the basis at one of its ends."""
    variable = tableau.resting[column]
    end = variable["high"] if at_high else variable["low"]
    if end != variable["value"]:
        _move(tableau, column, end - variable["value"])
    is_free = variable["high"] - variable["low"] > TOLERANCE
    set_cell(tableau, DIRECTIONS, column, is_free * (-1.0 if at_high else 1.0))


@hot_step
def set_bounds(tableau: Tableau, number: int, low: float, high: float) -> None:
    place = tableau.places[number]
    if place == NOWHERE:
        return
    variable = tableau.basic[place] if place > 0 else tableau.resting[~place]
    if variable["low"] != low or variable["high"] != high:
        variable["low"], variable["high"] = low, high
        if place < 0:
            rest(tableau, ~place, cell(tableau, DIRECTIONS, ~place) < 0)


@step
def make_dual_feasible(tableau: Tableau) -> None:
    for column in range(tableau.sizes[1]):
        rest(tableau, column, cell(tableau, OBJECTIVE, column) > 0)


@step
def write_line(tableau: Tableau, line: int, owner: int, first: float, second: float) -> float:
    """Write a combination of an owner's variables in a line. Returns its squared length, plus 1."""
    blocks, places = tableau.sizes[2], tableau.places[2 * owner : 2 * owner + 2]
    squares = filled(0.0)
    for block in range(blocks):
        lanes = filled(0.0)
        if places[0] > 0:
            lanes = first * load(tableau.cells, places[0] * blocks + block)
        if places[1] > 0:
            lanes = lanes + second * load(tableau.cells, places[1] * blocks + block)
        store(tableau.cells, line * blocks + block, lanes)
        squares = squares + lanes * lanes
    length = 1 + total(squares)
    for k in range(2):
        if places[k] < 0:
            old, share = cell(tableau, line, ~places[k]), second if k else first
            set_cell(tableau, line, ~places[k], old + share)
            length += share * (2 * old + share)
    return length


@hot_step
def squared_length(tableau: Tableau, line: int) -> float:
    blocks, squares = tableau.sizes[2], filled(0.0)
    for row in range(line * blocks, (line + 1) * blocks):
        lanes = load(tableau.cells, row)
        squares = squares + lanes * lanes
    return 1 + total(squares)


@step
def steepest_line(tableau: Tableau) -> tuple[int, float]:
    """The line farthest out of its bounds for its length, or -1; and the square of that."""
    best, farthest = -1, 0.0
    for line in range(FIRST_LINE, tableau.sizes[0]):
        variable = tableau.basic[line]
        excess = max(variable["low"] - variable["value"], variable["value"] - variable["high"])
        if excess > TOLERANCE and excess * excess > farthest:
            distance = excess * excess / squared_length(tableau, line)
            if distance > farthest:
                best, farthest = line, distance
    return best, farthest


@hot_step
def _ratios(tableau: Tableau, line: int, sign: float, block: int) -> Lanes:
    """What each column loses of the objective as it moves a line by 1 times the sign."""
    blocks = tableau.sizes[2]
    rates = sign * load(tableau.cells, line * blocks + block) * load(tableau.cells, block)
    costs = magnitude(load(tableau.cells, OBJECTIVE * blocks + block))
    # The constant favours large pivots among ties.
    return if_positive(rates - TOLERANCE, (costs + 1e-12) / rates, np.inf)


@step
def restore_line(tableau: Tableau, line: int, scratch: Scratch) -> bool:
    """Bring a line to the bound that it breaks, by one pivot. False if no column can.

    The cheapest columns go all the way to their other ends first, as long as that is not enough.
    """
    leaving = tableau.basic[line]
    is_above = leaving["value"] > leaving["high"]
    sign, end = (-1.0, leaving["high"]) if is_above else (1.0, leaving["low"])
    count, found, columns = 0, scratch.ratios, scratch.columns
    for block in range(tableau.sizes[2]):
        store(scratch.lanes, 0, _ratios(tableau, line, sign, block))
        for lane in range(WIDTH):
            found[count], columns[count] = scratch.lanes[0, lane], block * WIDTH + lane
            count += scratch.lanes[0, lane] < np.inf
    while count:
        best = 0
        for k in range(1, count):
            best = k if found[k] < found[best] else best
        column = columns[best]
        variable, rate = tableau.resting[column], cell(tableau, line, column)
        if (
            abs(rate) * (variable["high"] - variable["low"])
            >= sign * (end - leaving["value"]) - TOLERANCE
        ):
            _pivot(tableau, line, column, (end - leaving["value"]) / rate)
            tableau.resting[column]["value"] = end
            rest(tableau, column, is_above)
            return True
        rest(tableau, column, cell(tableau, DIRECTIONS, column) > 0)
        count -= 1
        found[best], columns[best] = found[count], columns[count]
    return False


@step
def _pivot(tableau: Tableau, line: int, column: int, change: float) -> None:
    """Move a column's variable by a change, and exchange it with a line's."""
    cells, lines, blocks = tableau.cells, tableau.sizes[0], tableau.sizes[2]
    factor, source = -1.0 / cell(tableau, line, column), line * blocks
    # With 1 less in the pivot's cell, adding multiples of the line also replaces the column.
    for row in range(source, source + blocks):
        store(cells, row, load(cells, row) * factor)
    set_cell(tableau, line, column, -factor - 1)
    for other in range(OBJECTIVE, lines):
        weight = cell(tableau, other, column)
        if other != line and weight != 0:
            tableau.basic[other]["value"] += weight * change
            target = other * blocks
            for block in range(blocks):
                lanes = load(cells, target + block) + weight * load(cells, source + block)
                store(cells, target + block, lanes)
    set_cell(tableau, line, column, -factor)
    tableau.basic[0] = tableau.resting[column]
    tableau.resting[column] = tableau.basic[line]
    tableau.basic[line] = tableau.basic[0]
    tableau.basic[line]["value"] += change
    tableau.basic[0]["value"] = 0.0
    if tableau.resting[column]["number"] >= 0:
        tableau.places[tableau.resting[column]["number"]] = ~column
    if tableau.basic[line]["number"] < 0:  # A cut that is no longer tight gives up its line.
        tableau.sizes[0] = last = lines - 1
        tableau.basic[line] = tableau.basic[last]
        for block in range(blocks):
            store(cells, source + block, load(cells, last * blocks + block))
    if tableau.basic[line]["number"] >= 0:
        tableau.places[tableau.basic[line]["number"]] = line
