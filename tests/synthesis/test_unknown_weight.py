"""One weight left unknown, against plain evaluation on and beside every breakpoint."""

import random
from fractions import Fraction as F
from itertools import pairwise

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactnn as xn
from exactnn.network.weight import weights_of
from tests.network.reference import SMALL, WIDE, evaluate, random_network, some_points

parse = xn.Network.from_expression
SEEDS = st.integers(0, 10**6)


def some_unknown(seed, **options):
    """A random network's unknown weight, and that network with a value put in by its JSON."""
    net = random_network(seed, **options)
    weight = random.Random(seed).choice(list(weights_of(net)))

    def with_value(value):
        data = net.to_json()
        layer, own = data["layers"][weight.layer], net.layers[weight.layer]
        layer.pop("sources", None)
        layer["weights"] = [{str(v): w for v, w in row.items()} for row in own.rows()]
        if weight.source is None:
            layer["bias"][weight.row] = value
        else:
            layer["weights"][weight.row][str(weight.source)] = value
        return xn.Network.from_json(data)

    return xn.unknown_weight(net, weight.name), with_value


def probes(intervals):
    ends = sorted({F(-3), F(0), F(3), *(end for one in intervals for end in one[:2])} - {None})
    near = [end + step for end in ends for step in (0, F(1, 10**80), -F(1, 10**80))]
    return [*near, *((a + b) / 2 for a, b in pairwise(ends)), ends[0] - 10**9, ends[-1] + 10**9]


@pytest.mark.parametrize("numbers", [SMALL, WIDE])
@given(SEEDS)
def test_the_output_is_right_for_every_value(numbers, seed):
    unknown, with_value = some_unknown(seed, numbers=numbers)
    (point,) = some_points(unknown.network.input_count, 1, seed)
    functions = unknown.output(point)
    for value in probes(piece.where for one in functions for piece in one.pieces):
        assert tuple(one(value) for one in functions) == evaluate(with_value(value), point)
    assert evaluate(unknown.at(F(5, 7)), point) == evaluate(with_value(F(5, 7)), point)


@pytest.mark.parametrize("demand", ["equal", "level", "largest"])
@given(SEEDS)
def test_just_the_values_in_the_set_meet_the_table(demand, seed):
    unknown, with_value = some_unknown(seed, outputs=3 if demand == "largest" else 1)
    points = some_points(unknown.network.input_count, 3, seed)
    outputs = [evaluate(with_value(F(1, 2)), point) for point in points]
    read = {"equal": max, "level": lambda y: int(y[0] > 0), "largest": lambda y: y.index(max(y))}
    table = xn.Table.of(points, list(map(read[demand], outputs)))
    found = unknown.solve(table, 0 if demand == "level" else None)
    for value in probes(found.intervals):
        net = with_value(value)
        check = xn.implements(net, table, 0) if demand == "level" else xn.implements(net, table)
        assert (value in found) == check.holds
    assert demand == "largest" or "1/2" in found


@pytest.mark.parametrize(("fires", "expected"), [(">", "[1, 2)"), (">=", "(1, 2]")])
def test_ends_are_open_or_closed_as_the_unit_fires(fires, expected):
    net = parse(f"h = step(x + y {fires} 0); z = step(x + y - 2*h > 1/2); z")
    assert list(map(str, xn.unknown_weight(net, "threshold->h").solve("0110").intervals)) == [
        expected
    ]


def test_a_set_may_be_points_or_empty_or_everything():
    unknown = xn.unknown_weight(parse("h = abs(x); 2*h"), ("x", "h"))
    assert unknown.solve([(1, 3)]).to_sympy() == sympy.FiniteSet(F(-3, 2), F(3, 2))
    assert not unknown.solve([(1, -3)])
    assert unknown.solve([(0, 0), (1, None)]).to_sympy() == sympy.Reals


def test_a_symbol_may_stand_in_the_layers():
    t = sympy.Symbol("t", real=True)
    unknown = xn.unknown_weight([([[1, 1]], [t])], thresholds=True, output_activation="step>")
    assert unknown.solve("0001").to_sympy() == sympy.Interval.Ropen(1, 2)
    assert unknown.to_sympy([1, 1]) == sympy.Heaviside(2 - t, 0)
    with pytest.raises(xn.Unsupported, match="not for 2"):
        xn.unknown_weight([([[t, t]], [0])])


def test_the_output_is_a_sympy_expression():
    w, x = sympy.symbols("w x")
    unknown = xn.unknown_weight(parse("h = tanh(x); y = sigmoid(2*h + 1); y"), "h:y")
    assert unknown.to_sympy() == 1 / (1 + sympy.exp(-w * sympy.tanh(x) - 1))
    (function,) = xn.unknown_weight(parse("h = step(x >= 1); h + x"), "x->h").output([2])
    assert function.to_sympy() == sympy.Piecewise((2, w < F(1, 2)), (3, True))


def test_a_missing_connection_may_be_the_unknown():
    net = parse("h = relu(x); y = 2*h; y")
    assert xn.unknown_weight(net, "x->y").solve([(-1, 1), (1, 1)]).intervals == (
        xn.Interval(-1, -1),
    )


def test_too_many_cells_are_refused(monkeypatch):
    monkeypatch.setattr("exactnn.synthesis.weight_line.MAX_CELLS", 1000)
    net = xn.constructions.tent(40) @ parse("h = relu(x); h")
    with pytest.raises(xn.LimitError, match="1,000 cells"):
        xn.unknown_weight(net, ("x", 1)).output([1])


@pytest.mark.parametrize(
    ("weight", "message"),
    [
        ("x", "SOURCE->UNIT"),
        (None, "SOURCE->UNIT"),
        ("q->h", "no value 'q'"),
        ("h->x", "x is an input"),
        ("m->h", "not in a layer before"),
        ("x->m", r"m\[0\] to m\[1\]"),
    ],
)
def test_a_bad_weight_is_named(weight, message):
    with pytest.raises(xn.InputError, match=message):
        xn.unknown_weight(parse("h = relu(x); m = max(h, 2*x); m"), weight)
