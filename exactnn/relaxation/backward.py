"""Proved bounds on a node from any multipliers, for sixteen choices of them at once.

Give each pre-activation s a multiplier m. Adding m times its row and subtracting m s changes
nothing, so at every point of the node

    0 = sum over the variables of (c * value(s) - m * s),

where c collects the multiples of later rows that read the variable. Each term has its own maximum
over the range of s, and their total bounds the right side. A negative total refutes the node, and
any other says how far each term can be from its maximum. docs/internals/search.md bounds the
rounding. Every test is written so that NaN decides nothing.
"""

import numpy as np

from exactnn.exact.roundoff import SLACK
from exactnn.relaxation import records as r
from exactnn.relaxation.intervals import EMPTY, UNCHANGED, improves, narrow, rounded_inwards
from exactnn.relaxation.records import HIGH, IMPOSED, LOW, Graph, Log, Sweep
from exactnn.runtime.kernels import hot_step, step
from exactnn.runtime.lanes import (
    Lanes,
    filled,
    if_positive,
    is_zero,
    larger,
    load,
    magnitude,
    store,
)


@hot_step
def add_row(graph: Graph, variable: int, multiplier: Lanes, coefficients: np.ndarray) -> int:
    """Add a multiple of a variable's row to each lane's coefficients. Returns the work done."""
    start, stop = graph.starts[variable], graph.starts[variable + 1]
    for entry in range(start, stop):
        read = graph.columns[entry]
        store(coefficients, read, load(coefficients, read) + multiplier * graph.weights[entry])
    return int(stop) - int(start) + 8


@hot_step
def row_sum(graph: Graph, variable: int, values: np.ndarray) -> Lanes:
    """A variable's pre-activation at each lane's values. Two sums in turn hide the latency."""
    even = odd = filled(0.0)
    for entry in range(graph.starts[variable], graph.starts[variable + 1]):
        even, odd = odd, even + graph.weights[entry] * load(values, graph.columns[entry])
    return even + odd


@step
def back_substitute(graph: Graph, node: np.ndarray, sweep: Sweep, end: int, tuned: bool) -> int:
    """Fill in each lane's bound, from the variables before ``end``. Returns the work done."""
    coefficients, multipliers = sweep.coefficients, sweep.multipliers
    bound = error = zero = filled(0.0)
    for variable in range(end):
        store(coefficients, variable, zero)
    work = 8 * end
    for variable in range(end - 1, graph.first - 1, -1):
        kind, mode = graph.kinds[variable], sweep.modes[variable]
        low, high = node[variable, LOW], node[variable, HIGH]
        own, multiplier = load(coefficients, variable), zero
        if mode == r.USUAL and r.passes_on(kind, low, high):
            multiplier = own
        elif mode != r.USUAL or (high > 0 and not is_zero(own)):
            multiplier, term = _bounded_term(sweep, variable, kind, low, high, tuned)
            bound = bound + term
        store(multipliers, variable, multiplier)
        if not is_zero(multiplier):
            error = error + magnitude(multiplier) * sweep.slack[variable]
            work += add_row(graph, variable, multiplier, coefficients)
    for variable in range(min(end, graph.first)):
        own = load(coefficients, variable)
        bound = bound + larger(own * node[variable, LOW], own * node[variable, HIGH])
    # An error below LARGEST shows that nothing overflowed, so that no maximum has hidden a NaN.
    error = error * SLACK + r.UNDERFLOW
    store(sweep.bounds, 0, if_positive(r.LARGEST - error, bound + error, np.inf))
    store(sweep.bounds, 1, error)
    return work


@hot_step
def trial_range(sweep: Sweep, variable: int, low: float, high: float) -> tuple[Lanes, Lanes]:
    """A variable's range in each lane."""
    if sweep.modes[variable] != r.TRIAL:
        return filled(low), filled(high)
    sides = load(sweep.sides, variable)
    return if_positive(sides, 0.0, low), if_positive(-sides, 0.0, high)


@hot_step
def relaxed_slope(sweep: Sweep, variable: int, low: float, high: float, tuned: bool) -> Lanes:
    """Of the line that stands for an unstable ReLU: the chord above, or a tangent at 0 below."""
    below = load(sweep.slopes, variable) if tuned else filled(1.0 if high > -low else 0.0)
    slope = if_positive(load(sweep.coefficients, variable), high / (high - low), below)
    if sweep.modes[variable] == r.TRIAL:
        sides = load(sweep.sides, variable)
        slope = if_positive(sides, 1.0, if_positive(-sides, 0.0, slope))
    return slope


@hot_step
def _bounded_term(
    sweep: Sweep, variable: int, kind: int, low: float, high: float, tuned: bool
) -> tuple[Lanes, Lanes]:
    """A variable's multiplier m, and the most that c * value(s) - m * s can be."""
    own, mode = load(sweep.coefficients, variable), sweep.modes[variable]
    multiplier = filled(0.0) if mode == r.USUAL else load(sweep.extras, variable)
    is_unstable = r.is_unstable(kind, low, high)
    if mode != r.GIVEN and r.passes_on(kind, low, high):
        multiplier = multiplier + own
    elif mode != r.GIVEN and is_unstable and kind == r.RELU:
        multiplier = multiplier + own * relaxed_slope(sweep, variable, low, high, tuned)
    lows, highs = trial_range(sweep, variable, low, high)
    off, on = -multiplier, own - multiplier
    if kind == r.STEP:
        term = larger(off * lows, off * highs) + own * (1.0 if low > 0 else 0.0)
        if is_unstable:
            term = larger(larger(off * low, 0.0), own + larger(off * high, 0.0))
    elif is_unstable:
        term = larger(larger(off * lows, on * highs), 0.0)
    else:
        rate = on if r.passes_on(kind, low, high) else off
        term = larger(rate * low, rate * high)
    return multiplier, term


@hot_step
def give_extra(sweep: Sweep, variable: int, lane: int, extra: float) -> None:
    if sweep.modes[variable] == r.USUAL:
        sweep.modes[variable] = r.EXTRA
        store(sweep.extras, variable, filled(0.0))
    sweep.extras[variable, lane] = extra


@hot_step
def clear_modes(sweep: Sweep) -> None:
    for variable in range(len(sweep.modes)):
        sweep.modes[variable] = r.USUAL


@step
def start_step(
    graph: Graph, node: np.ndarray, sweep: Sweep, end: int, lane: int, tuned: bool, log: Log
) -> None:
    """Log a lane's error term, and its multipliers as far as the usual rule does not give them.

    That of an unstable gate replaces the usual one. Any other is added to it, and is marked by a
    negative variable.
    """
    if not len(log.entries):
        return
    start = log.marks[0]
    log.marks[0] += 3
    for variable in range(graph.first, end):
        kind, low, high = graph.kinds[variable], node[variable, LOW], node[variable, HIGH]
        own, multiplier = sweep.coefficients[variable, lane], sweep.multipliers[variable, lane]
        mode, is_unstable = sweep.modes[variable], r.is_unstable(kind, low, high)
        is_listed = mode >= r.GIVEN or (mode == r.EXTRA and sweep.extras[variable, lane] != 0)
        if is_unstable:
            is_listed = (is_listed or (tuned and own < 0)) and (own != 0 or multiplier != 0)
        else:
            multiplier -= own if r.passes_on(kind, low, high) else 0.0
            is_listed = is_listed and multiplier != 0
        if is_listed:
            r.write(log, variable if is_unstable else -variable)
            r.write(log, multiplier)
    log.entries[start], log.entries[start + 1] = r.USUAL_STEP, (log.marks[0] - start - 3) // 2
    log.entries[start + 2] = sweep.bounds[1, lane]
    r.start_conclusions(log)


@hot_step
def forget_empty_step(log: Log, start: int) -> None:
    if len(log.entries) and log.entries[log.marks[1]] == 0:
        log.marks[0] = start


@step
def conclude(
    graph: Graph,
    node: np.ndarray,
    sweep: Sweep,
    end: int,
    lane: int,
    tuned: bool,
    narrowed: np.ndarray,
    log: Log,
) -> int:
    """Refute the node by a lane, or else narrow the listed variables by its slack."""
    room, start, outcome = sweep.bounds[0, lane], log.marks[0], UNCHANGED
    if not room < r.LARGEST:
        return UNCHANGED
    start_step(graph, node, sweep, end, lane, tuned, log)
    if room < 0:
        r.write_conclusion(log, 0, 0, 0.0)
        return EMPTY
    for variable in narrowed:
        kind, low, high = graph.kinds[variable], node[variable, LOW], node[variable, HIGH]
        if kind != r.INPUT and not (kind == r.RELU and low < 0 < high):
            continue
        own, multiplier = sweep.coefficients[variable, lane], sweep.multipliers[variable, lane]
        off, on = (own, own) if kind == r.INPUT else (-multiplier, own - multiplier)
        for side in range(2):
            sign = 1.0 - 2 * side
            ends = (low, high) if side == LOW else (-high, -low)
            slopes = (off, on) if side == LOW else (-on, -off)
            bound = _first_within(ends[0], ends[1], slopes[0], slopes[1], room * SLACK)
            bound = rounded_inwards(graph, variable, side, sign * (bound - sweep.slack[variable]))
            if improves(graph, node, variable, side, bound):
                outcome = narrow(node, variable, side, bound, log)
                if outcome == EMPTY:
                    return EMPTY
                if not r.is_unstable(kind, node[variable, LOW], node[variable, HIGH]):
                    node[variable, IMPOSED] = sign
    forget_empty_step(log, start)
    return outcome


@hot_step
def _first_within(low: float, high: float, left: float, right: float, room: float) -> float:
    """The least s of a range at which a term is within the room of its maximum.

    The term is left * s below 0, and right * s above.
    """
    at_low = low * (left if low < 0 else right)
    at_high = high * (left if high < 0 else right)
    needed = max(at_low, at_high, 0.0 if low < 0 < high else -np.inf) - room
    if at_low >= needed:
        return low
    return needed / (right if needed > 0 and low < 0 < high else left if low < 0 else right)


@step
def narrow_targets(
    graph: Graph,
    node: np.ndarray,
    sweep: Sweep,
    targets: np.ndarray,
    end: int,
    tuned: bool,
    log: Log,
) -> int:
    """Take the bound that each lane has proved on its target, a variable and a side.

    That variable had the multiplier 1 or -1, so the other end of its range is in the lane's total.
    """
    found, outcome = sweep.bounds[2], UNCHANGED
    for lane in range(len(targets)):
        variable, side = targets[lane, 0], targets[lane, 1]
        found[lane] = node[variable, 1 - side] + (2 * side - 1) * sweep.bounds[0, lane]
    for lane in range(len(targets)):
        variable, side = targets[lane, 0], targets[lane, 1]
        bound = rounded_inwards(graph, variable, side, found[lane])
        is_better = bound > node[variable, LOW] if side == LOW else bound < node[variable, HIGH]
        # A small gain on a gate is not worth a step of a proof.
        is_free = not len(log.entries) or graph.kinds[variable] == r.LINEAR
        if is_better and (is_free or improves(graph, node, variable, side, bound)):
            start_step(graph, node, sweep, end, lane, tuned, log)
            outcome = narrow(node, variable, side, bound, log)
            if outcome == EMPTY:
                return EMPTY
    return outcome
