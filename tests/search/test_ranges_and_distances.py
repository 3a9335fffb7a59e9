import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

import exactnn as xn
from benchmarks import workloads


def test_ranges_keep_open_and_closed_ends_apart():
    net = xn.Network.from_expression("a = abs(x); b = x*1 - step(x >= 1); c = -relu(y); a, b, c")
    found = pickle.loads(pickle.dumps(xn.output_ranges(net, [(0, 1), (None, None)])))
    assert str(found).splitlines() == [
        "a ranges over [0, 1]",
        "b ranges over [0, 1)",
        "c ranges over (-inf, 0]",
    ]
    assert found.is_exact and (found[2].low, found[2].high) == (-math.inf, 0)


def test_ranges_out_of_time_still_hold_every_value(compiled):
    net, box = xn.Network.from_layers(workloads.floats((9, 8, 8, 2))), [(-1, 1)] * 9
    for late, exact in zip(xn.output_ranges(net, box, timeout=0), xn.output_ranges(net, box)):
        assert not late.is_exact and "out of time" in str(late)
        assert -math.inf < late.low <= exact.low < exact.high <= late.high < math.inf


@pytest.mark.parametrize("inputs", [3, 30])
def test_the_distance_to_a_plane_is_by_the_dual_norm(inputs, compiled):
    weights = np.arange(1, inputs + 1) * (-1) ** np.arange(inputs)
    net = xn.Network.from_layers([([weights], [50]), ([[1]], [-43])])
    for norm, dual in ((1, inputs), ("inf", inputs * (inputs + 1) // 2)):
        found = xn.class_distance(net, [0] * inputs, norm=norm)
        assert (found.value, found.label, found.rival) == (Fraction(7, dual), 1, 0)
        assert net(found.point) == (0,)


def test_the_ball_is_robust_just_inside_the_distance(compiled):
    net, centre = xn.Network.from_layers(workloads.floats((10, 12, 12, 3))), [0] * 10
    found = xn.class_distance(net, centre)
    for radius, holds in ((found.value, False), (found.value - Fraction(1, 10**30), True)):
        claim = xn.Property.robust(centre, radius, found.label, classes=3)
        assert xn.verify(net, claim).holds is holds
    late = xn.class_distance(net, centre, timeout=0)
    assert late.status == "timeout" and late.bounds[0] <= found.value <= late.bounds[1]


def test_choices_of_class():
    net = xn.Network.from_expression("1, x, -2*x - 5")
    assert xn.class_distance(net, [0]).point == (1,)
    assert xn.class_distance(net, [0], rival=2).point == (-3,)
    assert xn.class_distance(net, [0], label=1).value == xn.class_distance(net, [1]).value == 0
    assert xn.class_distance(net, [0], lowest=True).value == Fraction(5, 3)
    assert xn.class_distance(net, [0], [(-1, 0)]).bounds == (math.inf, math.inf)
    assert xn.class_distance(net, [0], [(-(10**9), -(10**8))]).value == 10**8
    jump = xn.class_distance(xn.Network.from_expression("1, 2*step(x > 3)"), [0])
    assert (jump.status, jump.value, jump.rival) == ("approached", 3, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"norm": 3}, "norm"),
        ({"label": 2}, "class from 0 to 1"),
        ({"rival": 0}, "its own rival"),
        ({"domain": [(0, 1)] * 2}, "2 coordinates"),
    ],
)
def test_bad_questions_are_refused(options, message):
    with pytest.raises(xn.InputError, match=message):
        xn.class_distance(xn.Network.from_expression("1, x"), [0], **options)
