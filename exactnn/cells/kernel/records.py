"""The arrays that the kernel works on.

A form is a linear function of homogeneous coordinates (w, x1, ..., xd), and a generator is a point
(w > 0), a ray or a line (w = 0). A sign vector is two bitsets over the circuit's columns, NEGATIVE
and POSITIVE. Neither bit set means zero; both mean that the sign is not settled yet.
"""

from typing import NamedTuple

import numpy as np

from exactnn.runtime.kernels import hot_step

NEGATIVE, POSITIVE, CUT = 0, 1, 2
"""The bitsets of a sign vector. A leaf also has CUT: the gates along which it was cut out."""

BELOW, ON, ABOVE = 0, 1, 2
"""The branches of a split, in the order in which they are walked."""

BITS = (np.uint64(1) << np.arange(64, dtype=np.uint64)).view(np.int64)


class Program(NamedTuple):
    """A circuit in floats. Each column stands for a positive multiple of its true value."""

    stages: np.ndarray
    """For each stage, the fields below."""
    sources: np.ndarray
    weights: np.ndarray
    """Each stage's matrix, sources by gates, flattened."""
    pieces: np.ndarray
    """[column, off or on]: the slope and the constant of the gate's value."""
    planes: np.ndarray
    """For each column, the first column that switches on the same hyperplane."""
    masks: np.ndarray
    """Bitsets over columns; the rows are named below."""
    rules: np.ndarray


FIRST_COLUMN, END_COLUMN, FIRST_SOURCE, END_SOURCE, FIRST_WEIGHT, INTEGRAL, FIRST_CHOICE = range(7)
"""FIRST_CHOICE is 0, unless the stage holds the gaps of the choice gates from that column on."""
BANNED = 0
"""Rows BANNED + branch of ``masks``: a cell in which a gate has this sign is dropped."""
TWO_WAY, ON_AT_ZERO, LIVE_WHEN_OFF, CHOICE = 3, 4, 5, 6
"""A choice gate is not two-way. It has no sign at a generator, and in a cell POSITIVE means on."""
CLOSED = 7
"""Rows CLOSED + branch of ``masks``: in a half-open cell, a gate's zeros may go with this side."""
CONTINUOUS, FACES, OBJECTIVE, HALF_OPEN = range(4)
"""The entries of ``rules``: no gate is a step; splits are three-way; there is an objective; cells
are half-open."""
FIXED_CUTOFF, RISING_CUTOFF = 1, 2
"""Values of the rule OBJECTIVE: the cutoff stays fixed, or it rises with each leaf that is kept."""


class Forms(NamedTuple):
    """The pre-activation of each gate, as a form on the present cell."""

    rows: np.ndarray
    """[coordinate, column], then a row that bounds the 1-norm of the error, and one of 1-norms."""
    base: np.ndarray
    """Like ``rows``: the partial sum over the sources that are the same in sibling cells."""
    varying: np.ndarray
    """For each stage, the sources that ``base`` leaves out."""
    varying_count: np.ndarray
    """For each stage; -1 while ``base`` is out of date."""
    terms: np.ndarray
    term_rows: np.ndarray
    values: np.ndarray


class Pool(NamedTuple):
    """The generators of all cells on the present path. Cells share them."""

    vectors: np.ndarray
    """Coordinates, their largest error, and their largest size. Error 0 means exact integers."""
    signs: np.ndarray
    slots: np.ndarray
    """Bitsets of the constraints that a generator lies on: w >= 0, x_i = 0 for each line i that
    is left, and then one for each level of the stack."""
    lines: np.ndarray
    """i for the line with x_i > 0, and 0 for points and rays."""
    known: np.ndarray
    """The number of stages whose signs are known."""
    members: np.ndarray
    """A cell is a range of this list."""
    scratch: np.ndarray


class Stack(NamedTuple):
    """The path from the root to the present cell."""

    cursor: np.ndarray
    """The scalar state of the walk; its entries are named below."""
    levels: np.ndarray
    """For each split on the path, the fields below."""
    crossing: np.ndarray
    """For each split, the other gates of its stage that crossed the cell."""
    cell: np.ndarray
    """The present cell's sign vector and cuts, then the bitsets UNSTABLE and VARYING."""
    route: np.ndarray
    """The branches to take on the way down to where this walk starts."""
    counters: np.ndarray
    solver: np.ndarray


UNSTABLE, VARYING = 3, 4
"""This stage's gates that may take both signs on the cell; the gates that ``base`` leaves out."""
GATE, STAGE, BRANCH, START, START_ON, START_ABOVE, END, POOL_END = range(8)
"""A split lists its generators below, on and above the cut, so that each child is a range."""
(
    PHASE, DEPTH, AT_STAGE, FIRST, LAST, UNSETTLED, SETTLED_END, GUIDED, ROOT_DEPTH, COUNT, LIMIT,
    KEEP, KEPT_GENERATORS, WORK,
) = range(14)  # fmt: skip
"""The entries of ``cursor``. The present cell is ``members[FIRST:LAST]``, and the generators in
``members[UNSETTLED:SETTLED_END]`` may still lack signs. The first GUIDED splits follow ``route``,
and the walk ends on returning to ROOT_DEPTH. It pauses after LIMIT leaves, or when WORK is used up.
"""
CURSOR_SIZE = 14
STRUCTURE, FRESH_SOLVE, EXACT = range(3)
"""The entries of ``counters``: how often each later stage of the filter was needed."""


class Leaves(NamedTuple):
    """The output buffers. ``sign_vectors.GeneratorArrays`` describes those of the generators."""

    signs: np.ndarray
    ends: np.ndarray
    upper_bounds: np.ndarray
    vectors: np.ndarray
    generator_signs: np.ndarray
    lines: np.ndarray
    values: np.ndarray
    cutoff: np.ndarray
    """One number. A leaf on which the objective cannot exceed it is dropped."""


KEEP_COUNT, KEEP_SIGNS, KEEP_GENERATORS = range(3)

RUNNING, FINISHED, PAUSED, NEEDS_EXACT, POOL_FULL, STACK_FULL, LEAVES_FULL = range(7)


@hot_step
def has_bit(words: np.ndarray, index: int) -> bool:
    return (words[index >> 6] & BITS[index & 63]) != 0


@hot_step
def set_bit(words: np.ndarray, index: int, value: bool) -> None:
    bit = BITS[index & 63]
    words[index >> 6] = (words[index >> 6] & ~bit) | (bit if value else 0)


@hot_step
def stage_words(program: Program, stage: int) -> tuple[int, int]:
    """The range of words that a stage's columns lie in."""
    fields = program.stages[stage]
    return fields[FIRST_COLUMN] >> 6, (fields[END_COLUMN] + 63) >> 6


@hot_step
def stage_mask(program: Program, stage: int, word: int) -> int:
    """The two-way gates of a stage, within one word."""
    mask = program.masks[TWO_WAY, word]
    first = program.stages[stage, FIRST_COLUMN] - 64 * word
    end = program.stages[stage, END_COLUMN] - 64 * word
    if first >= 64 or end <= 0:
        return 0
    if first > 0:
        mask &= -1 << first
    if end < 64:
        mask &= ~(-1 << end)
    return mask
