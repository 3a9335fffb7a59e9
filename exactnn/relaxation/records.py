"""The arrays that the search's kernel works on.

Variable 0 is the constant 1, the inputs follow, and every later variable is a function of its
pre-activation, which is an affine form of the values before it. An input is its own pre-activation.
A node is a range for each pre-activation: a row ``(low, high, is_imposed)`` for each variable.
"""

from typing import NamedTuple

import numpy as np

from exactnn.runtime.kernels import hot_step

INPUT, LINEAR, RELU, STEP = range(4)
"""Kinds of variable. A step is 1 where its pre-activation is positive, and else 0."""

LOW, HIGH, IMPOSED = range(3)
"""The columns of a node. The last is 1 if the lower bound, and -1 if the upper bound, was imposed
by a split or a constraint and does not follow from earlier variables. It only guides proposals."""

POSITIVE = 2.0**-800
"""As a lower bound this stands for "> 0"."""
UNDERFLOW = 2.0**-600
"""Covers all that underflow loses, and the difference between POSITIVE and 0."""
LARGEST = 2.0**200
"""No pre-activation may be larger, and a bound with a larger error is given up."""
LARGEST_WEIGHT = 2.0**150


class Graph(NamedTuple):
    """A system of variables in floats."""

    starts: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    """The pre-activations, as compressed rows. Each weight is rounded once, and keeps its sign."""
    kinds: np.ndarray
    stages: np.ndarray
    """Variables of one stage do not read each other."""
    quanta: np.ndarray
    """For each pre-activation, a number of which it is always a multiple, or 0. Only one that is
    not rounded is a power of 2."""
    first: int
    """The first variable that is no input."""
    shapes: np.ndarray
    """For each variable, its entry in ``patterns`` or -1."""
    patterns: np.ndarray
    pieces: np.ndarray
    """For each piece of a pattern's function: where it starts, its value there, and its slope."""


FUNCTION, MAXIMUM, DIFFERENCE = range(3)
PATTERN = np.dtype(
    [("kind", np.int64), ("reads", np.int64, 3), ("pieces", np.int64, 2)], align=True
)
"""What a linear variable is known to be: a function of the first variable that it reads, the larger
of the first two, which a gate compares, or relu(b + d) - relu(b), where it reads d and those two
gates."""

USUAL, EXTRA, GIVEN, TRIAL = range(4)
"""How a variable gets its multiplier: by the usual rule, by that rule plus its extra, as its extra
alone, or as the second way in lanes that each take one side of it."""


class Sweep(NamedTuple):
    """What a backward pass reads and writes. All but the first two have a column for each lane."""

    slack: np.ndarray
    """For each variable, the most that rounding adds to a bound for each unit of its multiplier."""
    modes: np.ndarray
    coefficients: np.ndarray
    """Of each variable's value, once all later variables have been taken out."""
    multipliers: np.ndarray
    extras: np.ndarray
    slopes: np.ndarray
    """Of the line below an unstable ReLU, where those are tuned."""
    sides: np.ndarray
    """In a trial, -1 or 1 where a lane takes the gate to be off or on."""
    bounds: np.ndarray
    """Three rows: each lane's bound, the share of it that covers rounding, and one to work in."""


SPLIT, CLAUSE, CLOSE, HOLE, USUAL_STEP, INTERVAL_STEP, PATTERN_STEP = range(7)
"""The records of a proof log. ``search/log.py`` reads them."""


class Log(NamedTuple):
    entries: np.ndarray
    """Empty if no proof is wanted."""
    marks: np.ndarray
    """How many entries are filled, and where the last step keeps its count of conclusions."""


@hot_step
def is_unstable(kind: int, low: float, high: float) -> bool:
    """Whether a gate may be on and may be off."""
    return high > 0 and ((kind == RELU and low < 0) or (kind == STEP and low <= 0))


@hot_step
def passes_on(kind: int, low: float, high: float) -> bool:
    """Whether a variable's value is its pre-activation."""
    return kind == LINEAR or (kind == RELU and low >= 0 and high > 0)


@hot_step
def value_range(kind: int, low: float, high: float) -> tuple[float, float]:
    if kind == STEP:
        return 1.0 * (low > 0), 1.0 * (high > 0)
    if kind == RELU:
        low, high = max(low, 0.0), max(high, 0.0)
    return 0.0 if low == POSITIVE else low, high


@hot_step
def write(log: Log, value: float) -> None:
    if len(log.entries):
        log.entries[log.marks[0]] = value
        log.marks[0] += 1


@hot_step
def start_conclusions(log: Log) -> None:
    log.marks[1] = log.marks[0]
    write(log, 0.0)


@hot_step
def write_conclusion(log: Log, variable: int, side: int, bound: float) -> None:
    """Add to the last step. Variable 0 says that the step refutes the node."""
    if len(log.entries):
        log.entries[log.marks[1]] += 1
        write(log, variable)
        write(log, side)
        write(log, bound)
