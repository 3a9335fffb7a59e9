"""Enclosures of sigmoid and tanh units, and verdicts on tables."""

from fractions import Fraction as F

import pytest
from hypothesis import given

import exactnn as xn
from tests.learning.smooth import MIXED, holds, precise_outputs
from tests.network.reference import evaluate, networks, some_points

parse = xn.Network.from_expression

# With a = exp(-10^6) this is about a - a^2 > 0, which takes over a million bits to see.
TINY = "sigmoid(-1000000*x) - sigmoid(-2000000*x)"


@given(networks(kinds=MIXED))
def test_enclosures_are_narrow_and_hold_mpmaths_values(net):
    for point in some_points(net.input_count, 3):
        for span, value in zip(xn.enclose(net, point, 40).output, precise_outputs(net, point)):
            assert holds(span, value) and span.high - span.low <= F(2, 10**40)


@given(networks())
def test_piecewise_linear_values_are_exact(net):
    for point in some_points(net.input_count, 3):
        assert xn.enclose(net, point).output == tuple(
            xn.Interval(v, v) for v in evaluate(net, point)
        )


@given(networks(kinds=MIXED, outputs=1))
def test_verdicts_agree_with_mpmath(net):
    points, level = some_points(net.input_count), F(1, 7) + F(1, 10**30)
    above = [precise_outputs(net, point)[0] > level for point in points]
    table = xn.Table.of(points, [0, 1] * 3)
    found = xn.implements(net, table, level)
    assert [row.row for row in found.wrong] == [k for k in range(6) if above[k] != k % 2]
    assert not found.undecided


@pytest.mark.parametrize(
    ("test", "fires"),
    [
        ("sigmoid(x - 1) > 1/2", 0),
        ("sigmoid(x - 1) >= 1/2", 1),
        ("sigmoid(x/3) + sigmoid(-x/3) > 1", 0),
        ("2*sigmoid(2*x) - 1 >= tanh(x)", 1),
        ("tanh(tanh(x) + tanh(-x)) >= 0", 1),
        ("sigmoid(sigmoid(x*1e-90000) - 1/2) > 1/2", 1),
        ("sigmoid(1e400*x) >= 1", 0),
        ("sigmoid(-1e400*x) > 0", 1),
        ("tanh(x + 1e-300) > tanh(x)", 1),
    ],
)
def test_values_on_or_very_near_a_threshold_are_decided(test, fires):
    assert xn.enclose(parse(f"step({test})"), [1]).output == (xn.Interval(fires, fires),)


def test_what_cannot_be_decided_is_reported():
    assert xn.enclose(parse(f"step({TINY} > 0)"), [1]).output == (xn.Interval(0, 1),)
    assert xn.enclose(parse(f"relu({TINY})"), [1]).output[0].high <= F(1, 10**20)
    found = xn.implements(parse(TINY), "01", 0)
    with pytest.raises(xn.LimitError, match="undecided"):
        bool(found)
    assert not found.wrong and [row.row for row in found.undecided] == [1]
    assert "undecided" in str(found)


def test_implements_judges_smooth_outputs_by_their_middle():
    assert xn.implements(parse("sigmoid(x + y - 1)"), "0001")
    assert xn.implements(parse("tanh(x + y - 1/2)"), [(0, 0, "no"), (1, 0, "yes")])
    assert [row.row for row in xn.implements(parse("tanh(x + y - 1)"), "0111").wrong] == [1, 2]


def test_the_largest_output_is_the_class_and_a_tie_is_wrong():
    net = parse("sigmoid(-x), sigmoid(0*x), sigmoid(x - 1)")
    found = xn.implements(net, [(-1, 0), ("1/2", 1), (2, 2), (0, 0), (2, 1)])
    assert [row.row for row in found.wrong] == [3, 4]


def test_long_enclosures_print():
    assert len(str(xn.enclose(parse("tanh(x)"), [-1], 5000))) > 10_000
    with pytest.raises(xn.LimitError):
        xn.enclose(parse("tanh(x)"), [1], 10**9)


def test_work_on_linear_pieces_names_the_smooth_unit():
    unknown = xn.unknown_weight(parse("s = sigmoid(x); 2*s"), "x->s")
    for work in (lambda: unknown.solve("01"), lambda: xn.regions(unknown.network)):
        with pytest.raises(xn.Unsupported, match="s is a sigmoid"):
            work()


@given(networks(kinds=MIXED, outputs=1))
def test_the_output_of_a_wrong_row_is_enclosed(net):
    points = some_points(net.input_count, 2)
    found = xn.implements(net, xn.Table.of(points * 2, [0, 0, 1, 1]), F(1, 7) + F(1, 10**30))
    assert len(found.wrong) == 2
    for row in found.wrong:
        (given,), (value,) = row.output, precise_outputs(net, row.inputs)
        assert holds(given if isinstance(given, xn.Interval) else xn.Interval(given, given), value)


def test_a_tie_with_the_level_is_shown_exactly():
    found = xn.implements(parse("sigmoid(x/3 - 1/3)"), "01")
    assert [row.output for row in found.wrong] == [(F(1, 2),)]
