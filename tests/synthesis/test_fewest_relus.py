"""The fewest ReLUs for a table, against z3."""

import itertools
import random
from fractions import Fraction as F

import pytest

import exactnn as xn
from benchmarks.peers.weights_in_z3 import relus_fit, verdict
from exactnn.synthesis.relu_layer import ReluLayer
from tests.network.reference import evaluate


def parity(size):
    return [number.bit_count() % 2 for number in range(2**size)]


@pytest.mark.parametrize(
    ("table", "skips", "hidden"),
    [
        *((parity(size), False, hidden) for size, hidden in ((2, 2), (3, 3), (4, 3))),
        *((parity(size), True, hidden) for size, hidden in ((2, 1), (3, 2), (4, 3))),
        ("00010111", False, 2),
    ],
)
def test_the_known_counts(table, skips, hidden):
    found = xn.synthesize(table, activation="relu", skips=skips, timeout=None)
    assert (found.hidden, found.minimal, found.network.shape[1]) == (hidden, True, hidden)
    assert xn.truth_table(found.network).labels == list(map(int, table))
    assert skips or found.network.is_plain


@pytest.mark.parametrize("proposes", [True, False])
@pytest.mark.parametrize("seed", range(16))
def test_z3_needs_as_many(seed, proposes, monkeypatch):
    if not proposes:
        monkeypatch.setattr(ReluLayer, "propose", lambda *_: None)
    rng, skips = random.Random(seed), bool(seed % 2)
    points = rng.sample(list(itertools.product(range(-2, 3), repeat=1 + (seed % 4 > 1))), 5)
    values = [rng.randint(-2, 2) for _ in points]
    found = xn.synthesize(xn.Table.of(points, values), activation="relu", skips=skips, timeout=None)
    assert [evaluate(found.network, point)[0] for point in points] == values
    assert found.minimal
    assert not found.hidden or not verdict(relus_fit(points, values, found.hidden - 1, skips))


def test_fractions_and_rows_that_do_not_matter():
    rows = [(F(k, 3), abs(F(k, 3) - F(1, 2))) for k in range(-2, 6)] + [(9, None)]
    assert xn.synthesize(rows, activation="relu").hidden == 2
    assert xn.synthesize(rows, activation="relu", skips=True).hidden == 1


def test_an_affine_table_needs_none():
    assert xn.synthesize([(0, 1), (1, 3), (2, 5)], activation="relu").network([7]) == (15,)


def test_outputs_share_their_units():
    table = xn.truth_table(xn.Network.from_expression("h = relu(x + y - 1); h, x + y - 2*h"))
    found = xn.synthesize(table, activation="relu", skips=True)
    assert (found.hidden, found.minimal) == (1, True)


def test_a_timeout_gives_a_network_and_a_bound():
    found = xn.synthesize(parity(6), activation="relu", timeout=0)
    assert found.status == "timeout" and found.at_least < found.hidden
    assert xn.implements(found.network, parity(6))


def test_two_values_at_one_point_are_refused():
    with pytest.raises(xn.InputError, match="same inputs but different values"):
        xn.synthesize([(0, 1), (1, 2), (0, 3)], activation="relu")
