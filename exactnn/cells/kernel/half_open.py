"""Half-open cells, which partition a set with two-way splits, at jumps and on equations too.

A cell is the hull of its generators without the cuts that are strict. The zeros of a gate go with
a side that is *closed*: one on which the gate has the same piece, and which is banned alike. Only
where there is no such side do they become a cell of their own, of lower dimension. That may be a
face of the cell, so a gate that merely touches a cell can split it.
"""

import numpy as np

from exactnn.cells.kernel import records as r
from exactnn.cells.kernel.records import NEGATIVE, POSITIVE, Pool, Program, Stack, has_bit
from exactnn.runtime.kernels import hot_step, lowest_bit, scalar_step


@scalar_step
def touching_gates(
    program: Program, pool: Pool, cell: np.ndarray, word: int, negative: int, positive: int
) -> int:
    """Of one word's gates, those that are zero at a vertex and have a sign that is not closed."""
    gates = negative & ~program.masks[r.CLOSED + r.BELOW, word]
    gates |= positive & ~program.masks[r.CLOSED + r.ABOVE, word]
    zero = 0
    for generator in cell:
        if has_bit(pool.signs[generator, POSITIVE], 0):
            zero |= ~(pool.signs[generator, NEGATIVE, word] | pool.signs[generator, POSITIVE, word])
    return gates & zero


@hot_step
def is_strict(masks: np.ndarray, gate: int, branch: int) -> bool:
    """Whether a branch leaves out the cut. If both sides are closed, the lower one has it."""
    if branch == r.ON:
        return False
    is_taken = branch == r.ABOVE and has_bit(masks[r.CLOSED + r.BELOW], gate)
    return is_taken or not has_bit(masks[r.CLOSED + branch], gate)


@scalar_step
def has_child(program: Program, pool: Pool, stack: Stack, depth: int) -> bool:
    """Whether the present branch of a split holds points that no other branch does."""
    level = stack.levels[depth]
    has_below, has_above = level[r.START] < level[r.START_ON], level[r.START_ABOVE] < level[r.END]
    if level[r.BRANCH] != r.ON:
        return has_below if level[r.BRANCH] == r.BELOW else has_above
    if has_below and has_above:
        is_closed_below = has_bit(program.masks[r.CLOSED + r.BELOW], level[r.GATE])
        return not (is_closed_below or has_bit(program.masks[r.CLOSED + r.ABOVE], level[r.GATE]))
    return not _is_left_out(program, pool, stack, depth)


@hot_step
def _is_left_out(program: Program, pool: Pool, stack: Stack, depth: int) -> bool:
    """Whether the face on a split's cut lies wholly on an earlier cut that is strict."""
    face = pool.members[stack.levels[depth, r.START_ON] : stack.levels[depth, r.START_ABOVE]]
    for word in range(pool.slots.shape[1]):
        shared = -1
        for generator in face:
            shared &= pool.slots[generator, word]
        while shared:
            earlier = 64 * word + lowest_bit(shared) - (pool.vectors.shape[1] - 2)
            shared &= ~r.BITS[lowest_bit(shared)]
            if earlier >= 0:
                level = stack.levels[earlier]
                if is_strict(program.masks, level[r.GATE], level[r.BRANCH]):
                    return True
    return False
