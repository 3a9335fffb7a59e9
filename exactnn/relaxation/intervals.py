"""Narrowing ranges one row at a time, forwards and backwards, and rounding them to multiples.

docs/internals/search.md derives the error bounds. In every test, NaN decides nothing.
"""

import math

import numpy as np

from exactnn.exact.roundoff import ROUNDING, SLACK
from exactnn.relaxation import records as r
from exactnn.relaxation.records import HIGH, IMPOSED, LOW, POSITIVE, Graph, Log, value_range
from exactnn.runtime.kernels import hot_step, step

NARROWED, UNCHANGED, EMPTY = 1, 0, -1

_WORTHWHILE = 0.05
"""The share by which propagation must shrink a range, unless that fixes a gate."""
_FEW_MULTIPLES = 1024


@hot_step
def multiple_above(bound: float, quantum: float) -> float:
    """A lower bound that holds for every multiple of the quantum that is at least this bound."""
    count = bound / quantum if quantum > 0 else np.inf
    if not abs(count) < 2.0**40:
        return bound
    rounded = max(np.ceil(count - 16 * ROUNDING * abs(count)), 1.0 if bound > 0 else -np.inf)
    rounded *= quantum
    if math.frexp(quantum)[0] != 0.5:  # Then the quantum and the product were rounded.
        rounded -= 8 * ROUNDING * abs(rounded)
    return max(bound, rounded)


@hot_step
def rounded_inwards(graph: Graph, variable: int, side: int, bound: float) -> float:
    quantum = graph.quanta[variable]
    if side == LOW:
        return multiple_above(bound, quantum)
    bound = -multiple_above(-bound, quantum)
    # A lower high end would seem to contradict "> 0".
    return 2 * POSITIVE if 0 < bound < 2 * POSITIVE else bound


@hot_step
def improves(graph: Graph, node: np.ndarray, variable: int, side: int, bound: float) -> bool:
    """Whether a bound fixes a gate, empties a range, or shrinks it by a share worth having."""
    low, high = node[variable, LOW], node[variable, HIGH]
    new_low, new_high = (bound, high) if side == LOW else (low, bound)
    if not (new_low > low or new_high < high):
        return False
    if new_low > new_high:
        return True
    if r.is_unstable(graph.kinds[variable], low, high) != r.is_unstable(
        graph.kinds[variable], new_low, new_high
    ):
        return True
    # One multiple less may take a piece out of a function's preimage.
    if len(graph.pieces) and high - low < _FEW_MULTIPLES * graph.quanta[variable]:
        return new_high - new_low < high - low - 0.5 * graph.quanta[variable]
    return not new_high - new_low > (1 - _WORTHWHILE) * (high - low)


@hot_step
def narrow(node: np.ndarray, variable: int, side: int, bound: float, log: Log) -> int:
    """Take a bound from ``rounded_inwards`` as a conclusion of the log's last step."""
    r.write_conclusion(log, variable, side, bound)
    node[variable, side] = bound
    return EMPTY if node[variable, LOW] > node[variable, HIGH] else NARROWED


@hot_step
def activity(graph: Graph, node: np.ndarray, variable: int) -> tuple[float, float, float, int]:
    """The ends of a row by intervals, the sizes of its terms, and which signs no term can have."""
    low = high = size = 0.0
    absent = 3
    for entry in range(graph.starts[variable], graph.starts[variable + 1]):
        read, weight = graph.columns[entry], graph.weights[entry]
        least, most = value_range(graph.kinds[read], node[read, LOW], node[read, HIGH])
        if weight < 0:
            least, most, weight = -most, -least, -weight
        low, high = low + weight * least, high + weight * most
        size += (weight + r.UNDERFLOW) * max(-least, most)
        absent &= (least >= 0) + 2 * (most <= 0)
    return low, high, size, absent


@step
def measure(
    graph: Graph, node: np.ndarray, slack: np.ndarray, unit: float, variable: int, log: Log
) -> int:
    """Bound a variable by intervals, and set a slack that holds in this node and all below it."""
    size, outcome = activity(graph, node, variable)[2], UNCHANGED
    slack[variable] = unit * size + r.UNDERFLOW if size < r.LARGEST else np.inf
    if variable >= graph.first:
        outcome = revise(graph, node, slack, variable, False, log)
    size = max(-node[variable, LOW], node[variable, HIGH])
    slack[variable] += unit * size if size < r.LARGEST else np.inf
    return outcome


@step
def revise(
    graph: Graph, node: np.ndarray, slack: np.ndarray, variable: int, backwards: bool, log: Log
) -> int:
    """Narrow a variable by the values that it reads, and if asked, those by the variable."""
    low, high, _, absent = activity(graph, node, variable)
    error, outcome = slack[variable] * SLACK, UNCHANGED
    low, high = low - error, high + error
    ends = max(low, 0.0) if absent & 1 else low, min(high, 0.0) if absent & 2 else high
    for side in range(2):
        bound = rounded_inwards(graph, variable, side, ends[side])
        if improves(graph, node, variable, side, bound):
            start_interval_step(log, variable, 2.0 * side - 1)
            if narrow(node, variable, side, bound, log) == EMPTY:
                return EMPTY
            outcome = NARROWED
    if graph.shapes[variable] >= 0:
        found = _revise_pattern(graph, node, slack[variable], variable, backwards, log)
        if found != UNCHANGED:
            return found
    for side in range(2 * backwards):
        # By how much the terms together may fall short of their most, or exceed their least.
        room = high - node[variable, LOW] if side == LOW else node[variable, HIGH] - low
        if room < high - low - 4 * error:
            found = _share_room(graph, node, variable, 1.0 - 2 * side, room + error, log)
            if found == EMPTY:
                return EMPTY
            outcome = max(outcome, found)
    return outcome


@hot_step
def start_interval_step(log: Log, variable: int, multiplier: float) -> None:
    r.write(log, r.INTERVAL_STEP)
    r.write(log, variable)
    r.write(log, multiplier)
    r.start_conclusions(log)


@step
def _share_room(
    graph: Graph, node: np.ndarray, variable: int, sign: float, room: float, log: Log
) -> int:
    """No term of the row times the sign can be more than the room below its most."""
    outcome = UNCHANGED
    for entry in range(graph.starts[variable], graph.starts[variable + 1]):
        read, weight = graph.columns[entry], sign * graph.weights[entry]
        kind = graph.kinds[read]
        least, most = value_range(kind, node[read, LOW], node[read, HIGH])
        if not abs(weight) * (most - least) > room or abs(weight) < 1 / r.LARGEST:
            continue
        side = LOW if weight > 0 else HIGH
        bound = (most if side == LOW else least) - room / weight
        if kind == r.STEP:
            bound = POSITIVE if side == LOW else 0.0
        elif kind == r.RELU and side == LOW and not bound > 0:
            continue
        bound = rounded_inwards(graph, read, side, bound)
        if improves(graph, node, read, side, bound):
            if outcome == UNCHANGED:
                start_interval_step(log, variable, sign)
            node[read, IMPOSED] = 1 - 2 * side
            outcome = narrow(node, read, side, bound, log)
            if outcome == EMPTY:
                break
    return outcome


@step
def _revise_pattern(
    graph: Graph, node: np.ndarray, slack: float, variable: int, backwards: bool, log: Log
) -> int:
    """Narrow a variable by what it is known to be, and a function's argument by its preimage."""
    pattern = graph.patterns[graph.shapes[variable]]
    first, second, third = pattern["reads"][0], pattern["reads"][1], pattern["reads"][2]
    low, high = node[first, LOW], node[first, HIGH]
    ends = low, high, low, high
    if pattern["kind"] == r.FUNCTION:
        ends = _image_and_preimage(graph, node, slack, variable, pattern)
    elif pattern["kind"] == r.MAXIMUM:
        ends = max(low, node[second, LOW]), max(high, node[second, HIGH]), low, high
    elif not (node[second, LOW] >= 0 and node[third, LOW] >= 0):
        ends = min(low, 0.0), max(high, 0.0), low, high
    outcome = UNCHANGED
    for k in range(4 if backwards else 2):
        narrowed, side = variable if k < 2 else first, k % 2
        bound = rounded_inwards(graph, narrowed, side, ends[k])
        if improves(graph, node, narrowed, side, bound):
            if outcome == UNCHANGED:
                _start_pattern_step(node, variable, pattern, log)
            if k >= 2:
                node[narrowed, IMPOSED] = 1 - 2 * side
            outcome = narrow(node, narrowed, side, bound, log)
            if outcome == EMPTY:
                break
    return outcome


@hot_step
def _start_pattern_step(node: np.ndarray, variable: int, pattern: np.void, log: Log) -> None:
    r.write(log, r.PATTERN_STEP)
    r.write(log, variable)
    for k in range(4):
        read = pattern["reads"][k - 1] if k else variable
        r.write(log, node[read, LOW])
        r.write(log, node[read, HIGH])
    r.start_conclusions(log)


@step
def _image_and_preimage(
    graph: Graph, node: np.ndarray, slack: float, variable: int, pattern: np.void
) -> tuple[float, float, float, float]:
    """The ends of a function's values, and of its arguments, at which both are in range."""
    argument = pattern["reads"][0]
    least = first = np.inf
    most = last = -np.inf
    for piece in range(pattern["pieces"][0], pattern["pieces"][1]):
        start, value, slope = graph.pieces[piece, 0], graph.pieces[piece, 1], graph.pieces[piece, 2]
        end = graph.pieces[piece + 1, 0]
        reach = 16 * ROUNDING * (abs(start) + abs(end))
        error = 2 * abs(slope) * reach + 16 * ROUNDING * abs(value) + slack
        if not error < r.LARGEST:
            return -np.inf, np.inf, -np.inf, np.inf
        low, high = max(node[argument, LOW], start - reach), min(node[argument, HIGH], end + reach)
        below, above = node[variable, LOW] - error - value, node[variable, HIGH] + error - value
        if slope != 0:
            low = max(low, start + (below if slope > 0 else above) / slope)
            high = min(high, start + (above if slope > 0 else below) / slope)
        elif below > 0 or above < 0:
            continue
        low = rounded_inwards(graph, argument, LOW, low)
        high = rounded_inwards(graph, argument, HIGH, high)
        if not low > high:
            ends = value + slope * (low - start), value + slope * (high - start)
            least, most = min(least, min(ends) - error), max(most, max(ends) + error)
            first, last = min(first, low), max(last, high)
    return least, most, first, last
