import math
import pickle
from fractions import Fraction
from itertools import pairwise
from unittest import mock

import numpy as np
import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

import exactnn as xn
from benchmarks import workloads
from exactnn.base.budget import Budget
from exactnn.cells.heights import Heights
from exactnn.cells.skeleton import find_skeleton
from exactnn.cells.walk import Walk
from exactnn.circuit.lowering import lower
from exactnn.piecewise.shape import convexity, monotonicity, stability
from exactnn.runtime.jobs import Resources
from tests.network.reference import evaluate
from tests.piecewise.brute_force import inside, real, satisfiable
from tests.piecewise.oracle import cases, distance, outputs, point, read, size

pytestmark = pytest.mark.usefixtures("compiled")


@pytest.fixture(params=[16, 0], ids=["sampled", "walked"])
def trials(request):
    """Trial points refute most claims. Without them, the walk must."""
    return request.param


def is_monotone(trials, net, domain, increasing=None, decreasing=None):
    return monotonicity._monotonicity(
        net, domain, increasing, decreasing, None, Resources(), trials
    )


def is_small(net, domain):
    return xn.count_regions(net, domain) <= 16


@given(cases(outputs=1), st.sampled_from([1, 2, "inf"]))
def test_a_lipschitz_constant_is_reached_and_never_passed(case, norm):
    net, domain = case
    if domain.is_empty or not is_small(net, domain):
        return
    found, x, y = xn.lipschitz(net, domain, norm), point(net, "x"), point(net, "y")
    both, rise = [*inside(domain, x), *inside(domain, y)], outputs(net, x)[0] - outputs(net, y)[0]
    gaps = [size(a - b) for a, b in zip(x, y)]
    assert all(each in domain for each in found.points)
    if found.value == math.inf:
        fixed = [a == real(b) for a, b in zip(x, found.points[0])]
        assert satisfiable(*both, *fixed, size(rise) > real(10**3000) * z3.Sum(gaps))
        return
    if found.value:
        (a,), (b,) = (evaluate(net, each) for each in found.points)
        assert (b - a) ** (2 if norm == 2 else 1) == found.value * distance(*found.points, norm) > 0
    if norm == 1:
        assert not satisfiable(*both, rise > real(found.value) * z3.Sum(gaps))
    elif norm == "inf":
        assert not satisfiable(*both, *(rise > real(found.value) * gap for gap in gaps))
    elif domain.dimension == net.input_count:
        slopes = (sum(w * w for w in r.affine.weights[0]) for r in xn.regions(net, domain))
        assert found.value == max(slopes)


@pytest.mark.parametrize(
    ("text", "domain", "values"),
    [
        ("relu(x) - relu(-x)", None, (1, 1, 1)),
        ("3*x - 4*y", None, (4, 25, 7)),
        ("3*x - 4*y", [(0, 1), (2, 2)], (3, 9, 3)),
        ("3*x - 4*y", [(1, 1), (2, 2)], (0, 0, 0)),
        ("abs(x) + y", xn.Polyhedron.from_vertices([(-1, -2), (1, 2)]), (1, Fraction(9, 5), 1.5)),
        ("x + step(x > 0) + step(x <= 0)", None, (1, 1, 1)),
        ("step(x > 0) + step(x < 0)", None, (math.inf,) * 3),
        ("step(x > 0)", [(0, 1)], (math.inf,) * 3),
        ("step(x >= 0)", [(0, 1)], (0, 0, 0)),
    ],
)
def test_lipschitz_constants(text, domain, values):
    assert tuple(xn.lipschitz(read(text), domain, norm).value for norm in (1, 2, "inf")) == values


@pytest.mark.parametrize("large", ["1e17", "1e400"])
def test_rounding_hides_no_slope(large, trials):
    """The large terms cancel, but in floats they swallow what is added to them."""
    net = read(f"a = relu(x + 7); relu({large}*a + 3*relu(x - 1/99)) - {large}*a + 2*relu(-x)")
    assert xn.lipschitz(net, [(-1, 1)]).value == 3
    assert not is_monotone(trials, read("2*x") - net, [(0, "1/98")])


def test_the_lipschitz_constant_of_a_float_network_is_its_steepest_region():
    net, box = xn.Network.from_layers(workloads.floats((2, 16, 16, 1))), [(-1, 1)] * 2
    steepest = max(sum(map(abs, region.affine.weights[0])) for region in xn.regions(net, box))
    assert xn.lipschitz(net, box).value == steepest


@given(cases(), st.sampled_from([1, -1]))
def test_convexity_agrees_with_z3(trials, case, sign):
    net, domain = case
    if not is_small(net, domain):
        return
    verdict = convexity._curvature(net, domain, None, sign, Resources(), trials)
    if verdict:
        x, y = point(net, "x"), point(net, "y")
        middle = outputs(net, [(a + b) / 2 for a, b in zip(x, y)])
        above = [
            sign * (2 * m - a - b) > 0 for m, a, b in zip(middle, outputs(net, x), outputs(net, y))
        ]
        assert not satisfiable(*inside(domain, x), *inside(domain, y), z3.Or(above))
        return
    start, middle, end = verdict.points
    a, m, b = (evaluate(net, each)[verdict.output or 0] for each in verdict.points)
    assert start in domain and end in domain and (a, m, b) == verdict.values
    assert middle == verdict.counterexample == tuple((x + y) / 2 for x, y in zip(start, end))
    assert sign * (2 * m - a - b) > 0


def test_both_parts_of_a_difference_are_convex_until_one_is_dented():
    parts = xn.convex_parts(xn.Network.from_layers(workloads.floats((2, 8, 8, 1))))
    assert xn.is_convex(parts.plus) and xn.is_convex(parts.minus)
    assert not xn.is_convex(parts.plus - read("1e-30*relu(x1 - 1e9*x2 - 77)"))


def test_a_convex_function_may_jump_up_at_its_ends():
    assert xn.is_convex(read("step(x >= 1)"), [(0, 1)])
    assert not xn.is_concave(read("step(x >= 1)"), [(0, 1)])
    assert not xn.is_convex(read("step(x >= 1/7) - step(x > 1/7)"))


@given(cases(), st.lists(st.sampled_from(["+", "+", "-", "", "+-"]), min_size=3, max_size=3))
def test_monotonicity_agrees_with_z3(trials, case, ways):
    net, domain = case
    if not is_small(net, domain):
        return
    up, down = ([k for k in range(net.input_count) if sign in ways[k]] for sign in "+-")
    verdict = is_monotone(trials, net, domain, increasing=up, decreasing=down)

    def ordered(x, y):
        steps = list(enumerate(b - a for a, b in zip(x, y)))
        return [s <= 0 for k, s in steps if k not in up] + [
            s >= 0 for k, s in steps if k not in down
        ]

    if verdict:
        x, y = point(net, "x"), point(net, "y")
        falls = z3.Or([a > b for a, b in zip(outputs(net, x), outputs(net, y))])
        assert not satisfiable(*inside(domain, x), *inside(domain, y), *ordered(x, y), falls)
        return
    a, b = (evaluate(net, each)[verdict.output or 0] for each in verdict.points)
    assert all(each in domain for each in verdict.points) and all(ordered(*verdict.points))
    assert (a, b) == verdict.values and a > b


@pytest.mark.parametrize("place", range(3))
def test_a_partial_sum_that_overflows_hides_no_fall(place, trials):
    weights = ["2e108" if k == place else "-1.5e108" for k in range(3)]
    segment = xn.Polyhedron.from_vertices([(0, 0, 0), [10**200 + k for k in range(3)]])
    assert not is_monotone(trials, xn.Network.from_layers([([weights], [0])]), segment)


def test_on_a_tilted_domain_inputs_rise_together():
    diagonal = xn.Polyhedron.from_vertices([(0, 0), (1, 1)])
    assert xn.is_monotone(read("2*x - y"), diagonal)
    assert not xn.is_monotone(read("x - 2*y"), diagonal)
    assert xn.is_monotone(read("x - 2*y"), diagonal, increasing="x")
    assert xn.is_monotone(read("step(x + y >= 1) + step(step(x > 0) + y > 2)"))


def maxima_by_level_sets(net, domain, sign):
    """The parts of level sets whose closure does not meet that of the higher points."""
    values = set()
    if domain.dimension >= 0:
        for region in xn.regions(net, domain):
            values |= {region.affine(v)[0] for v in region.vertices} | {
                net(v)[0] for v in region.vertices
            }
    return [
        (value, part)
        for value in values
        for higher in [xn.level_set(net, ">" if sign > 0 else "<", value, domain).closure]
        for part in xn.level_set(net, "==", value, domain).components
        if (part.closure & higher & domain).is_empty
    ]


@given(cases(outputs=1))
def test_extrema_agree_with_level_sets(case):
    net, domain = case
    if xn.count_regions(net, domain) > 10:
        return
    found = xn.local_extrema(net, domain)
    for sign, listed in ((1, found.maxima), (-1, found.minima)):
        expected = maxima_by_level_sets(net, domain, sign)
        assert all(
            (value, part) in [(e.value, e.where) for e in listed] for value, part in expected
        )
        for extremum in listed:
            higher = xn.level_set(net, ">" if sign > 0 else "<", extremum.value, domain)
            level = xn.level_set(net, "==", extremum.value, domain)
            assert (
                extremum.where.closure & higher.closure & domain
            ).is_empty and extremum.where in level.components
            assert evaluate(net, extremum.point) == (extremum.value,)
        assert all(sign * a.value >= sign * b.value for a, b in pairwise(listed))
        assert len({extremum.point for extremum in listed}) == len(listed)


@pytest.mark.parametrize(
    ("text", "maxima", "minima"),
    [
        ("relu(x)", [], [(0, 1)]),
        ("clip(x, 0, 1) + clip(x, 2, 3)", [(4, 1)], [(2, 1)]),
        ("abs(x) - abs(y)", [], []),
        ("abs(x) + y", [], []),
        ("relu(x + y) - 2*relu(x + y - 1)", [(1, 1)], [(0, 2)]),
        ("abs(abs(x) + abs(y) - 1)", [(1, 0)], [(0, 1)]),
        ("step(x >= 0) + step(x > 1)", [(2, 1)], [(0, 1)]),
        ("0*x + 3", [(3, 1)], [(3, 1)]),
        ("step(x >= 0) + step(x <= 0)", [(2, 0)], [(1, 1), (1, 1)]),
        ("x - 2*step(x >= 0)", [], [(-2, 0)]),
    ],
)
def test_values_and_dimensions_of_extrema(text, maxima, minima):
    found = pickle.loads(pickle.dumps(xn.local_extrema(read(text))))
    assert [(each.value, each.where.dimension) for each in found.maxima] == maxima
    assert [(each.value, each.where.dimension) for each in found.minima] == minima


def test_the_best_local_extrema_are_the_optima():
    net, box = xn.Network.from_layers(workloads.integers((3, 10, 10, 1))), [(-4, 4)] * 3
    found = xn.local_extrema(net, box)
    assert (found.maxima[0].value, found.minima[0].value) == (125, 2)
    teeth = xn.local_extrema(xn.constructions.tent(6), [(0, 1)])
    assert (len(teeth.maxima), len(teeth.minima)) == (32, 33)


@pytest.mark.parametrize("family", [workloads.floats, workloads.integers])
@pytest.mark.parametrize("shape", [(1, 30, 30, 1), (2, 12, 12, 1), (3, 6, 6, 1)])
@pytest.mark.parametrize("bounded", [True, False])
def test_floats_order_the_ends_of_each_edge_as_exact_values_do(family, shape, bounded):
    net, ends = xn.Network.from_layers(family(shape)), (-4, 4) if bounded else (None, None)
    skeleton = find_skeleton(
        Walk(lower(net), xn.Box([ends] * shape[0])), Resources(), generators=True
    )
    cells = skeleton.complex(Budget())
    heights = Heights(skeleton, cells, Budget())
    ranks, is_point = heights.ranks(), cells.is_point
    exact = np.array(heights.exact(list(range(len(ranks)))))
    edges = cells.facets[cells.dimensions[cells.owners] == 1].reshape(-1, 2)
    a, b = edges[is_point[edges].all(axis=1)].T
    assert len(a) and (np.sign(ranks[a] - ranks[b]) == np.sign(exact[a] - exact[b])).all()
    assert (ranks[~is_point] == np.sign(exact[~is_point])).all()


@pytest.mark.parametrize("large", ["1e17", "1e400"])
@pytest.mark.parametrize("small", ["1", "1e-30", "1e-400"])
def test_rounding_hides_no_extremum(large, small):
    noise = f"a = relu(x/3 + 7); relu({large}*a + {small}*abs(abs(x - 1/7) - 1/3)) - {large}*a"
    found = xn.local_extrema(read(noise + " + 1"), [(-1, 1)])
    assert [each.point[0] * 21 for each in found.minima] == [-4, 10]
    assert [each.point[0] * 21 for each in found.maxima] == [-21, 21, 3]


@pytest.mark.parametrize("walk", [True, False])
@settings(max_examples=25)
@given(case=cases())
def test_stable_units_agree_with_z3(walk, case):
    net, domain = case
    if domain.is_empty:
        return
    with mock.patch.object(stability, "_search_states", wraps=stability._search_states) as search:
        found, x = stability.find_stable_units(net, domain, Resources(), walk), point(net, "x")
    assert search.called != walk
    activations = [unit for layer in net.layers for unit in layer.activations]
    for name, unit in zip(net.value_names[net.input_count :], activations):
        if unit.kind in ("relu", "abs", "leaky_relu", "step", "sign"):
            (total,), (value,) = (outputs(net.unit(name, sums=s), x) for s in (True, False))
            sides = (value > 0, value <= 0) if unit.is_threshold else (total > 0, total < 0)
            on, off = (satisfiable(*inside(domain, x), side) for side in sides)
            assert (name in found.always_off, name in found.always_on) == (not on, on and not off)
    differ = [a != b for a, b in zip(outputs(net, x), outputs(found.smaller, x))]
    assert not satisfiable(*inside(domain, x), z3.Or(differ))
    assert len(xn.stable_units(found.smaller, domain).states) <= found.states.count("both")


def test_stable_units_among_many_inputs():
    net, box = xn.Network.from_layers(workloads.floats((12, 8, 8, 2))), [(0, "1/8")] * 12
    found = xn.stable_units(net, box)
    for name, state in zip(found.names, found.states):
        low, high = (f(net.unit(name, sums=True), box).value for f in (xn.minimize, xn.maximize))
        assert state == ("off" if high <= 0 else "on" if low >= 0 else "both")
    assert set(found.states) == {"on", "off", "both"}
    assert found.smaller(["1/9"] * 12) == net(["1/9"] * 12)


def test_the_units_of_a_trained_network_are_switched_with_no_search(data, monkeypatch):
    monkeypatch.delattr(stability, "find_point")
    net = xn.load(data / "mnist_fc" / "mnist-net_256x2.onnx")
    assert xn.stable_units(net, [(0, 1)] * 784).states == ("both",) * 512


@pytest.mark.parametrize("side", [("1/3", "2/3"), ("1/3", None), (None, "-1/3"), ("1e400", None)])
def test_a_point_that_rounds_out_of_the_box_switches_no_unit(side):
    inputs, end = [f"x{k}" for k in range(1, 9)], side[0] or side[1]
    excess = f"{'+'.join(inputs)} - 8*({end})"
    net = read(f"a = relu({excess}); b = relu(1e-30 - abs({excess})); a + b")
    found = xn.stable_units(net, [side] * 8)
    states = dict(zip(found.names, found.states))
    assert (states["a"], states["b"]) == ("on" if side[0] else "off", "both")


def test_choices_within_a_unit_are_dropped_one_by_one():
    found = xn.stable_units(
        read("m = max(x, -1, y, x + y - 5); c = clip(x, 1, 9); m + c"), [(0, 2)] * 2
    )
    assert set(found.always_off) == {"m[1]", "m[3]", "c[2]"}
    assert str(found.smaller.to_sympy()) == "Max(0, x - 1) + Max(x, y) + 1"


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: xn.lipschitz(read("x"), norm=3), xn.InputError, "norm"),
        (lambda: xn.lipschitz(read("x, y")), xn.InputError, "choose one"),
        (lambda: xn.lipschitz(read("x"), [(1, 0)]), xn.InputError, "empty"),
        (lambda: xn.is_convex(read("sigmoid(x)")), xn.Unsupported, "sigmoid"),
        (lambda: xn.is_monotone(read("a = relu(x); a"), increasing="a"), xn.InputError, "inputs"),
        (lambda: xn.is_monotone(read("x"), decreasing="q"), xn.InputError, "'q'"),
        (lambda: xn.local_extrema(None), xn.InputError, "Network"),
        (lambda: xn.stable_units(read("x"), [(1, 0)]), xn.InputError, "empty"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()
