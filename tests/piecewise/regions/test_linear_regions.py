import pickle
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
import sympy
import z3
from hypothesis import given, settings
from scipy.sparse.csgraph import connected_components

import exactnn as xn
from benchmarks import workloads
from tests.network.reference import evaluate, some_points
from tests.piecewise.brute_force import affine, inside, satisfiable, variables
from tests.piecewise.oracle import cases, read

pytestmark = pytest.mark.usefixtures("compiled")


@pytest.mark.parametrize(
    ("shape", "in_box", "in_space"),
    [
        ((2, 8, 8, 1), 58, 73),
        ((2, 24, 24, 1), 527, 594),
        ((3, 10, 10, 1), 733, 823),
        ((4, 8, 8, 1), 1098, 1199),
    ],
)
def test_known_counts(shape, in_box, in_space):
    net = xn.Network.from_layers(workloads.integers(shape))
    assert len(xn.linear_regions(net, [(-4, 4)] * shape[0])) == in_box
    assert len(xn.linear_regions(net)) == in_space


@pytest.mark.parametrize(
    ("text", "activation", "linear", "maps"),
    [
        ("relu(x) - relu(-x)", 2, 1, 1),
        ("relu(relu(x))", 2, 2, 2),
        ("relu(min(x, y)) + relu(min(-x, -y))", 6, 6, 5),
        ("relu(x) - relu(-x), relu(y)", 4, 2, 2),
        ("step(x > 0) + step(x > 1) - 2*step(x > 2)", 4, 4, 3),
        ("step(x > 0) + step(x < 0)", 2, 1, 1),
        ("step(y + step(x > 0) > 0)", 4, 2, 2),
        ("7", 1, 1, 1),
    ],
)
def test_where_definitions_part(text, activation, linear, maps):
    found = xn.linear_regions(read(text))
    assert (len(found.activation_regions), len(found), found.map_count) == (
        activation,
        linear,
        maps,
    )


@pytest.mark.parametrize("folds", [1, 2, 5, 10])
def test_the_tent_map_doubles_its_regions(folds):
    found = xn.linear_regions(xn.constructions.tent(folds), [(0, 1)])
    assert len(found) == found.map_count == 2**folds
    assert found.adjacency.nnz == 2 * (2**folds - 1)


def agree_on(domain, first, second):
    x = variables(domain.ambient_dimension)
    forms = ([affine(w, b, x) for w, b in zip(*each)] for each in (first, second))
    return not satisfiable(*inside(domain, x), z3.Or([a != b for a, b in zip(*forms)]))


@given(cases())
def test_labels_and_graphs_match_a_comparison_of_all_pairs(case):
    net, domain = case
    found, cells = xn.linear_regions(net, domain), xn.regions(net, domain)[:25]
    if len(found.labels) > len(cells):
        return
    touch, same = np.zeros((2, len(cells), len(cells)), bool)
    for (i, a), (j, b) in combinations(enumerate(cells), 2):
        shared = (a.polyhedron & b.polyhedron).dimension
        touch[i, j] = touch[j, i] = shared == domain.dimension - 1
        is_flat = domain.dimension < net.input_count
        same[i, j] = agree_on(domain, a.affine, b.affine) if is_flat else a.affine == b.affine
    assert (xn.adjacency(net, domain).toarray() == touch).all()
    assert found.map_count == (~same.any(axis=0)).sum()
    count, labels = connected_components(touch & same, directed=False)
    assert (len(found), found.labels.tolist()) == (count, labels.tolist())
    joined = {(labels[i], labels[j]) for i, j in np.argwhere(touch) if labels[i] != labels[j]}
    assert set(zip(*found.adjacency.nonzero())) == joined
    assert set(zip(*xn.adjacency(net, domain, linear=True).nonzero())) == joined


def test_maps_that_differ_far_below_rounding_stay_apart():
    assert len(xn.linear_regions(read("x + 1e-400*relu(x)"))) == 2


def test_float_networks_with_equal_maps_match_their_exact_forms():
    *hidden, last = workloads.floats((2, 12, 3, 2))
    net = xn.Network.from_layers([*hidden, last], output_activation="relu")
    found = xn.linear_regions(net, [(-1, 1)] * 2)
    assert found.map_count == len({r.affine for r in found.activation_regions}) < len(found.labels)
    assert sum(region.volume for region in found) == 4
    assert sum(shape.area for shape in found.to_shapely()) == pytest.approx(4)


@given(cases())
def test_the_region_at_a_point_is_one_that_holds_it(case):
    net, domain = case
    found = xn.linear_regions(net, domain)
    corners = [vertex for region in found.activation_regions[:3] for vertex in region.vertices]
    for point in [*some_points(net.input_count, 3), *corners[:5]]:
        if point not in domain:
            with pytest.raises(xn.InputError, match="not in the domain"):
                xn.region_at(net, point, domain)
            continue
        region = xn.region_at(net, point, domain)
        assert point in region
        assert region in found.at(point).parts


@pytest.mark.parametrize("domain", [None, [(-1, 1)] * 5 + [(0, 0)]])
def test_the_region_at_a_point_with_more_inputs(domain):
    net = xn.Network.from_layers(workloads.integers((6, 3, 2, 2)))
    by_pattern = {region.pattern: region for region in xn.regions(net, domain)}
    for point in ([0] * 6, [1, 0, -1, "1/2", 1, 0]):
        region = pickle.loads(pickle.dumps(xn.region_at(net, point, domain)))
        walked = by_pattern[region.pattern]
        assert region == walked and point in region and region.volume == walked.volume
        assert len(region.vertices) == len(walked.vertices) and len(region.rays) == len(walked.rays)


def test_the_region_at_a_point_needs_no_vertices():
    net, point = xn.Network.from_layers(workloads.floats((100, 20, 20, 3))), ["1/3"] * 100
    region = xn.region_at(net, point, [(0, 1)] * 100)
    assert region.affine(point) == net(point) and point in region
    assert len(region.to_json()["inequalities"]) == 240 and "240 inequalities" in str(region)


@settings(max_examples=25)
@given(cases())
def test_the_piecewise_is_right_on_boundaries_too(case):
    net, domain = case
    cells = xn.regions(net, domain)
    if not 0 < len(cells) < 12:
        return
    formula = xn.to_piecewise(net, domain)
    corners = [vertex for region in cells[:3] for vertex in region.vertices]
    for point in [*some_points(net.input_count, 3), *corners[:5]]:
        value = formula.xreplace(dict(zip(sympy.symbols(net.input_names), map(sympy.S, point))))
        values = tuple(value) if net.output_count > 1 else (value,)
        expected = evaluate(net, point) if point in domain else (sympy.nan,) * net.output_count
        assert values == tuple(map(sympy.S, expected))


def test_a_network_of_no_inputs_is_its_constant():
    three = read("3")
    assert xn.to_piecewise(three) == 3
    assert xn.linear_regions(three)[0].affine.bias == xn.region_at(three, []).affine.bias == (3,)


def test_a_region_need_not_be_convex():
    found = xn.linear_regions(read("relu(min(x, y))"), [(-1, 1)] * 2)
    zero = pickle.loads(pickle.dumps(found)).at([-1, -1])
    assert zero.volume == zero.to_shapely().area == 3
    assert (1, Fraction(-1, 2)) in zero and (1, 1) not in zero
    assert zero == found[0] and found.to_json()["count"] == len(found[:]) == 3


def test_refusals():
    with pytest.raises(xn.Unsupported, match="tanh"):
        xn.linear_regions(read("tanh(x)"))
    with pytest.raises(xn.InputError, match="empty"):
        xn.to_piecewise(read("x"), [(1, 0)])
    with pytest.raises(xn.OutOfTime):
        xn.linear_regions(read("relu(x)"), timeout=0)


def test_steps_have_the_neighbours_of_relus_on_the_same_lines():
    layers = workloads.floats((2, 70, 1))
    relus, steps = (xn.Network.from_layers(layers, activation=kind) for kind in ("relu", "step>"))
    assert (xn.adjacency(relus) != xn.adjacency(steps)).nnz == 0
