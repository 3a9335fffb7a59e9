"""Optima on plateaus and ridges, which must not be settled region by region."""

from fractions import Fraction

import numpy as np
import pytest
from exactnn.search.tail import capped

import exactnn as xn
from benchmarks import workloads
from exactnn.base.budget import Budget
from exactnn.cells.cells import Cells
from exactnn.cells.maximum import ArgmaxJob, MaximumJob
from exactnn.circuit.lowering import lower
from exactnn.runtime.jobs import Resources
from exactnn.search import choice, solving
from exactnn.search.goal import Goal
from exactnn.search.walking import objective_circuit

BOX = xn.Box([(-1, 1)] * 3)
LAYERS = workloads.floats((3, 32, 32, 32, 1), seed=3)
NET = xn.Network.from_layers(LAYERS)


def watched(monkeypatch, owner, name):
    """The arguments that a function gets from now on."""
    seen, method = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: seen.append(given) or method(*given))
    return seen


def ending_in(text):
    return xn.compose(xn.Network.from_expression(text), NET)


@pytest.mark.parametrize(
    ("end", "top"),
    [
        ("min(x, 1/2)", "1/2"),
        ("clip(x, 0, 1/3)", "1/3"),
        ("-abs(x - 1/3)", 0),
        ("step(x > 1/2)", 1),
    ],
)
def test_the_bound_of_the_last_gates_ends_the_search(end, top, compiled):
    net = ending_in(end)
    goal = capped(Goal.of_output(net, lower(net), (1,), BOX), solving.TAIL_GATES)
    assert goal.cap == Fraction(top)
    job = MaximumJob(objective_circuit(goal), BOX, Budget(), cap=goal.cap).run(Resources(workers=1))
    assert job.best.value == goal.cap and job.count < xn.count_regions(net, BOX)
    best = xn.maximize(net, BOX, workers=1)
    assert (best.status, best.value) == ("attained", Fraction(top))
    assert net(best.point) == (best.value,)
    assert xn.verify(net, xn.Property.always(f"y0 <= {top}", BOX)).holds
    assert not xn.verify(net, xn.Property.always(f"y0 < {top}", BOX)).holds


def test_a_bound_of_the_last_gates_that_is_not_reached_changes_nothing(compiled):
    top = xn.maximize(NET, BOX).value
    assert xn.maximize(ending_in("min(x, 100)"), BOX).value == top < 100


def test_a_plateau_where_a_whole_layer_is_off_needs_no_walk(compiled, monkeypatch):
    *first, (weights, bias), (last, _) = LAYERS
    inner = xn.Network.from_layers([*first, (weights, bias)])
    shifted = -np.array(inner([0, 0, 0]), dtype=np.float32) - np.float32(0.05) + bias
    net = xn.Network.from_layers([*first, (weights, shifted), (np.abs(last), ["1/3"])])
    monkeypatch.setattr(choice, "seconds_before_walking", lambda *_: np.inf)
    solved = watched(monkeypatch, Cells, "exact_generators")
    assert xn.minimize(net, BOX, workers=1).value == Fraction(1, 3)
    assert not solved


def test_a_distance_to_a_level_that_many_gates_cross_is_where_the_ball_touches_it(compiled):
    net = xn.Network.from_layers(workloads.floats((2, 64, 64, 1), seed=1))
    net, box = net - xn.Network.from_expression(f"{net([1, 1])[0]} + 0*x1 + 0*x2"), [(-1, 1)] * 2
    found = xn.class_distance(net, [-1, "-1/2"], box, workers=1)
    ball = xn.Box([(-1, found.value - 1), (-1, found.value - Fraction(1, 2))]) & xn.Box(box)
    assert xn.level_set(net, "==", 0, ball).dimension == 0


def test_a_best_point_that_all_regions_share_is_one_part(compiled):
    *first, (last, _) = [(w, 0 * b) for w, b in workloads.floats((2, 12, 12, 1), seed=3)]
    best = xn.maximize(xn.Network.from_layers([*first, (-np.abs(last), [0])]), [(-1, 1)] * 2)
    job = ArgmaxJob(lower(best.network), best.domain, Budget(), best.value, one=False)
    (part,) = job.run(Resources(workers=1)).parts
    assert part.vertices == ((0, 0),) and best.argmax == (part,)


def test_an_open_box_too_small_for_bounds_is_handed_to_the_walk(compiled, monkeypatch):
    monkeypatch.setattr(choice, "seconds_before_walking", lambda *_: 0.0)
    side = Fraction(1, 10**30)
    net = xn.Network.from_layers([(w, 0 * b) for w, b in workloads.floats((3, 20, 20, 1))])
    box = xn.Box([(-side, side)] * 3) & xn.Inequality([1, 0, 0], side, strict=True)
    walks = watched(monkeypatch, solving, "walk")
    assert xn.maximize(net, box).value == side * xn.maximize(net, BOX).value
    assert box in [region for _, region, *_ in walks]
