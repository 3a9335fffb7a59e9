import itertools
import pickle
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import z3
from hypothesis import given
from hypothesis import strategies as st

import exactnn as xn
from benchmarks import workloads
from benchmarks.rearranging import rearranged
from exactnn.exact.rationals import Rationals
from tests.network import reference
from tests.piecewise.brute_force import inside, real, satisfiable
from tests.piecewise.oracle import cases, outputs, point, read, size

pytestmark = pytest.mark.usefixtures("compiled")


@st.composite
def pairs(draw):
    """Two networks that are often equal, or differ only where no sample is likely to fall."""
    net, domain = draw(cases())
    names, count = net.input_names, net.output_count
    other = draw(reference.networks(inputs=len(names), outputs=count)).with_input_names(names)
    x = names[0]
    extra = draw(
        st.sampled_from(
            [
                "0",
                f"relu(relu({x})) - relu({x})",
                f"step({x} >= 1/7) - step({x} > 1/7)",
                f"relu(1/99 - abs({x} - 1/7))",
                f"-relu({x} - 99)",
            ]
        )
    )
    nudge = read(", ".join(["0"] * (count - 1) + [extra]), inputs=names)
    return (
        net,
        draw(st.sampled_from([other, net + nudge, net + nudge, other + net - other])),
        domain,
    )


@pytest.mark.parametrize("relation", ["==", "<="])
@given(pairs())
def test_verdicts_agree_with_z3(relation, case):
    f, g, domain = case
    verdict = (xn.equivalent if relation == "==" else xn.dominates)(f, g, domain)
    fails = (lambda a, b: a != b) if relation == "==" else (lambda a, b: a > b)
    x = point(f, "x")
    wrong = z3.Or(list(map(fails, outputs(f, x), outputs(g, x))))
    assert verdict.holds == bool(verdict) == (not satisfiable(*inside(domain, x), wrong))
    if not verdict:
        values = tuple(reference.evaluate(net, verdict.counterexample) for net in (f, g))
        assert verdict.counterexample in domain and verdict.values == values
        assert any(map(fails, *values))


@given(pairs())
def test_the_largest_gap_agrees_with_z3(case):
    f, g, domain = case
    if domain.is_empty:
        return
    best, x = xn.largest_gap(f, g, domain), point(f, "x")
    gaps = [size(a - b) for a, b in zip(outputs(f, x), outputs(g, x))]

    def reaches(test):
        return satisfiable(*inside(domain, x), z3.Or(list(map(test, gaps))))

    if best.status == "unbounded":
        assert reaches(lambda gap: gap > real(10**2000))
        return
    assert not reaches(lambda gap: gap > real(best.value))
    assert reaches(lambda gap: gap == real(best.value)) == (best.status == "attained")
    assert reaches(lambda gap: gap > real(best.value - Fraction(1, 10**2000)))


@pytest.mark.parametrize("count", [5, 6])
@pytest.mark.parametrize("plain", [True, False])
def test_two_hidden_layers_find_the_maximum(count, plain):
    net = xn.constructions.maximum_in_two_layers(count, plain=plain)
    largest = read(f"max({', '.join(net.input_names)})")
    assert xn.equivalent(net, largest).holds
    last = net.layers[-1]
    for column in (0, last.weights.shape[1] // 2, -1):
        weights = last.dense_weights().fractions()
        weights[0, column] += Fraction(1, 10**6)
        changed = replace(last, weights=Rationals.of(weights))
        wrong = replace(net, layers=(*net.layers[:-1], changed))
        where = xn.equivalent(wrong, largest).counterexample
        assert reference.evaluate(wrong, where) != (max(where),)


@pytest.mark.parametrize("shape", [(2, 8, 8, 1), (4, 20, 20, 3), (100, 30, 30, 10)])
@pytest.mark.parametrize("mirror", [False, True])
def test_rearranged_copies_are_equal_in_any_dimension(shape, mirror):
    layers = workloads.floats(shape)
    assert xn.equivalent(xn.Network.from_layers(layers), rearranged(layers, 0, mirror))


def test_a_needle_is_found_among_many_inputs():
    terms = " + ".join(f"abs(x{k} - 1/7)" for k in range(1, 21))
    needle, box = read(f"relu(1e-9 - ({terms}))"), [(-1, 1)] * 20
    assert needle(xn.equivalent(needle, read("0"), box).counterexample)[0] > 0
    assert xn.dominates(needle, read("1e-9"), box)
    assert not xn.dominates(needle, read("0.99e-9"), box)


@given(cases(), st.integers(0, 10**6), st.lists(st.integers(-2, 2), min_size=3, max_size=3))
def test_span_gives_coefficients_or_readings_against_them(case, seed, factors):
    net, domain = case
    shape = {"inputs": net.input_count, "outputs": net.output_count}
    others = [reference.random_network(seed + k, **shape) for k in range(2)]
    others = [other.with_input_names(net.input_names) for other in others]
    f = xn.add(*(factor * each for factor, each in zip(factors, [*others, net])))
    found, x = xn.span(f, others, domain), point(net, "x")
    assert found.holds or factors[2]
    if found:
        columns = zip(outputs(f, x), *(outputs(other, x) for other in others))
        c, d = map(real, found.coefficients)
        assert not satisfiable(
            *inside(domain, x), z3.Or([y != c * a + d * b for y, a, b in columns])
        )
    else:
        sums = [
            sum(w * reference.evaluate(each, p)[k] for w, p, k in found.witness)
            for each in (f, *others)
        ]
        assert sums[0] > 0 and sums[1:] == [0, 0]
        assert all(reading.point in domain for reading in found.witness)


def test_span_looks_past_its_first_points():
    spike = read("step(x >= 1/7) - step(x > 1/7)")
    assert xn.span(3 * spike, [read("x"), spike]).coefficients == (0, 3)
    assert xn.span(spike, [read("x")]).witness[-1].point == (Fraction(1, 7),)
    assert xn.span(read("0*x"), []) and not xn.span(spike, [])
    assert xn.span(read("max(x, y)"), [read("x + y"), read("min(x, y)")], xn.Grid([(0, 1)] * 2))


def test_three_numbers_need_more_than_maxima_of_two():
    pairs = [read(text) for text in ("x", "y", "z", "max(x, y)", "max(y, z)", "max(x, z)")]
    assert not xn.span(read("max(x, y, z)"), pairs)
    assert xn.span(read("max(x, y, z) - min(x, y, z)"), pairs).coefficients == (-1, -1, -1, 1, 1, 1)


@pytest.mark.parametrize("depth", [1, 2, 6])
def test_yarotsky_squares(depth):
    teeth = [Fraction(-1, 4**k) * xn.constructions.tent(k) for k in range(1, depth + 1)]
    found = xn.quadratic_error(xn.add(read("x"), *teeth), [(0, 1)])
    assert (found.status, found.value) == ("attained", Fraction(1, 4 ** (depth + 1)))


@given(cases(outputs=1, inputs=1), st.lists(st.integers(-1, 1), min_size=3, max_size=3))
def test_the_error_against_a_quadratic_agrees_with_z3(case, quadratic):
    net, domain = case
    if domain.is_empty:
        return
    found, (x,), (a, b, c) = xn.quadratic_error(net, domain, quadratic), point(net, "x"), quadratic
    error = size(outputs(net, [x])[0] - (a * x * x + b * x + c))

    def reaches(condition):
        solver = z3.SolverFor("QF_NRA")
        solver.add(*inside(domain, [x]), condition)
        return solver.check() == z3.sat

    if found.status == "unbounded":
        assert reaches(error > 10**9)
        return
    assert not reaches(error > real(found.value))
    assert reaches(error > real(found.value - Fraction(1, 10**9)))
    assert reaches(error == real(found.value)) == (found.status == "attained")


@given(cases(outputs=1), st.sampled_from([1, "2/3"]), st.integers(0, 10**6))
def test_finite_domains_agree_with_trying_every_point(case, step, seed):
    net, within = case
    size = net.input_count
    within &= xn.Box([(-2, 1)] * size)
    axis = [k * Fraction(step) for k in range(-3, 3)]
    points = [p for p in itertools.product(axis, repeat=size) if p in within]
    grid = xn.Grid(within, step)
    assert grid.to_list() == points
    if not points:
        with pytest.raises(xn.InputError, match="empty"):
            xn.maximize(net, grid)
        return
    other = reference.random_network(seed, size, 1).with_input_names(net.input_names)
    values, others = ([reference.evaluate(n, p)[0] for p in points] for n in (net, other))
    for domain in (grid, xn.Points(points)):
        for optimize, pick in ((xn.maximize, max), (xn.minimize, min)):
            best = optimize(net, domain)
            winners = [p for p, value in zip(points, values) if value == pick(values)]
            assert (best.status, best.value, best.point) == ("attained", pick(values), winners[0])
            assert [part.vertices[0] for part in best.argmax] == winners
        assert best.point in domain and [9] * size not in domain
        assert xn.equivalent(net, other, domain).holds == (values == others)
        assert xn.dominates(net, other, domain).holds == all(map(Fraction.__le__, values, others))
        gap = max(abs(a - b) for a, b in zip(values, others))
        assert xn.largest_gap(net, other, domain).value == gap


def test_rounding_hides_no_point_of_a_grid():
    net = read("relu(1e17*x + y) - relu(1e17*x) - 1e-30*abs(x - 77)")
    best = xn.maximize(net, xn.Grid([(1, 100), (0, 99)]))
    assert (best.value, best.point) == (99, (77, 99))
    assert not xn.dominates(net, read("99 - 1e-40"), xn.Grid([(1, 100), (0, 99)]))


@pytest.mark.parametrize("place", range(3))
def test_a_partial_sum_that_overflows_hides_no_point(place):
    """The sum is 1e308, but floats may take it for minus infinity, which a ReLU turns into 0."""
    weights = ["-2e108" if k == place else "1.5e108" for k in range(3)]
    net = xn.Network.from_layers([([weights], [0]), ([["1e-300"]], [0])])
    points, one = xn.Points([[0] * 3, ["1e200"] * 3, [1] * 3]), read("1 + 0*x1 + 0*x2 + 0*x3")
    assert xn.dominates(net, one, points).values == ((10**8,), (1,))


def test_inputs_are_named_where_the_networks_differ_in_them():
    assert "at (a, x) = (" in str(xn.equivalent(read("a"), read("x")))


def test_the_domain_of_span_follows_the_inputs_of_its_first_network():
    net = read("relu(a) + 0*b").with_input_names(["y", "x"])
    assert xn.span(net, [read("y + 0*x")], [(0, 1), (-1, 1)]).coefficients == (1,)


def test_float_networks_on_bits():
    net, bits = xn.Network.from_layers(workloads.floats((13, 6, 1))), xn.Grid([(0, 1)] * 13)
    values = net.outputs_at(Rationals(np.array(list(np.ndindex(*[2] * 13))))).fractions()
    assert xn.minimize(net, bits).value == values.min()


def test_networks_that_are_equal_on_bits_only():
    relus, steps = read("abs(x - y)"), read("step(x + y >= 1) - step(x + y >= 2)")
    assert xn.equivalent(relus, steps, xn.Grid([(0, 1)] * 2))
    verdict = pickle.loads(pickle.dumps(xn.equivalent(relus, steps, [(0, 1)] * 2)))
    assert str(verdict).startswith("false that") and verdict.to_json()["holds"] is False


@pytest.mark.parametrize(
    ("text", "domain", "status", "value", "where"),
    [
        ("step(x >= 0) + step(-x >= 0)", None, "attained", 2, (0,)),
        ("step(x >= 0) + step(-x >= 0)", xn.Grid([(-3, 3)]), "attained", 2, (0,)),
        ("step(x >= 0) + step(-x >= 0)", xn.Points([1, 2]), "attained", 1, (1,)),
        ("step(abs(x - y) + abs(x - 1) <= 0)", None, "attained", 1, (1, 1)),
        ("x - 2*step(x >= 1)", [(0, 2)], "approached", 1, (1,)),
        ("x - 2*step(x >= 1)", xn.Grid([(0, 2)], "1/4"), "attained", Fraction(3, 4), (0.75,)),
    ],
)
def test_optima_of_step_networks(text, domain, status, value, where):
    best = xn.maximize(read(text), domain)
    assert (best.status, best.value, best.point) == (status, value, where)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: xn.equivalent(read("x"), read("x, x")), xn.InputError, "equally many"),
        (lambda: xn.equivalent(read("x"), "x"), xn.InputError, "Network"),
        (lambda: xn.dominates(read("tanh(x)"), read("x")), xn.Unsupported, "tanh"),
        (lambda: xn.equivalent(read("x"), read("x"), xn.Points([(1, 2)])), xn.InputError, "2 coo"),
        (lambda: xn.span(read("x"), read("x")), xn.InputError, "list of networks"),
        (lambda: xn.quadratic_error(read("x + y")), xn.InputError, "one input"),
        (lambda: xn.quadratic_error(read("x"), None, [1]), xn.InputError, "a, b and c"),
        (lambda: xn.Grid([(0, None)]), xn.InputError, "bounded"),
        (lambda: xn.Grid([(0, 1)], 0), xn.InputError, "positive"),
        (lambda: xn.Points([]), xn.InputError, "rows"),
        (lambda: xn.regions(read("x"), xn.Points([1])), xn.InputError, "1 point"),
        (lambda: xn.Grid([(0, 10**30)]).to_list(), xn.LimitError, "limit"),
        (lambda: xn.dominates(read("x"), read("abs(x)"), timeout=0), xn.OutOfTime, "time"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()
