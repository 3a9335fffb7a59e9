from fractions import Fraction
from functools import partial

import numpy as np
import pytest
import sympy
import z3
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris
from sklearn.svm import SVC

import exactnn as xn
from benchmarks.workloads import points
from exactnn.separation.inputs import two_classes
from exactnn.separation.margin import margin_of
from tests.separation.oracle import (
    AND,
    XOR,
    absolute,
    both_paths,
    in_floats,
    point_sets,
    separable,
    side_conditions,
    unit_solver,
)


@both_paths
@pytest.mark.parametrize("norm", [1, 2, "inf", "sum"])
@given(sets=point_sets(least=1), conditions=st.just({}) | side_conditions)
def test_the_margin_is_certified_and_z3_finds_none_wider(path, norm, sets, conditions):
    if norm == "sum":
        conditions = conditions | {"bounds": (-1, 2)}
    if path == "floats":
        problem = two_classes(*sets, None, "auto", conditions)
        proposer = "proposing the support" if norm == 2 else "asking linprog"
        best = in_floats(partial(margin_of, norm=str(norm)), problem, proposer)
    else:
        best = xn.max_margin(*sets, norm, **conditions)
    assert xn.check(best.certificate).kind == ("margin" if best else "inseparable")
    assert best.to_latex() and str(best) and best.to_json()
    if best and norm != 2:
        solver, weights, sums = unit_solver(*sets, len(best.weights), **conditions)
        sizes = list(map(absolute, weights))
        lengths = {1: sizes, "inf": [sum(sizes)], "sum": [z3.RealVal(1)]}[norm]
        solver.add([value > length * best.margin for value in sums for length in lengths])
        assert solver.check() == z3.unsat


def test_and_in_every_norm():
    margins = [xn.max_margin(*AND, norm).margin for norm in (1, 2, float("inf"))]
    assert margins == [Fraction(1, 2), sympy.sqrt(2) / 4, Fraction(1, 4)]
    assert xn.max_margin(*AND).support == ((0,), (1, 2))
    assert xn.max_margin(*XOR).margin is None


def test_iris_agrees_with_a_support_vector_machine():
    data, labels = (part[:100] for part in load_iris(return_X_y=True))
    theirs = SVC(kernel="linear", C=1e9, tol=1e-9).fit(data, labels)
    best = xn.max_margin(xn.Table.of(data, labels))
    assert float(best.margin) == pytest.approx(1 / np.linalg.norm(theirs.coef_), rel=1e-5)
    assert sorted(best.support.positive + best.support.negative) == sorted(theirs.support_)


@pytest.mark.parametrize("norm", [1, 2, "inf"])
@pytest.mark.parametrize("conditions", [{}, {"radius": "1/10"}, {"bias": False}])
def test_many_points(norm, conditions):
    best = xn.max_margin(*points(120, 18, True, seed=2), norm, **conditions)
    assert xn.check(best.certificate).kind == "margin"


@pytest.mark.parametrize("norm", [1, 2, "inf"])
def test_a_fixed_threshold_can_put_the_best_plane_out_of_reach(norm):
    best = xn.max_margin([1], [-1], norm, threshold=1)
    assert (best.margin, best.attained) == (1, False)
    assert "approached" in str(xn.check(best.certificate))
    assert xn.max_margin([3], [1], norm, threshold=1).weights == (Fraction(1, 2),)


def test_a_firing_rule_can_leave_a_margin_of_zero():
    best = xn.max_margin([0], [-1], fires=">=", bias=False)
    assert best.margin == 0 and xn.check(best.certificate)


def test_questions_without_a_margin():
    with pytest.raises(xn.InputError, match="both positive and negative"):
        xn.max_margin([1], [])
    with pytest.raises(xn.InputError, match="bound on every weight"):
        xn.max_margin(*AND, "sum")
    with pytest.raises(xn.InputError, match="norm must be"):
        xn.max_margin(*AND, 3)


@given(point_sets())
def test_weak_separation_leaves_on_the_plane_only_what_z3_cannot_lift(sets):
    found = xn.weak_separation(*sets)
    assert xn.check(found.certificate) and found.to_latex() and str(found) and found.to_json()
    solver, (*weights, bias) = z3.Solver(), z3.RealVector("w", len(sets[0][0]) + 1)
    sums = [
        [sign * (sum(w * x for w, x in zip(weights, point)) + bias) for point in side]
        for sign, side in zip((1, -1), sets)
    ]
    solver.add([value >= 0 for side in sums for value in side])
    stuck = [[i for i, v in enumerate(side) if solver.check(v > 0) == z3.unsat] for side in sums]
    assert list(map(list, found.on_plane)) == stuck
    assert (found.status == "complete") == separable(*sets)
    assert (found.status == "overlapping") == (list(map(len, stuck)) == list(map(len, sets)))


def test_a_rare_category_of_one_class_makes_separation_quasi_complete():
    rng = np.random.default_rng(0)
    positive, negative = rng.normal(size=(2, 400, 4)).round(2)
    positive[:, 3], negative[:, 3] = np.arange(400) == 333, 0
    found = xn.weak_separation(positive, negative)
    assert (found.status, found.weights, found.bias) == ("quasi-complete", (0, 0, 0, 1), 0)
    assert xn.check(found.certificate)
