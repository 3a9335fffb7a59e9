"""Long loops look at the clock. Nothing here is timed: each look takes a millisecond."""

from fractions import Fraction

import highspy
import numpy as np
import pytest
import sympy

import exactnn as xn
from exactnn.base.budget import Budget, check_time
from exactnn.cells.cells import Cells
from exactnn.exact import lifting
from exactnn.learning import evaluated, floating, rules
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
        lambda t: xn.span(xn.Network.random([2, 3, 1], 99), OTHERS, timeout=t),
        lambda t: xn.enclose(SMOOTH, [1, 2], timeout=t / 100),
        lambda t: xn.unknown_weight(xn.constructions.tent(8), "bias->h1_1").output([0], timeout=t),
        lambda t: xn.error_curve(read("h = relu(x + y); h"), NOISE, "x->h", timeout=t),
        lambda t: xn.gradient(read("relu(x + y)"), NOISE, timeout=t / 10),
    ],
)
def test_a_call_with_few_large_steps_looks_within_them(call, ticking):
    with pytest.raises(xn.OutOfTime):
        call(0.1)


def test_a_pass_of_learning_is_given_up_midway(ticking, monkeypatch):
    monkeypatch.setattr(floating, "_VALUES_AT_ONCE", 0)
    descent = xn.backpropagate(NOISE, passes=2, timeout=0.07)
    assert (descent.status, descent.passes) == ("timeout", 0)
    assert descent.network.to_json() == xn.backpropagate(NOISE, passes=0).network.to_json()
    assert xn.learn("0110", hidden=200, timeout=0.1).passes == 0


def test_printing_a_run_keeps_its_timeout(ticking, monkeypatch):
    monkeypatch.setattr("exactnn.learning.learn.GRACE", 0)
    late = xn.learn([(k, k % 7, int(k > 30)) for k in range(60)], timeout=0)
    assert "Novikoff" not in str(late) and late.to_json()["mistake_bound"] is None
    assert late.mistake_bound > 0 and "Novikoff" in str(late)


def test_blocks_of_rows_change_no_number(monkeypatch):
    table, net = NOISE.take(range(100)), xn.Network.random([2, 3, 1])

    def numbers():
        exact = xn.gradient(net, table)
        errors = xn.learn(table, rule="delta", passes=1).errors
        return exact.error, exact.weights, exact.biases, exact.inputs, errors

    whole, smooth = numbers(), xn.gradient(SMOOTH, table).enclosure("x->h")
    descent = xn.backpropagate(table, passes=3, held_out=table)
    for module in (evaluated, floating):
        monkeypatch.setattr(module, "_VALUES_AT_ONCE", 0)
    monkeypatch.setattr(rules, "_WORDS_AT_ONCE", 0)
    assert numbers() == whole
    assert abs(xn.gradient(SMOOTH, table).enclosure("x->h").low - smooth.low) < Fraction(1, 10**19)
    again = xn.backpropagate(table, passes=3, held_out=table)
    assert again.errors == pytest.approx(descent.errors) == again.held_out_errors


def test_highs_is_given_the_time_that_is_left(ticking, monkeypatch):
    limits, solve = [], highspy.Highs.run

    def watched(program):
        limits.append(program.getOptions().time_limit)
        return solve(program)

    monkeypatch.setattr(highspy.Highs, "run", watched)
    xn.fewest_to_drop(xn.Table.of(RNG.integers(0, 9, (16, 3)), [0, 1] * 8), timeout=100)
    assert limits and max(limits) < 200


@pytest.mark.parametrize("size", [1, 2, 7])
def test_lifting_agrees_with_sympy(size):
    numbers = np.random.default_rng(size).integers(-(2**62), 2**62, (size, size + 1))
    matrix, right = numbers[:, 1:].astype(object) ** 3, numbers[:, 0].astype(object)
    found = lifting.lifted_solution(matrix, right, next(lifting.primes()), Budget())
    assert sympy.Matrix(matrix) * sympy.Matrix(found) == sympy.Matrix(right)


def test_an_unlucky_prime_changes_no_span(monkeypatch):
    monkeypatch.setattr("exactnn.piecewise.comparing.span.primes", lambda: sympy.primerange(999))
    others = [read("x + 210*relu(x)"), read("x")]
    assert xn.span(read("relu(x)"), others).coefficients == (Fraction(1, 210), Fraction(-1, 210))
    apart = read("x + 210*abs(x - 1)")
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
