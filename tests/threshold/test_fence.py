import pickle
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactnn as xn
from exactnn.exact.intervals import simplest_between
from tests.threshold.oracles import z3_has_fence


def points(size, most):
    return st.lists(st.tuples(*[st.integers(-size, size)] * 2), min_size=1, max_size=most)


@settings(max_examples=80)
@given(points(2, 7), points(3, 10))
def test_the_count_is_least_by_z3(inner, outer):
    free = [point for point in outer if xn.separate(inner, [point])]
    blocked = xn.fence(inner, outer)
    assert blocked.possible == (free == outer)
    xn.check(blocked.certificate)
    found = xn.fence(inner, free)
    assert found.to_network().evaluate(inner + free) == [(1,)] * len(inner) + [(0,)] * len(free)
    assert not free or not z3_has_fence(inner, free, found.count - 1)


def test_xor_needs_two_lines_because_its_diagonals_cross():
    table = xn.puzzles.xor_table()
    assert xn.separate(table).witness.point == (Fraction(1, 2),) * 2
    assert xn.fence(table).count == xn.fence(table.with_positive(0)).count == 2


def test_four_lines_fence_a_group_inside_another():
    inner, outer = xn.puzzles.surrounded()
    found = xn.fence(inner, outer)
    assert found.count == 4 and not z3_has_fence(inner, outer, 3)
    assert all(p in found.polygon for p in inner) and not any(p in found.polygon for p in outer)
    assert pickle.loads(pickle.dumps(found)) == found
    assert "lies in the hull" in str(xn.fence(outer, inner))


def test_a_point_just_beyond_each_edge_needs_a_line_of_its_own():
    inner = [(x, x * x) for x in range(60)]
    tiny = Fraction(1, 10**40)
    outer = [(x + Fraction(1, 2), x * x + x + Fraction(1, 2) - tiny) for x in range(59)]
    found = xn.fence(inner, outer)
    assert found.count == 59 and xn.check(found.certificate).kind == "fence"


def test_a_fence_with_a_gap_or_a_stray_line_is_no_proof():
    proof = xn.fence(*xn.puzzles.surrounded()).certificate
    with pytest.raises(xn.InvalidCertificate, match="not outside"):
        xn.check(proof | {"units": proof["units"][1:]})
    with pytest.raises(xn.InvalidCertificate, match="not inside"):
        xn.check(proof | {"units": [*proof["units"], {"weights": ["1", "0"], "bias": "1"}]})


@given(st.fractions(-3, 3, max_denominator=12), st.fractions("1/12", 2, max_denominator=12))
def test_the_simplest_fraction_has_the_least_denominator(low, width):
    found = simplest_between(low, low + width)
    assert low < found < low + width
    assert all(Fraction(low * q // 1 + 1, q) >= low + width for q in range(1, found.denominator))


def test_only_planar_points_are_fenced():
    with pytest.raises(xn.Unsupported, match="plane"):
        xn.fence([(0, 0, 0)], [(1, 1, 1)])
    with pytest.raises(xn.InputError, match="no inner points"):
        xn.fence([], [(1, 1)])
