"""The state of the depth-first search, which lives in arrays so that the kernel can pause."""

from typing import NamedTuple

import numpy as np

from exactnn.relaxation.ascent import Ascent
from exactnn.relaxation.program import Program
from exactnn.relaxation.records import CLAUSE, CLOSE, SPLIT, Graph, Log, Sweep, write
from exactnn.relaxation.simplex import Tableau
from exactnn.runtime.kernels import hot_step

LEVEL = np.dtype(
    [
        ("clause", np.int64),  # The clause that is supposed to hold, or -1 while several may.
        ("ceiling", np.float64),  # A proved bound on the goal's value.
        ("splits", np.int64),  # How many lead here from the root.
        ("rounds", np.int64),  # Of gradient steps on each bound while tightening.
        ("later_rounds", np.int64),  # For one more tightening, if the first leaves a clause.
        ("is_relaxed", np.bool_),  # Below such a node, tightening gains less than it costs.
        ("has_program", np.bool_),
        ("has_slopes", np.bool_),
        ("counts", np.bool_),  # Bounds say nothing here, so splits go by counting readers.
        ("is_tied", np.bool_),  # The bound equals the floor, but for rounding.
        ("fewest", np.int64),  # The fewest unstable gates on the way here.
        ("halvings", np.int64),  # How many more are allowed, unless they lower that number.
        ("slot", np.int64),  # Of the tableau.
        ("variable", np.int64),  # That is split, or the complement of a clause.
        ("at", np.float64, 2),  # Where the lower child ends, and where the upper one starts.
        ("first_side", np.int64),
        ("children", np.int64),  # How many children have been entered.
        ("last", np.int64),  # How many will have been, when the node is left.
    ],
    align=True,
)

CURSOR = np.dtype(
    [
        ("phase", np.int64),
        ("depth", np.int64),
        ("variable", np.int64),  # The next to be tightened.
        ("work", np.int64),  # About how many more operations on lanes may be spent.
        ("tally", np.int64, 5),  # For each of TALLIED, how often it was done.
        ("floor", np.float64),  # Points below this are of no interest.
        ("estimate", np.float64),  # The value of the candidate, unproved.
        ("patience", np.int64),  # The work that may follow a candidate before it is checked.
        ("unit", np.float64),  # The relative error of a bound.
        ("halvings", np.int64),  # How many in a row may fail to fix a gate.
        ("few_gates", np.int64),  # With no more unstable gates than this, gates are split.
        ("rounds", np.int64),  # Of an attack.
        ("propagates", np.bool_),
        (
            "settles_ties",
            np.bool_,
        ),  # A node whose bound equals the floor holds nothing of interest.
        ("narrows", np.bool_),  # Ranges may be narrowed to where the goal can be met.
        ("pauses", np.bool_),  # Pause after each split.
    ],
    align=True,
)

MEASURE, PROPAGATE, TIGHTEN, BOUND, RELAX, DESCEND, ATTACK = range(7)
"""Phases of the node at the top of the stack. In DESCEND that node has been split. ATTACK only
looks for good points."""
TALLIED = ("bounds", "halvings", "programs", "ascents", "counts")
BOUNDS, HALVINGS, PROGRAMS, ASCENTS, COUNTS = range(5)
RUNNING, FINISHED, PAUSED, UNDECIDED, FULL = range(5)


class Clauses(NamedTuple):
    """Clause k bounds ``variables[starts[k]:starts[k + 1]]`` from below, its margins first."""

    starts: np.ndarray
    margins_end: np.ndarray
    variables: np.ndarray
    floors: np.ndarray
    """Each one's bound. A margin's is the cursor's floor, if that is higher."""
    domain: np.ndarray
    """The variables that the domain keeps from being negative."""


class Stack(NamedTuple):
    cursor: np.ndarray
    levels: np.ndarray
    nodes: np.ndarray
    alive: np.ndarray
    """For each level, which clauses are not yet refuted."""
    tableaux: Tableau
    """Each array has one more axis, for the slots."""
    tunings: np.ndarray
    """[level, 0 or 1 for a child and 2 for its own, variable]: a slope and an extra multiplier."""


class Scratch(NamedTuple):
    targets: np.ndarray
    free: np.ndarray
    """The inputs that are not fixed."""
    widths: np.ndarray
    """Half of the whole range of each function's argument, which halving may narrow. Else inf."""
    influence: np.ndarray
    """[variable, free input]: how fast the variable's bounds move with the input."""
    scores: np.ndarray
    point: np.ndarray
    """A value for each variable."""
    candidate: np.ndarray
    """The most promising point so far."""
    aims: np.ndarray
    """The clause that each lane of an attack aims at."""


class State(NamedTuple):
    graph: Graph
    clauses: Clauses
    stack: Stack
    sweep: Sweep
    program: Program
    ascent: Ascent
    scratch: Scratch
    log: Log


@hot_step
def tableau_at(stack: Stack, slot: int) -> Tableau:
    every = stack.tableaux
    return Tableau(
        every.cells[slot],
        every.basic[slot],
        every.resting[slot],
        every.places[slot],
        every.sizes[slot],
    )


@hot_step
def margins_of(clauses: Clauses, clause: int) -> slice:
    return slice(clauses.starts[clause], clauses.margins_end[clause])


@hot_step
def leave(cursor: np.void) -> int:
    """The node at the top is settled."""
    cursor["depth"] -= 1
    cursor["phase"] = DESCEND
    return RUNNING


@hot_step
def close(state: State) -> int:
    """The node at the top has no point."""
    write(state.log, CLOSE)
    return leave(state.stack.cursor[0])


@hot_step
def split(state: State, level: np.void, variable: int) -> int:
    """Split the node at the top at the level's ends, or on the clause ``~variable``."""
    cursor, log = state.stack.cursor[0], state.log
    level["variable"], level["children"], level["last"] = variable, 0, 2
    level["rounds"], cursor["phase"] = 0, DESCEND
    if variable < 0:
        level["first_side"] = 1
        write_clause(log, ~variable, True)
    else:
        for entry in (
            1.0 * SPLIT,
            1.0 * variable,
            level["at"][0],
            level["at"][1],
            1.0 * level["first_side"],
        ):
            write(log, entry)
    if cursor["pauses"]:
        cursor["work"] = 0
    return RUNNING


@hot_step
def write_clause(log: Log, clause: int, has_subtree: bool) -> None:
    """Without a subtree, the ranges already contradict the clause."""
    write(log, CLAUSE)
    write(log, clause)
    write(log, has_subtree)
