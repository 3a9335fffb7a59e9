"""A set whose inner cells are joined is the same set."""

from fractions import Fraction

import numpy as np
import pytest

import exactnn as xn
from benchmarks import workloads
from exactnn.cells.coarsening import Coarsened
from exactnn.cells.subsets import find_subset
from exactnn.runtime.jobs import Resources
from tests.piecewise.regions.test_maxout import maxout


def coarse(area, most_corners):
    subset = find_subset(area._conditions.on_gates, Resources(), most_corners)
    return xn.LevelSet(area._conditions, subset), isinstance(
        getattr(subset, "_skeleton", 0), Coarsened
    )


def domains(size):
    box = xn.Box([(-4, 4)] * size)
    return box, None, box & xn.Inequality([1] * size, 3, strict=True)


@pytest.mark.parametrize(
    ("make", "most_corners"),
    [
        (lambda seed: xn.Network.from_layers(workloads.integers((1, 4, 5, 5, 1), seed)), 12),
        (lambda seed: xn.Network.from_layers(workloads.integers((2, 6, 5, 5, 1), seed)), 110),
        (lambda seed: xn.Network.from_layers(workloads.floats((3, 5, 4, 1), seed)), 220),
        (lambda seed: maxout((2, 3, 3, 1), 3, seed), 80),
    ],
)
def test_every_measure_is_that_of_the_fine_cells(make, most_corners, compiled):
    joined = 0
    for seed in range(6):
        net = make(seed)
        rng, domain = np.random.default_rng(seed), domains(net.input_count)[seed % 3]
        points = rng.integers(-9, 10, (8, net.input_count)) * Fraction(1, 2)
        for relation, level in (("<", max), (">=", min), (">", lambda _: -(10**6))):
            fine = xn.level_set(net, relation, level(net(p)[0] for p in points[:4]), domain)
            area, is_joined = coarse(fine, most_corners)
            joined += is_joined
            assert area.to_json() == fine.to_json()
            assert len(area.components) == fine.betti[0]
            for point in points:
                assert any(point in piece for piece in area.pieces) == (point in fine)
            if fine.is_bounded:
                assert sum(piece.volume for piece in area.pieces) == fine.volume
                assert net.input_count != 2 or area.to_shapely().equals(fine.to_shapely())
    assert joined >= 4


def test_a_set_with_a_cavity(compiled):
    net = xn.Network.from_expression("a = abs(x) + abs(y) + abs(z) + relu(x - 4); abs(a - 7) + 2*a")
    fine = xn.level_set(net, ">", 8, [(-5, 5)] * 3)
    area, is_joined = coarse(fine, 100)
    assert is_joined and area.to_json() == fine.to_json() and area.betti == (1, 0, 1)
