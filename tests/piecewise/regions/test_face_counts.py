from itertools import combinations
from math import comb

import numpy as np
import pytest

import exactnn as xn
from benchmarks import workloads
from exactnn.base.budget import Budget
from exactnn.cells.skeleton import find_skeleton
from exactnn.cells.walk import Walk
from exactnn.circuit.lowering import lower
from exactnn.geometry.sets import read_domain
from exactnn.runtime.jobs import Resources


@pytest.mark.parametrize(("dimension", "planes"), [(1, 5), (2, 8), (3, 7), (4, 5)])
def test_generic_planes_have_the_counts_of_buck(dimension, planes):
    net = xn.Network.from_layers(workloads.floats((dimension, planes, 1)))
    assert xn.count_faces(net) == tuple(
        comb(planes, dimension - k) * sum(comb(planes - dimension + k, j) for j in range(k + 1))
        for k in range(dimension + 1)
    )


@pytest.mark.parametrize("activation", ["relu", "step>"])
def test_the_faces_of_the_braid_arrangement_are_the_ordered_partitions(activation):
    rows = [a - b for a, b in combinations(np.eye(4, dtype=int), 2)]
    net = xn.Network.from_layers([(rows, [0] * 6), ([[1] * 6], [0])], activation=activation)
    assert xn.count_faces(net) == (0, 1, 14, 36, 24)


@pytest.mark.parametrize("shape", [(2, 8, 8, 1), (3, 5, 4, 1), (4, 4, 3, 1), (3, 2, 4, 1)])
@pytest.mark.parametrize("bounded", [True, False])
def test_the_complex_from_sign_vectors_has_the_faces_of_a_three_way_walk(shape, bounded, compiled):
    net = xn.Network.from_layers(workloads.integers(shape))
    domain = read_domain([(-4, 4)] * shape[0] if bounded else None, net.input_names)
    cells = find_skeleton(Walk(lower(net), domain), Resources()).complex(Budget())
    boundary = cells.boundary(Budget())
    assert cells.counts(cells.finite) == xn.count_faces(net, domain)
    assert (boundary @ boundary).count_nonzero() == 0


def test_domains_that_are_open_flat_or_empty():
    net = xn.Network.from_expression("abs(x) + abs(y)")
    assert xn.count_faces(net, xn.Polyhedron([xn.Inequality([1, 0], 0, strict=True)])) == (0, 1, 2)
    assert xn.count_faces(net, [(-1, 1), (0, 0)]) == (3, 2)
    assert xn.count_faces(net, [(1, -1), (0, 0)]) == ()


@pytest.mark.parametrize(
    "call",
    [xn.count_faces, xn.lipschitz, xn.local_extrema, xn.adjacency, xn.to_piecewise,
     lambda net, domain: xn.level_set(net, ">", 0, domain)],
)  # fmt: skip
def test_the_faces_of_many_dimensions_are_refused_unless_no_unit_sees_them(call):
    net = xn.Network.from_expression(f"step({' + '.join(f'x{k}' for k in range(30))} > 0)")
    with pytest.raises(xn.LimitError, match="30 dimensions are past the limit of 16"):
        call(net, [(-1, 1)] * 30)
    assert xn.count_faces(net) == (0,) * 29 + (1, 2)
