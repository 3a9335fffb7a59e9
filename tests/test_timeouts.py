"""Long loops look at the clock. Nothing here is timed: each look takes a millisecond."""

import math
from fractions import Fraction
from itertools import islice

import highspy
import numpy as np
import pytest

import exactnn as xn
from exactnn.base.budget import Budget, check_time
from exactnn.cells.cells import Cells
from exactnn.exact.linear import primes
from tests.cli.running import run

read = xn.Network.from_expression
RNG = np.random.default_rng(0)
POINTS = RNG.integers(-99, 100, (3000, 2))
NOISE = xn.Table.of(POINTS, RNG.integers(0, 2, len(POINTS)))
OTHERS = [xn.Network.random([2, 3, 1], seed) for seed in range(20)]
SMOOTH = read("h = tanh(x - y); sigmoid(h + x)")


def total(count):
    return read(" + ".join(f"x{k}" for k in range(count)))


def test_an_enforced_budget_reaches_just_its_own_block():
    with Budget(0).enforced():
        with Budget().enforced():
            check_time()
        with pytest.raises(xn.OutOfTime):
            check_time()
    check_time()


def test_the_vertices_of_a_large_cell_are_not_solved_for_a_slope(monkeypatch):
    monkeypatch.delattr(Cells, "_solve")
    net, cube = total(9), xn.Box([(-1, 1)] * 9)
    found = xn.lipschitz(net, cube)
    start, end = found.points
    assert start in cube and end in cube and found.value == 9
    assert net(end)[0] - net(start)[0] == 9 * max(abs(a - b) for a, b in zip(start, end))
    assert xn.to_piecewise(net, cube).subs({f"x{k}": 1 for k in range(9)}) == 9


def test_solving_the_vertices_of_a_cell_can_be_stopped(ticking):
    line = "regions", "--expr=a+b+c+d+e+f+g+h", "--box=-1:1", "--workers=1", "--timeout=0.2"
    assert (run(*line).status, run(*line, "--list").status) == (0, 3)


@pytest.mark.parametrize(
    "call",
    [
        lambda t: xn.span(xn.Network.random([2, 3, 1], 99), OTHERS, timeout=t / 2),
        lambda t: xn.enclose(SMOOTH, [1, 2], timeout=t / 100),
        lambda t: xn.unknown_weight(xn.constructions.tent(8), "bias->h1_1").output([0], timeout=t),
        lambda t: xn.error_curve(read("h = relu(x + y); h"), NOISE, "x->h", timeout=t),
        lambda t: xn.gradient(read("relu(x + y)"), NOISE, timeout=t / 10),
    ],
)
def test_a_call_with_few_large_steps_looks_within_them(call, ticking):
    with pytest.raises(xn.OutOfTime):
        call(0.1)


def test_highs_is_given_the_time_that_is_left(ticking, monkeypatch):
    limits, solve = [], highspy.Highs.run

    def watched(program):
        limits.append(program.getOptions().time_limit)
        return solve(program)

    monkeypatch.setattr(highspy.Highs, "run", watched)
    xn.fewest_to_drop(xn.Table.of(RNG.integers(0, 9, (16, 3)), [0, 1] * 8), timeout=100)
    assert limits and max(limits) < 200


def test_an_unlucky_prime_changes_no_span():
    hidden = math.prod(islice(primes(), 3))
    others = [read(f"x + {hidden}*relu(x)"), read("x")]
    share = Fraction(1, hidden)
    assert xn.span(read("relu(x)"), others).coefficients == (share, -share)
    apart = read(f"x + {hidden}*abs(x - 1)")
    witness = xn.span(apart, others).witness
    totals = [sum(w * net(point)[0] for w, point, _ in witness) for net in (*others, apart)]
    assert totals[:2] == [0, 0] and totals[2] > 0


def test_geometry_heeds_an_enforced_budget():
    rows = RNG.integers(-9, 10, (40, 12))
    with Budget(0).enforced():
        with pytest.raises(xn.OutOfTime):
            xn.Polyhedron.from_vertices(rows[:, :3])
        with pytest.raises(xn.OutOfTime):
            assert xn.Polyhedron.from_matrices(rows, [-1] * 40).is_empty
