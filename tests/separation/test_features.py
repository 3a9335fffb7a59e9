"""Features and kernels, against sympy, z3, scikit-learn's SVC and the kernel's own definition."""

import copy
import json
import pickle
from fractions import Fraction as F

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactnn as xn
from tests.separation.oracle import separable

XOR = [(0, 1), (1, 0)], [(0, 0), (1, 1)]
RING = [(-1, 0), (0, 2), (0, -2), (-2, 0)], [(1, 0), (0, 1), (0, -1)]
x1, x2 = sympy.symbols("x1 x2")
CALLS = {"relu": lambda x: sympy.Max(x, 0), "max": sympy.Max, "min": sympy.Min}


def parsed(text):
    return sympy.sympify(text, CALLS, rational=True)


def at(formula, point):
    return formula.subs(dict(zip((x1, x2), map(sympy.S, point))))


def test_the_textbook_support_vector_machine():
    best = xn.max_margin([(1, 1)], [(-1, 1), (0, -1)])
    assert (best.unit_weights, best.unit_bias) == ((1, F(1, 2)), F(-1, 2))
    assert best.multipliers == (F(5, 8), F(3, 8), F(1, 4))
    assert best.width == 4 / sympy.sqrt(5)
    assert "Multipliers: positive 0: 5/8; negative 0: 3/8, 1: 1/4." in str(best)


def test_the_textbook_kernel():
    best = xn.max_margin(*RING, kernel="poly:2")
    terms = zip(best.unit_weights, map(parsed, best.columns))
    found = sum(weight * term for weight, term in terms) + best.unit_bias
    assert found == (8 * x1**2 - 16 * x1 + 6 * x2**2 - 15) / 9
    assert best.margin_squared == F(27, 76)
    assert sum(map(len, best.support)) == sum(map(bool, best.multipliers)) == 5
    assert "27/76" in (said := xn.check(best.certificate).statement)
    assert "the kernel (1 + x.x')**2" in said


@pytest.mark.parametrize("bias", [True, False])
def test_xor_of_signs_has_the_multipliers_one_eighth(bias):
    best = xn.max_margin([(1, -1), (-1, 1)], [(1, 1), (-1, -1)], kernel="poly:2", bias=bias)
    assert best.multipliers == (F(1, 8),) * 4 and best.to_sympy() == -x1 * x2


def test_multipliers_follow_the_rows_of_a_table():
    pandas = pytest.importorskip("pandas")
    cells = {"a": [0, 9, 1, 5, -1], "b": [-1, 9, 1, 5, 1], "y": ["no", "-", "yes", "yes", "no"]}
    best = xn.max_margin(pandas.DataFrame(cells, index=[7, 3, 9, 1, 4]))
    assert best.multipliers == (F(1, 4), 0, F(5, 8), 0, F(3, 8))
    by_row = {"positive": {"9": "5/8"}, "negative": {"7": "1/4", "4": "3/8"}}
    assert best.to_json()["multipliers"] == by_row


def test_what_is_not_defined_is_none():
    for best in (xn.max_margin(*XOR), xn.max_margin([0], [0, 1], bias=False, fires=">")):
        assert best.multipliers is best.unit_weights is best.unit_bias is None
    other = xn.max_margin([(3, 0)], [(0, 0)], norm=1)
    assert other.multipliers is None and other.width == 3 and other.unit_bias == -1


numbers = st.sampled_from([-2, -1, 0, 1, 2, F(1, 2), F(-5, 3)])
sides = st.lists(st.tuples(numbers, numbers), min_size=1, max_size=5)


@settings(max_examples=120)
@given(sides, sides, st.integers(1, 3), st.sampled_from([0, 1, F(2, 3)]), st.booleans())
def test_the_multipliers_meet_the_conditions_of_karush_kuhn_and_tucker(on, off, power, c, bias):
    """They are enough for an optimum, and need only the kernel, not its monomials."""
    best = xn.max_margin(on, off, kernel=f"poly:{power}:{c}", bias=bias)
    xn.check(json.loads(json.dumps(best.certificate)))
    points, signs = on + off, [1] * len(on) + [-1] * len(off)
    gram = [[(c + p[0] * q[0] + p[1] * q[1]) ** power for q in points] for p in points]
    assert best.separable == separable(gram[: len(on)], gram[len(on) :], bias=bias)
    if best.separable:
        signed = [a * y for a, y in zip(best.multipliers, signs, strict=True)]
        assert min(best.multipliers) >= 0 and not (bias and sum(signed))
        for row, y, a in zip(gram, signs, signed):
            value = y * (np.dot(row, signed) + best.unit_bias)
            assert value == 1 if a else value >= 1
        assert sum(best.multipliers) == 1 / best.margin_squared


@pytest.mark.parametrize("size, degree", [(2, 3), (4, 2), (12, 2), (3, 1)])
def test_scikit_learn_finds_the_same_machine(size, degree):
    svm = pytest.importorskip("sklearn.svm")
    rng = np.random.default_rng(size)
    points = rng.uniform(-1, 1, (80, size))
    scores = (1 + points @ rng.uniform(-1, 1, (size, 4))) ** degree @ rng.standard_normal(4)
    scores -= np.median(scores)
    points, labels = (each[abs(scores) > 0.1] for each in (points, (scores > 0) * 1))
    machine = svm.SVC(C=1e9, kernel="poly", degree=degree, gamma=1, coef0=1, tol=1e-9)
    machine.fit(points, labels)
    table = xn.Table.of(points, labels)
    best = xn.max_margin(table, kernel=f"poly:{degree}")
    assert np.flatnonzero(best.multipliers).tolist() == sorted(machine.support_)
    ours = np.array(best.multipliers, float)[machine.support_]
    assert np.allclose(ours, abs(machine.dual_coef_[0]), rtol=1e-2)
    assert np.isclose(float(best.unit_bias), machine.intercept_[0], rtol=1e-2)
    assert xn.check(best.certificate, table).kind == "margin"


def _wider(parts):
    two = ["({} + {})", "({} - {})", "{}*{}", "max({}, {})", "min({}, {})"]
    one = ["({})**2", "({})**3", "({})**0", "(-{})", "({}/3)", "abs({})", "relu({})"]
    return st.builds(str.format, st.sampled_from(one + two), parts, parts)


formulas = st.recursive(st.sampled_from(["x1", "x2", "2", "0.5", "3e9"]), _wider, max_leaves=5)


@settings(max_examples=120, deadline=None)
@given(sides, sides, st.lists(formulas, min_size=1, max_size=3), st.sampled_from([2, 1, None]))
def test_features_are_what_sympy_makes_of_their_texts(on, off, texts, norm):
    ask = xn.separate if norm is None else lambda *a, **k: xn.max_margin(*a, norm, **k)
    cut, typed = ask(on, off, features=", ".join(texts)), list(map(parsed, texts))
    images = [[[F(str(at(f, p))) for f in typed] for p in side] for side in (on, off)]
    assert cut.separable == separable(*images)
    said = xn.proof(json.loads(json.dumps(cut.certificate)))
    named = parsed("[" + said.partition("the features (")[2].partition(").")[0] + "]")
    for listed in (named, list(map(parsed, cut.columns))):
        assert all(at(f, p) == at(g, p) for f, g in zip(listed, typed, strict=True) for p in on)
    if cut.separable:
        printed = parsed(str(cut).partition(": ")[2].partition(" is > 0")[0])
        for f in (cut.to_sympy(), printed):
            assert all(at(f, p) > 0 for p in on) and all(at(f, p) < 0 for p in off)
        assert norm is None or cut.margin_squared == ask(*images).margin_squared


def test_side_conditions_are_on_the_features():
    features = ["x1", "x2", "x1*x2"]
    assert xn.separate(*XOR, features=features, signs="++-")
    cut = xn.separate(*XOR, features=features, signs="??+")
    assert "the weight of x1*x2 is at least 0" in xn.check(cut.certificate).statement
    assert not pickle.loads(pickle.dumps(cut))


def test_features_name_the_columns_of_a_table():
    table = xn.Table.of([*XOR[0], *XOR[1]], [1, 1, 0, 0], columns=["Petal Width", "a*b"])
    cut = xn.separate(table, features="(petal_width - x2)**2")
    assert cut.columns == ("('Petal Width' - 'a*b')**2",)
    renamed = xn.Table.of([*XOR[1], *XOR[0]], [0, 0, 1, 1], columns=["u", "u"])
    assert "the features ((u[1] - u[2])**2)" in xn.check(cut.certificate, renamed).statement
    with pytest.raises(xn.InputError, match="not one of the columns"):
        xn.separate(*XOR, columns=["x0", "x1"], features="x1*x2")


def edited(result, **changes):
    data = copy.deepcopy(result.certificate) | changes
    return {key: value for key, value in data.items() if value is not None}


def test_a_proof_does_not_pass_for_other_features():
    none = xn.separate([-1, 1], [0], features="x1**3")
    cut = xn.separate([-1, 1], [0], features="x1**2")
    best = xn.max_margin(*RING, kernel="poly:2")
    monomials = xn.separate(*RING, features=list(best.columns)).certificate["features"]
    power = {"op": "power", "of": [0]}
    for wrong in (
        edited(none, features=cut.certificate["features"]),
        edited(cut, features=none.certificate["features"]),
        edited(cut, features=None),
        edited(cut, radius=["1"]),
        *(edited(cut, features=f) for f in ([], [1], ["x1"], [power], [power | {"exponent": -2}])),
        edited(cut, features=[{"op": "max", "of": []}]),
        edited(best, kernel={"degree": 2, "offset": "2"}),
        edited(best, kernel={"degree": 2, "offset": "-1"}),
        edited(best, kernel={"degree": 3, "offset": "1"}),
        edited(best, kernel=None, features=monomials),
        edited(best, features=monomials),
        edited(best, norm="1"),
    ):
        with pytest.raises(xn.InvalidCertificate):
            xn.check(wrong)


def test_the_checker_refuses_endless_features_at_once():
    cut, feature = xn.separate([2, 3], [0], features="x1"), 0
    for _ in range(4):
        feature = {"op": "power", "of": [feature], "exponent": 1000}
    kernel = edited(xn.separate([[1] * 9], [[0] * 9]), kernel={"degree": 999, "offset": "1"})
    for endless in (edited(cut, features=[feature]), kernel):
        with pytest.raises(xn.LimitError):
            xn.check(endless)


@pytest.mark.parametrize(
    "options, error, words",
    [
        ({"features": "x1, sin(x2)"}, xn.InputError, "column 5.*no function"),
        ({"features": "x1/x2"}, xn.InputError, "only by a number"),
        ({"features": "x1**-1"}, xn.InputError, "whole number"),
        ({"features": "2**x1"}, xn.InputError, "whole number"),
        ({"features": "x1, 1,5*x2"}, xn.InputError, "comma"),
        ({"features": ["x1", "z"]}, xn.InputError, r"features\[1\].*'z'"),
        ({"features": ""}, xn.InputError, "expected"),
        ({"features": [1]}, xn.InputError, "must be formulas"),
        ({"features": "x1", "kernel": "poly:2"}, xn.InputError, "only one"),
        ({"features": "x1", "radius": 1}, xn.Unsupported, "radius"),
        ({"kernel": "rbf"}, xn.InputError, "poly:DEGREE"),
        ({"kernel": "poly:2:-1"}, xn.InputError, "negative"),
        ({"kernel": "poly:2", "signs": "+"}, xn.Unsupported, "no signs"),
        ({"kernel": "poly:2", "norm": 1}, xn.Unsupported, "Euclidean"),
        ({"kernel": "poly:200"}, xn.LimitError, "10,000"),
        ({"features": "(((x1 + 9)**999)**999)**999"}, xn.LimitError, "digits"),
        ({"features": "abs(" * 99 + "x1" + ")" * 99}, xn.LimitError, "nested"),
    ],
)
def test_bad_features_are_explained(options, error, words):
    with pytest.raises(error, match=words):
        xn.max_margin(*XOR, **options)


def test_features_make_no_network_and_take_no_boxes():
    with pytest.raises(xn.Unsupported, match="to_sympy"):
        xn.separate(*XOR, kernel="poly:2").to_network()
    with pytest.raises(xn.Unsupported, match="boxes"):
        xn.separate([xn.Box([(0, 1)])], [xn.Box([(2, 3)])], features="x1**2")
