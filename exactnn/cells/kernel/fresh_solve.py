"""Solving a generator afresh from the cuts that it lies on, with a verified error bound.

The error of an interpolated generator grows with each generation. This starts it again from the
error of the cuts alone.
"""

import numpy as np

from exactnn.cells.kernel import records as r
from exactnn.cells.kernel.bounds import value_at
from exactnn.cells.kernel.records import Stack
from exactnn.exact.roundoff import ROUNDING, SLACK, TINY
from exactnn.runtime.kernels import hot_step, lowest_bit, scalar_step


@hot_step
def solve_afresh(rows: np.ndarray, slots: np.ndarray, vector: np.ndarray, stack: Stack) -> bool:
    """Improve a generator in place; False if that was not possible."""
    improved = _solve(rows, slots, vector, stack.levels, stack.solver)
    stack.counters[r.FRESH_SOLVE] += improved
    return improved


@scalar_step
def _solve(
    rows: np.ndarray, slots: np.ndarray, vector: np.ndarray, levels: np.ndarray, solver: np.ndarray
) -> bool:
    size = len(vector) - 2
    if not 0 < vector[size] < vector[size + 1] / 2:
        return False
    cuts, inverse, guess, residuals = solver[0, : size + 2], solver[1], solver[2, 0], solver[2, 1]
    guess = guess[: size + 2]
    count = _gather_cuts(rows, slots, levels, cuts)
    # The largest coordinate is not zero and its sign is known, so it can be held fixed.
    fixed = 0
    for k in range(size):
        fixed = k if abs(vector[k]) > abs(vector[fixed]) else fixed
    _invert(cuts, count, fixed, inverse, solver[2, 2:])
    for cut in range(count):
        residuals[cut], _ = value_at(cuts, cut, vector)
    guess[size], guess[size + 1] = TINY, 0.0
    for k in range(size):
        coordinate = vector[k]
        for cut in range(0 if k == fixed else count):
            coordinate -= inverse[k, cut] * residuals[cut]
        guess[k], guess[size + 1] = coordinate, max(guess[size + 1], abs(coordinate))
    guess[size] = _distance(cuts, count, fixed, inverse, guess, residuals)
    if not guess[size] < vector[size]:
        return False
    for k in range(size + 2):
        vector[k] = guess[k]
    return True


@hot_step
def _gather_cuts(rows: np.ndarray, slots: np.ndarray, levels: np.ndarray, cuts: np.ndarray) -> int:
    """Copy the forms that a generator lies on, as many as there is room for, and count them."""
    size, count = len(rows) - 2, 0
    for word in range(len(slots)):
        left = slots[word]
        while left and count < cuts.shape[1]:
            slot = 64 * word + lowest_bit(left)
            left &= ~r.BITS[slot & 63]
            column = slot if slot < size else levels[slot - size, r.GATE]
            for k in range(size + 2):
                cuts[k, count] = rows[k, column]
            count += 1
    return count


@hot_step
def _invert(
    cuts: np.ndarray, count: int, fixed: int, inverse: np.ndarray, pivots: np.ndarray
) -> None:
    """A rough left inverse of the cuts without one coordinate, by exchange steps.

    Its row k holds the multiples of the cuts that add up to coordinate k. Nothing here need be
    accurate, as ``_distance`` checks it.
    """
    size = len(cuts) - 2
    scales, chosen = pivots[0], pivots[1]
    for cut in range(count):
        scales[cut] = 1 / cuts[size + 1, cut]
    for k in range(size):
        for cut in range(count):
            inverse[k, cut] = cuts[k, cut]
    for k in range(size):
        if k == fixed:
            continue
        best, largest = 0, 0.0
        for cut in range(count):
            if abs(inverse[k, cut]) * scales[cut] > largest:
                best, largest = cut, abs(inverse[k, cut]) * scales[cut]
        reciprocal = 1 / inverse[k, best]
        scales[best], chosen[k] = 0.0, best
        for other in range(size):
            if other != k and other != fixed:
                factor = inverse[other, best] * reciprocal
                for cut in range(count):
                    inverse[other, cut] -= factor * inverse[k, cut]
                inverse[other, best] = factor
        for cut in range(count):
            inverse[k, cut] *= -reciprocal
        inverse[k, best] = reciprocal
    # Entry [j, chosen[k]] is now the weight of cut chosen[j] in coordinate k.
    square = pivots[2:]
    for k in range(size):
        for j in range(0 if k == fixed else size):
            square[k, j] = 0.0 if j == fixed else inverse[j, int(chosen[k])]
    for k in range(size):
        for cut in range(count):
            inverse[k, cut] = 0.0
        for j in range(0 if k == fixed else size):
            if j != fixed:
                inverse[k, int(chosen[j])] = square[k, j]


@hot_step
def _distance(
    cuts: np.ndarray,
    count: int,
    fixed: int,
    inverse: np.ndarray,
    guess: np.ndarray,
    residuals: np.ndarray,
) -> float:
    """A bound on the distance from a guess to the generator: |R| |residual| / (1 - |I - R A|)."""
    size = len(cuts) - 2
    for cut in range(count):
        residual, bound = value_at(cuts, cut, guess)
        residuals[cut] = abs(residual) + bound
    worst = 0.0
    for k in range(size):
        if k == fixed:
            continue
        defect = shift = 0.0
        for cut in range(count):
            cut_error = cuts[size, cut] + (count + 2) * ROUNDING * cuts[size + 1, cut]
            shift += abs(inverse[k, cut]) * residuals[cut]
            defect += abs(inverse[k, cut]) * cut_error
        for j in range(size):
            entry = 0.0
            for cut in range(count):
                entry += inverse[k, cut] * cuts[j, cut]
            defect += 0.0 if j == fixed else abs(entry - (j == k))
        if not (defect < 0.25 and shift < np.inf):
            return np.inf
        worst = max(worst, shift)
    return worst * SLACK * 1.5 + TINY
