"""The search logs a proof of each true answer, and the checker accepts it."""

import json
import pickle
from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import exactnn as xn
from exactnn.piecewise import certify
from tests.network.reference import networks
from tests.piecewise import brute_force

read = xn.Network.from_expression


def proved(result, **subjects):
    """Through text, as a file would carry it."""
    return xn.check(json.loads(json.dumps(result.certificate)), **subjects).statement


def steps(certificate):
    return [step[0] for tree in certificate["trees"] for step in tree]


def assert_optimum_is_proved(net, domain, sense):
    best = sense(net, domain, output=0)
    assert proved(best, network=net).startswith("The" if best.status == "attained" else "No")
    assert best.certificate["status"] == best.status


SENSES = st.sampled_from([xn.maximize, xn.minimize])


@given(brute_force.cases(), SENSES)
def test_optima_of_degenerate_networks(case, sense):
    layers, kinds, domain = case
    assume(not domain.is_empty)
    assert_optimum_is_proved(brute_force.network(layers, kinds), domain, sense)


@given(networks(inputs=2), brute_force.domains(2), SENSES)
def test_optima_with_every_kind_of_unit(net, domain, sense):
    assume(not domain.is_empty)
    assert_optimum_is_proved(net, domain, sense)


@settings(max_examples=25)
@given(
    st.integers(0, 999),
    st.sampled_from([(2, 8, 8, 1), (3, 6, 6, 1), (7, 6, 5, 1)]),
    st.sampled_from(["relu", "abs", "step>", "sign>="]),
    st.sampled_from([None, 1, 2]),
    st.data(),
)
def test_optima_of_networks_that_floats_prune(seed, shape, kind, integers, data):
    plain = xn.Network.random(shape, seed, **({"integers": integers} if integers else {})).to_json()
    plain["layers"][data.draw(st.integers(0, 1))]["activation"] = kind
    domain = xn.Box([(-1, 1)] * shape[0]) & data.draw(brute_force.domains(shape[0]))
    assume(not domain.is_empty)
    assert_optimum_is_proved(xn.Network.from_json(plain), domain, data.draw(SENSES))


@given(networks(inputs=2, outputs=2), networks(inputs=2, outputs=2), brute_force.domains(2))
def test_comparisons_true_and_false(f, g, domain):
    above = read("max(a, c), max(b, d)", inputs=list("abcd")) @ xn.stack(f, g)
    for verdict in (xn.dominates(f, above, domain), xn.equivalent(f, g, domain)):
        statement = proved(verdict, network=[verdict.first, verdict.second])
        assert statement.startswith("True" if verdict else "False")


@pytest.mark.parametrize(
    ("text", "domain", "statement"),
    [
        ("relu(3 - abs(x + 1) - abs(y - 2))", None, "on all of R^2 is 3, at (-1, 2)."),
        ("step(x >= 0) + step(x <= 0)", None, "is 2, at (0)."),
        ("x - 2*step(x >= 1)", [(0, 2)], "stays below 1, and tends to it at (1) + t*(-"),
        ("x", xn.Polyhedron([xn.Inequality([-1], 1, True)], 1), "{-x > -1}: the output"),
        ("x - 5*step(y >= 0) - abs(y)", [(0, 1), (None, None)], "stays below 1"),
        ("relu(x) - abs(y)", None, "grows without bound"),
        ("abs(x - y)", xn.Grid([(0, 1), (0, 1)]), "on the integer points of"),
    ],
)
def test_the_statement_of_an_optimum(text, domain, statement):
    assert statement in proved(xn.maximize(read(text), domain))


def test_the_maximum_of_five_in_two_layers():
    shallow, deep = xn.constructions.maximum_in_two_layers(5), xn.constructions.maximum(5)
    assert proved(xn.equivalent(shallow, deep)).endswith("on all of R^5.")


def test_a_rearranged_copy_needs_no_split():
    data = xn.Network.random((4, 12, 12, 1), 3).to_json()
    net, (first, second, _) = xn.Network.from_json(data), data["layers"]

    def times(factor, numbers):
        return [factor * Fraction(number) for number in numbers]

    first["weights"] = [times(3, row) for row in first["weights"]][::-1]
    first["bias"] = times(3, first["bias"])[::-1]
    second["weights"] = [times(Fraction(1, 3), row)[::-1] for row in second["weights"]]
    verdict = xn.equivalent(net, xn.Network.from_json(data))
    assert proved(verdict).startswith("True") and "split" not in steps(verdict.certificate)


@pytest.mark.parametrize("domain", [None, [(-1, 2)] * 30])
def test_a_tie_among_many_open_gates_has_a_proof_of_linear_size(domain):
    best = xn.minimize(read(" + ".join(f"abs(x{k})" for k in range(1, 31))), domain)
    assert " is 0, at " in proved(best) and steps(best.certificate).count("split") <= 4 * 30


def test_halving_stops_where_many_gates_meet_at_the_optimum():
    turns = [f"abs({k}*x + {7 - abs(k)}*y)" for k in range(-7, 7)]
    steep = " + ".join(f"step({k}*x + y > 0)" for k in range(14))
    best = xn.minimize(read(f"max({', '.join(turns)}) + {steep}"), [(-1, 2), (-1, 2)])
    assert " is 0, at (0, 0)" in str(xn.check(xn.certify(best)))


def test_unnamed_inputs_go_by_position():
    unnamed = read("x1 - abs(x2)")
    assert proved(xn.dominates(unnamed, read("a + 0*b"))).startswith("True")
    assert proved(xn.dominates(unnamed, read("0*a + b"))).startswith("False")


def test_properties_with_several_cases_and_empty_ones():
    net = xn.Network.random((2, 8, 8, 2), 1, integers=2)
    top = max(xn.maximize(net, [(-1, 1)] * 2, output=k).value for k in range(2))
    clauses = [[{"y": {str(k): 1}, "bias": -top, "strict": True}] for k in range(2)]
    crossed = [{"x": {"0": 1}, "strict": True}, {"x": {"0": -1}}]
    cases = [
        {"box": [(-1, 0), (-1, 1)], "clauses": clauses},
        {"box": [(0, 1), (-1, 1)], "where": [{"x": {"0": 1, "1": 1}}], "clauses": clauses},
        {"box": [(-1, 1), (-1, 1)], "where": crossed, "clauses": [[{"y": {"0": 1}}], []]},
        {"clauses": []},
    ]
    asked = xn.Property.from_json({"inputs": 2, "cases": cases})
    assert proved(xn.verify(net, asked), property=asked).startswith("True")


def test_the_cases_that_other_verifiers_get_wrong(request):
    folder = request.config.rootpath / "tests" / "cases"
    rows = [line.split(",") for line in (folder / "verdicts.csv").read_text().splitlines()[1:]]
    assert len(rows) > 10
    for network, specification, result, *_ in rows:
        net, asked = xn.load(folder / network), xn.load_property(folder / specification)
        statement = proved(xn.verify(net, asked), network=net, property=asked)
        assert statement.startswith({"unsat": "True", "sat": "False"}[result])


def test_acas_xu(data):
    net = xn.load(data / "acasxu" / "ACASXU_run2a_3_7_batch_2000.onnx")
    asked = xn.load_property(data / "acasxu" / "prop_3.vnnlib")
    assert proved(xn.verify(net, asked), network=net, property=asked).startswith("True")


def test_bounds_are_proved_or_refused_with_a_point():
    net = read("abs(x), x")
    proof = xn.certify_bounds(net, [(-1, 2)], low=0, high=2, output=[1, -1])
    assert "output 0 - output 1 of" in str(xn.check(proof, network=net))
    with pytest.raises(xn.InputError, match=r"high=1 fails at \(-"):
        xn.certify_bounds(net, [(-1, 2)], low=0, high=1, output=[1, -1])
    with pytest.raises(xn.InputError, match="give low, high or both"):
        xn.certify_bounds(net, output=0)


def test_a_certificate_is_built_once_and_pickles():
    best = xn.maximize(read("-abs(x)"))
    assert "certificate" not in vars(best) and best.certificate is xn.certify(best)
    assert pickle.loads(pickle.dumps(best)).certificate == best.certificate


def test_answers_without_a_certificate():
    late = xn.maximize(xn.Network.random((3, 30, 30, 1), 0), [(-1, 1)] * 3, timeout=0)
    convex = xn.is_convex(read("abs(x)"))
    assert late.certificate is None and convex.certificate is None
    with pytest.raises(xn.InputError, match="time ran out"):
        xn.certify(late)
    with pytest.raises(xn.InputError, match="no certificate for"):
        xn.certify(convex)


def test_limits(monkeypatch):
    with pytest.raises(xn.OutOfTime):
        xn.certify(xn.maximize(read("-abs(x)")), timeout=0)
    monkeypatch.setattr(certify, "MAX_LISTED_POINTS", 3)
    with pytest.raises(xn.LimitError):
        xn.certify(xn.maximize(read("-abs(x)"), xn.Points(range(10))))
    assert proved(xn.maximize(read("-abs(x)"), xn.Grid([(0, 9)])))


def test_the_maximum_of_many_numbers_has_a_proof_of_linear_size():
    def size(count):
        net = read(f"max({', '.join(f'x{k}' for k in range(count))})")
        xn.check(proof := xn.certify_bounds(net, [(-1, 1)] * count, high=1))
        return len(steps(proof))

    assert size(30) <= 20 * 30 and size(60) <= 20 * 60
