"""A max or min is one unit, whose state is the term that wins."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise, permutations
from math import comb
from random import Random

import numpy as np
import pytest
import shapely

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.cells.kernel import records as r
from exactnn.cells.walk import Walk
from exactnn.cells.walker import Walker, WalkTask
from exactnn.circuit.lowering import lower
from tests.differential import cases, faces, product, questions

read = xn.Network.from_expression
KINDS = [{"kind": kind, "arity": arity} for kind in ("max", "min") for arity in (2, 3, 4)]


def degenerate_case(seed, others=("relu",)):
    rng = Random(seed)
    style, centre = rng.choice(cases.STYLES), [Fraction(0)] * rng.randint(1, 3)
    widths = [rng.randint(1, 2) for _ in range(rng.randint(1, 2))]
    data = cases.network(rng, style, centre, widths, 1, [*KINDS, *others])
    domain = cases.domain(rng, style, centre, rng.random() < 0.5)
    return {"style": style, "network": data, "domain": domain, "centre": centre}


def maxout(shape, rank, seed=0):
    rng, unit = np.random.default_rng(seed), {"kind": "max", "arity": rank}
    layers = [
        (rng.standard_normal((rank * width, read)), rng.standard_normal(rank * width) / 3, unit)
        for read, width in pairwise(shape[:-1])
    ]
    return xn.Network.from_layers([*layers, (rng.standard_normal(shape[:-3:-1]), 0)])


@pytest.mark.parametrize("others", [["relu"], ["step>", "step>="]])
def test_regions_and_faces_agree_with_elimination(others, either_form):
    for seed in range(40):
        case = degenerate_case(seed, others)
        questions.regions(case, Random(seed))
        expected = Counter(c.face.dimension for c in faces.cells(case["network"], case["domain"]))
        counts = xn.count_faces(product.network(case), product.domain(case))
        assert +Counter(dict(enumerate(counts))) == expected


def test_the_order_of_the_terms_changes_no_count():
    assert xn.count_faces(read("max(a, b, c, d)")) == (0, 1, 4, 6, 4)
    for terms in permutations(["x", "y", "0", "x + y - 1"]):
        net = read(f"max({', '.join(terms)})")
        assert xn.count_faces(net) == (2, 5, 4) and xn.count_regions(net) == 4


def test_a_maximum_of_forty_has_forty_regions_that_all_touch():
    net = read(f"max({', '.join(f'x{k}' for k in range(40))})")
    found = xn.regions(net)
    assert found.patterns.ravel().tolist() == list(range(40))
    assert xn.adjacency(net).nnz == 40 * 39
    assert str(xn.region_at(net, [0] * 39 + [1])).startswith("pattern   (39)\n")


@pytest.mark.parametrize(
    ("inputs", "units", "rank", "regions"),
    [(2, 3, 3, 19), (2, 4, 3, 33), (3, 4, 3, 65), (2, 10, 5, 761)],
)
def test_the_bound_of_montufar_ren_and_zhang_is_attained(inputs, units, rank, regions):
    """Each unit bends on parallel planes, and the directions are in general position."""
    rng = np.random.default_rng(0)
    directions, shifts = rng.integers(-9999, 9999, (units, inputs)), rng.integers(0, 9999, units)
    weights = [k * direction for direction in directions for k in range(rank)]
    biases = [k * shift - 7 * k * k for shift in shifts for k in range(rank)]
    layer = (weights, biases, {"kind": "max", "arity": rank})
    net = xn.Network.from_layers([layer, ([[1] * units], 0)])
    bounds = xn.region_bounds(net)
    assert xn.count_regions(net) == regions == bounds.upper == bounds.attained
    assert bounds == xn.region_bounds(inputs, [units], rank=rank)
    assert xn.count_regions(maxout((inputs, units, 1), rank)) <= regions


def test_bounds_for_mixed_ranks_and_for_depth():
    mixed = read("max(x, y, 0) + min(x, 1, y, x + y) + relu(x - y)")
    assert xn.region_bounds(mixed).upper == 1 + (2 + 3 + 1) + (2 * 3 + 2 + 3)
    deep = xn.region_bounds(3, [2, 4], rank=3)
    assert deep.upper == 9 * sum(comb(4, j) * 2**j for j in range(3)) < deep.zaslavsky
    assert deep.attained is deep.serra is None and "Ren and Zhang" in str(deep)
    with pytest.raises(xn.InputError, match="rank"):
        xn.region_bounds(2, [3], rank=1)


def test_deep_regions_tile_the_box_and_hold_their_points(compiled):
    net, box = maxout((2, 12, 12, 1), 4), [(-1, 1)] * 2
    found = xn.regions(net, box)
    assert len(found) > 200 and sum(region.volume for region in found) == 4
    assert all(net(v) == region.affine(v) for region in found for v in region.vertices)
    assert shapely.coverage_union_all(found.to_shapely()).equals(shapely.box(-1, -1, 1, 1))
    assert sum(shapely.area(found.to_shapely([(0, 1)] * 2))) == pytest.approx(1)
    linear = xn.linear_regions(net, box)
    for index in range(0, len(found), 20):
        point = found[index].polyhedron.interior_point
        assert xn.region_at(net, point, box) == found[index]
        assert index in linear.at(point).indices


@pytest.mark.parametrize("others", [["relu"], ["step>", "step>="]])
def test_neighbours_share_a_facet(others):
    for seed in range(25):
        case = degenerate_case(seed, others)
        net, domain = product.network(case), product.domain(case)
        shapes = [region.polyhedron for region in xn.regions(net, domain)]
        graph = xn.adjacency(net, domain).toarray()
        for (i, one), (j, other) in combinations(enumerate(shapes), 2):
            assert graph[i, j] == ((one & other).dimension == domain.dimension - 1)


@pytest.mark.parametrize("with_faces", [False, True])
def test_a_walk_that_is_divided_anywhere_has_the_same_leaves(with_faces, compiled):
    circuit = lower(maxout((2, 3, 2, 1), 4), chains=False)
    walk = Walk(circuit, xn.Box([(-1, 1)] * 2), faces=with_faces)

    def batches(task):
        return [b for b in Walker(walk, task, r.KEEP_SIGNS).batches(Budget(), limit=1) if b.size]

    whole = batches(WalkTask())
    for start, batch in enumerate(whole):
        parts = [b.signs for task in sorted(batch.task.divided()) for b in batches(task)]
        assert np.array_equal(parts, [b.signs for b in whole[start:]])
