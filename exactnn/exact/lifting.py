"""Exact linear systems by Dixon's p-adic lifting, in steps between which the clock is seen.

FLINT's own solvers cannot be stopped, and take minutes on a few hundred unknowns.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import count

import numpy as np
from flint import fmpq, fmpz, fmpz_mat, nmod_mat

from exactnn.base.budget import Budget
from exactnn.exact.linear import pivot_columns, to_fraction


def primes() -> Iterator[int]:
    return (number for number in count(2**61 - 1, -2) if fmpz(number).is_prime())


def independent_columns(matrix: np.ndarray, prime: int) -> list[int]:
    """The first columns of integers that are independent modulo a prime, and so truly are."""
    residues = (matrix % prime).ravel().tolist()
    return pivot_columns(*nmod_mat(*matrix.shape, residues, prime).rref()) if residues else []


def lifted_solution(
    matrix: np.ndarray, right: np.ndarray, prime: int, budget: Budget
) -> list[Fraction]:
    """The x with matrix x = right, for integers and a matrix that is invertible modulo a prime."""
    if not (size := len(right)):
        return []
    square, wanted = fmpz_mat(matrix.tolist()), fmpz_mat(size, 1, right.tolist())
    inverse, rest = nmod_mat(square, prime).inv(), wanted
    total, modulus = fmpz_mat(size, 1), fmpz(1)
    for step in count(1):
        budget.check()
        digits = fmpz_mat(size, 1, list(map(int, (inverse * nmod_mat(rest, prime)).entries())))
        total, modulus = total + digits * modulus, modulus * prime
        rest = (rest - square * digits) / prime
        if step.bit_count() == 1 and (found := _reconstructed(total.entries(), modulus, budget)):
            tops, bottom = found
            if square * fmpz_mat(size, 1, tops) == wanted * bottom:
                return [to_fraction(fmpq(top, bottom)) for top in tops]
    raise AssertionError("the steps never end")


def _reconstructed(
    residues: list[fmpz], modulus: fmpz, budget: Budget
) -> tuple[list[fmpz], fmpz] | None:
    """Short numerators over one short denominator that have these residues, by Euclid."""
    bound, bottom, half = (modulus // 2).isqrt(), fmpz(1), modulus // 2
    for residue in residues:
        last, top, before, factor = modulus, residue * bottom % modulus, fmpz(0), fmpz(1)
        while top > bound:
            budget.check()
            quotient, rest = divmod(last, top)
            last, top, before, factor = top, rest, factor, before - quotient * factor
        if (bottom := bottom * abs(factor)) > bound:
            return None
    return [(residue * bottom + half) % modulus - half for residue in residues], bottom
