"""Better multipliers by gradient steps, for nodes that are too large for a tableau.

The slopes below unstable ReLUs and the multipliers of imposed bounds are tuned, as in alpha-CROWN
and beta-CROWN. Every iterate gives a proved bound, so nothing here needs to be accurate.
"""

from typing import NamedTuple

import numpy as np

from exactnn.relaxation import records as r
from exactnn.relaxation.backward import back_substitute, relaxed_slope, row_sum, trial_range
from exactnn.relaxation.records import HIGH, IMPOSED, LOW, Graph, Sweep
from exactnn.runtime.kernels import hot_step, step
from exactnn.runtime.lanes import (
    Lanes,
    filled,
    if_positive,
    is_zero,
    larger,
    load,
    magnitude,
    root,
    smaller,
    store,
)

_STRIDE = 0.4
"""The first step of a slope. Later steps fall evenly to 0."""
_EXTRA_STRIDE = 15.0
"""A step of an extra multiplier, times its variable's width, is about this many typical terms."""


class Ascent(NamedTuple):
    values: np.ndarray
    """Each variable's value at the point where the relaxation has its bound."""
    moments: np.ndarray
    """Adam's two averages for each variable's slope, and two for its extra multiplier."""
    tunes: np.ndarray
    """Whether a variable's extra multiplier is tuned."""


@step
def start_slopes(graph: Graph, node: np.ndarray, sweep: Sweep, end: int) -> None:
    for variable in range(graph.first, end):
        low, high = node[variable, LOW], node[variable, HIGH]
        if low < 0 < high:
            store(sweep.slopes, variable, filled(1.0 if high > -low else 0.0))


@step
def ascend(
    graph: Graph, node: np.ndarray, sweep: Sweep, ascent: Ascent, end: int, rounds: int
) -> int:
    """Tune the multipliers for some rounds, and leave the last bounds. Returns the work done."""
    work = back_substitute(graph, node, sweep, end, True)
    unit = _EXTRA_STRIDE * _typical_term(graph, node, sweep, end)
    for done in range(rounds):
        # A lane that has refuted its node stays as it is.
        strides = if_positive(load(sweep.bounds, 0), _STRIDE * (1 - done / rounds), 0.0)
        if is_zero(strides):
            break
        _descend(graph, node, sweep, ascent, end, strides, unit, done)
        work += 2 * back_substitute(graph, node, sweep, end, True)
    return work


@step
def _typical_term(graph: Graph, node: np.ndarray, sweep: Sweep, end: int) -> Lanes:
    """The mean of an unstable gate's coefficient times its width, which sets the size of a step."""
    summed, count = filled(0.0), 0
    for variable in range(graph.first, end):
        low, high = node[variable, LOW], node[variable, HIGH]
        if r.is_unstable(graph.kinds[variable], low, high) or node[variable, IMPOSED]:
            summed = summed + magnitude(load(sweep.coefficients, variable)) * (high - low)
            count += 1
    return summed / (1.0 * max(count, 1))


@hot_step
def _adam(moments: np.ndarray, row: int, gradient: Lanes, done: int) -> Lanes:
    """A direction of size about 1."""
    mean, square = gradient, gradient * gradient
    if done:
        share = max(0.1, 1 / (done + 1))
        mean = 0.7 * load(moments, row) + 0.3 * mean
        square = (1 - share) * load(moments, row + 1) + share * square
    store(moments, row, mean)
    store(moments, row + 1, square)
    return mean / (root(square) + 1e-150)


@step
def _descend(
    graph: Graph,
    node: np.ndarray,
    sweep: Sweep,
    ascent: Ascent,
    end: int,
    strides: Lanes,
    unit: Lanes,
    done: int,
) -> None:
    """Evaluate the relaxation where it has its bound, which gives the gradient, and take a step."""
    values = ascent.values
    for variable in range(min(end, graph.first)):
        own = load(sweep.coefficients, variable)
        store(values, variable, if_positive(own, node[variable, HIGH], node[variable, LOW]))
    for variable in range(graph.first, end):
        kind, low, high = graph.kinds[variable], node[variable, LOW], node[variable, HIGH]
        is_tuned, summed = ascent.tunes[variable], filled(0.0)
        if is_tuned or kind == r.LINEAR or (kind == r.RELU and high > 0):
            summed = row_sum(graph, variable, values)
        value, own = summed, load(sweep.coefficients, variable)
        if kind == r.STEP:
            value = if_positive(own, 1.0 * (high > 0), 1.0 * (low > 0))
        elif kind == r.RELU and low < 0 < high:
            slope = relaxed_slope(sweep, variable, low, high, True)
            value = slope * summed - if_positive(
                own, slope * trial_range(sweep, variable, low, high)[0], 0.0
            )
            way = _adam(ascent.moments, 4 * variable, smaller(own, 0.0) * summed, done)
            slope = load(sweep.slopes, variable) - strides * way
            store(sweep.slopes, variable, smaller(larger(slope, 0.0), 1.0))
        elif kind == r.RELU and high <= 0:
            value = filled(0.0)
        store(values, variable, value)
        if is_tuned:
            sides, edge = (
                filled(node[variable, IMPOSED]),
                low if node[variable, IMPOSED] > 0 else high,
            )
            if sweep.modes[variable] == r.TRIAL:
                sides, edge = load(sweep.sides, variable), 0.0
            way = _adam(ascent.moments, 4 * variable + 2, summed - edge, done)
            extra = load(sweep.extras, variable) - strides * way * unit / (high - low + 1e-150)
            store(sweep.extras, variable, sides * larger(sides * extra, 0.0))
