"""Networks and level sets in few pieces and plain inequalities. What is printed is read back."""

import re

import pytest
import z3
from hypothesis import given
from hypothesis import strategies as st

import exactnn as xn
from tests.piecewise import oracle
from tests.piecewise.brute_force import real
from tests.piecewise.oracle import inside, is_impossible, read


def order(count):
    """A step network that counts the neighbours that are in order."""
    steps = " + ".join(f"step(x{k} <= x{k + 1})" for k in range(1, count))
    return read(f"step({steps} >= {count - 1})")


@pytest.mark.parametrize("count", [4, 7])
def test_a_test_of_order_prints_as_one_chain(count):
    chain = " <= ".join(f"x{k + 1}" for k in range(count))
    found = xn.to_pieces(order(count))
    assert str(found) == f"1 if {chain}, else 0"
    assert sorted(len(where.pieces) for where, _ in found) == [1, count - 1]
    assert xn.level_set(order(count), ">", 0).describe().endswith(f"\n  where {chain}")


@pytest.mark.parametrize(
    ("formula", "domain", "text"),
    [
        ("relu(x) - relu(-x)", None, "x"),
        ("step(x >= 0) - step(x > 0)", None, "1 if x = 0, else 0"),
        ("step(0 < x + y <= 1)", None, "1 if 0 < x + y <= 1, else 0"),
        ("relu(2x - 1)", [(0, 1)], "2*x - 1 if x >= 1/2, else 0\non [0, 1]"),
    ],
)
def test_small_functions_print_plainly(formula, domain, text):
    assert str(xn.to_pieces(read(formula), domain)) == text


def term(text, net, point):
    return oracle.outputs(read(text, net.input_names), point)[0]


@given(oracle.cases(outputs=1))
def test_the_cases_cover_the_domain_and_are_right_as_z3_has_it(case):
    net, domain = case
    if domain.is_empty:
        return
    found, point = xn.to_pieces(net, domain), oracle.point(net, "x")
    (value,), within = oracle.outputs(net, point), inside([domain], point)
    assert is_impossible(within != z3.Or([inside(where.pieces, point) for where, _ in found]))
    for where, affine in found:
        own = real(affine.bias[0]) + z3.Sum([real(w) * x for w, x in zip(affine.weights[0], point)])
        assert is_impossible(inside(where.pieces, point), value != own)

    text = re.sub(r"\n +or ", " or ", str(found).partition("\non ")[0]).replace(", else ", "\n")
    *lines, last = text.removesuffix("otherwise").splitlines()
    printed = term(last, net, point)
    for formula, condition in (line.split(" if ") for line in lines):
        holds = term(f"step({condition})", net, point) == 1
        assert is_impossible(within, holds, term(formula, net, point) != value)
        printed = z3.If(holds, term(formula, net, point), printed)
    assert is_impossible(within, printed != value)


@given(oracle.cases(outputs=1), st.sampled_from([">", ">=", "=="]))
def test_the_printed_inequalities_are_the_level_set(case, relation):
    net, domain = case
    text = xn.level_set(net, relation, 0, domain).describe(False, False, pieces=True)
    constant = "1 > 0" if text.endswith("the whole domain") else "0 > 1"
    condition = " ".join(text.partition("\n  where ")[2].split()) or constant
    point = oracle.point(net, "x")
    (value,) = oracle.outputs(net, point)
    wanted = {">": value > 0, ">=": value >= 0, "==": value == 0}[relation]
    printed = term(f"step({condition})", net, point) == 1
    assert is_impossible(inside([domain], point), printed != wanted)


def test_long_inequalities_are_printed_only_on_request():
    area = xn.level_set(read("x - 1e-20*y"), ">", 1)
    assert "where" not in area.describe() and "where" in area.describe(pieces=True)
