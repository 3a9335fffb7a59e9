import itertools
import random
from unittest import mock

import pytest
from hypothesis import given

import exactnn as xn
from benchmarks import workloads
from exactnn.piecewise import verdicts
from exactnn.piecewise.shape import pruning
from tests.piecewise import oracle
from tests.piecewise.oracle import read


def redundant(rng, shape):
    """A plain network with many units that are stable on small boxes, or repeated."""
    layers = []
    for before, width in itertools.pairwise(shape):
        rows = [[rng.choice([-4, 0, 1, 5]), *rng.choices([-1, 0, 1, 2], k=before)]]
        while len(rows) < width:
            new = [rng.choice([-9, -1, 0, 1, 9]), *rng.choices([-1, 0, 1, 2], k=before)]
            factor = rng.choice([0, 0, 0, 0, 2, -1])
            rows.append([factor * entry for entry in rng.choice(rows)] if factor else new)
        layers.append(([row[1:] for row in rows], [row[0] for row in rows]))
    return xn.Network.from_layers(layers)


@pytest.mark.parametrize("seed", range(40))
def test_a_plain_network_stays_plain_and_equal_and_does_not_grow(seed):
    rng = random.Random(seed)
    net = redundant(rng, [2, *rng.choices([2, 4, 5], k=rng.randint(1, 3)), rng.randint(1, 2)])
    domain = xn.Box(rng.choices([(-1, 1), (0, 1), (0, None), (None, None), (1, 1)], k=2))
    smaller = xn.simplify(net, domain)
    assert smaller.is_plain and oracle.agree(net, smaller, domain)
    assert smaller.value_count <= net.value_count
    assert not xn.stable_units(smaller, domain).always_off or domain.dimension < 2
    assert oracle.agree(net, xn.simplify(net, domain, skips=True), domain)


@pytest.mark.parametrize("few_weights", [0, 10**9], ids=["arrays", "fractions"])
@given(case=oracle.cases())
def test_any_network_stays_equal_as_z3_has_it(few_weights, case):
    net, domain = case
    if not domain.is_empty:
        with mock.patch.object(pruning, "_FEW_WEIGHTS", few_weights):
            smaller = xn.simplify(net, domain, skips=True)
        assert oracle.agree(net, smaller, domain)


def test_dead_repeated_and_always_on_units_go():
    net = read("a = relu(x - y); b = relu(2x - 2y); c = |y - x|; d = relu(x - 9); "
               "e = relu(x + 1); f = a + b + c + d + e")  # fmt: skip
    assert xn.simplify(net, [(0, 1)] * 2) == read("a = relu(x - y); f = 5a + y + 1")
    steps = read("step(x > 0) + 2step(-3x >= 0) + sign(x > 0)")
    assert xn.simplify(steps).shape == (1, 1, 1)


@pytest.mark.parametrize("skips", [False, True])
def test_the_result_is_proved_equal_with_no_search_of_the_difference(skips):
    net, box = xn.Network.from_layers(workloads.floats((784, 25, 25, 10))), [("1/2", "13/25")] * 784
    smaller = xn.simplify(net, box, skips=skips)
    assert smaller.is_plain != skips and smaller.value_count < net.value_count - 10
    with mock.patch.object(verdicts, "find_point", side_effect=AssertionError):
        assert xn.equivalent(net, smaller, box)
        assert xn.dominates(smaller, net, box)


@pytest.mark.parametrize("seed", range(12))
def test_units_that_only_seem_stable_prove_nothing(seed):
    """The samples miss the corners, so many of these units seem stable on the wider box too."""
    net = redundant(random.Random(seed), [7, 4, 3, 1])
    box, wider = xn.Box([(0, 1)] * 7), xn.Box([("-1/4", "5/4")] * 7)
    smaller = xn.simplify(net, box, skips=seed % 2 == 0)
    assert xn.equivalent(net, smaller, box)
    assert xn.equivalent(net, smaller, wider).holds == oracle.agree(net, smaller, wider)


@pytest.mark.parametrize("unit", ["relu({} - 6.99)", "step({} >= 7)", "step({} <= 0)"])
def test_a_unit_that_is_on_only_in_a_corner_is_found(unit):
    total = " + ".join(f"x{k}" for k in range(1, 8))
    first, second = read(f"relu(x1 - x2 + {unit.format(total)})"), read("relu(x1 - x2)")
    found = xn.equivalent(first, second, [(0, 1)] * 7)
    assert not found and found.values[0] != found.values[1]
