import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactnn as xn
from tests.network.reference import CONTINUOUS, networks, some_points

make = xn.constructions


def unit_cube(dimension):
    return xn.Box([(0, 1)] * dimension)


@pytest.mark.parametrize("count", [1, 2, 3, 5, 8, 9, 33])
def test_the_maximum_takes_logarithmic_depth(count):
    net, points = make.maximum(count), some_points(count, 40)
    assert net.is_plain and len(net.layers) - 1 == math.ceil(math.log2(count))
    assert net.evaluate(points) == [(max(point),) for point in points]


@pytest.mark.parametrize("count", [5, 6])
@pytest.mark.parametrize("plain", [False, True])
def test_two_hidden_layers_find_the_maximum_of_five_and_six(count, plain):
    net = make.maximum_in_two_layers(count, plain=plain)
    points = np.random.default_rng(0).integers(-50, 50, (300, count)).tolist()
    assert len(net.layers) == 3 and net.is_plain == plain
    assert net.evaluate(points) == [(max(point),) for point in points]


@pytest.mark.parametrize("count", [5, 6])
def test_the_identities_hold_on_all_of_space(count):
    """Both sides are symmetric for six, so one order of the inputs stands for all."""
    gap = make.maximum_in_two_layers(count, plain=False) - make.maximum(count)
    ordered = xn.Polyhedron.from_matrices(np.diff(np.eye(6, dtype=int), axis=0), [0] * 5)
    domain = ordered if count == 6 else None
    assert xn.maximize(gap, domain).value == xn.minimize(gap, domain).value == 0


@pytest.mark.parametrize(
    ("inputs", "folds", "betti"),
    [(1, 3, (8,)), (2, 1, (5, 1)), (2, 3, (80, 16)), (3, 1, (11, 2, 1))],
)
def test_the_spheres_have_their_betti_numbers_in_all_of_space(inputs, folds, betti):
    net = make.spheres(inputs, folds)
    assert net.is_plain and len(net.layers) - 1 == folds + 2
    assert tuple(xn.level_set(net, ">", 0).betti)[:inputs] == betti


def test_no_two_pieces_of_a_folding_join_into_one_linear_region():
    regions = xn.regions(make.folding(2, [4, 3]), unit_cube(2))
    for first, second in itertools.combinations(regions, 2):
        shares_an_edge = len(set(first.vertices) & set(second.vertices)) > 1
        assert not shares_an_edge or first.affine != second.affine


def test_the_identity_for_six_has_the_published_number_of_gates():
    assert make.maximum_in_two_layers(6, plain=False).shape == (6, 15, 495, 1)


@pytest.mark.parametrize("times", [0, 1, 6])
def test_the_tent_map_doubles_its_regions(times):
    net, pieces = make.tent(times), 2**times
    corners = [Fraction(k, pieces) for k in range(pieces + 1)]
    assert net.evaluate(corners) == [(k % 2,) for k in range(pieces + 1)]
    assert xn.count_regions(net, unit_cube(1)) == pieces


@pytest.mark.parametrize(
    ("inputs", "widths", "regions"),
    [
        (1, [3, 3, 3], 3 * 3 * 4),
        (2, [8], 37),
        (2, [4, 7, 3], 2**2 * 3**2 * 7),
        (3, [6, 4], 2**3 * 15),
        (3, [6, 2], 2**3 * 4),
        (3, [2, 4, 3], 2**2 * 7),
    ],
)
def test_folding_attains_montufars_lower_bound(inputs, widths, regions):
    net, bounds = make.folding(inputs, widths), xn.region_bounds(inputs, widths)
    assert net.is_plain and all(used <= width for used, width in zip(net.shape[1:], widths))
    assert xn.count_regions(net, unit_cube(inputs)) == regions == bounds.attained <= bounds.upper


@given(st.dictionaries(st.integers(-9, 9), st.integers(-3, 3), min_size=1), st.integers(-1, 1))
def test_a_broken_line_passes_through_its_points(heights, slope):
    net, xs = make.piecewise_linear(list(heights.items()), slope, "1/2"), sorted(heights)
    assert net.evaluate(xs) == [(heights[x],) for x in xs]
    for a, b in itertools.pairwise(xs):
        assert net([Fraction(2 * a + b, 3)]) == (Fraction(2 * heights[a] + heights[b], 3),)
    assert net([xs[0] - 50]) == (heights[xs[0]] - 50 * slope,)
    assert net([xs[-1] + 50]) == (heights[xs[-1]] + 25,)
    assert net.is_plain and len(net.layers) <= 2


def test_a_broken_line_goes_straight_on_and_spends_units_only_on_bends():
    net = make.piecewise_linear([(0, 0), (1, 1), (2, 2), (3, 0)])
    assert net.shape == (1, 2, 1) and net.evaluate([-5, 4]) == [(-5,), (-2,)]


def test_the_shi_arrangement():
    rows = [a - b for a, b in itertools.combinations(np.eye(4, dtype=int), 2)]
    assert xn.count_regions(make.arrangement(rows * 2, [0] * 6 + [-1] * 6)) == 125


@pytest.mark.parametrize(
    ("inputs", "widths", "serra", "montufar"),
    [
        (1, [3, 3, 3], 64, 64),
        (2, [2, 2, 2], 30, 64),
        (2, [4, 4], 121, 121),
        (784, [1, 21, 10], 243, 484),
        (784, [2, 20, 10], 12279, 47264),
        (784, [3, 19, 10], 236909, 1633280),
        (2, [8], 37, 37),
        (3, [10], 176, 176),
    ],
)
def test_published_bounds(inputs, widths, serra, montufar):
    bounds = xn.region_bounds(inputs, widths)
    assert (bounds.serra, bounds.montufar) == (serra, montufar)
    assert bounds.attained <= serra <= montufar <= bounds.zaslavsky
    assert xn.region_bounds(xn.Network.random((inputs, *widths, 1))) == bounds


@given(st.integers(1, 7), st.lists(st.integers(1, 7), max_size=4))
def test_serras_bound_equals_its_defining_sum(inputs, widths):
    def paths(rank, left):
        if not left:
            return 1
        choices = range(min(rank, left[0]) + 1)
        return sum(math.comb(left[0], j) * paths(min(rank, left[0] - j), left[1:]) for j in choices)

    assert xn.region_bounds(inputs, widths).serra == paths(inputs, widths)


@given(networks())
def test_no_network_passes_its_bound(net):
    assert xn.count_regions(net) <= xn.region_bounds(net).upper


def test_a_bound_past_4300_digits_prints():
    bounds = xn.region_bounds(784, [784] * 20)
    assert len(bounds.to_json()["montufar"]) > 4300 and "Serra" in str(bounds)


@given(networks(kinds=CONTINUOUS, outputs=1))
def test_a_network_is_the_difference_of_its_convex_parts(net):
    parts, points = xn.convex_parts(net), some_points(net.input_count)
    assert (parts.plus - parts.minus).evaluate(points) == net.evaluate(points)
    for part in (parts.plus, parts.minus):
        for layer in part.layers:
            assert {unit.kind for unit in layer.activations} <= {"max", "linear"}
            assert all(
                w > 0 for row in layer.rows() for v, w in row.items() if v >= net.input_count
            )


def terms_of(convex):
    """The points (a, b) of every term of a convex part, by multiplying it out."""
    axes = np.eye(convex.input_count + 1, dtype=int).astype(object)
    values = [[axis] for axis in axes[:-1]]
    for layer in convex.layers:
        sums = []
        for row, bias in zip(layer.rows(), layer.bias.fractions()):
            choices = itertools.product(*([w * p for p in values[v]] for v, w in row.items()))
            sums.append([sum(choice, bias * axes[-1]) for choice in choices])
        spans = itertools.pairwise(layer.row_starts)
        values += [[point for terms in sums[a:b] for point in terms] for a, b in spans]
    return [tuple(point) for point in values[convex.outputs[0]]]


@pytest.mark.parametrize("seed", range(8))
def test_newton_polytopes_are_the_hulls_of_all_terms(seed):
    shape = random.Random(seed).choice([(1, 3, 2, 1), (2, 3, 2, 1), (3, 5, 1)])
    parts = xn.convex_parts(xn.Network.random(shape, seed, integers=2) / 3)
    both = zip(
        (parts.plus, parts.minus), parts.newton_polytopes(), parts.newton_polytopes(lifted=True)
    )
    for part, flat, lifted in both:
        terms = terms_of(part)
        assert lifted == xn.Polyhedron.from_vertices(terms)
        assert flat == xn.Polyhedron.from_vertices([term[:-1] for term in terms])


def test_the_newton_polytope_of_a_maximum_is_a_simplex():
    parts = xn.convex_parts(xn.Network.from_expression("x, max(x, y, z, 0)"), [0, 1])
    simplex, point = parts.newton_polytopes()
    assert simplex.volume == Fraction(1, 6) and point.vertices == ((0, 0, 0),)
    with pytest.raises(xn.OutOfTime):
        parts.newton_polytopes(timeout=0)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: make.maximum(0), "from 1"),
        (lambda: make.maximum(10**9), "limit"),
        (lambda: make.maximum_in_two_layers(7), "5 or 6"),
        (lambda: make.tent(1.5), "whole number"),
        (lambda: make.tent(10**9), "limit"),
        (lambda: make.folding(2, []), "at least one"),
        (lambda: make.folding(2, [10**5, 10**5]), "limit"),
        (lambda: make.spheres(400, 10**4), "limit"),
        (lambda: make.piecewise_linear([(0, 0), (0, 1)]), "jump"),
        (lambda: make.piecewise_linear([0, 1]), r"\(x, y\)"),
        (lambda: make.arrangement([[1, 1]], [0, 0]), "each hyperplane"),
        (lambda: xn.region_bounds(2), "widths"),
        (lambda: xn.region_bounds(2, [10**9]), "limit"),
        (lambda: xn.Network.random((10**6, 10**6)), "limit"),
        (lambda: xn.convex_parts(xn.Network.from_expression("step(x > 0)")), "step"),
        (lambda: xn.convex_parts(xn.Network.from_expression("tanh(x)")), "tanh"),
        (lambda: xn.convex_parts(xn.Network.from_expression("x, y")), "choose one"),
    ],
)
def test_bad_uses_are_explained(use, message):
    with pytest.raises(xn.ExactNNError, match=message):
        use()
