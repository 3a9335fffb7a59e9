"""scipy's linprog proposes, and a call of it can be moved to ``xn.lp.linprog``."""

from fractions import Fraction

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

import exactnn as xn
from benchmarks.workloads import points

XOR = [(0, 1), (1, 0)], [(0, 0), (1, 1)]
QUESTIONS = {
    "a tiny program": lambda: xn.lp.maximize([1], [[1]], [2]).value == 2,
    "bounds alone": lambda: xn.lp.linprog([1, 2]).fun == 0,
    "infeasible": lambda: xn.lp.solve([0], [[1], [-1]], [0, -1]).status == "infeasible",
    "xor": lambda: not xn.separate(*XOR).separable,
    "and": lambda: xn.separate([(1, 1)], [(0, 0), (0, 1), (1, 0)]).separable,
    "many points": lambda: xn.separate(*points(2_000, 20, True)).separable,
    "many points, no plane": lambda: not xn.separate(*points(2_000, 20, False)).separable,
    "many inputs": lambda: xn.separate(*points(300, 200, True)).separable,
}


class Asked(Exception):
    pass


@pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)
def test_linprog_is_asked(question, monkeypatch):
    def refuse(*_, **__):
        raise Asked

    assert question()
    monkeypatch.setattr(scipy.optimize, "linprog", refuse)
    with pytest.raises(Asked):
        question()


@pytest.mark.parametrize("lie", ["infeasible", "any point"])
@pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)
def test_a_wrong_proposal_changes_no_answer(question, lie, monkeypatch):
    honest, rng = scipy.optimize.linprog, np.random.default_rng(0)

    def lying(*arguments, **options):
        found = honest(*arguments, **options)
        if lie == "infeasible":
            found.status = 2
        elif found.status == 0:
            for array in (found.x, found.slack, found.ineqlin.marginals):
                array[:] = rng.integers(-1, 2, len(array))
        return found

    monkeypatch.setattr(scipy.optimize, "linprog", lying)
    assert question()


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from([None, (-1, 2), (None, 3), (None, None)]))
def test_every_field_agrees_with_scipy(seed, bounds):
    rng = np.random.default_rng(seed)
    shapes = {"c": 3, "A_ub": (4, 3), "b_ub": 4, "A_eq": (1, 3), "b_eq": 1}
    program = {name: rng.standard_normal(shape) for name, shape in shapes.items()}
    program |= {"bounds": bounds, "options": {"presolve": False}}
    ours, theirs = xn.lp.linprog(**program), scipy.optimize.linprog(**program)
    assert (ours.status, ours.success) == (theirs.status, theirs.success)
    pairs = [(ours[name], theirs[name]) for name in ("x", "fun", "slack", "con")]
    for part in ("ineqlin", "eqlin", "lower", "upper"):
        pairs += [(ours[part][name], theirs[part][name]) for name in ("residual", "marginals")]
    for exact, rough in pairs:
        assert exact is None if rough is None else np.allclose(np.float64(exact), rough, atol=1e-6)
    assert repr(ours)


@pytest.mark.parametrize(
    "change",
    [
        {"c": [[-1], [-2]]},
        {"b_ub": 1},
        {"b_ub": np.array([[1]])},
        {"A_ub": scipy.sparse.csr_array([[3, 3]])},
        {"bounds": None},
        {"bounds": []},
        {"bounds": [[0], [np.inf]]},
        {"bounds": np.array([[0, np.nan], [0, np.inf]])},
        {"method": "highs-ipm", "integrality": [0, 0], "options": {"disp": False}},
    ],
)
def test_arguments_are_taken_as_scipy_takes_them(change):
    program = {"c": [-1, -2], "A_ub": [[3, 3]], "b_ub": [1]} | change
    assert list(xn.lp.linprog(**program).x) == [0, Fraction(1, 3)]
    assert np.allclose(scipy.optimize.linprog(**program).x, [0, 1 / 3])


def test_a_time_limit_is_a_status_and_integers_are_refused():
    assert xn.lp.linprog([-1], [[1]], [1], options={"time_limit": 0}).status == 1
    with pytest.raises(xn.Unsupported, match="integer"):
        xn.lp.linprog([-1], [[2]], [1], integrality=1)


def test_it_is_right_where_scipy_drops_a_coefficient():
    assert xn.lp.linprog([-1], [[1e-10]], [1]).fun == -(10**10)
