"""The error along one weight, and its local minima, against plain evaluation."""

import pickle
from fractions import Fraction
from fractions import Fraction as F

import pytest
import sympy
from flint import ctx
from hypothesis import assume, given, settings

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.learning.smooth_minima import ErrorJets, enclosed_minima
from exactnn.learning.targets import targets_of
from exactnn.network.weight import find_weight
from tests.learning.smooth import MIXED, SMOOTH, holds, precise_error
from tests.network.reference import some_points
from tests.synthesis.test_unknown_weight import SEEDS, probes, some_unknown

parse = xn.Network.from_expression


def some_rows(unknown, seed):
    points = some_points(unknown.network.input_count, 3, seed)
    return [(*point, target) for point, target in zip(points, (F(1, 3), F(3, 4), -1))]


@pytest.mark.parametrize("between", [None, (-2, "1/2"), (0, 0)])
@settings(max_examples=15)
@given(SEEDS)
def test_the_function_and_its_minima_are_exact(between, seed):
    unknown, with_value = some_unknown(seed, outputs=1)
    rows, step = some_rows(unknown, seed), F(1, 10**200)
    curve = xn.error_curve(unknown, rows, between=between)
    places = [one.where for one in (*curve.function.pieces, *curve.minima)]
    for value in filter(curve.between.__contains__, probes(places)):
        near = [w for w in (value, value - step, value + step) if w in curve.between]
        errors = [precise_error(with_value(w), rows) for w in near]
        assert curve.function(value) == errors[0] >= curve.least.low
        levels = [one.error.low for one in curve.minima if value in one.where]
        assert levels == ([errors[0]] if errors[0] == min(errors) else [])


def test_an_infimum_need_not_be_attained():
    net = parse("h = relu(x); y = h + 2*step(h <= 1) - 1; y")
    curve = xn.error_curve(net, [(0, 0)], "bias->h", (0, 2))
    assert curve.least.low == 0 and [one.error.low for one in curve.minima] == [1]
    assert "never attained" in str(curve)


def test_plateaus_and_shelves_are_told_apart():
    curve = xn.error_curve(xn.puzzles.xor(), xn.puzzles.xor_table(), "x->xor")
    found = [(str(one.where), one.error.low, one.shelf) for one in curve.minima]
    assert found == [("(-inf, 1/4)", 1, True), ("(1/4, 3/4]", 0, False), ("(3/4, inf)", 1, True)]
    assert [set(errors) for _, errors in curve.samples(0, 1)] == [{1}, {0}, {1}]
    assert pickle.loads(pickle.dumps(curve)).to_json() == curve.to_json()


@pytest.mark.parametrize("kinds", [SMOOTH, MIXED, [*SMOOTH, "step>"]])
@settings(max_examples=12)
@given(SEEDS)
def test_every_dip_on_a_grid_holds_an_enclosed_minimum(kinds, seed):
    unknown, with_value = some_unknown(seed, outputs=1, kinds=kinds)
    assume(unknown.network.is_smooth)
    rows, grid = some_rows(unknown, seed), [F(k, 4) for k in range(-12, 13)]
    curve = xn.error_curve(unknown, rows, between=(-3, 3), places=8)
    errors = [precise_error(with_value(w), rows) for w in grid]
    places = [*(one.where for one in curve.minima), *curve.undecided]
    for k, here in enumerate(errors):
        low, high = max(k - 1, 0), min(k + 1, len(grid) - 1)
        if here == min(errors[low : high + 1]):
            assert any(grid[low] <= one.high and one.low <= grid[high] for one in places)
    assert curve.least.low <= min(errors) + F(1, 10**90)
    for one in (one for one in curve.minima if one.alone):
        middle, step = (one.where.low + one.where.high) / 2, F(1, 10**6)
        near = [w for w in (middle, middle - step, middle + step) if w in curve.between]
        here, *beside = (precise_error(with_value(w), rows) for w in near)
        assert here < min(beside) and holds(one.error, here, F(1, 10**6))


def test_a_weight_that_no_output_depends_on_is_called_so():
    net = parse("h = x + 1; relu(x)")
    assert "no output depends on" in str(xn.error_curve(net, "01", "x->h"))
    assert "no output depends on" in str(xn.unknown_weight(net, "x->h").solve("01"))


def test_a_smooth_minimum_is_where_sympy_puts_it():
    curve = xn.error_curve(parse("y = sigmoid(x); y"), [(1, "3/4")], "x->y", places=30)
    w, (minimum,) = sympy.Symbol("w"), curve.minima
    assert curve.to_sympy() == (1 / (1 + sympy.exp(-w)) - F(3, 4)) ** 2
    assert minimum.where.low < sympy.log(3) < minimum.where.high <= minimum.where.low + F(3, 10**30)
    assert minimum.alone and not curve.undecided
    ((weights, errors),) = curve.samples(0, 2)
    assert errors[-1] == pytest.approx(float(curve.to_sympy().subs(w, weights[-1])))


def test_one_sigmoid_can_have_two_minima():
    rows = [(10, "0.9"), ("1/2", "0.9"), (10, "0.7")]
    curve = xn.error_curve(parse("y = sigmoid(x); y"), rows, "x->y")
    assert [one.alone for one in curve.minima] == [True, True] and not curve.undecided


def test_a_minimum_at_an_end_or_at_exactly_zero_is_found():
    net = parse("y = tanh(x); y")
    assert xn.error_curve(net, [(1, 1)], "x->y", (-200, 200)).minima[0].where == xn.Interval(
        200, 200
    )
    (minimum,) = xn.error_curve(net, [(1, 0)], "x->y").minima
    assert 0 in minimum.where and minimum.alone
    with pytest.raises(xn.LimitError, match="10,000"):
        xn.error_curve(net, [(1, 0)], "x->y", (0, "1e400"))


def test_an_error_that_is_constant_by_cancellation_ends_undecided_or_as_one_stretch():
    net, table = parse("h = tanh(x); y = sigmoid(h) + sigmoid(-h); y"), xn.Table.of([(1, 0)])
    weight, targets = find_weight(net, "x->h"), targets_of(net, table)
    with ctx.workprec(200):
        jets = ErrorJets(net, weight, table.inputs, targets, 200, Budget())
        (minimum,), _, _ = enclosed_minima(jets, Fraction(-10), Fraction(10), 12, Budget(), 100)
    assert minimum.where == xn.Interval(-10, 10) and not minimum.alone and 1 in minimum.error
