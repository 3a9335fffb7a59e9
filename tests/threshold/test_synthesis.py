import json
import pickle
import random
from contextlib import closing
from fractions import Fraction

import numpy as np
import pytest

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.threshold.peeling import Specification
from exactnn.threshold.search import Encoding, SatSearch
from tests.threshold.oracles import cube, parity, z3_has_network


@pytest.mark.parametrize(
    ("size", "skips", "hidden"),
    [(2, False, 2), (3, False, 3), (2, True, 1), (3, True, 1), (4, True, 2)],
)
def test_parity_needs_its_known_number_of_units(size, skips, hidden):
    found = xn.synthesize(parity(size), skips=skips)
    assert (found.hidden, found.minimal) == (hidden, True)
    assert found.network.shape == (size, hidden, 1) and found.network.has_skips == skips
    assert all(found.network(row) == (sum(row) % 2,) for row in cube(size))
    assert "proved exactly" in str(found)


def random_table(seed):
    chance = random.Random(seed)
    space = cube(3) if seed % 3 == 0 else [(x, y) for x in range(5) for y in range(5)]
    points = chance.sample(space, 7 + seed % 2)
    return points, [[chance.randrange(2) for _ in range(1 + (seed % 4 == 1))] for _ in points]


@pytest.mark.parametrize("skips", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_the_count_is_least_by_z3(seed, skips):
    points, outputs = random_table(seed)
    found = xn.synthesize(xn.Table.of(points, outputs), skips=skips)
    assert found.minimal
    assert found.network.evaluate(points) == list(map(tuple, outputs))
    assert not found.hidden or not z3_has_network(points, outputs, found.hidden - 1, skips)


@pytest.mark.parametrize("skips", [False, True])
@pytest.mark.parametrize("seed", range(10, 22))
@pytest.mark.parametrize("encoding", [Encoding(6, 8), Encoding(0, 8), Encoding(0, 4)])
def test_every_encoding_finds_the_least_count_and_refutes_one_less(seed, skips, encoding):
    points, outputs = random_table(seed)
    least = xn.synthesize(xn.Table.of(points, outputs), skips=skips).hidden
    on = np.array(outputs, dtype=bool)
    spec = Specification(np.array(points), on, ~on, skips)
    for units in range(max(least - 1, 1), least + 2):
        with closing(SatSearch(spec, units, encoding)) as search:
            assert search.is_tabulated == (encoding.tabulated_units > 0 and not skips)
            while not (search.refuted or search.design):
                search.step(Budget())
        assert search.refuted == (units < least)
        if search.design:
            features = spec.features(search.design.hidden)
            assert [
                unit.fires(features).tolist() for unit in search.design.outputs
            ] == on.T.tolist()


def test_no_tolerance_merges_close_points():
    points = [[1 + Fraction(k, 10**30)] for k in range(5)]
    found = xn.synthesize(xn.Table.of(points, ["a", "b", "a", "b", "a"], positive="b"))
    assert (found.hidden, found.minimal, found.positive) == (4, True, "b")
    assert found.network.evaluate(points) == [(0,), (1,), (0,), (1,), (0,)]


@pytest.mark.parametrize("text", ["0001", "01-1", "0000", "1111", "----"])
def test_one_unit_needs_no_hidden_layer(text):
    found = xn.synthesize(text)
    assert (found.hidden, found.minimal) == (0, True) and xn.implements(found.network, text)


@pytest.mark.parametrize("skips", [False, True])
def test_out_of_time_gives_the_best_found_and_says_so(skips, ticking):
    found = xn.synthesize(parity(5), skips=skips, timeout=0.3)
    assert found.status == found.to_json()["status"] == "timeout"
    assert not found.minimal and found.at_least < found.hidden
    assert "best found" in str(found) and xn.implements(found.network, parity(5))
    assert json.loads(json.dumps(found.to_json()))["minimal"] is False
    assert pickle.loads(pickle.dumps(found)) == found
    with pytest.raises(xn.OutOfTime):
        bool(found)


def test_rows_that_contradict_each_other_are_named():
    with pytest.raises(xn.InputError, match="rows 0 and 2 have the same inputs"):
        xn.synthesize([(0, 1, 1), (1, 1, 0), (0, 1, 0)])


def test_a_table_of_far_more_columns_than_rows():
    for outputs, hidden in (([0, 0, 0, 1], 0), ([0, 1, 1, 0], 2)):
        table = xn.Table.of([[a, b] * 100 for a in (0, 1) for b in (0, 1)], outputs)
        found = xn.synthesize(table)
        assert found.hidden == found.at_least == hidden and xn.implements(found.network, table)
