"""Sums and products of exact arrays: in int64 where that cannot wrap, else in long integers."""

import math

import numpy as np

from exactnn.base.signals import uninterrupted
from exactnn.exact.rationals import Rationals, largest, multiplied, narrowed
from exactnn.exact.sparse import Matrix, SparseRationals

_FLINT_FROM = 8
"""Converting to flint pays once every entry takes part in about this many products."""

_BLAS_FROM = 2**15
"""From this many products on, floats multiply faster than numpy's integers."""

_TERMS_AT_ONCE = 2**20


def add(left: Rationals, right: Rationals) -> Rationals:
    """The sum, broadcast as numpy does."""
    (first, first_scale), (second, second_scale) = left.integers, right.integers
    common = math.lcm(first_scale, second_scale)
    total = multiplied(first, common // first_scale) + multiplied(second, common // second_scale)
    return Rationals(narrowed(total), common)


def product(left: Matrix, right: Rationals) -> Rationals:
    """The product of two matrices, of which the left may be sparse."""
    second, second_scale = right.integers
    if isinstance(left, SparseRationals):
        values, scale = _sparse_product(left, second), left.entries.integers[1]
    else:
        values, scale = _dense_product(left.integers[0], second), left.integers[1]
    return Rationals(values, scale * second_scale)


def sparse_product(left: SparseRationals, right: SparseRationals) -> SparseRationals:
    met = right[left.columns]  # For each entry on the left, the row on the right that it scales.
    (first, first_scale), (second, second_scale) = left.entries.integers, met.entries.integers
    if not _fits(first, second, 1):
        first = first.astype(object)
    terms = reduced(Rationals(narrowed(first[met.rows] * second), first_scale * second_scale))
    shape = (len(left), right.width)
    return SparseRationals.from_entries(shape, left.rows[met.rows], met.columns, terms)


def reduced(array: Rationals) -> Rationals:
    """The same numbers over their least common denominator."""
    values, denominator = array.integers
    if denominator == 1:
        return Rationals(values)
    if values.dtype == object:
        factor = math.gcd(denominator, *values.ravel().tolist())
    else:
        factor = math.gcd(denominator, int(np.gcd.reduce(values, axis=None)))
    if factor == 1:
        return Rationals(values, denominator)
    values = values // factor if factor < 2**62 else values.astype(object) // factor
    return Rationals(narrowed(values), denominator // factor)


def _fits(first: np.ndarray, second: np.ndarray, terms: int, limit: int = 2**62) -> bool:
    """Whether both are int64, and sums of so many products stay below a limit."""
    small = first.dtype == second.dtype == np.int64
    return small and largest(first) * largest(second) * terms < limit


def _dense_product(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    (height, inner), width = first.shape, second.shape[1]
    if height * inner * width > _BLAS_FROM and _fits(first, second, inner, 2**53):
        # Every partial sum is an integer below 2**53, so no order of adding rounds anything.
        return (first.astype(np.float64) @ second.astype(np.float64)).astype(np.int64)
    if _fits(first, second, inner):
        return first @ second
    if min(height, inner, width) < _FLINT_FROM:
        return narrowed(first.astype(object) @ second.astype(object))
    with uninterrupted():
        from flint import fmpz_mat

    entries = (fmpz_mat(first.tolist()) * fmpz_mat(second.tolist())).entries()
    return narrowed(np.array(list(map(int, entries)), dtype=object).reshape(height, width))


def _sparse_product(matrix: SparseRationals, second: np.ndarray) -> np.ndarray:
    entries, lengths = matrix.entries.integers[0], np.diff(matrix.starts)
    if not _fits(entries, second, int(lengths.max(initial=0))):
        entries, second = entries.astype(object), second.astype(object)
    result = np.zeros((len(matrix), second.shape[1]), entries.dtype)
    filled = np.flatnonzero(lengths)
    step = max(1, _TERMS_AT_ONCE // max(1, len(entries)))
    for start in range(0, second.shape[1] if len(filled) else 0, step):
        terms = entries[:, None] * second[matrix.columns, start : start + step]
        result[filled, start : start + step] = np.add.reduceat(terms, matrix.starts[filled])
    return narrowed(result)


def as_slice(indices: np.ndarray) -> slice | np.ndarray:
    """Consecutive indices as a slice, which spares large matrices a copy."""
    if len(indices) and (np.diff(indices) == 1).all():
        return slice(indices[0], indices[-1] + 1)
    return indices
