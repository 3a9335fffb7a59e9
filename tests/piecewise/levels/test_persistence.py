"""Bars, against known values, the Betti numbers of level sets, and gudhi."""

from fractions import Fraction
from itertools import pairwise
from math import inf

import numpy as np
import pytest
from scipy.sparse import csr_array

import exactnn as xn
from benchmarks import workloads
from benchmarks.complexes import bars_by_gudhi, triangulated
from exactnn.base.budget import Budget
from exactnn.geometry.topology.homology import homology
from tests.piecewise.regions.test_cell_complex import degenerate

read = xn.Network.from_expression


def test_known_bars():
    ring = xn.persistence(read("abs(abs(x) + abs(y) - 2)"), [(-4, 4)] * 2)
    assert (ring.bars(0), ring.bars(1), ring.bars(2)) == ([(0, inf)], [(0, 2)], [])
    wells = xn.persistence(read("abs(abs(x) - 1) + abs(abs(y) - 2)"), [(-4, 4)] * 2)
    assert wells.bars(0) == [(0, 1), (0, 1), (0, 2), (0, inf)] and wells.bars(1) == [(2, 3)]
    assert wells.to_json()["bars"][1] == [["2", "3"]]


@pytest.mark.parametrize(
    ("formula", "bars"),
    [
        ("-abs(x)", [[(-inf, 0), (-inf, inf)]]),
        ("1/3 - abs(x) - abs(y)", [[(-inf, inf)], [(-inf, Fraction(1, 3))]]),
        ("y - abs(x)", [[(-inf, inf)], []]),
        ("relu(1 - abs(x)) + 0*y", [[(0, 1), (0, inf)], []]),
        ("7", [[(7, inf)]]),
    ],
)
def test_all_of_space(formula, bars):
    found = xn.persistence(read(formula))
    assert [found.bars(k) for k in range(len(bars))] == bars


def probes(found, size):
    ends = sorted({end for k in range(size) for bar in found.bars(k) for end in bar} - {inf, -inf})
    ends = ends or [Fraction(0)]
    return [ends[0] - 1, *ends, *((a + b) / 2 for a, b in pairwise(ends)), ends[-1] + 1]


def test_bars_agree_with_the_level_sets_of_degenerate_networks(compiled):
    for seed in range(50):
        _, net, domain = degenerate(seed)
        if not domain.strict:
            found = xn.persistence(net, domain)
            for level in probes(found, net.input_count):
                assert found.betti(level) == xn.level_set(net, "<=", level, domain).betti


@pytest.mark.parametrize("shape", [(2, 8, 8, 1), (3, 6, 5, 1)])
@pytest.mark.parametrize("is_bounded", [True, False])
def test_bars_agree_with_the_level_sets_of_integer_networks(shape, is_bounded, compiled):
    domain, count = [(-4, 4)] * shape[0] if is_bounded else None, 0
    for seed in range(3):
        net = xn.Network.from_layers(workloads.integers(shape, seed))
        found = xn.persistence(net, domain)
        count += len(found.bars(0)) + len(found.bars(1))
        for level in probes(found, shape[0]):
            assert found.betti(level) == xn.level_set(net, "<=", level, domain).betti
    assert count > 4


@pytest.mark.parametrize("make", [workloads.integers, workloads.floats])
def test_bars_agree_with_gudhi(make, either_form):
    noise = xn.Network.from_layers(make((3, 3, 1), 1), input_names=list("xyz"))
    wells = read("abs(abs(x) - 1) + abs(abs(y) - 1) + abs(abs(z) - 1)")
    net, box = wells + xn.scale(noise, "1/16"), [(-2, 2)] * 3
    values, simplices = triangulated(net, box)
    found = xn.persistence(net, box)
    assert [found.bars(k) for k in range(3)] == bars_by_gudhi(values, simplices)
    assert found.bars(1) and found.bars(2)


def test_values_that_floats_cannot_tell_apart():
    found = xn.persistence(read("1 + min(abs(x), abs(x - 4) + 1e-40) * 1e-30"))
    tiny = Fraction(1, 10**30)
    assert found.bars(0) == [
        (1, inf),
        (1 + tiny / 10**40, 1 + tiny * (2 + Fraction(1, 2 * 10**40))),
    ]


@pytest.mark.parametrize("weight", [2, 64, 2**40])
def test_flows_are_exact_past_64_bits(weight, either_form):
    """Two chains of edges multiply vertex 0 by weight^12, and a last edge joins their ends."""
    edges = [(0 if end in (1, 13) else end - 1, end) for end in range(1, 25)]
    for factor, betti in ((1, [1, 1]), (2, [0, 0])):
        matrix = np.zeros((50, 50), np.int64)
        for edge, ends in enumerate(edges, 25):
            matrix[edge, ends] = -weight, 1
        matrix[49, [12, 24]] = 3, -3 * factor
        assert homology(csr_array(matrix), np.repeat([0, 1], 25), Budget()) == betti


def test_what_is_refused():
    with pytest.raises(xn.Unsupported, match="step"):
        xn.persistence(read("step(x > 0)"))
    with pytest.raises(xn.Unsupported, match="closed domain"):
        xn.persistence(read("x"), xn.Polyhedron([xn.Inequality([1], 0, strict=True)]))
    with pytest.raises(xn.InputError, match="whole number"):
        xn.persistence(read("x")).bars(-1)
    assert xn.persistence(read("x"), [(1, 0)]).bars(0) == []


def test_the_picture_has_a_line_for_each_bar():
    from matplotlib.figure import Figure

    found = xn.persistence(read("abs(abs(x) - 1) + abs(abs(y) - 2)"))
    components, loops = xn.plot.persistence(found, ax=Figure()).collections
    assert [line[:, 0].tolist() for line in loops.get_segments()] == [[2, 3]]
    assert [line[1, 0] for line in components.get_segments()][:3] == [1, 1, 2]
