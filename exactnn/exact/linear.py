"""Rational linear algebra on python-flint.

Results are ints and Fractions. flint's numbers never equal a Fraction, so none is returned except
by ``to_fmpq`` and ``integer_matrix``.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from operator import mul
from typing import Any, overload

import numpy as np
from flint import fmpq, fmpq_mat, fmpz, fmpz_mat, nmod_mat

from exactnn.base.budget import Budget
from exactnn.base.long_steps import in_child_process, is_long_solve
from exactnn.exact.rationals import Number, Rationals, Vector, coprime_fraction, largest

MatrixSource = Any
"""Rationals, an integer or object array, rows of ints and Fractions, or a flint matrix."""


def to_fraction(number: Any) -> Fraction:
    """From an fmpz or an fmpq, which is in lowest terms already."""
    return coprime_fraction(int(number.numerator), int(number.denominator))


def to_fmpq(number: Number) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def integer_matrix(matrix: MatrixSource) -> tuple[fmpz_mat, int]:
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
    """The dot product. That of integers is an int, so divide it with Fraction, not with ``/``."""
    return sum(map(mul, left, right))


def rank(matrix: MatrixSource) -> int:
    return int(integer_matrix(matrix)[0].rank())


def pivot_columns(echelon: Any, count: int) -> list[int]:
    """Where the first ``count`` rows of a flint matrix in echelon form begin."""
    pivots, column = [], 0
    for row in range(count):
        while echelon[row, column] == 0:
            column += 1
        pivots.append(column)
    return pivots


def independent_rows(matrix: MatrixSource) -> list[int]:
    """The indices of the rows that are no combination of the rows before them."""
    echelon, _, count = integer_matrix(matrix)[0].transpose().rref()
    return pivot_columns(echelon, count)


def primes() -> Iterator[int]:
    """The primes that fit a machine word, downward from 2**61 - 1."""
    return (number for number in range(2**61 - 1, 2, -2) if fmpz(number).is_prime())


def independent_columns(matrix: np.ndarray, prime: int) -> list[int]:
    """The first integer columns that are independent modulo a prime, and so over the rationals."""
    residues = (matrix % prime).ravel().tolist()
    return pivot_columns(*nmod_mat(*matrix.shape, residues, prime).rref()) if residues else []


def nullspace(matrix: MatrixSource) -> list[tuple[int, ...]]:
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


def solve(matrix: MatrixSource, right: Sequence[Number]) -> Vector | None:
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


def solve_invertible(matrix: np.ndarray, right: np.ndarray, budget: Budget) -> Vector:
    """The x with matrix x = right, for an invertible matrix of integers, within the budget."""
    if not len(right):
        return ()
    budget.check()
    system = matrix.tolist(), right.tolist()
    if is_long_solve(len(right), largest(matrix).bit_length(), budget):
        return in_child_process(budget, _solve_square, *system)
    return _solve_square(*system)


def _solve_square(rows: list[list[int]], right: list[int]) -> Vector:
    return tuple(map(to_fraction, fmpz_mat(rows).solve(fmpz_mat(len(right), 1, right)).entries()))
