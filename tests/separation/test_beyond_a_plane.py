"""Exact fits, polynomials, and dropping points."""

from fractions import Fraction
from itertools import chain, combinations, product

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris

import exactnn as xn
from tests.separation.oracle import XOR, point_sets, separable, side_conditions


@given(point_sets(most=7), st.booleans(), st.data())
def test_fits_agree_with_sympy(sets, bias, data):
    points = sets[0]
    values = [data.draw(st.integers(-2, 2)) for _ in points]
    fit = xn.linear_fit(points, values, bias=bias)
    left, right = sympy.Matrix([[*p, int(bias)] for p in points]), sympy.Matrix(values)
    projection = left * left.pinv() * right
    assert left * sympy.Matrix([*fit.weights, fit.bias]) == projection
    assert fit.squared_error == sum(miss**2 for miss in right - projection)
    assert fit.exact == (projection == right) and fit.rank == left.rank()
    assert xn.check(fit.certificate, xn.Table.of(points, values)) and fit.to_latex()
    if not fit.exact:
        rows = list(fit.contradiction)
        assert left[rows, :].rank() == len(rows) - 1 < left.row_join(right)[rows, :].rank()


def test_the_best_linear_fit_to_xor():
    fit = xn.linear_fit([*XOR[0], *XOR[1]], [1, 1, 0, 0])
    assert (fit.weights, fit.bias) == ((0, 0), Fraction(1, 2))
    assert fit.mean_squared_error == Fraction(1, 4)


def test_one_wrong_value_far_down_a_table_is_found():
    points = np.random.default_rng(0).integers(-999, 1000, (900, 3))
    points[:700, 2] = 0
    values = points @ [2, -3, 5] + 7
    assert xn.linear_fit(points, values).weights == (2, -3, 5)
    values[850] += 1
    assert 850 in xn.linear_fit(points, values).contradiction


def test_no_linear_unit_numbers_the_tetris_pieces():
    table = xn.puzzles.tetris_table()
    fit = xn.linear_fit(table, bias=False)
    assert (fit.exact, fit.rank, len(fit.contradiction)) == (False, 25, 4)
    residual = np.linalg.lstsq(table.inputs.floats(), table.outputs.floats())[1][0]
    assert float(fit.squared_error) == pytest.approx(residual)
    assert xn.check(fit.certificate, table)


def test_degree_two_is_enough_for_each_pair_of_tetris_pieces():
    for pair in combinations(xn.puzzles.tetris().values(), 2):
        found = xn.lowest_degree(*pair)
        assert found.degree == 2 and xn.check(found.certificate)


@pytest.mark.parametrize("bits", range(1, 7))
def test_parity_has_full_degree(bits):
    cube = list(product((0, 1), repeat=bits))
    found = xn.lowest_degree(*([p for p in cube if sum(p) % 2 == odd] for odd in (1, 0)))
    assert found.degree == bits and f"degree {bits - 1} or less" in str(xn.check(found.certificate))


@given(st.lists(st.booleans(), min_size=1, max_size=10))
def test_on_a_line_the_degree_is_the_number_of_sign_changes(labels):
    sets = [[Fraction(i, 3) for i, label in enumerate(labels) if label == on] for on in (1, 0)]
    found = xn.lowest_degree(*sets)
    assert found.degree == sum(a != b for a, b in zip(labels, labels[1:]))  # noqa: RUF007
    signs = [found.polynomial.subs("x1", Fraction(i, 3)) > 0 for i in range(len(labels))]
    assert signs == labels and xn.check(found.certificate)


@given(point_sets())
def test_degrees_are_certified(sets):
    found = xn.lowest_degree(*sets)
    assert (found.degree is None) == bool(set(sets[0]) & set(sets[1]))
    assert xn.check(found.certificate) and found.to_latex() and str(found) and found.to_json()


def test_a_cap_on_the_degree_gives_the_proof_for_that_degree():
    found = xn.lowest_degree([0, 2, 4], [1, 3], max_degree=2)
    assert (found.degree, found.ruled_out) == (None, 2) and xn.check(found.certificate)


@given(point_sets(most=4), st.just({}) | side_conditions)
def test_the_fewest_to_drop_agree_with_brute_force(sets, conditions):
    found = xn.fewest_to_drop(*sets, **conditions)
    assert found.minimal and xn.check(found.certificate) and found.to_latex() and str(found)
    every = [(side, point) for side in (0, 1) for point in sets[side]]
    for kept in combinations(every, len(every) - found.count + 1):
        assert not separable(*([p for s, p in kept if s == side] for side in (0, 1)), **conditions)


@pytest.mark.parametrize("seed", range(2))
def test_the_fewest_to_drop_in_the_plane_agree_with_all_lines_through_two_points(seed):
    rng = np.random.default_rng(seed)
    points, labels = rng.integers(-(10**6), 10**6, (36, 2)), rng.random(36) < 0.5
    errors = []
    for i, j in combinations(range(36), 2):
        sides = (points - points[i]) @ ((points[j] - points[i])[::-1] * [1, -1])
        assert np.count_nonzero(sides) == 34
        wrong = np.count_nonzero((sides != 0) & ((sides > 0) != labels))
        errors += [wrong, 34 - wrong]
    assert xn.fewest_to_drop(points[labels], points[~labels]).count == min(errors)
    in_space = np.c_[points, points.sum(axis=1)]
    assert xn.fewest_to_drop(in_space[labels], in_space[~labels]).count == min(errors)


@pytest.mark.parametrize("scale", [1, 10**30])
@given(st.integers(1, 2), st.integers(0, 999))
def test_the_sweep_and_the_search_agree_on_crowded_grids(scale, size, seed):
    sets = np.random.default_rng(seed).integers(-2, 3, (2, 7, size)).astype(object) * scale + 1
    in_space = np.concatenate([sets, np.zeros((2, 7, 3 - size), dtype=int)], axis=2)
    swept = xn.fewest_to_drop(*sets)
    assert swept.count == xn.fewest_to_drop(*in_space).count and xn.check(swept.certificate)


def test_one_iris_keeps_versicolor_and_virginica_apart():
    table = xn.Table.of(*(part[50:] for part in load_iris(return_X_y=True)))
    found = xn.fewest_to_drop(table)
    assert found.count == 1 and xn.check(found.certificate, table)


def test_out_of_time_gives_a_valid_set_that_is_not_called_minimal():
    found = xn.fewest_to_drop(*XOR, timeout=0)
    assert not found.minimal and found.at_least <= 1 <= found.count and xn.check(found.certificate)


def test_a_contradiction_among_multiples_of_a_prime():
    points = [(1, 0), (1, 2**61 - 1), (2, 2**61 - 1)]
    assert xn.linear_fit(points, [0, 1, 5], bias=False).contradiction == {0: -1, 1: -1, 2: 1}
    assert xn.linear_fit([(0,), (0,)], [1, 2], bias=False).contradiction == {0: 1}


def test_a_yes_or_no_result_is_true_just_for_yes():
    square = [(0, 0), (0, 1), (1, 0), (1, 1)]
    assert xn.linear_fit(square, [0, 1, 1, 2]) and not xn.linear_fit(square, [0, 1, 1, 0])
    assert xn.weak_separation([1, 2], [0, 1]) and not xn.weak_separation([0, 2], [1])
    assert xn.lowest_degree([0, 2], [1]) and not xn.lowest_degree([0, 2], [1], max_degree=1)


@pytest.mark.parametrize("columns", [["u", "u"], ["u", "u", "u[1]"]])
def test_columns_of_one_name_are_different_symbols(columns):
    spare = (0,) * (len(columns) - 2)
    positive, negative = ([(*point, *spare) for point in side] for side in XOR)
    polynomial = xn.lowest_degree(positive, negative, columns=columns).polynomial
    values = [
        polynomial.subs({sympy.Symbol("u[1]"): x, sympy.Symbol("u[2]"): y}) for x, y in chain(*XOR)
    ]
    assert [bool(value > 0) for value in values] == [True, True, False, False]
