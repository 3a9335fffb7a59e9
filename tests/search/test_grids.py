"""Grids that are far too large to try point by point."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import exactnn as xn
from benchmarks import workloads
from exactnn.search import ties
from exactnn.search.choice import Method, using

pytestmark = pytest.mark.usefixtures("compiled")

SECRET, TEXT = b"open sesame 1234", xn.Grid([(32, 126)] * 16)


@pytest.mark.parametrize(
    ("lock", "rounds"),
    [(workloads.adding_lock, rounds) for rounds in (0, 2, 8, 48)] + [(workloads.xor_lock, 4)],
)
def test_a_lock_is_opened_and_has_one_key(lock, rounds):
    best = xn.maximize(xn.Network.from_layers(lock(SECRET, rounds)), TEXT, timeout=60)
    assert (best.value, bytes(map(int, best.point))) == (1, SECRET)
    assert [part.lows for part in best.all_points(timeout=60)] == [best.point]
    if rounds <= 8:
        assert xn.check(best.certificate, domain=TEXT).kind == "optimum"


@pytest.mark.parametrize(
    ("shape", "high", "value"),
    [  # By SCIP.
        ((30, 20, 20, 1), 1, 266),
        ((64, 20, 20, 1), 1, 727),
        ((8, 20, 20, 1), 255, 45625),
    ],
)
def test_known_maxima(shape, high, value):
    net, grid = (
        xn.Network.from_layers(workloads.integers(shape, 2)),
        xn.Grid([(0, high)] * shape[0]),
    )
    best = xn.maximize(net, grid)
    assert best.value == value == net(best.point)[0] and best.point in grid


def test_the_few_points_of_a_simplex_in_a_large_box():
    net = xn.Network.from_layers(workloads.floats((12, 12, 12, 1)))
    grid = xn.Grid(xn.Box([(0, 3)] * 12) & xn.Inequality([-1] * 12, 3))
    ways = itertools.combinations_with_replacement(range(13), 3)
    points = [np.bincount(way, minlength=13)[:12].tolist() for way in ways]
    with using(Method()) as ran:
        assert xn.maximize(net, grid).value == max(net(point)[0] for point in points)
    assert len(points) == 455 and not ran["enumerations"]


def test_comparisons_and_ranges_see_only_the_grid():
    read, grid = xn.Network.from_expression, xn.Grid([(-(10**9), 10**9)] * 2)
    ramp, step = read("clip(x - y, 0, 1)"), read("step(x > y)")
    assert xn.check(xn.certify(xn.equivalent(ramp, step, grid, timeout=30), timeout=30)).holds
    assert not xn.equivalent(ramp, step, xn.Grid(grid.within, Fraction(1, 2)))
    (found,) = xn.output_ranges(read("abs(2*x - 4*y + 1)"), grid, timeout=30)
    assert (found.low, found.high) == (1, 6 * 10**9 + 1)


def test_a_polyhedron_with_no_point_of_the_grid():
    strip = xn.Polyhedron.from_matrices([[3, -3], [-3, 3]], [2, -1]) & xn.Box([(0, 10**9)] * 2)
    with pytest.raises(xn.InputError, match="empty"):
        xn.maximize(xn.Network.from_expression("x + y"), xn.Grid(strip), timeout=30)


def test_a_search_of_a_grid_keeps_a_checkpoint(tmp_path):
    net, grid = (
        xn.Network.from_layers(workloads.integers((8, 20, 20, 1), 2)),
        xn.Grid([(0, 255)] * 8),
    )
    assert xn.maximize(net, grid, checkpoint=tmp_path / "kept", timeout=0).status == "timeout"
    assert xn.maximize(net, grid, checkpoint=tmp_path / "kept").value == 45625


def test_too_many_best_points_are_refused(monkeypatch):
    monkeypatch.setattr(ties, "MAX_FOUND_POINTS", 1000)
    best = xn.maximize(xn.Network.from_expression("min(x, 1) + 0*y"), xn.Grid([(0, 10**9)] * 2))
    with pytest.raises(xn.LimitError, match="past the limit of 1,000"):
        best.all_points(timeout=60)


def test_a_peak_between_two_points_of_a_vast_grid():
    grid = xn.Grid([(0, 2 * 10**9)], step="1/10")
    for k in range(40):
        below = Fraction(12345678900 + 7919 * k, 10)
        net = xn.Network.from_expression(f"min(x, {2 * below + Fraction(1, 10)} - x)")
        assert xn.maximize(net, grid, timeout=20).value == below
