from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from exactnn.base.budget import Budget
from exactnn.exact import linear
from exactnn.exact.rationals import Rationals

entries = st.sampled_from([0, 0, 1, -1, 2, Fraction(1, 3), Fraction(-5, 2), 10**30])
matrices = st.integers(2, 5).flatmap(
    lambda width: st.lists(
        st.lists(entries, min_size=width, max_size=width), min_size=1, max_size=5
    )
)


@given(matrices)
def test_rank_and_nullspace_agree_with_sympy(rows):
    theirs = sympy.Matrix(rows)
    assert linear.rank(rows) == linear.rank(Rationals.of(rows)) == theirs.rank()
    assert linear.independent_rows(rows) == list(theirs.T.rref()[1])
    expected = [linear.primitive([Fraction(x.p, x.q) for x in v]) for v in theirs.nullspace()]
    assert linear.nullspace(rows) == expected


@given(matrices)
def test_solve_finds_a_solution_exactly_when_there_is_one(rows):
    matrix, right = [row[:-1] for row in rows], [row[-1] for row in rows]
    found = linear.solve(matrix, right)
    if sympy.Matrix(matrix).rank() < sympy.Matrix(rows).rank():
        assert found is None
    else:
        assert [linear.dot(row, found) for row in matrix] == right


def test_matrices_without_rows():
    empty = np.zeros((0, 2), dtype=int)
    assert linear.nullspace(empty) == [(1, 0), (0, 1)]
    assert linear.solve(empty, []) == (0, 0)
    assert linear.rank([]) == 0 and linear.independent_rows([]) == []


@pytest.mark.parametrize("size", [1, 2, 7])
def test_an_invertible_system_agrees_with_sympy(size):
    numbers = np.random.default_rng(size).integers(-(2**62), 2**62, (size, size + 1))
    matrix, right = numbers[:, 1:].astype(object) ** 3, numbers[:, 0].astype(object)
    found = linear.solve_invertible(matrix, right, Budget())
    assert sympy.Matrix(matrix) * sympy.Matrix(found) == sympy.Matrix(right)
