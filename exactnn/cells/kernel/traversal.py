"""The depth-first walk, as a kernel that can stop at any step and go on from its arrays."""

import numpy as np

from exactnn.cells.kernel import records as r
from exactnn.cells.kernel.choosing import choose_term, chosen_term, ties_with_earlier_term
from exactnn.cells.kernel.forms import compute_forms, expect_variation
from exactnn.cells.kernel.half_open import has_child, touching_gates
from exactnn.cells.kernel.leaves import keep_leaf, objective_bounds
from exactnn.cells.kernel.records import (
    NEGATIVE,
    POSITIVE,
    Forms,
    Leaves,
    Pool,
    Program,
    Stack,
    has_bit,
    set_bit,
    stage_mask,
    stage_words,
)
from exactnn.cells.kernel.signs import filter_stage, settle
from exactnn.cells.kernel.split import copy_cell, crosses, split_cell, split_line
from exactnn.runtime.kernels import Kernel, count_bits, hot_step, lowest_bit

ENTER, NEXT_TERM, ENTERED, SPLIT, LEAF, BACKTRACK = range(6)
"""The phases. NEXT_TERM enters a stage of gaps again, for another winner. ENTERED and SPLIT both
mean that a cell is to be examined."""

_FEW_GATES = 16
"""Once no more gates cross a cell, its parts share a partial sum for the next stage."""


def _advance(program: Program, forms: Forms, pool: Pool, stack: Stack, leaves: Leaves) -> int:
    """Walk until the work is used up or something is needed; the status says which."""
    cursor = stack.cursor
    while True:
        cell = pool.members[cursor[r.FIRST] : cursor[r.LAST]]
        if cursor[r.PHASE] == BACKTRACK:
            if not _next_branch(program, pool, stack):
                return r.FINISHED
        elif cursor[r.WORK] <= 0 or cursor[r.COUNT] == cursor[r.LIMIT]:
            return r.PAUSED
        elif cursor[r.PHASE] == LEAF:
            if not _reach_leaf(program, forms, pool, stack, leaves, cell):
                return r.LEAVES_FULL
            cursor[r.PHASE], cursor[r.GUIDED] = BACKTRACK, 0
        elif cursor[r.PHASE] <= NEXT_TERM:
            _enter_stage(program, forms, pool, stack, cell)
        else:
            while cursor[r.UNSETTLED] < cursor[r.SETTLED_END]:
                if not settle(program, forms, pool, stack, pool.members[cursor[r.UNSETTLED]]):
                    return r.NEEDS_EXACT
                cursor[r.UNSETTLED] += 1
            status = _examine(program, forms, pool, stack, cell)
            if status != r.RUNNING:
                return status


advance = Kernel(_advance)


@hot_step
def _enter_stage(
    program: Program, forms: Forms, pool: Pool, stack: Stack, cell: np.ndarray
) -> None:
    cursor = stack.cursor
    stage = cursor[r.AT_STAGE]
    own_gap = 0
    if program.stages[stage, r.FIRST_CHOICE]:
        own_gap = choose_term(program.stages[stage], stack.cell, cursor[r.PHASE] == ENTER)
    cursor[r.WORK] -= compute_forms(program, forms, stack.cell, stage) + 10 * len(cell)
    two_way = 0
    first_word, end_word = stage_words(program, stage)
    for word in range(first_word, end_word):
        stack.cell[r.UNSTABLE, word] = stage_mask(program, stage, word)
        two_way |= stack.cell[r.UNSTABLE, word]
    for generator in cell if two_way else cell[:0]:
        # Without steps, a gate's sign at a generator is the same in all cells that share it.
        if pool.known[generator] <= stage or own_gap or not program.rules[r.CONTINUOUS]:
            filter_stage(program, forms, pool, stage, generator)
            pool.known[generator] = stage + 1
        if own_gap:  # It is zero, which floats cannot prove.
            set_bit(pool.signs[generator, NEGATIVE], own_gap, False)
            set_bit(pool.signs[generator, POSITIVE], own_gap, False)
    cursor[r.UNSETTLED], cursor[r.SETTLED_END] = cursor[r.FIRST], cursor[r.LAST]
    cursor[r.PHASE] = ENTERED


@hot_step
def _examine(program: Program, forms: Forms, pool: Pool, stack: Stack, cell: np.ndarray) -> int:
    """Fix the signs of the gates that do not cross the cell; then drop it, go on, or split it."""
    cursor, signs = stack.cursor, stack.cell
    stage = cursor[r.AT_STAGE]
    gate, banned, before, after = -1, 0, 1, 0
    first_word, end_word = stage_words(program, stage)
    for word in range(first_word, end_word):
        mask = signs[r.UNSTABLE, word]
        negative, positive = _signs_taken(pool, cell if mask else cell[:0], word)
        crossing = negative & positive & mask
        if program.rules[r.HALF_OPEN] and mask:
            crossing |= touching_gates(program, pool, cell, word, negative, positive) & mask
        signs[NEGATIVE, word] = (signs[NEGATIVE, word] & ~mask) | (negative & mask)
        signs[POSITIVE, word] = (signs[POSITIVE, word] & ~mask) | (positive & mask)
        signs[r.UNSTABLE, word] = crossing
        before, after = before + count_bits(mask), after + count_bits(crossing)
        banned |= (mask & ~crossing) & (
            (program.masks[r.BANNED + r.BELOW, word] & negative)
            | (program.masks[r.BANNED + r.ON, word] & ~(negative | positive))
            | (program.masks[r.BANNED + r.ABOVE, word] & positive)
        )
        if gate < 0 and crossing:
            gate = 64 * word + lowest_bit(crossing)
    if after <= _FEW_GATES and (before > _FEW_GATES or cursor[r.PHASE] == ENTERED):
        expect_variation(program, forms, signs, stage)
    cursor[r.WORK] -= 20 + len(cell)
    is_last = stage + 1 == len(program.stages)
    fork = 0
    if program.stages[stage, r.FIRST_CHOICE]:
        fields = program.stages[stage]
        chosen = chosen_term(fields, signs)
        banned |= ties_with_earlier_term(fields, signs, chosen)
        # The terms before the last are tried on the whole cell, before any of their gaps cuts it.
        fork = chosen if cursor[r.PHASE] == ENTERED and chosen + 1 < fields[r.FIRST_COLUMN] else 0
    if banned and fork:
        cursor[r.PHASE] = NEXT_TERM
    elif banned:
        cursor[r.PHASE], cursor[r.GUIDED] = BACKTRACK, 0
    elif gate < 0:
        cursor[r.PHASE] = LEAF if is_last else ENTER
        cursor[r.AT_STAGE] += not is_last
    else:
        cursor[r.PHASE] = ENTERED if fork else SPLIT
        # The children of the very last split are leaves, whose signs need no generators.
        childless = is_last and after == 1 and cursor[r.KEEP] != r.KEEP_GENERATORS and not fork
        childless = childless and not program.rules[r.HALF_OPEN]
        return _push(program, forms, pool, stack, cell[:0] if childless else cell, fork or gate)
    return r.RUNNING


@hot_step
def _signs_taken(pool: Pool, cell: np.ndarray, word: int) -> tuple[int, int]:
    """The gates that are negative somewhere on a cell, and those that are positive somewhere."""
    negative = positive = 0
    for generator in cell:
        below, above = pool.signs[generator, NEGATIVE, word], pool.signs[generator, POSITIVE, word]
        if pool.lines[generator]:
            below = above = below | above
        negative, positive = negative | below, positive | above
    return negative, positive


@hot_step
def _push(
    program: Program, forms: Forms, pool: Pool, stack: Stack, cell: np.ndarray, gate: int
) -> int:
    """Split the cell and add a level to the stack, just before its first branch.

    At a choice gate both branches have the whole cell: BELOW this term wins, ABOVE a later one.
    """
    cursor = stack.cursor
    depth, size = cursor[r.DEPTH], pool.vectors.shape[1] - 2
    if depth == len(stack.levels):
        return r.STACK_FULL
    level = stack.levels[depth]
    level[r.GATE], level[r.STAGE] = gate, cursor[r.AT_STAGE]
    level[r.START] = stack.levels[depth - 1, r.END] if depth else size
    level[r.POOL_END] = stack.levels[depth - 1, r.POOL_END] if depth else size
    room = len(pool.lines)
    if level[r.POOL_END] + len(cell) >= room or level[r.START] + room > len(pool.members):
        return r.POOL_FULL
    first_word, end_word = stage_words(program, cursor[r.AT_STAGE])
    crossing = stack.crossing[depth]
    for word in range(end_word):
        crossing[word] = stack.cell[r.UNSTABLE, word] if word >= first_word else 0
    line = -1
    for generator in cell:
        if pool.lines[generator] and crosses(pool.signs[generator], gate):
            line = generator
    is_fork = has_bit(program.masks[r.CHOICE], gate)
    if is_fork:
        copy_cell(pool, cell, level)
    elif line >= 0:
        split_line(forms.rows, pool, cell, level, size + depth, line, crossing[:end_word])
    else:
        work = split_cell(forms.rows, pool, stack, cell, end_word)
        if work < 0:
            return r.POOL_FULL
        cursor[r.WORK] -= work
    set_bit(crossing, gate, False)
    set_bit(stack.cell[r.CUT], gate, not is_fork)
    level[r.BRANCH] = (stack.route[depth] if depth < cursor[r.GUIDED] else r.BELOW) - 1
    cursor[r.DEPTH], cursor[r.PHASE] = depth + 1, BACKTRACK
    cursor[r.UNSETTLED], cursor[r.SETTLED_END] = level[r.START_ON], level[r.START_ABOVE]
    return r.RUNNING


@hot_step
def _next_branch(program: Program, pool: Pool, stack: Stack) -> bool:
    """Move to the next child of the deepest split that has one left. False if none has."""
    cursor = stack.cursor
    while cursor[r.DEPTH] > cursor[r.ROOT_DEPTH] or cursor[r.GUIDED]:
        depth = cursor[r.DEPTH] - 1
        level = stack.levels[depth]
        level[r.BRANCH] += 1
        branch, gate = level[r.BRANCH], level[r.GATE]
        if branch > r.ABOVE:
            for generator in pool.members[level[r.START_ON] : level[r.START_ABOVE]]:
                set_bit(pool.slots[generator], pool.vectors.shape[1] - 2 + depth, False)
            set_bit(stack.cell[r.CUT], gate, False)
            cursor[r.DEPTH], cursor[r.SETTLED_END] = depth, 0
        elif not has_bit(program.masks[r.BANNED + branch], gate) and (
            has_child(program, pool, stack, depth)
            if program.rules[r.HALF_OPEN]
            else branch != r.ON or program.rules[r.FACES] != 0
        ):
            _take_branch(program, stack, depth)
            return True
        cursor[r.GUIDED] = 0
    return False


@hot_step
def _take_branch(program: Program, stack: Stack, depth: int) -> None:
    cursor, level = stack.cursor, stack.levels[depth]
    branch = level[r.BRANCH]
    cursor[r.FIRST] = level[r.START] if branch == r.BELOW else level[r.START_ON]
    cursor[r.LAST] = level[r.END] if branch == r.ABOVE else level[r.START_ABOVE]
    cursor[r.AT_STAGE], cursor[r.PHASE] = level[r.STAGE], SPLIT
    if depth + 1 >= cursor[r.GUIDED]:
        cursor[r.GUIDED] = 0
    first_word, end_word = stage_words(program, level[r.STAGE])
    for word in range(first_word, end_word):
        stack.cell[r.UNSTABLE, word] = stack.crossing[depth, word]
    if not has_bit(program.masks[r.CHOICE], level[r.GATE]):
        set_bit(stack.cell[NEGATIVE], level[r.GATE], branch == r.BELOW)
        set_bit(stack.cell[POSITIVE], level[r.GATE], branch == r.ABOVE)
    elif branch == r.ABOVE:
        cursor[r.PHASE] = NEXT_TERM


@hot_step
def _reach_leaf(
    program: Program, forms: Forms, pool: Pool, stack: Stack, leaves: Leaves, cell: np.ndarray
) -> bool:
    """Keep a leaf, unless the objective cannot exceed the cutoff there."""
    lowest, highest = -np.inf, np.inf
    column = program.stages[-1, r.FIRST_COLUMN]
    if program.rules[r.OBJECTIVE]:
        lowest, highest = objective_bounds(forms.rows, pool, cell, column)
    if highest > leaves.cutoff[0]:
        if not keep_leaf(forms.rows, pool, stack, leaves, cell, column, highest):
            return False
        if program.rules[r.OBJECTIVE] == r.RISING_CUTOFF:
            leaves.cutoff[0] = max(leaves.cutoff[0], lowest)
    return True
