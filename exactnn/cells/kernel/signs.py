"""The filter: the sign of a gate at a generator, from the cheapest stage that can prove it.

1. Floats with an error bound, which are exact where all numbers are small integers.
2. Structure: a sum of terms that are all zero.
3. Floats again, after the generator is solved afresh from its cuts.
4. Integers of any size. The kernel stops for this, and ``vertices.settle_exactly`` answers.
"""

import numpy as np

from exactnn.cells.kernel import records as r
from exactnn.cells.kernel.bounds import error_factors, value_at
from exactnn.cells.kernel.forms import is_on
from exactnn.cells.kernel.fresh_solve import solve_afresh
from exactnn.cells.kernel.records import (
    NEGATIVE,
    POSITIVE,
    Forms,
    Pool,
    Program,
    Stack,
    has_bit,
    set_bit,
    stage_mask,
    stage_words,
)
from exactnn.runtime.kernels import hot_step, lowest_bit, scalar_step


@hot_step
def filter_stage(program: Program, forms: Forms, pool: Pool, stage: int, generator: int) -> None:
    """Take the signs of all of a stage's gates at once. Those not proved are left unsettled."""
    vector, signs = pool.vectors[generator], pool.signs[generator]
    size = len(vector) - 2
    per_norm, per_error = error_factors(vector)
    exact_below = 1.0 if vector[size] == 0 else 0.0
    first_word, end_word = stage_words(program, stage)
    for word in range(first_word, end_word):
        first = max(program.stages[stage, r.FIRST_COLUMN], 64 * word)
        end = min(program.stages[stage, r.END_COLUMN], 64 * word + 64)
        values = forms.values[: end - first]
        for k in range(size):
            row, coordinate = forms.rows[k, first:end], vector[k]
            for j in range(len(values)):
                values[j] = row[j] * coordinate + (values[j] if k else 0.0)
        errors, norms = forms.rows[size, first:end], forms.rows[size + 1, first:end]
        bits = r.BITS[first & 63 :]
        maybe_negative = maybe_positive = 0
        for j in range(len(values)):
            bound = per_norm * norms[j] + per_error * errors[j]
            exact = (errors[j] == 0) & (bound < exact_below)
            zero = (values[j] == 0) & (exact | (bound == 0))
            maybe_negative |= 0 if (values[j] > bound) | zero else bits[j]
            maybe_positive |= 0 if (values[j] < -bound) | zero else bits[j]
        mask = stage_mask(program, stage, word)
        signs[NEGATIVE, word] = (signs[NEGATIVE, word] & ~mask) | (maybe_negative & mask)
        signs[POSITIVE, word] = (signs[POSITIVE, word] & ~mask) | (maybe_positive & mask)


@hot_step
def settle(program: Program, forms: Forms, pool: Pool, stack: Stack, generator: int) -> bool:
    """Settle a generator's signs in the present stage. False if that takes exact arithmetic."""
    stage = stack.cursor[r.AT_STAGE]
    signs, vector = pool.signs[generator], pool.vectors[generator]
    first_word, end_word = stage_words(program, stage)
    fresh = False
    for word in range(first_word, end_word):
        unsettled = signs[NEGATIVE, word] & signs[POSITIVE, word] & stack.cell[r.UNSTABLE, word]
        while unsettled:
            column = 64 * word + lowest_bit(unsettled)
            value, bound = value_at(forms.rows, column, vector)
            if not (abs(value) > bound or bound == 0):
                if _zero_by_structure(program, stack.cell, signs, stage, column):
                    stack.counters[r.STRUCTURE] += 1
                    value = 0.0
                elif not fresh and solve_afresh(forms.rows, pool.slots[generator], vector, stack):
                    fresh = True
                    continue
                else:
                    return False
            set_bit(signs[NEGATIVE], column, value < 0)
            set_bit(signs[POSITIVE], column, value > 0)
            unsettled &= ~r.BITS[column & 63]
    return True


@scalar_step
def _zero_by_structure(
    program: Program, cell: np.ndarray, signs: np.ndarray, stage: int, column: int
) -> bool:
    """Whether a gate shares the plane of one that is zero here, or all its terms are zero."""
    if program.planes[column] != column and _is_zero(program, signs, program.planes[column]):
        return True
    fields = program.stages[stage]
    width = fields[r.END_COLUMN] - fields[r.FIRST_COLUMN]
    weights = program.weights[fields[r.FIRST_WEIGHT] + column - fields[r.FIRST_COLUMN] :]
    is_point = has_bit(signs[POSITIVE], 0)
    for row in range(fields[r.END_SOURCE] - fields[r.FIRST_SOURCE]):
        source = program.sources[fields[r.FIRST_SOURCE] + row]
        piece = program.pieces[source, is_on(program, cell, source)]
        if weights[row * width] != 0:
            if piece[1] != 0 and is_point:
                return False
            if piece[0] != 0 and not _is_zero(program, signs, source):
                return False
    return True


@hot_step
def _is_zero(program: Program, signs: np.ndarray, column: int) -> bool:
    """Signs are kept for two-way gates only."""
    word = column >> 6
    zero = program.masks[r.TWO_WAY, word] & ~(signs[NEGATIVE, word] | signs[POSITIVE, word])
    return (zero & r.BITS[column & 63]) != 0
