import pickle
import tracemalloc
from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactnn as xn
from benchmarks.workloads import points
from exactnn.exact.intervals import simplest_between
from exactnn.exact.rationals import Rationals
from exactnn.separation.points import PointSet
from tests.separation.oracle import (
    AND,
    XOR,
    both_paths,
    point_sets,
    separable,
    separate_by,
    side_conditions,
)


@both_paths
@given(point_sets(), st.just({}) | side_conditions)
def test_verdicts_agree_with_z3_and_witnesses_are_irreducible(path, sets, conditions):
    cut = separate_by(path, *sets, **conditions)
    assert cut.separable == separable(*sets, **conditions)
    assert xn.check(cut.certificate).kind == ("separable" if cut else "inseparable")
    assert cut.to_latex() and cut.to_text()
    if cut.witness is not None:
        sides = cut.witness.positive, cut.witness.negative
        used = [(side, index) for side in (0, 1) for index in sides[side]]
        assert len(used) <= len(sets[0][0]) + 2
        for left_out in used:
            rest = [[sets[s][i] for s, i in used if s == k and (s, i) != left_out] for k in (0, 1)]
            assert separable(*rest, **conditions)


def test_xor_has_the_centre_in_both_hulls():
    cut, half = xn.separate(*XOR), Fraction(1, 2)
    assert (cut.separable, cut.weights, cut.witness.point) == (False, None, (half, half))
    assert cut.witness.positive == cut.witness.negative == {0: half, 1: half}
    assert "f(1/2, 1/2) > 0 and f(1/2, 1/2) < 0" in str(cut)
    assert pickle.loads(pickle.dumps(cut)).certificate == cut.certificate


@both_paths
@pytest.mark.parametrize(
    "sets",
    [
        ([[0]], [[1e-9]]),
        ([[10**10]], [[10**10 + 1]]),
        ([(0, 0), (2 * 10**8 + 1, 2 * 10**8 - 1)], [(10**8 + 1, 10**8)]),
        ([(0, 0), (2 * 10**40 + 1, 2 * 10**40 - 1)], [(10**40 + 1, 10**40)]),
        ([("1e-400", "1e400")], [("2e-400", "1e400")]),
        ([(2**62 - 1, -(2**62) + 1)], [(2**62 - 2, -(2**62) + 1)]),
        ([[5e-324, 1.7e308]], [[0.0, 1.7e308]]),
        ([["1e-5000"]], [[0]]),
    ],
)
def test_sets_that_floats_cannot_tell_apart(path, sets):
    cut = separate_by(path, *sets)
    assert xn.check(cut.certificate).kind == "separable" and str(cut)


@pytest.mark.parametrize(("count", "size"), [(500, 20), (2000, 50), (400, 130), (20_000, 3)])
@pytest.mark.parametrize("truth", [True, False])
def test_many_points(count, size, truth):
    cut = xn.separate(*points(count, size, truth, seed=3))
    assert cut.separable == truth and xn.check(cut.certificate)
    if truth:
        assert all(w.denominator == 1 and abs(w) < 10_000 for w in cut.weights)


@pytest.mark.parametrize("offset", [Fraction(1, 10**30), 0, Fraction(-1, 10**30)])
def test_one_point_a_hair_from_a_face_decides_a_large_problem(offset):
    rng = np.random.default_rng(0)
    face = np.c_[np.zeros(200, dtype=int), rng.integers(-99, 100, (200, 19))].tolist()
    beyond = np.c_[rng.integers(1, 99, 200), rng.integers(-99, 100, (200, 19))]
    cut = xn.separate([*(-beyond).tolist(), *face], [*beyond.tolist(), [offset] + [0] * 19])
    assert cut.separable == (offset > 0) and xn.check(cut.certificate)


def test_more_columns_than_points():
    data = np.random.default_rng(0).normal(size=(12, 400))
    assert xn.check(xn.separate(data[:6], data[6:]).certificate).kind == "separable"
    twice = xn.separate(data[:7], data[6:])
    assert (twice.witness.positive, twice.witness.negative) == ({6: 1}, {0: 1})


@pytest.mark.parametrize("size", [2, 5, 20])
def test_a_small_planted_plane_gives_small_integers(size):
    rng = np.random.default_rng(size)
    data, planted = rng.integers(-9, 10, (3000, size)), rng.integers(-4, 5, size)
    cut = xn.separate(data[data @ planted > 0], data[data @ planted < 0])
    assert max(map(abs, [*cut.weights, cut.bias])) <= 12


@pytest.mark.parametrize("scale", [1.0, 2.0**-1060, 2.0**1000])
def test_the_filter_finds_the_exact_minimum_among_near_ties(scale):
    rng = np.random.default_rng(1)
    first = rng.normal(size=300)
    data, weights = np.c_[first, -first / 3] * scale, [10**30 + 1, 3 * 10**30]
    truth = min(Fraction(x) * weights[0] + Fraction(y) * weights[1] for x, y in data.tolist())
    assert PointSet.of(Rationals(data)).least(weights) == truth


@given(st.fractions(-3, 3, max_denominator=30), st.fractions(0, 2, max_denominator=30).filter(bool))
def test_the_simplest_number_in_a_gap(low, width):
    found = simplest_between(low, low + width)
    assert low < found < low + width
    assert all((low * q).__floor__() + 1 >= (low + width) * q for q in range(1, found.denominator))


def test_covers_count_of_planes_through_the_origin():
    curve = [(1, t, t * t) for t in range(4)]
    sides = [
        [[p for p, label in zip(curve, labels) if label == side] for side in (1, 0)]
        for labels in product((0, 1), repeat=4)
    ]
    assert sum(xn.separate(*sets, bias=False).separable for sets in sides) == 14


def test_signs_and_boxes():
    assert xn.separate(*AND, signs="++") and not xn.separate(*AND, signs=[1, -1])
    assert not xn.separate(*AND, signs="?0")
    assert xn.separate(*AND, radius=0.24) and not xn.separate(*AND, radius=0.25)
    assert xn.separate([xn.Box([(0, 1), (0, 1)]), (1, 2)], [(2, 0)])
    touching = xn.separate([[(0, 1), (0, 1)]], [[(1, 2), ("1/2", 3)]])
    assert touching.witness.point[0] == 1 and xn.check(touching.certificate)


def test_a_witness_on_an_open_end_is_refused():
    assert xn.separate(xn.Table.of([("[0, 1)", 0), ("(2, 3]", 1)]))
    with pytest.raises(xn.Unsupported, match="row 0"):
        xn.separate(xn.Table.of([("[0, 1)", 0), ("[1, 3]", 1)]))


def test_frames_give_their_column_names_and_row_numbers():
    frame = pd.DataFrame({"a": [0, 2, 1], "kind": ["yes", "yes", "no"]})
    assert xn.separate(frame).witness.negative == {2: 1}
    assert "*a" in str(xn.separate(frame[["a"]][:1], frame[["a"]][1:]))


def test_the_unit_as_a_network():
    net = xn.separate(*AND, fires=">=").to_network()
    assert [net(point)[0] for point in product((0, 1), repeat=2)] == [0, 0, 0, 1]


def test_the_certificate_is_about_the_points_as_they_were():
    positive, negative = np.array([[1, 1]]), np.array([[0, 0]])
    cut = xn.separate(positive, negative)
    positive[:] = 0
    assert xn.check(cut.certificate)


def test_memory_stays_within_four_times_the_data():
    positive, negative = points(100_000, 20, True)
    xn.separate(positive[:99], negative[:99])
    tracemalloc.start()
    xn.separate(positive, negative)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * (positive.nbytes + negative.nbytes)


@pytest.mark.parametrize(
    ("sets", "options", "message"),
    [
        (([], []), {}, "no points"),
        (([(1, 2)], [(1, 2, 3)]), {}, "2 coordinates but negative points have 3"),
        (([(1, float("nan"))], [(1, 2)]), {}, r"positive\[0\]\[1\]"),
        ((3, [1]), {}, "list of points"),
        (([[(1, 0)]], [[(1, 2)]]), {}, "low end is above"),
        (AND, {"bounds": (1, 0)}, "weight of x1 cannot be"),
        (AND, {"bounds": (1, 2), "signs": "-"}, "weight of x1 cannot be"),
        (AND, {"bounds": [(0, 1)] * 3}, "each of 2 inputs"),
        (AND, {"signs": "+++"}, "each of 2 inputs"),
        (AND, {"signs": "up"}, "each sign"),
        (AND, {"radius": -1}, "radius"),
        (AND, {"fires": "<"}, "fires"),
        (AND, {"bias": False, "threshold": 1}, "no bias"),
        (AND, {"treshold": 1}, "no side condition 'treshold'"),
        (AND, {"columns": ["x"]}, "list of 2 names"),
        (AND, {"bias": 0.5}, "True or False"),
    ],
)
def test_bad_input_is_named(sets, options, message):
    with pytest.raises(xn.InputError, match=message):
        xn.separate(*sets, **options)


def test_limits():
    with pytest.raises(xn.OutOfTime):
        xn.separate(*XOR, timeout=0)
    with pytest.raises(xn.LimitError, match=r"60,001 unknowns on .* rows"):
        xn.linear_machine(np.eye(60, 1000, dtype=int), range(60), threshold="shared", signs="+")


def test_points_with_their_labels_are_not_taken_for_two_sets():
    labels = np.array([0, 1, 1])
    for rows in (np.array([[0], [1], [2]]), np.array([[0, 5], [1, 5], [2, 5]])):
        with pytest.raises(xn.InputError, match=r"Table\.of\(points, labels\)"):
            xn.separate(rows, labels)
        assert xn.separate(xn.Table.of(rows, labels)).separable
    with pytest.raises(xn.InputError, match=r"Table\.of\(data, label="):
        xn.separate(pd.DataFrame({"kind": ["a", "b"], "size": [0, 1]}), label="kind")
