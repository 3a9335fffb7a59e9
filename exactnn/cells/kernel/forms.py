"""The forms of a stage's gates on the present cell, each with a bound on its error."""

import numpy as np

from exactnn.cells.kernel import records as r
from exactnn.cells.kernel.bounds import HUGE
from exactnn.cells.kernel.records import Forms, Program, has_bit, stage_mask, stage_words
from exactnn.exact.roundoff import ROUNDING, SLACK, TINY
from exactnn.runtime.kernels import hot_step, step


@hot_step
def compute_forms(program: Program, forms: Forms, cell: np.ndarray, stage: int) -> int:
    """Fill in ``forms.rows`` for a stage, and return a measure of the work done.

    The parts into which the previous stage cut a small cell differ in few gates. So the sum over
    the other sources is formed once for them all.
    """
    first, end = program.stages[stage, r.FIRST_COLUMN], program.stages[stage, r.END_COLUMN]
    offset = program.stages[stage, r.FIRST_SOURCE]
    sources = program.sources[offset : program.stages[stage, r.END_SOURCE]]
    matrix = program.weights[program.stages[stage, r.FIRST_WEIGHT] :]
    varying = forms.varying[offset:]
    work = 0
    for part in range(0 if forms.varying_count[stage] < 0 else 1, 2):
        target = forms.rows if part else forms.base
        if part:
            count = 0
            for row in varying[: forms.varying_count[stage]]:
                forms.term_rows[count] = row
                count += _is_live(program, cell, sources[row])
        else:
            count = _sort_sources(program, forms, cell, stage, sources, varying)
        underflow_error = _gather_terms(program, forms, cell, sources, count)
        _start_sum(target, forms.base, part == 1, first, end, underflow_error)
        _add_terms(target, forms.terms, forms.term_rows, count, matrix, first, end)
        work += (count + 4) * (end - first + 8) // 2
    _finish(forms.rows, first, end, program.stages[stage, r.INTEGRAL] != 0)
    return work


@hot_step
def expect_variation(program: Program, forms: Forms, cell: np.ndarray, stage: int) -> None:
    """Note that until the walk leaves this cell, only the stage's unstable gates can change."""
    first_word, end_word = stage_words(program, stage)
    for word in range(first_word, end_word):
        others = cell[r.VARYING, word] & ~stage_mask(program, stage, word)
        cell[r.VARYING, word] = others | cell[r.UNSTABLE, word]
    forms.varying_count[stage + 1] = -1


@hot_step
def is_on(program: Program, cell: np.ndarray, column: int) -> int:
    """1 if a gate is on in the cell, else 0."""
    return (_on_gates(program, cell, column >> 6) >> (column & 63)) & 1


@hot_step
def _on_gates(program: Program, cell: np.ndarray, word: int) -> int:
    return cell[r.POSITIVE, word] | (program.masks[r.ON_AT_ZERO, word] & ~cell[r.NEGATIVE, word])


@hot_step
def _is_live(program: Program, cell: np.ndarray, column: int) -> int:
    """1 unless a column's value is zero because its gate is off."""
    return is_on(program, cell, column) | has_bit(program.masks[r.LIVE_WHEN_OFF], column)


@hot_step
def _sort_sources(
    program: Program,
    forms: Forms,
    cell: np.ndarray,
    stage: int,
    sources: np.ndarray,
    varying: np.ndarray,
) -> int:
    """List the sources that vary in ``varying``; count the live others into ``term_rows``."""
    fixed = moving = live = varies = 0
    word = -1
    for row in range(len(sources)):
        column = sources[row]
        if column >> 6 != word:
            word = column >> 6
            live = _on_gates(program, cell, word) | program.masks[r.LIVE_WHEN_OFF, word]
            varies = cell[r.VARYING, word] & stage_mask(program, stage - 1, word) if stage else 0
            varies |= program.masks[r.CHOICE, word]
        forms.term_rows[fixed] = varying[moving] = row
        fixed += ((live & ~varies) >> (column & 63)) & 1
        moving += (varies >> (column & 63)) & 1
    forms.varying_count[stage] = moving
    return fixed


@hot_step
def _gather_terms(
    program: Program, forms: Forms, cell: np.ndarray, sources: np.ndarray, count: int
) -> float:
    """Put the forms of the values of ``term_rows`` in ``terms``.

    A term's last entry is the error that it adds for each unit of weight. Returns the error that
    underflow may add whatever the weights.
    """
    size = len(forms.rows) - 2
    roundings = (len(sources) + 8) * ROUNDING
    underflow_error = 0.0
    for i in range(count):
        column = sources[forms.term_rows[i]]
        piece = program.pieces[column, is_on(program, cell, column)]
        if piece[0] == 0:  # A step's value is a multiple of column 0, whatever its pre-activation.
            column = 0
        factor = piece[0] + piece[1]
        for k in range(size):
            forms.terms[i, k] = factor * forms.rows[k, column]
        error, norm = forms.rows[size, column], forms.rows[size + 1, column]
        underflow = TINY * (1 + abs(factor)) * (1 + norm + error)
        forms.terms[i, size] = abs(factor) * (error + roundings * norm) + underflow
        underflow_error += underflow
    return underflow_error


@hot_step
def _start_sum(
    target: np.ndarray,
    base: np.ndarray,
    from_base: bool,
    first: int,
    end: int,
    underflow_error: float,
) -> None:
    size = len(target) - 2
    for k in range(size + 1):
        row, start, extra = (
            target[k, first:end],
            base[k, first:end],
            underflow_error if k == size else 0.0,
        )
        if from_base:
            for j in range(len(row)):
                row[j] = start[j] + extra
        else:
            for j in range(len(row)):
                row[j] = extra


@step
def _add_terms(
    target: np.ndarray,
    terms: np.ndarray,
    rows: np.ndarray,
    count: int,
    matrix: np.ndarray,
    first: int,
    end: int,
) -> None:
    """Add each term times its row of weights. Four at a time spares loads and stores."""
    size, width = len(target) - 2, end - first
    for i in range(count, (count + 3) & ~3):
        rows[i] = rows[0]
        for k in range(size + 1):
            terms[i, k] = 0.0
    for i in range(0, count, 4):
        p, q = matrix[rows[i] * width :], matrix[rows[i + 1] * width :]
        s, t = matrix[rows[i + 2] * width :], matrix[rows[i + 3] * width :]
        for k in range(size + 1):
            a, b, c, d = terms[i, k], terms[i + 1, k], terms[i + 2, k], terms[i + 3, k]
            row = target[k, first:end]
            if k < size:
                for j in range(len(row)):
                    row[j] += (a * p[j] + b * q[j]) + (c * s[j] + d * t[j])
            else:
                for j in range(len(row)):
                    row[j] += (a * abs(p[j]) + b * abs(q[j])) + (c * abs(s[j]) + d * abs(t[j]))


@hot_step
def _finish(rows: np.ndarray, first: int, end: int, integral: bool) -> None:
    size = len(rows) - 2
    errors, norms = rows[size, first:end], rows[size + 1, first:end]
    for k in range(size):
        row = rows[k, first:end]
        for j in range(len(row)):
            norms[j] = abs(row[j]) + (norms[j] if k else 0.0)
    exact_below = 1.0 if integral else 0.0  # Integer forms that differ by less than 1 are equal.
    for j in range(len(errors)):
        error = errors[j] * SLACK if norms[j] < HUGE else np.inf
        errors[j] = 0.0 if error < exact_below else error
