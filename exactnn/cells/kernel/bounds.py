"""The constants of the filter, and the bound on the value of a form at a generator.

docs/internals/error-bounds.md derives them. Every test on a bound is written so that NaN decides
nothing.
"""

import numpy as np

from exactnn.exact.roundoff import ROUNDING, SLACK
from exactnn.runtime.kernels import hot_step

HUGE = 2.0**900
"""A form of larger norm is given up, so that no value at a generator overflows."""
EXACT_LIMIT = 2.0**52
"""Sums and products of integers are exact in floats up to here."""


@hot_step
def error_factors(vector: np.ndarray) -> tuple[float, float]:
    """a and b such that a value's error is at most a * (norm of form) + b * (error of form)."""
    size = len(vector) - 2
    error, largest = vector[size], vector[size + 1]
    return (error + size * ROUNDING * largest) * SLACK, (largest + error) * SLACK


@hot_step
def value_at(rows: np.ndarray, column: int, vector: np.ndarray) -> tuple[float, float]:
    """A form's value at a generator, and a bound on its error, which is 0 only if it is exact."""
    size = len(vector) - 2
    value = 0.0
    for k in range(size):
        value += rows[k, column] * vector[k]
    per_norm, per_error = error_factors(vector)
    bound = per_norm * rows[size + 1, column] + per_error * rows[size, column]
    # Two integers that differ by less than 1 are equal.
    if rows[size, column] == 0 and vector[size] == 0 and bound < 1:
        bound = 0.0
    return value, bound
