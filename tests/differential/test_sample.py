"""A small sample of the long run, and the oracle and the shrinker on cases with known answers."""

from fractions import Fraction

import pytest

from tests.differential import faces, kinds
from tests.differential.shrinking import shrunk

pytestmark = pytest.mark.usefixtures("compiled")


@pytest.mark.parametrize("name", kinds.KINDS)
def test_the_package_agrees_with_the_oracle(name):
    for seed in range(min(2 * kinds.KINDS[name].share, 60)):
        kinds.check(name, seed, kinds.make(name, seed))


def test_the_oracle_finds_the_faces_of_three_lines():
    layer = {"sources": [0, 1], "weights": [[1, 0], [0, 1], [1, 1]], "activation": ["relu"] * 3}
    for miss, counts in [(0, [1, 6, 6]), (Fraction(1, 10**30), [3, 9, 7])]:
        network = {"inputs": ["x", "y"], "layers": [layer | {"bias": [0, 0, miss]}]}
        dimensions = [cell.face.dimension for cell in faces.cells(network, [])]
        assert [dimensions.count(k) for k in range(3)] == counts


def test_shrinking_keeps_only_what_makes_a_case_fail():
    case = {"positive": [[Fraction(3), Fraction(5)], [Fraction(7), Fraction(2)]]}
    assert shrunk(case, lambda c: any(p[0] == 7 for p in c["positive"])) == {"positive": [[7, 0]]}


@pytest.mark.parametrize(
    ("name", "seed"),
    [("search/proof", 1016290), ("search/grid", 1025059), ("search/proof/medium", 1042217)],
)
def test_proofs_in_which_earlier_rows_magnify_the_rounding_of_a_multiplier(name, seed):
    kinds.check(name, seed, kinds.make(name, seed))


def test_propagation_ends_on_ranges_below_the_least_positive_bound():
    kinds.check("search/grid", 4000428, kinds.make("search/grid", 4000428))
