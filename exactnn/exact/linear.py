"""Rational linear algebra on python-flint.

A matrix comes in as Rationals, an integer or object array, rows of ints and Fractions, or a flint
matrix. Results are ints and Fractions: flint's numbers never equal a Fraction, so none gets out
except through ``to_fmpq`` and ``integer_matrix``.
"""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from operator import mul
from typing import Any, overload

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from exactnn.exact.rationals import Rationals, Vector, coprime_fraction

Number = int | Fraction
Matrix = Any


def to_fraction(number: Any) -> Fraction:
    """From an fmpz or an fmpq, which is in lowest terms already."""
    return coprime_fraction(int(number.numerator), int(number.denominator))


def to_fmpq(number: Number) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def integer_matrix(matrix: Matrix) -> tuple[fmpz_mat, int]:
    """The numerators of a matrix over one positive denominator."""
    if isinstance(matrix, fmpz_mat):
        return matrix, 1
    if isinstance(matrix, fmpq_mat):
        numerators, denominator = matrix.numer_denom()
        return numerators, int(denominator)
    if isinstance(matrix, Rationals):
        values, denominator = matrix.integers
        return fmpz_mat(*values.shape, values.ravel().tolist()), denominator
    if isinstance(matrix, np.ndarray):
        shape, flat = matrix.shape, matrix.ravel().tolist()
    else:
        shape = (len(matrix), len(matrix[0]) if len(matrix) else 0)
        flat = [entry for row in matrix for entry in row]
    numerators, denominator = cleared(flat)
    return fmpz_mat(*shape, numerators), denominator


def cleared(vector: Sequence[Number]) -> tuple[list[int], int]:
    """The numerators of a vector over its least common denominator."""
    if set(map(type, vector)) == {int}:
        return list(vector), 1  # type: ignore[arg-type]
    denominator = math.lcm(*[entry.denominator for entry in vector])
    if denominator == 1:
        return [entry.numerator for entry in vector], 1
    return [entry.numerator * (denominator // entry.denominator) for entry in vector], denominator


def primitive(vector: Sequence[Number]) -> tuple[int, ...]:
    """The positive multiple of a vector in coprime integers. Zero stays zero.

    >>> primitive([Fraction(2, 3), -4, 0])
    (1, -6, 0)
    """
    entries: Any = vector
    try:
        factor = math.gcd(*entries)
    except TypeError:  # Some entry is a Fraction.
        return primitive(cleared(vector)[0])
    return tuple([entry // factor for entry in entries] if factor > 1 else entries)


@overload
def dot(left: Iterable[int], right: Iterable[int]) -> int: ...
@overload
def dot(left: Iterable[Fraction], right: Iterable[Number]) -> Fraction: ...
@overload
def dot(left: Iterable[Number], right: Iterable[Fraction]) -> Fraction: ...
@overload
def dot(left: Iterable[Number], right: Iterable[Number]) -> Number: ...
def dot(left: Iterable[Any], right: Iterable[Any]) -> Any:
    """Of integers it is an int, which ``/`` would round."""
    return sum(map(mul, left, right))


def rank(matrix: Matrix) -> int:
    return int(integer_matrix(matrix)[0].rank())


def pivot_columns(echelon: Any, count: int) -> list[int]:
    """Where the first ``count`` rows of a flint matrix in echelon form begin."""
    pivots, column = [], 0
    for row in range(count):
        while echelon[row, column] == 0:
            column += 1
        pivots.append(column)
    return pivots


def independent_rows(matrix: Matrix) -> list[int]:
    """The indices of the rows that are no combination of the rows before them."""
    echelon, _, count = integer_matrix(matrix)[0].transpose().rref()
    return pivot_columns(echelon, count)


def nullspace(matrix: Matrix) -> list[tuple[int, ...]]:
    """A basis of {x: matrix x = 0} in primitive integer vectors.

    A matrix with no rows must be an array, which knows its number of columns.

    >>> nullspace([[1, 2, 0], [0, 0, 1]])
    [(-2, 1, 0)]
    """
    echelon, scale, count = integer_matrix(matrix)[0].rref()
    pivots = pivot_columns(echelon, count)
    sign = 1 if scale > 0 else -1
    basis = []
    for free in sorted(set(range(echelon.ncols())) - set(pivots)):
        vector = [0] * echelon.ncols()
        vector[free] = sign * int(scale)
        for row, pivot in enumerate(pivots):
            vector[pivot] = -sign * int(echelon[row, free])
        basis.append(primitive(vector))
    return basis


def solve(matrix: Matrix, right: Sequence[Number]) -> Vector | None:
    """One x with matrix x = right, with its free entries 0, or None. Any shape and rank will do.

    >>> solve([[2, 0], [0, 4], [2, 4]], [1, 1, 2])
    (Fraction(1, 2), Fraction(1, 4))
    """
    numerators, denominator = integer_matrix(matrix)
    height, width = numerators.nrows(), numerators.ncols()
    targets, scale = cleared(right)
    rows = zip(numerators.tolist(), targets, strict=True)
    flat = [entry for row, target in rows for entry in (*row, target)]
    echelon, divisor, count = fmpz_mat(height, width + 1, flat).rref()
    solution = [Fraction(0)] * width
    for row, pivot in enumerate(pivot_columns(echelon, count)):
        if pivot == width:
            return None
        solution[pivot] = Fraction(int(echelon[row, width]) * denominator, int(divisor) * scale)
    return tuple(solution)
