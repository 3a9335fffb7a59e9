"""The arrays that the search's kernel works on.

A node holds the network as it is on one part of the domain: a row for each gate that may still
change state there, then a row for each form of the goal. A row is an affine form of the columns:
the constant 1, the inputs, and the values of the earlier gates.
"""

from typing import NamedTuple

import numpy as np

from exactnn.runtime.kernels import hot_step

RELU, STEP, CONDITION, MARGIN = range(4)
"""Kinds of row. A condition must not be negative. The least margin of a clause is maximised."""
OPEN, OFF, ON = range(3)
"""States of a gate. A ReLU is 0 or its sum, and a step is 0 or 1."""
EVERY_CLAUSE = -1

ROW = np.dtype(
    [
        ("start", np.int64),  # The row is entries[start : start + width].
        ("width", np.int64),
        ("skip", np.int64),  # This many of the first gates are not read.
        ("label", np.int64),  # The gate's column in the circuit.
        ("clause", np.int64),
        ("kind", np.int8),
        ("state", np.int8),
        ("is_cut", np.bool_),  # The state was chosen by a split, not proved.
        ("is_needed", np.bool_),
        ("low", np.float64),  # Proved bounds on the true sum.
        ("high", np.float64),
        ("error", np.float64),  # How far the row may be from the true sum.
        ("slack", np.float64),  # The error, plus the rounding that one use of the row can cause.
    ],
    align=True,
)

INPUT, GATE, CLAUSE = range(3)
"""Kinds of split. Side 0 is the lower half, the gate off, or the other clauses."""

LEVEL = np.dtype(
    [
        ("first", np.int64),  # The level's rows, as inherited and tightened, start here,
        ("kept", np.int64),  # and those that its children inherit start here.
        ("end", np.int64),
        ("first_gates", np.int64),
        ("kept_gates", np.int64),
        ("entries_end", np.int64),
        ("fewest", np.int64),  # The fewest open gates on the way here.
        ("halvings", np.int64),  # How many more are allowed, unless they lower that number.
        ("split", np.int64),
        ("index", np.int64),
        ("value", np.float64),
        ("first_side", np.int64),
        ("children", np.int64),  # How many children have been entered.
    ]
)

CURSOR = np.dtype(
    [
        ("phase", np.int64),
        ("depth", np.int64),
        ("row", np.int64),  # The next gate to tighten.
        ("work", np.int64),  # About how many more products may be spent.
        ("nodes", np.int64),
        ("floor", np.float64),  # Points below this are of no interest.
        ("estimate", np.float64),  # The value of the candidate, unproved.
        ("halvings", np.int64),  # How many in a row may fail to fix a gate.
        ("few_gates", np.int64),  # With no more open gates than this, gates are split.
        ("handover", np.int64),  # With no more than this, a node is left to exact arithmetic.
        ("patience", np.int64),  # The work that may follow a candidate before it is checked.
        ("was_tied", np.bool_),  # The parent's ceiling was the floor, but for rounding.
        ("clips", np.bool_),
        ("pauses", np.bool_),  # Pause after each split.
        ("compacts", np.bool_),  # If not, rows keep their places and the caller solves programs.
    ],
    align=True,
)

TIGHTEN, BOUND, PROPOSE, JUDGE, DESCEND = range(5)
"""Phases of the node at the top of the stack. In DESCEND the top is a node that has been split."""
RUNNING, FINISHED, PAUSED, UNDECIDED, NEEDS_PROGRAM, FULL = range(6)


class Node(NamedTuple):
    rows: np.ndarray
    gates: int
    """The first rows are gates, in order. The rest are sorted by clause."""
    entries: np.ndarray
    box: np.ndarray
    """Lows and highs of the inputs."""
    ceilings: np.ndarray
    """For each clause, a bound on its value wherever that reaches the floor. -inf if nowhere."""


class Stack(NamedTuple):
    cursor: np.ndarray
    levels: np.ndarray
    rows: np.ndarray
    entries: np.ndarray
    boxes: np.ndarray
    ceilings: np.ndarray


class Scratch(NamedTuple):
    form: np.ndarray
    """A coefficient for each column."""
    ranges: np.ndarray
    """For each column, its low, its high, and a bound on its absolute value."""
    multipliers: np.ndarray
    """For each row, as a linear program proposes them."""
    point: np.ndarray
    """A value for each column."""
    gaps: np.ndarray
    """For each gate, what its relaxation adds to the program's bound."""
    influence: np.ndarray
    """[gate, input]: how fast the gate's bounds move with the input."""
    scores: np.ndarray
    boxes: np.ndarray
    candidate: np.ndarray
    """The most promising point so far."""


@hot_step
def span(node: Node, index: int) -> slice:
    """Where a row is among the entries."""
    row = node.rows[index]
    return slice(row["start"], row["start"] + row["width"])


@hot_step
def first_gate_column(node: Node) -> int:
    return 1 + node.box.shape[1]


@hot_step
def copy(source: np.ndarray, target: np.ndarray) -> None:
    """Slice assignment may allocate, which kernels cannot."""
    for k in range(len(source)):
        target[k] = source[k]


@hot_step
def copy_box(source: np.ndarray, target: np.ndarray) -> None:
    for axis in range(source.shape[1]):
        target[0, axis], target[1, axis] = source[0, axis], source[1, axis]


@hot_step
def leading_clause(node: Node) -> int:
    """The clause with the highest ceiling."""
    best = 0
    for clause in range(len(node.ceilings)):
        if node.ceilings[clause] > node.ceilings[best]:
            best = clause
    return best


@hot_step
def applies(node: Node, index: int, clause: int) -> bool:
    """Whether a row after the gates belongs to a clause."""
    return node.rows[index]["clause"] in (clause, EVERY_CLAUSE)
