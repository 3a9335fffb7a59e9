"""Finding inputs, against brute force and z3."""

import random
from fractions import Fraction as F

import pytest
import z3

import exactnn as xn
from benchmarks.peers.weights_in_z3 import UNITS, verdict
from tests.network.reference import evaluate, random_network

read = xn.Network.from_expression
CONDITIONS = ["y0 == {}", "y0 > {}", "y0 <= {} and y1 < y0", "y0 < {} or not x1 <= y1"]


@pytest.mark.parametrize("seed", range(20))
def test_a_grid_agrees_with_brute_force(seed):
    net = random_network(seed, outputs=2)
    net = net.with_input_names([f"x{k + 1}" for k in range(net.input_count)])
    grid = xn.Grid([(-1, 1)] * net.input_count, step="1/2")
    level = evaluate(net, random.Random(seed).choice(grid.to_list()))[0]
    condition = CONDITIONS[seed % 4]

    def holds(point):
        y0, y1 = evaluate(net, point)
        return eval(condition.format("level"), {"x1": point[0], "y0": y0, "y1": y1, "level": level})

    expected = list(filter(holds, grid.to_list()))
    found = xn.solve(net, condition.format(level), grid, all=True)
    assert found.points == expected and found.point in (expected or [None])
    assert xn.check(found.certificate).holds != found.found


@pytest.mark.parametrize("seed", range(12))
def test_the_plane_agrees_with_z3(seed):
    rng = random.Random(seed)
    shape = "{}*relu({}*a + {}*b + {}) + {}*step({}*a + {}*b > {}) + abs({}*a + {}*b + {})"
    formula = shape.format(*(rng.choice([-2, -1, 1, 2]) for _ in range(11)))
    condition = rng.choice(["y0 < {}", "y0 <= {}", "y0 == {}"]).format(rng.randint(-2, 0))
    output = eval(formula, UNITS | {"a": z3.Real("a"), "b": z3.Real("b")})
    found = xn.solve(read(formula), condition)
    assert found.found == verdict(eval(condition, {"y0": output}))
    assert not found or eval(condition, {"y0": evaluate(read(formula), found.point)[0]})


def test_none_has_a_certificate():
    found = xn.solve(read("2*x - 2*y"), "y0 == 1", xn.Grid([(0, 9)] * 2), all=True)
    assert (found.found, found.points, found.status) == (False, [], "finished")
    assert xn.check(found.certificate).holds


def test_a_condition_may_use_the_networks_names():
    net = read("total = a + b; gap = abs(a - b); total, gap")
    assert xn.solve(net, "total == 1, gap == 0, y0 > a").point == (F(1, 2), F(1, 2))
    assert xn.solve(read("x, x"), "y1 == 2").point == (2,)


def test_all_needs_a_finite_domain():
    with pytest.raises(xn.InputError, match="only on a Grid"):
        xn.solve(read("x"), "y0 > 0", [(0, 1)], all=True)
    assert xn.solve(read("x"), "y0 > 0", xn.Points([2, -1, 1]), all=True).points == [(1,), (2,)]
