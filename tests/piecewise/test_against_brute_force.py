import math

import pytest
import z3
from hypothesis import given

import exactnn as xn
from tests.piecewise import brute_force as brute

pytestmark = pytest.mark.usefixtures("either_form")


def check_regions(layers, kinds, domain):
    net = brute.network(layers, kinds)
    found = xn.regions(net, domain)
    assert sorted(region.pattern for region in found) == brute.patterns(layers, kinds, domain)
    assert xn.count_regions(net, domain) == len(found)
    for region in found:
        assert region.inequalities == region.polyhedron.simplified.inequalities
        from_rows = xn.Polyhedron(region.inequalities, net.input_count)
        assert from_rows.closure == xn.Polyhedron.from_vertices(region.vertices, region.rays)
        assert from_rows.dimension == domain.dimension
        assert net(from_rows.interior_point) == region.affine(from_rows.interior_point)
    if domain.volume != math.inf:
        assert sum(region.volume for region in found) == domain.volume


def check_maximum(layers, kinds, domain):
    if domain.is_empty:
        return
    net = brute.network(layers, kinds)
    best = xn.maximize(net, domain)
    x = brute.variables(net.input_count)
    inside, output = brute.inside(domain, x), brute.output(layers, kinds, x)
    if best.status == "unbounded":
        points = [[p + t * r for p, r in zip(best.point, best.ray)] for t in (0, 1, 10**9)]
        start, near, far = (net(point)[0] for point in points)
        assert all(point in domain for point in points)
        assert far - start == 10**9 * (near - start) > 0
        return
    value = brute.real(best.value)
    assert not brute.satisfiable(*inside, output > value)
    in_argmax = z3.Or([z3.And(brute.inside(part, x)) for part in best.argmax])
    assert not brute.satisfiable(z3.And(*inside, output == value) != in_argmax)
    if best.status == "attained":
        assert best.point in domain
        assert net(best.point) == (best.value,)
    else:
        assert best.status == "approached"
        assert not best.argmax
        assert brute.satisfiable(*inside, output > value - brute.real("1e-3000"))


@given(brute.cases())
def test_regions_agree_with_z3(case):
    check_regions(*case)


@given(brute.cases())
def test_maximum_agrees_with_z3(case):
    check_maximum(*case)
