"""Every bound of the search holds, and a test fails once any of them is made slightly wrong.

The judges share no code with the bounds: exact evaluation at a point, and the proof checker.
"""

import inspect
import textwrap
from fractions import Fraction

import numpy as np
import pytest

import exactnn as xn
from benchmarks import workloads
from exactnn.circuit.lowering import lower
from exactnn.relaxation import backward, exact_program, intervals, structure
from exactnn.relaxation.system import Range, System
from exactnn.runtime.kernels import Kernel
from exactnn.search import relaxing
from exactnn.search.choice import search_for, using
from exactnn.search.descent import Descent
from exactnn.search.goal import Goal
from tests.search.methods import METHODS

read = xn.Network.from_expression
HAIR = Fraction(1, 10**30)


@pytest.fixture(autouse=True)
def uncompiled(monkeypatch):
    monkeypatch.setattr(Kernel, "mode", "python")


def floats(shape, seed=1):
    return xn.Network.from_layers(workloads.floats(shape, seed))


def ranges_hold_at_points(scale=1.0):
    """On a box of one point, only rounding makes a range loose."""
    for seed in range(8):
        layers = [(w * scale, b * scale) for w, b in workloads.floats((2, 4, 4, 1), seed)]
        net = xn.Network.from_layers(layers, floats="binary")
        point = [Fraction(seed - 3, 7), Fraction(1, 3)]
        problem = Goal.of_output(net, lower(net), (1,), xn.Box([(x, x) for x in point])).problem
        search, sums = search_for(problem), problem.system.sums_at(point)
        assert sums[len(problem.system) - 1] == net(point)[0]
        descent = search.descent()
        assert descent.start(search.whole())
        for variable, (low, high, _) in enumerate(descent.part_at(0).node.tolist()):
            assert Range.of_floats(low, high).holds(sums[variable])


def is_proved(method, net, domain, work):
    """The maximum is that of a walk or of every point, and the checker accepts its proof."""
    wanted = xn.maximize(net, domain).value
    with using(METHODS[method]) as ran:
        best = xn.maximize(net, domain, timeout=30)
        assert best.value == wanted
        xn.check(xn.certify(best, timeout=30))
    assert ran[work]


def bounds_hold_when_time_is_up():
    net, box = floats((3, 6, 6, 1)), xn.Box([(-1, 1)] * 3)
    problem = Goal.of_output(net, lower(net), (1,), box).problem
    with using(METHODS["gates"]):
        search = search_for(problem)
    descent, top = search.descent(), xn.maximize(net, box).value
    descent.cursor["floor"], descent.cursor["estimate"] = float(top) - 1e-3, np.inf
    descent.start(search.whole())
    for _ in range(3):
        descent.run(10**9, pauses=True)
        assert max((part.ceiling for part in descent.remaining()), default=-np.inf) >= top


def near_copies():
    layers = workloads.floats((2, 3, 3, 1), 4)
    moved = [(w.astype(float) + 2.0**-12, b) for w, b in layers]
    return xn.Network.from_layers(layers) - xn.Network.from_layers(moved, floats="binary")


SQUARE, CUBE = [(-1, 1)] * 2, [(-1, 1)] * 3
HAT = "relu(x/3 + 1) - 2*relu(x/3) + relu(x/3 - 1)"
TRIALS = {
    "points": ranges_hold_at_points,
    "tiny points": lambda: ranges_hold_at_points(np.float64(1e-200)),
    "ceilings": bounds_hold_when_time_is_up,
    "programs": lambda: is_proved("gates", floats((3, 6, 6, 1)), CUBE, "programs"),
    "halvings": lambda: is_proved("inputs", floats((3, 6, 6, 1)), CUBE, "halvings"),
    "ascents": lambda: is_proved("ascent", floats((3, 6, 6, 1)), CUBE, "ascents"),
    "exact": lambda: is_proved(
        "exact",
        read(f"{HAT} + {HAT.replace('x', 'y')} + abs(x - y)/9"),
        [(-5, 5)] * 2,
        "exact nodes",
    ),
    "grid": lambda: is_proved(
        "gates", xn.Network.random((3, 5, 4, 1), 2, integers=3), xn.Grid([(-4, 4)] * 3), "programs"
    ),
    "odd quantum": lambda: is_proved(
        "plain", read(f"{1 + HAIR}*(x - 2*relu(x - y))"), xn.Grid([(-3, 3)] * 2), "bounds"
    ),
    "function": lambda: is_proved(
        "gates", read(f"{HAT} + {HAT.replace('x', '(x - y/7)')} - y/9"), [(-5, 5)] * 2, "patterns"
    ),
    "maximum": lambda: is_proved(
        "gates", read("max(x, y, z) - max(x + z, y/3) - abs(x)/5"), CUBE, "patterns"
    ),
    "difference": lambda: is_proved("gates", near_copies(), SQUARE, "patterns"),
}


@pytest.mark.parametrize("name", TRIALS)
def test_every_bound_holds(name):
    TRIALS[name]()


MUTATIONS = [
    ("points", Descent.__init__, "(2 * count + 8) * ROUNDING", "0"),
    ("points", Range.floats, "else float_below(self.low)", "else float(self.low)"),
    ("tiny points", intervals.revise, "low - error, high + error", "low, high"),
    ("programs", intervals.revise, "low - error, high + error", "low, high"),
    ("programs", backward.back_substitute, "bound + error", "bound"),
    ("programs", backward._bounded_term, "larger(off * lows, on * highs), 0.0", "on * highs, 0.0"),
    ("halvings", backward.conclude, "room * SLACK", "room * 0.99"),
    ("ascents", relaxing._by_trials, "if bounds[lane] < 0 and", "if bounds[lane] < before and"),
    ("ceilings", relaxing._lower_ceiling, "(lows + room +", "(lows - room +"),
    ("grid", intervals._share_room, "- room / weight", "- room / weight / 2"),
    ("grid", intervals.multiple_above, "np.ceil(count - 16", "np.ceil(count + 0.01 - 16"),
    ("odd quantum", System.graph.func, "if is_misleading", "if False"),
    ("function", intervals._image_and_preimage, "min(ends) - error", "min(ends) + 0.1"),
    ("function", intervals._image_and_preimage, "LOW] - error - value", "LOW] + 0.01 - value"),
    ("function", structure._image, "max(values)", "max(values) - Fraction(1, 100)"),
    (
        "maximum",
        intervals._revise_pattern,
        "max(low, node[second, LOW])",
        "max(low, node[second, HIGH])",
    ),
    ("difference", intervals._revise_pattern, "min(low, 0.0), max(high, 0.0)", "low, high"),
    ("exact", exact_program._hull_lines, "-low * high)", "0)"),
]


@pytest.mark.parametrize(("trial", "function", "old", "new"), MUTATIONS)
def test_a_wrong_bound_is_caught(trial, function, old, new, monkeypatch):
    source, made = textwrap.dedent(inspect.getsource(function)), {}
    assert source.count(old) == 1
    exec(source[source.index("def ") :].replace(old, new), function.__globals__, made)
    monkeypatch.setattr(function, "__code__", made[function.__name__].__code__)
    # A search that has discarded every point says that the domain is empty.
    with pytest.raises((AssertionError, xn.InvalidCertificate, xn.InputError)):
        TRIALS[trial]()


def test_a_range_is_rounded_outwards():
    for end in (Fraction(1, 3), Fraction(1, 10), Fraction(1, 10**400), 10**400):
        low, high = Range(end, end).floats()
        assert Range.of_floats(low, high).holds(end) and low < high


@pytest.mark.parametrize("method", ["gates", "exact"])
def test_a_function_that_bends_just_past_the_end_of_its_domain(method):
    net, domain = read("2*relu(2 - x - y) - relu(1/2 - x - y)"), [(None, 0)] * 2
    with using(METHODS[method]) as ran:
        best = xn.minimize(net, domain)
        xn.check(best.certificate)
    assert best.value == Fraction(7, 2) and ran["patterns"]


def test_a_function_whose_knots_are_past_the_floats():
    net = xn.Network.from_layers([([[1, 1], [-1, -1]], [0, 0]), ([[0, 1]], [0])])
    net = net + read("relu(x1 + x2) - relu(x1 + x2 - 1)")
    with using(METHODS["gates"]) as ran:
        assert xn.maximize(net, [("-1e308", "1e308")] * 2).value == 2 * 10**308
    assert ran["patterns"]
