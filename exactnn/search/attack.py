"""Looking for good points, by projected gradient steps from sixteen starts. It only proposes."""

import numpy as np

from exactnn.relaxation import records as r
from exactnn.relaxation.backward import add_row, row_sum
from exactnn.relaxation.records import HIGH, LOW
from exactnn.runtime.kernels import step
from exactnn.runtime.lanes import WIDTH, filled, if_positive, is_zero, larger, load, smaller, store
from exactnn.search import stack as s
from exactnn.search.stack import State

_FIRST_STRIDE, _LAST_STRIDE = 0.3, 0.002
"""As shares of each input's range."""
_MOMENTUM = 0.6


@step
def attack(state: State, node: np.ndarray) -> int:
    """One step. The points are the inputs' values in the lanes, and the cursor counts the steps."""
    graph, cursor, values = state.graph, state.stack.cursor[0], state.ascent.values
    rates, moments = state.sweep.coefficients, state.ascent.moments
    for variable in range(len(node)):
        store(rates, variable, filled(0.0))
        if variable >= graph.first:
            kind, summed = graph.kinds[variable], filled(0.0)
            if kind == r.LINEAR or node[variable, HIGH] > 0:
                summed = row_sum(graph, variable, values)
            if kind != r.LINEAR:
                summed = larger(summed, 0.0) if kind == r.RELU else if_positive(summed, 1.0, 0.0)
            store(values, variable, summed)
    for lane in range(WIDTH):
        for variable in range(len(node)):
            state.scratch.point[variable] = values[variable, lane]
        rates[weigh_point(state, state.scratch.aims[lane]), lane] = 1.0
    for variable in range(len(node) - 1, graph.first - 1, -1):
        rate = load(rates, variable)  # A step counts as its pre-activation.
        if graph.kinds[variable] == r.RELU:
            rate = if_positive(load(values, variable), rate, 0.0)
        if not is_zero(rate):
            add_row(graph, variable, rate, rates)
    stride = _FIRST_STRIDE * (_LAST_STRIDE / _FIRST_STRIDE) ** (
        cursor["variable"] / cursor["rounds"]
    )
    for variable in state.scratch.free:
        low, high, rate = node[variable, LOW], node[variable, HIGH], load(rates, variable)
        if cursor["variable"]:
            rate = rate + _MOMENTUM * load(moments, variable)
        store(moments, variable, rate)
        way = if_positive(rate, 1.0, if_positive(-rate, -1.0, 0.0))
        moved = load(values, variable) + way * (stride * (high - low))
        store(values, variable, smaller(larger(moved, low), high))
    cursor["variable"] += 1
    cursor["work"] -= 2 * len(graph.weights) + 32 * len(node)
    return s.FINISHED if cursor["variable"] == cursor["rounds"] else s.RUNNING


@step
def try_point(state: State, clause: int) -> None:
    """Evaluate the inputs in ``scratch.point``, on the grid if there is one, and weigh them."""
    graph, point = state.graph, state.scratch.point
    for variable in range(graph.first):
        if graph.quanta[variable] > 0:
            point[variable] = (
                np.rint(point[variable] / graph.quanta[variable]) * graph.quanta[variable]
            )
    for variable in range(graph.first, len(point)):
        kind, summed = graph.kinds[variable], 0.0
        for entry in range(graph.starts[variable], graph.starts[variable + 1]):
            summed += graph.weights[entry] * point[graph.columns[entry]]
        point[variable] = r.value_range(kind, summed, summed)[0]
    state.stack.cursor[0]["work"] -= len(graph.weights)
    weigh_point(state, clause)


@step
def weigh_point(state: State, clause: int) -> int:
    """Keep ``scratch.point`` if it is the best so far. Returns the row that limits it most."""
    clauses, cursor, point = state.clauses, state.stack.cursor[0], state.scratch.point
    lowest, broken = clauses.variables[clauses.starts[clause]], 0
    for place in range(clauses.starts[clause], clauses.starts[clause + 1]):
        variable = clauses.variables[place]
        if place < clauses.margins_end[clause]:
            lowest = variable if point[variable] < point[lowest] else lowest
        elif point[variable] < min(-state.sweep.slack[variable], point[broken]):
            broken = variable
    for variable in clauses.domain:
        if point[variable] < min(-state.sweep.slack[variable], point[broken]):
            broken = variable
    if broken == 0 and point[lowest] > cursor["estimate"]:
        cursor["estimate"], cursor["work"] = point[lowest], min(cursor["work"], cursor["patience"])
        for variable in range(state.graph.first):
            state.scratch.candidate[variable] = point[variable]
    return broken if broken else lowest
