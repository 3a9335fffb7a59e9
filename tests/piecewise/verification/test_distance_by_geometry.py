"""The distance to another class, against a grid and against values worked out by geometry."""

from fractions import Fraction as F
from itertools import product

import pytest
from hypothesis import given, settings

import exactnn as xn
from tests.network.reference import evaluate, networks

parse = xn.Network.from_expression
SIZES = {
    "inf": lambda d: max(map(abs, d)),
    1: lambda d: sum(map(abs, d)),
    2: lambda d: sum(x * x for x in d),
}


@pytest.mark.parametrize(("norm", "distance"), [("inf", F(5, 7)), (1, F(5, 4)), (2, 1)])
@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("5 - 3*x - 4*y", "attained"),
        ("3*x + 4*y - 5", "attained"),
        ("2*step(3*x + 4*y > 5) - 1", "approached"),
    ],
)
def test_the_distance_to_a_line_is_by_the_dual_norm(norm, distance, text, status):
    found = xn.class_distance(parse(text), [0, 0], norm=norm)
    assert (found.value, found.status) == (distance, status)


def test_the_nearest_point_in_the_two_norm_may_be_of_another_class_than_in_the_max_norm():
    net = parse("0*x, x + y - 2, x - 1.2")
    assert xn.class_distance(net, [0, 0]).rival == 1
    found = xn.class_distance(net, [0, 0], norm=2)
    assert (found.value, found.point, found.rival) == (F(36, 25), (F(6, 5), 0), 2)


def test_out_of_time_in_the_two_norm_the_max_norm_gives_both_bounds(monkeypatch):
    def late(*_):
        raise xn.OutOfTime

    monkeypatch.setattr("exactnn.piecewise.verification.distance._nearest_in_two_norm", late)
    found = xn.class_distance(parse("0*x, x + y - 2, x - 1.2"), [0, 0], norm=2)
    assert (found.status, found.bounds, found.point) == ("timeout", (1, 2), (1, 1))


@pytest.mark.parametrize("norm", SIZES)
@settings(max_examples=20)
@given(networks(inputs=2))
def test_no_point_of_a_grid_flips_sooner(norm, net):
    origin = (F(1, 3), F(-1, 5))

    kinds = [None, None, *(unit.kind for layer in net.layers for unit in layer.activations)]
    level = F(1, 2) if kinds[net.outputs[0]] == "step" else 0

    def scores(point):
        return (level,) * (net.output_count == 1) + tuple(evaluate(net, point))

    start = scores(origin)
    own = start.index(max(start))

    def flips(point):
        y = scores(point)
        return sum(v >= y[own] for v in y) > 1

    found = xn.class_distance(net, origin, norm=norm)
    for change in product([F(k, 2) for k in range(-3, 4)], repeat=2):
        if SIZES[norm](change) < found.bounds[0]:
            assert not flips([x + d for x, d in zip(origin, change)])
    if found.point is not None:
        assert SIZES[norm]([x - c for x, c in zip(found.point, origin)]) == found.value
        assert flips(found.point) == (found.status == "attained")


@pytest.mark.parametrize("norm", SIZES)
def test_the_domain_may_hold_no_other_class(norm):
    found = xn.class_distance(parse("1 - abs(x)"), [0], [("-1/2", "1/2")], norm=norm)
    assert found.status == "unreachable"
