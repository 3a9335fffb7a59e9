from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactnn as xn
from tests.separation.oracle import separable

SQUARE = [(0, 0), (0, 1), (1, 0), (1, 1)]


def test_lines_make_14_labellings_of_a_square_and_conics_all():
    lines, conics = xn.shatter(SQUARE), xn.shatter(SQUARE, kernel="poly:2")
    assert (lines.shattered, lines.count, lines.missing) == (
        False,
        14,
        ((0, 1, 1, 0), (1, 0, 0, 1)),
    )
    assert (conics.shattered, conics.count, conics.missing) == (True, 16, ())
    assert xn.check(lines.certificate).kind == "inseparable" and conics.certificate is None
    assert "kernel" in xn.check(conics.separation("0110").certificate).statement
    assert xn.shatter(SQUARE, features="x1, x2, x1*x2")


@settings(max_examples=40, deadline=None)
@given(st.lists(st.tuples(*[st.integers(-1, 1)] * 3), min_size=1, max_size=5), st.booleans())
def test_z3_fails_on_the_same_labellings(points, bias):
    found, missing = xn.shatter(points, bias=bias), []
    for labels in product((0, 1), repeat=len(points)):
        sides = [[p for p, y in zip(points, labels) if y == side] for side in (1, 0)]
        missing += [] if separable(*sides, bias=bias) else [labels]
        assert found.separation(labels).separable == (labels not in missing)
    assert list(found.missing) == missing
    assert found.count == xn.count_dichotomies(points, bias=bias) == 2 ** len(points) - len(missing)


@pytest.mark.parametrize("count, size, made", [(4, 3, 14), (8, 4, 128), (10, 5, 512)])
def test_points_in_general_position_have_covers_count(count, size, made):
    assert xn.shatter(np.vander(range(1, count + 1), size), bias=False).count == made


def test_many_points_are_shattered_or_refused_at_once():
    assert xn.shatter(np.eye(70, dtype=int)).count == 2**70
    for points in (range(21), np.zeros((30, 40)), np.arange(10**6)):
        with pytest.raises(xn.LimitError, match="not shattered"):
            xn.shatter(points)
    with pytest.raises(xn.OutOfTime):
        xn.shatter(range(20), timeout=0)


def test_bad_input():
    for points in ([], [(0, 1), (2,)], "ab", [[(0, 1)], [(2, 3)]]):
        with pytest.raises(xn.InputError):
            xn.shatter(points)
    with pytest.raises(xn.InputError, match="4 ones and zeros"):
        xn.shatter(SQUARE).separation("012")
