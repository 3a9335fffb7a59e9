"""The perceptron rule as courses state it, and the derivatives of an output."""

from fractions import Fraction as F

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactnn as xn
from tests.separation.oracle import separable

ROWS = xn.Table.of([(-1, -1, "+"), (1, 0, "-"), (-1, "3/2", "+")])
TAUGHT = {"rate": 1, "bias": False, "zero_is_mistake": True}
read = xn.Network.from_expression


def weights_after_updates(run):
    return [step.changes[0].weights for step in run.updates]


def test_the_exam_question():
    assert weights_after_updates(xn.learn(ROWS, **TAUGHT)) == [(-1, -1), (-2, F(1, 2))]
    assert weights_after_updates(xn.learn(ROWS.take([1, 2, 0]), **TAUGHT)) == [(-1, 0)]


pairs = st.tuples(st.integers(-2, 2), st.integers(-2, 2))


@settings(max_examples=150, deadline=None)
@given(
    st.lists(st.tuples(pairs, st.sampled_from([-1, 1])), min_size=1, max_size=5),
    pairs,
    st.booleans(),
    st.sampled_from(["step>", "sign>="]),
    st.booleans(),
)
def test_the_rule_is_that_of_the_textbook(rows, start, bias, unit, ties):
    table = xn.Table.of([x for x, _ in rows], ["+" if y > 0 else "-" for _, y in rows])
    options = {"rate": 1, "bias": bias, "zero_is_mistake": ties, "unit": unit, "passes": 8}
    run, w, b, expected = xn.learn(table, start, **options), np.array(start), 0, []

    def is_wrong(x, y):
        return y * (w @ x + b) < 0 or (w @ x + b == 0 and (ties or (y > 0) == (unit == "step>")))

    errors = [sum(is_wrong(*row) for row in rows)]
    for _ in range(run.passes):
        for x, y in rows:
            if is_wrong(x, y):
                w, b = w + y * np.array(x), b + y * bias
                expected.append((tuple(w), -b))
        errors.append(sum(is_wrong(*row) for row in rows))
    assert [step.changes[0][1:] for step in run.updates] == expected
    assert (list(run.errors), run.mistakes) == (errors, len(expected))
    assert run.mistake_bound is None or run.mistakes <= run.mistake_bound
    sides = [[x for x, y in rows if y == side] for side in (1, -1)]
    fires = None if ties else unit[4:]
    assert (run.obstacle is None) == separable(*sides, bias=bias, fires=fires)


def test_scikit_learn_ends_at_the_same_weights():
    models = pytest.importorskip("sklearn.linear_model")
    points = np.random.default_rng(0).integers(-2, 3, (6_000, 4))
    labels = (points @ [3, -1, 2, 1] > 0) * 1
    model = models.Perceptron(fit_intercept=False, shuffle=False, max_iter=4, tol=None)
    model.fit(points, labels, coef_init=[[1.0, 0, -2, 5]])
    run = xn.learn(
        xn.Table.of(points, labels), [1, 0, -2, 5], passes=4, stop_at_cycle=False, **TAUGHT
    )
    assert np.array_equal(run.network.layers[0].dense_weights().floats(), model.coef_)


def test_a_table_that_needs_a_bias_is_proved_to():
    run = xn.learn("0001", bias=False)
    assert "the threshold is 0" in xn.check(run.certificate).statement
    assert "try more passes" not in str(run)
    inverted = xn.Table.of([[0], [1]], [0, 1], positive=0)
    assert xn.learn(inverted, bias=False).obstacle is not None
    assert xn.learn(inverted, bias=False, unit="step>=", passes=0).obstacle is None


@pytest.mark.parametrize(
    "options, words",
    [
        ({"start": [1, 2, 3]}, "each of 2 inputs"),
        ({"start": [1, 2], "weight": 1}, "place of weight"),
        ({"start": [1, 2], "hidden": 2}, "no hidden units"),
        ({"bias": False, "threshold": 1}, "stays 0"),
        ({"bias": False, "start": read("step(x1 + x2 > 1)")}, "has a bias"),
        ({"zero_is_mistake": True, "hidden": 2}, "hidden units"),
        ({"zero_is_mistake": True, "rule": "delta"}, "perceptron"),
    ],
)
def test_options_that_do_not_go_together(options, words):
    with pytest.raises(xn.InputError, match=words):
        xn.learn("0001", **options)


@pytest.mark.parametrize("name", ["sigmoid", "tanh", "abs"])
def test_sympy_differentiates_an_output_alike(name):
    net = read(f"h = {name}(2*x - y + 1); u = 3*h + x; v = h - 2*y; u, v")
    x, y, w, b = symbols = sympy.symbols("x y w b", real=True)
    unit = {"sigmoid": lambda s: 1 / (1 + sympy.exp(-s)), "tanh": sympy.tanh, "abs": abs}[name]
    h = unit(w * x - y + b)
    output, at = 2 * (3 * h + x) - (h - 2 * y), dict(zip(symbols, (sympy.S("1/2"), 3, 2, 1)))
    found = xn.gradient(net, at={"y": 3, "x": "1/2"}, output=[2, -1], places=30)
    wanted = {"x": x, "y": y, "x->h": w, "bias->h": b}
    for key, exact in [(None, output), *((k, output.diff(s)) for k, s in wanted.items())]:
        exact, span = exact.subs(at), found.enclosure(key)
        assert span.low <= exact <= span.high and span.high - span.low <= F(2, 10**30)
        assert abs(sympy.N((found.value if key is None else found[key]) - exact, 50)) < 1e-40
    assert found.inputs == [found["x"], found["y"]] and found.error is None and not found.kinks


def test_a_kink_at_the_point_is_named():
    found = xn.gradient(read("h = relu(x); h"), at=0)
    assert found.kinks == ((0, "h"),) and "may have no derivative" in str(found)


def test_a_gradient_is_of_a_table_or_at_a_point():
    net = read("x + y")
    for options in ({}, {"table": "0110", "at": [0, 0]}, {"table": "0110", "output": 0}):
        with pytest.raises(xn.InputError, match="either"):
            xn.gradient(net, **options)
