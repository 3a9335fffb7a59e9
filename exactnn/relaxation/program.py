"""The linear program of a node, in which each unstable gate is the convex hull of its graph.

It maximises the level, a number below every margin. Its owners, with their two variables, are:

    the level, or a free input      itself, and none
    a ReLU                          relu(s) and relu(-s)
    a step                          its value, and s
    a margin                        none, and s less the level
    any other imposed range         none, and s

Gates that were stable when the program was built are substituted. Each variable is divided by the
width that it had then. A split only changes bounds, so a child starts from its parent's basis.
"""

from typing import NamedTuple

import numpy as np

from exactnn.relaxation import records as r
from exactnn.relaxation import simplex as s
from exactnn.relaxation.backward import clear_modes, row_sum
from exactnn.relaxation.records import HIGH, IMPOSED, LOW, Graph, Sweep
from exactnn.relaxation.simplex import OBJECTIVE, Tableau
from exactnn.runtime.kernels import hot_step, step
from exactnn.runtime.lanes import WIDTH, filled, load, store, total

LEVEL, MARGIN = 4, 5
"""Roles of an owner, beside the kinds of variable."""
OWNER = np.dtype(
    [("variable", np.int64), ("role", np.int64), ("scales", np.float64, 2)], align=True
)
OPTIMAL, CUT_OFF, INFEASIBLE, STALLED = range(4)


class Program(NamedTuple):
    owners: np.ndarray
    variables: np.ndarray
    """The variable of each owner."""
    scratch: s.Scratch


@step
def build(
    graph: Graph,
    node: np.ndarray,
    margins: np.ndarray,
    program: Program,
    tableau: Tableau,
    sweep: Sweep,
) -> bool:
    """Write the program of a node, if it fits."""
    fits = _choose_owners(graph, node, margins, program, tableau, sweep.modes)
    # One more block of columns would hold the constants.
    for block in range((tableau.sizes[2] + 1) * fits):
        _write_block(graph, node, program, tableau, sweep, block)
    clear_modes(sweep)
    if fits:
        for owner in range(1, tableau.sizes[3]):
            if program.owners[owner]["role"] == MARGIN:
                share = program.owners[0]["scales"][0] / program.owners[owner]["scales"][1]
                s.set_cell(tableau, tableau.places[2 * owner + 1], 0, -share)
        s.set_cell(tableau, OBJECTIVE, 0, 1.0)
        follow_node(node, program, tableau)
        s.make_dual_feasible(tableau)
    return fits


@step
def _write_block(
    graph: Graph, node: np.ndarray, program: Program, tableau: Tableau, sweep: Sweep, block: int
) -> None:
    """Find how each line changes with sixteen columns, or after the last block its value at 0."""
    values, blocks, owner = sweep.coefficients, tableau.sizes[2], 1
    is_constant = block == blocks
    for variable in range(len(node)):
        kind, low, high = graph.kinds[variable], node[variable, LOW], node[variable, HIGH]
        summed = filled(0.0)
        if sweep.modes[variable] and (kind == r.LINEAR or high > 0 or node[variable, IMPOSED]):
            summed = row_sum(graph, variable, values)
        constant = low if kind == r.INPUT else 1.0 * (kind == r.STEP and low > 0)
        is_passed = r.passes_on(kind, low, high)
        store(values, variable, summed if is_passed else filled(constant * is_constant))
        if owner == tableau.sizes[3] or program.variables[owner] != variable:
            continue
        scales, column, line = (
            program.owners[owner]["scales"],
            ~tableau.places[2 * owner],
            tableau.places[2 * owner + 1],
        )
        if column >= 0:
            store(values, variable, filled(0.0))
            if column // WIDTH == block:
                values[variable, column % WIDTH] = scales[0]
        if program.owners[owner]["role"] == r.RELU:
            summed = load(values, variable) - summed
        if line > 0 and is_constant:
            tableau.basic[line]["value"] = total(summed) / WIDTH / scales[1]
        elif line > 0:
            store(tableau.cells, line * blocks + block, summed / scales[1])
        owner += 1
    for line in range(s.FIRST_LINE * (not is_constant)):
        store(tableau.cells, line * blocks + block, filled(0.0))


@step
def _choose_owners(
    graph: Graph,
    node: np.ndarray,
    margins: np.ndarray,
    program: Program,
    tableau: Tableau,
    needed: np.ndarray,
) -> bool:
    """Give a column or a line to all that the margins and the imposed ranges depend on."""
    least, most = np.inf, np.inf
    for variable in margins:
        needed[variable] = 2
        least, most = min(least, node[variable, LOW]), min(most, node[variable, HIGH])
    for variable in range(len(node) - 1, graph.first - 1, -1):
        is_imposed = node[variable, IMPOSED] != 0
        needed[variable] = max(needed[variable], int(is_imposed))
        if needed[variable] and (
            is_imposed or graph.kinds[variable] == r.LINEAR or node[variable, HIGH] > 0
        ):
            for entry in range(graph.starts[variable], graph.starts[variable + 1]):
                needed[graph.columns[entry]] = max(needed[graph.columns[entry]], 1)
    lines, columns, count = s.FIRST_LINE, 0, 0
    for variable in range(len(node)):
        role, low, high = graph.kinds[variable], node[variable, LOW], node[variable, HIGH]
        if variable == 0:
            role, low, high = LEVEL, least, most
        elif needed[variable] == 2:
            role = MARGIN
        elif role != r.INPUT and not r.is_unstable(role, low, high):
            role = r.LINEAR
        if role == r.INPUT and not (needed[variable] and low < high):
            continue
        if variable and not (needed[variable] and (role != r.LINEAR or node[variable, IMPOSED])):
            continue
        has_column, has_line = (
            role != r.LINEAR and role != MARGIN,
            role != r.INPUT and role != LEVEL,
        )
        if columns + has_column > len(tableau.resting) or lines + has_line >= len(tableau.basic):
            return False
        width = max(high - low, 1e-9 * max(-low, high), 1e-60)
        own = program.owners[count]
        own["variable"], own["role"], program.variables[count] = variable, role, variable
        own["scales"][0], own["scales"][1] = 1.0 if role == r.STEP else width, width
        tableau.places[2 * count] = ~columns if has_column else s.NOWHERE
        tableau.places[2 * count + 1] = lines if has_line else s.NOWHERE
        if has_column:
            _name(tableau.resting[columns], count, 2 * count, 1.0, 0.0)
        if has_line:
            _name(tableau.basic[lines], count, 2 * count + 1, 0.0, 1.0)
        lines, columns, count = lines + has_line, columns + has_column, count + 1
    tableau.sizes[0], tableau.sizes[1], tableau.sizes[3] = lines, columns, count
    tableau.sizes[2] = (columns + WIDTH - 1) // WIDTH
    tableau.basic[0]["value"] = tableau.basic[OBJECTIVE]["value"] = 0.0
    width = program.owners[0]["scales"][0]
    tableau.resting[0]["low"], tableau.resting[0]["high"] = least / width - 100, most / width + 100
    return 3 * lines * tableau.sizes[2] <= 2 * len(tableau.cells)  # It leaves room for cuts.


@hot_step
def _name(variable: np.void, owner: int, number: int, first: float, second: float) -> None:
    variable["owner"], variable["number"] = owner, number
    variable["shares"][0], variable["shares"][1] = first, second
    variable["low"] = variable["high"] = np.nan
    variable["value"] = 0.0


@hot_step
def _set_range(program: Program, tableau: Tableau, owner: int, low: float, high: float) -> None:
    own = program.owners[owner]
    role, scales = own["role"], own["scales"]
    least, most = r.value_range(role, low, high)
    s.set_bounds(tableau, 2 * owner, least / scales[0], most / scales[0])
    if role == r.RELU:
        low, high = r.value_range(role, -high, -low)
    elif role == MARGIN:
        low, high = 0.0, 1e6 * scales[1]
    s.set_bounds(tableau, 2 * owner + 1, low / scales[1], high / scales[1])


@step
def follow_node(node: np.ndarray, program: Program, tableau: Tableau) -> None:
    for owner in range(1, tableau.sizes[3]):
        variable = program.variables[owner]
        _set_range(program, tableau, owner, node[variable, LOW], node[variable, HIGH])


@hot_step
def hull_cut(
    own: np.void, low: float, high: float, first: float, second: float
) -> tuple[float, float, float, float]:
    """Shares a and b and the ends of a first + b second: the hull's side that the point breaks."""
    scales = own["scales"]
    if own["role"] == r.RELU:
        least = 1e-6 * scales[0]
        return scales[0] / max(high, least), scales[1] / max(-low, least), 0.0, 1.0
    low, high = low / scales[1], high / scales[1]
    if second > 0:
        return -high, 1.0, low - high, 0.0
    return -low, -1.0, -high, -low


@step
def solve(
    node: np.ndarray, program: Program, tableau: Tableau, floor: float, limit: int
) -> tuple[int, int, int]:
    """Pivot until the level is at its optimum or below the floor.

    Returns the status, the line that holds the proof, and the number of pivots.
    """
    enough = floor / program.owners[0]["scales"][0] - 1e-7
    for pivots in range(limit):
        if tableau.basic[OBJECTIVE]["value"] < enough:
            return CUT_OFF, OBJECTIVE, pivots
        line, farthest = s.steepest_line(tableau)
        has_room = tableau.sizes[0] < min(
            len(tableau.basic), len(tableau.cells) // tableau.sizes[2]
        )
        if has_room and _add_cut(node, program, tableau, farthest):
            line = tableau.sizes[0] - 1
        if line < 0:
            return OPTIMAL, OBJECTIVE, pivots
        if not s.restore_line(tableau, line, program.scratch):
            return INFEASIBLE, line, pivots
    return STALLED, OBJECTIVE, limit


@step
def _add_cut(node: np.ndarray, program: Program, tableau: Tableau, farthest: float) -> bool:
    """Give a line to the side of a hull that is broken most, if it is broken by more than that."""
    line, best = tableau.sizes[0], -1
    for owner in range(tableau.sizes[3]):
        own = program.owners[owner]
        low, high = node[own["variable"], LOW], node[own["variable"], HIGH]
        if r.is_unstable(own["role"], low, high):
            first, second = s.value_of(tableau, 2 * owner), s.value_of(tableau, 2 * owner + 1)
            a, b, _, most = hull_cut(own, low, high, first, second)
            excess = a * first + b * second - most
            if excess > 100 * s.TOLERANCE and excess * excess > farthest:
                distance = excess * excess / s.write_line(tableau, line, owner, a, b)
                if distance > farthest:
                    best, farthest = owner, distance
    if best >= 0:
        own, cut = program.owners[best], tableau.basic[line]
        first, second = s.value_of(tableau, 2 * best), s.value_of(tableau, 2 * best + 1)
        a, b, least, most = hull_cut(
            own, node[own["variable"], LOW], node[own["variable"], HIGH], first, second
        )
        s.write_line(tableau, line, best, a, b)
        _name(cut, best, -1, a, b)
        cut["low"], cut["high"], cut["value"] = least, most, a * first + b * second
        tableau.sizes[0] += 1
    return best >= 0


@step
def read_multipliers(program: Program, tableau: Tableau, line: int, sweep: Sweep) -> None:
    """Put the multipliers of a line's proof in lane 0."""
    for owner in range(1, tableau.sizes[3]):
        own = program.owners[owner]
        if own["role"] != r.INPUT:
            sweep.modes[own["variable"]] = r.GIVEN if r.RELU <= own["role"] <= r.STEP else r.EXTRA
            store(sweep.extras, own["variable"], filled(0.0))
    variable = tableau.basic[line]
    sign = -1.0 if line != OBJECTIVE and variable["value"] > variable["high"] else 1.0
    sign *= program.owners[0]["scales"][0]
    for column in range(tableau.sizes[1]):
        _add_price(program, tableau.resting[column], sign * s.cell(tableau, line, column), sweep)
    if line != OBJECTIVE:
        _add_price(program, variable, -sign, sweep)


@hot_step
def _add_price(program: Program, variable: np.void, price: float, sweep: Sweep) -> None:
    own = program.owners[variable["owner"]]
    if variable["shares"][1] != 0:
        price *= variable["shares"][1] / own["scales"][1]
        sweep.extras[own["variable"], 0] += price if own["role"] == r.RELU else -price
