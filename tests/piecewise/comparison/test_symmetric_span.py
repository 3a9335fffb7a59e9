"""Spans of sums over all orders, against those sums written out, and against published values."""

import itertools
import json
import random
from fractions import Fraction

import numpy as np
import pytest

import exactnn as xn
from exactnn.circuit.symmetrizing import Symmetrizer
from exactnn.exact.linear import rank

read = xn.Network.from_expression
PAIRS = "max(max(a, b) + max(c, d), max(e, f) + max(g, h))"


def maximum(count):
    return read(f"max({', '.join(f'x{k + 1}' for k in range(count))})")


def written_out(network):
    eye, names = np.eye(network.input_count, dtype=int), network.input_names
    orders = itertools.permutations(range(len(eye)))
    return xn.add([network.precompose(eye[list(order)], input_names=names) for order in orders])


def summed_at(network, point):
    return sum(value for (value,) in network.evaluate(list(itertools.permutations(point))))


@pytest.mark.parametrize(
    ("count", "sums", "rows", "independent", "holds"),
    [(5, 131, 20, 17, True), (6, 144, 41, 25, True), (7, 147, 77, 28, False)],
)
def test_the_maximum_from_two_pairwise_maxima_on_each_side(count, sums, rows, independent, holds):
    terms = xn.orbits(PAIRS, count)
    writer = Symmetrizer(maximum(count).input_names, is_sorted=True)
    system = writer.network([form for term in terms.values() for form in writer.sums(term)])
    matrix = system.layers[-1].dense_weights()
    assert (*matrix.shape, rank(matrix)) == (sums, rows, independent)
    found = xn.span(maximum(count), terms, symmetry="all")
    assert found.holds is xn.check(found.certificate).holds is holds
    point = [31, -4, 15, 9, 26, 5, -35][:count]
    if holds:
        assert (
            sum(c * summed_at(read(t, terms[t].input_names), point) for t, c in found.terms.items())
            == 31
        )
    else:
        assert sum(weight * max(at) for weight, at, _ in found.witness) > 0
        for term in list(terms.values())[-1:]:
            assert sum(weight * summed_at(term, at) for weight, at, _ in found.witness) == 0


def test_the_published_identity_for_six():
    sides = ["12 12|34 34", "12 13|14 56", "12 13|45 46", "12 34|13 56"]
    terms = [
        read(
            "max({}, {})".format(
                *("+".join(f"max(x{i}, x{j})" for i, j in side.split()) for side in term.split("|"))
            )
        )
        for term in sides
    ]
    found = xn.span(maximum(6), terms, symmetry="all")
    assert found.coefficients == tuple(Fraction(1, n) for n in (720, 360, -1440, -360))


def random_formula(draw, depth):
    if not depth:
        return draw.choice(["x", "y", "z", "x", "y", "z", "-x", "1", "y/2"])
    shape = draw.choice(
        ["max({}, {})", "min({}, {}, {})", "({} + {})", "abs({} - {})", "relu({} - {})"] * 2
        + ["step({} >= {})", "sign({} > {})", "clip({} - {}, 0, 1)", "leaky_relu({} - {}, 1/2)"]
    )
    return shape.format(*(random_formula(draw, draw.randrange(depth)) for _ in range(3)))


DOMAINS = [
    None,
    [(0, 1)] * 3,
    [(0, 1), (0, 2), (-1, 1)],
    xn.Polyhedron.from_matrices([[1, 1, 1]], [1], strict=True),
    xn.Points([(0, 1, 2), (2, 1, 0), (1, 1, 3), (-1, 4, 0), (0, 0, 0)]),
    xn.Grid([(-1, 2)] * 3),
    xn.Grid([(0, 2), (-3, 1), (0, 1)], "1/2"),
]


@pytest.mark.parametrize("seed", range(40))
def test_against_the_sums_written_out(seed):
    draw, domain = random.Random(seed), DOMAINS[seed % len(DOMAINS)]
    *others, extra = (read(random_formula(draw, 2), ["x", "y", "z"]) for _ in range(4))
    sums = list(map(written_out, others))
    first = [2 * sums[0] - sums[1], sums[2] / 3, written_out(extra), extra][seed % 4]
    found, plain = xn.span(first, others, domain, symmetry="all"), xn.span(first, sums, domain)
    assert found.holds == plain.holds and (found.holds or seed % 4 > 1)
    if found:
        assert xn.equivalent(
            first, xn.add([c * g for c, g in zip(found.coefficients, sums)]), domain
        )
    else:
        totals = [sum(w * net(at)[0] for w, at, _ in found.witness) for net in (first, *sums)]
        assert totals[0] > 0 and not any(totals[1:])
    for result in (found, plain):
        certificate = json.loads(json.dumps(result.certificate))
        subjects = {"network": [first, *result.others], "domain": domain}
        assert xn.check(certificate, **subjects).holds is found.holds


def test_a_function_that_is_right_only_on_the_sorted_cone():
    found = xn.span(read("x", ["x", "y"]), [read("max(x, y)")], symmetry="all")
    (weight, point, _), (other_weight, other, _) = found.witness
    assert not found and weight == -other_weight and point == other[::-1]


def test_a_symmetry_that_the_units_do_not_show(tmp_path):
    first = read("max(x, y) + relu(x) + relu(-x) - max(abs(x), x/2)")
    found = xn.span(first, [read("max(x, y)")], symmetry="all")
    xn.certify(found, path=tmp_path / "proof.json")
    assert xn.check(tmp_path / "proof.json").holds
    assert found.coefficients == (Fraction(1, 2),) and "remainder" in found.certificate
    assert xn.check(found.certificate).holds


def test_several_outputs_and_inputs_that_are_not_read():
    first = read("x + y + z, max(x, y) + max(y, z) + max(x, z)")
    assert xn.span(first, [read("x, max(x, y)")], symmetry="all").coefficients == (Fraction(1, 2),)
    assert not xn.span(first, [read("x, 2*max(x, y)")], symmetry="all")


def test_constants_no_terms_and_no_points():
    assert xn.span(read("4"), [read("1", ["x", "y"])], symmetry="all").coefficients == (2,)
    assert not xn.span(read("x"), [], symmetry="all")
    assert xn.check(xn.span(read("x"), [], [(1, 0)], symmetry="all").certificate).holds


def test_many_inputs_of_which_each_term_reads_few():
    assert not xn.span(maximum(10), [read("x1"), read("max(x1, x2)")], symmetry="all")


@pytest.mark.parametrize(
    ("form", "count", "symmetries"),
    [
        ("max(a + b, c + d)", 3, ["bacd", "cdab"]),
        ("max(a + 2*b, c + d)", 4, ["abdc"]),
        ("max(a - b, c - d)", 4, ["cdab"]),
        ("max(a, b) + max(b, c) + max(c, d) + max(d, a)", 3, ["bcda", "dcba"]),
        ("s = a + b; min(s + c, max(d, 0))", 2, ["bacd", "bcad"]),
        ("max(a, b) + min(c, d)", 1, []),
    ],
)
def test_orbits_against_a_search_through_all_fillings(form, count, symmetries):
    def orbit(filling):
        found, pending = set(), [filling]
        while pending:
            if (each := pending.pop()) not in found:
                found.add(each)
                pending += [tuple(each["abcd".index(k)] for k in way) for way in symmetries]
                pending += [tuple(p[k] for k in each) for p in itertools.permutations(range(count))]
        return min(found)

    terms, point = xn.orbits(form, count), [3, -7, 2, 11][:count]
    firsts = sorted(set(map(orbit, itertools.product(range(count), repeat=4))))
    assert [t(point) for t in terms.values()] == [read(form)([point[k] for k in f]) for f in firsts]
    assert all(read(text, t.input_names)(point) == t(point) for text, t in terms.items())


def test_a_blank_is_not_found_within_a_number():
    assert list(xn.orbits("max(1e-1*e, 0)", 2)) == ["max(1e-1*x1, 0)"]


def test_refusals():
    with pytest.raises(xn.InputError, match="symmetry must be"):
        xn.span(read("x"), [read("x")], symmetry=True)
    with pytest.raises(xn.InputError, match="defines 'x1'"):
        xn.orbits("x1 = relu(a); x1 + b", 2)
    with pytest.raises(xn.LimitError, match="reads 10 of 10"):
        xn.span(read("0", maximum(10).input_names), [maximum(10)], symmetry="all")
    with pytest.raises(xn.LimitError, match="fillings"):
        xn.orbits(" + ".join(f"a{k}" for k in range(30)), 9)
