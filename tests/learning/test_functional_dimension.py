"""Jacobians against difference quotients, which are exact here, and their largest rank."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import exactnn as xn
from exactnn.learning import dimension
from exactnn.network.weight import value_of, weights_of, with_weight

read = xn.Network.from_expression
STEP = Fraction(1, 10**12)
NETWORKS = [
    xn.Network.random([2, 3, 3, 2], 1),
    xn.Network.random([2, 4, 2, 1], 2, activation="abs"),
    read(
        "a = max(x, y/2, 1); b = clip(a - y, -1, 2); c = step(x > y) + leaky_relu(b, 1/3); c, b, x"
    ),
    read("a = relu(x - y); min(a + 1, 2*x) - a + sign(a >= 1)"),
]


@pytest.mark.parametrize("net", NETWORKS)
def test_each_column_is_a_difference_quotient(net):
    points = np.random.default_rng(0).integers(-300, 300, (6, 2)) * Fraction(1, 101)
    found, before = xn.jacobian(net, points), np.ravel(net.evaluate(points))
    assert not found.kinks and len(found.weights) == len(found.matrix[0])
    for weight, column in zip(weights_of(net), zip(*found.matrix), strict=True):
        moved = with_weight(net, weight, value_of(net, weight) + STEP)
        assert (
            column
            == found[weight.name]
            == tuple((np.ravel(moved.evaluate(points)) - before) / STEP)
        )


def test_kinks_thresholds_and_no_points():
    net = read("h = relu(x - 1); y = 3*h; y")
    found = xn.jacobian(net, [2, 1])
    assert found.kinks == ((1, "h"),) and found["threshold->h"] == (-3, 0)
    assert "h is on a kink" in str(found) and found.to_json()["matrix"][0] == ["6", "3", "1", "1"]
    assert xn.jacobian(net, []).rank == 0
    with pytest.raises(xn.InputError, match="no connection"):
        found["x->y"]


@pytest.mark.parametrize(
    ("shape", "wanted"), [((2, 3, 1), 10), ((2, 3, 3, 1), 10), ((2, 5, 5, 1), 41)]
)
def test_known_dimensions(shape, wanted):
    assert xn.functional_dimension(xn.Network.random(shape, seed=0)) == wanted


@pytest.mark.parametrize(
    "net", NETWORKS[2:] + [xn.Network.random([2, 3, 2, 1], k, integers=2) for k in (0, 1, 2, 3, 5)]
)
@pytest.mark.parametrize("is_flat", [False, True])
def test_it_is_the_rank_on_a_fine_grid(net, is_flat):
    """The offsets keep the points off every wall."""
    axes = [[Fraction(k, 5) + Fraction(1, p) for k in range(-10, 10)] for p in (101, 103)]
    if is_flat:
        axes = [[Fraction(k, 50) + Fraction(1, 101) for k in range(-100, 100)], axes[1][12:13]]
    found = xn.jacobian(net, list(product(*axes)))
    rows = np.array(found.matrix, object).reshape(-1, net.output_count, len(found.weights))
    smooth = np.delete(rows, [point for point, _ in found.kinks], axis=0)
    wanted = np.linalg.matrix_rank(smooth.reshape(-1, len(found.weights)).astype(float))
    assert xn.functional_dimension(net, [(axis[0], axis[-1]) for axis in axes]) == wanted


def test_a_region_that_no_sample_finds_counts():
    net = read("relu(x - 1000) + relu(x - 1000 - 1e-30)")
    assert xn.functional_dimension(net) == 5 and xn.functional_dimension(net, [(0, 999)]) == 1


def test_a_unit_on_a_kink_spoils_just_the_points_where_it_is_felt():
    layers = [([[1], [0]], [0, 0]), ([[1, 0]], [-1]), ([[1]], [0])]
    assert xn.functional_dimension(xn.Network.from_layers(layers)) == 1
    with pytest.raises(xn.Unsupported, match="nowhere smooth"):
        xn.functional_dimension(xn.Network.from_layers(layers), [(2, 3)])


def test_many_inputs_need_no_regions_if_only_scaling_is_redundant():
    assert xn.functional_dimension(xn.Network.random([30, 12, 1]), timeout=60) == 31 * 12 + 1


def test_an_unlucky_prime_changes_nothing(monkeypatch):
    monkeypatch.setattr(dimension, "primes", lambda: iter([3, 2**61 - 1]))
    assert xn.functional_dimension(read("relu(x) + 3*relu(x - 3)")) == 5


def test_refusals_and_nothing_to_count():
    assert xn.functional_dimension(read("relu(x)"), [(1, 0)]) == 0
    with pytest.raises(xn.Unsupported, match="tanh"):
        xn.functional_dimension(read("tanh(x)"))
    with pytest.raises(xn.LimitError, match="weights"):
        xn.functional_dimension(xn.Network.random([50, 50, 1]))
    with pytest.raises(xn.LimitError, match="entries"):
        xn.jacobian(xn.Network.random([100, 100, 1]), np.zeros((1000, 100)))
    with pytest.raises(xn.OutOfTime):
        xn.functional_dimension(NETWORKS[0], timeout=0)
