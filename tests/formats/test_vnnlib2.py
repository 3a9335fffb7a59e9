"""VNN-LIB 2.0, against z3's reading of the same assertions, and on several networks."""

import random
import re
from fractions import Fraction

import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

import exactnn as xn
from exactnn.formats.vnnlib import parse_vnnlib, result_text
from tests.formats.damage import damaged
from tests.formats.test_vnnlib import HEAD as SMT_HEAD
from tests.formats.test_vnnlib import assert_same_set

read = xn.Network.from_expression


def declared(name, x, y, relation="", kind="float32"):
    tensors = f"(declare-input {x} {kind} [1,2]) (declare-output {y} {kind} [1])"
    return f"(declare-network {name} {relation} {tensors})\n"


VERSION = "; A comment\n(vnnlib-version <2.0>)\n"
HEAD = VERSION + declared("f", "X", "Y")
BOX = "".join(f"(assert (and (>= X[0,{k}] -1.0) (<= X[0,{k}] 1.0)))" for k in (0, 1))
TIED = "(assert (== X[0,0] U[0,0])) (assert (== U[0,1] X[0,1]))"


def term(rng, depth, names):
    name, number = rng.choice(names), rng.choice(["0.0", "1.0", "-2.5", "0.1"])
    if not depth or rng.random() < 0.4:
        return rng.choice([number, name, name])
    shapes = ["(+ {} {} {})", "(- {} {} {})", "(- {} {})", "(- {})", "(* {2} {0})", "(* {0} {2})"]
    return rng.choice(shapes).format(*(term(rng, depth - 1, names) for _ in "ab"), number)


def formula(rng, depth, names):
    if not depth or rng.random() < 0.4:
        relation = rng.choice(["<", "<=", "<=", "==", "!=", ">=", ">=", ">"])
        return f"({relation} {rng.choice(names)} {term(rng, rng.randrange(3), names)})"
    parts = (formula(rng, depth - 1, names) for _ in range(rng.randint(1, 2)))
    return f"({rng.choice(['and', 'or'])} {' '.join(parts)})"


def as_smt(text):
    text = re.sub(r"\[(?:0,)?(.)\]", r"_\1", text)
    return text.replace("==", "=").replace("!=", "distinct").replace("-2.5", "(- 2.5)")


@settings(max_examples=80)
@given(st.integers(0, 10**9))
def test_random_assertions_mean_what_z3_takes_them_to(seed):
    rng, names = random.Random(seed), ["X[0,0]", "X[0,1]", "Y[0]"]
    body = "".join(f"(assert {formula(rng, 2, names)})" for _ in range(3))
    assert_same_set(parse_vnnlib(HEAD + body), SMT_HEAD + as_smt(body))


@settings(max_examples=40)
@given(st.integers(0, 10**9))
def test_verdicts_on_two_networks_are_those_of_z3(seed):
    rng, names = random.Random(seed), ["X[0,0]", "X[0,1]", "U[0,0]", "U[0,1]", "Y[0]", "V[0]"]
    ties = [f"(== {rng.choice(names[:4])} {rng.choice(names[:4])})" for _ in range(3)]
    conditions = [*ties[: rng.randrange(4)], *(formula(rng, 1, names) for _ in range(3))]
    body = BOX + "".join(f"(assert {each})" for each in conditions)
    is_copy = rng.random() < 0.5
    query = parse_vnnlib(HEAD + declared("g", "U", "V", "(equal-to f)" * is_copy) + body)
    nets = [read("relu(a - 2*b) + b"), read("abs(a + b) - 1")]
    verdict = xn.verify(nets[0] if is_copy else nets, query)

    x0, x1, u0, u1, y, v = unknowns = z3.Reals(as_smt(" ".join(names)))
    solver = z3.Solver()
    solver.add(z3.parse_smt2_string(as_smt(body), decls={str(each): each for each in unknowns}))
    first = lambda a, b: z3.If(a > 2 * b, a - 2 * b, 0) + b  # noqa: E731
    solver.add(y == first(x0, x1), v == (first(u0, u1) if is_copy else z3.Abs(u0 + u1) - 1))
    if verdict.result == "sat":
        found = query.assignment(verdict.counterexample, verdict.outputs)
        values = [value for _, entries in found for value in entries]
        solver.add(*(a == z3.RealVal(str(b)) for a, b in zip((x0, x1, y, u0, u1, v), values)))
    assert str(solver.check()) == verdict.result


def test_numbers_are_those_of_the_text_and_tensors_are_read_row_by_row():
    tensors = "(declare-input A real []) (declare-input B real [2,3]) (declare-output Y real [])"
    long = "0.1000000000000000000000001"
    query = parse_vnnlib(f"{VERSION}(declare-network f {tensors}) (assert (<= B[1,0] {long}))")
    assert query.cases[0].domain.highs == (None,) * 4 + (Fraction(long), None, None)


def test_networks_on_the_same_inputs_share_them():
    query = parse_vnnlib(HEAD + declared("g", "U", "V") + BOX + TIED + "(assert (> Y[0] V[0]))")
    assert query.cases[0].domain == xn.Box([(-1, 1)] * 2)
    nets = {"g": read("max(a, b)"), "f": read("a + relu(b - a)")}
    assert xn.check(xn.verify(nets, query).certificate, property=query)
    verdict = xn.verify(nets | {"g": read("min(max(a, b), 1/2)")}, query)
    lines = result_text("sat", verdict.counterexample, verdict.outputs, query).splitlines()
    assert [lines[k] for k in (1, 4, 6, 9)] == [
        *("X float32 [1,2]", "Y float32 [1]", "U float32 [1,2]", "V float32 [1]")
    ]
    assert (lines[2:4], lines[5], lines[10:]) == (lines[7:9], max(lines[2:4], key=float), ["0.5"])


@pytest.mark.parametrize(
    ("nets", "message"),
    [
        (read("a + b"), r"takes 2 networks \(f, g\), not 1"),
        ({"f": read("a + b"), "h": read("a + b")}, r"\(f, g\), not \['f', 'h'\]"),
        ([read("a + b"), read("a")], "the network g: the property has 2 inputs"),
        ([read("a, b"), read("a + b")], "the network f: the property has 1 outputs"),
    ],
)
def test_the_networks_must_be_those_that_are_declared(nets, message):
    with pytest.raises(xn.InputError, match=message):
        xn.verify(nets, parse_vnnlib(HEAD + declared("g", "U", "V") + BOX))


@pytest.mark.parametrize(
    "text",
    [
        (HEAD + "; end\n" + BOX).replace("\n", "\r"),
        HEAD.replace("2.0", "2.1") + BOX + "; \N{GREEK SMALL LETTER EPSILON} [0.5]",
        HEAD.replace("float32", "Real") + BOX,
        HEAD.replace("(declare-o", '(declare-hidden H float32 [3] "a;[0.1]") (declare-o') + BOX,
    ],
)
def test_files_as_people_write_them(text, capfd):
    assert parse_vnnlib(text).cases == parse_vnnlib(HEAD + BOX).cases
    assert not capfd.readouterr().err


HIDDEN = HEAD.replace("(declare-o", '(declare-hidden H float32 [3] "h") (declare-o')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "(assert (<= X[0,2] 1.0))", "line 4: Index out of bounds"),
        (HEAD + "(assert (<= X[0,0.5] 1.0))", "line 4: an index is no whole number"),
        (HEAD + "(assert (<= X[0,-1] 1.0))", "line 4: an index is no whole number"),
        (HEAD + "(assert (<= Y[0] 1))", "Write 1.0 for 1"),
        (HEAD + "(assert (<= Y[0] 1e-3))", "line 4.*no exponents"),
        (HEAD + f"(assert (<= Y[0] 1{'0' * 400}.0))", "past the range"),
        (HEAD + "\n(assert (<= (* Y[0] Y[0]) 1.0))", "line 5: .*not linear"),
        (HEAD + BOX + "\0" + BOX, "NUL"),
        (HEAD + "(assert (\N{LESS-THAN OR EQUAL TO} Y[0] 1.0))", "ASCII"),
        (HEAD + "(assert (<= Y[0] " + "(- " * 10**5, "nested past the limit"),
        (HEAD.replace("[1,2]", "[99999,99999]") + BOX, "inputs are past the limit"),
        (HEAD.replace("float32", "int8") + "(assert (<= Y[0] 1))", "the type of X"),
        (HEAD + declared("f", "U", "V") + BOX, "two networks have one name"),
        (HIDDEN + "(assert (<= H[0] 1.0))", "H is a hidden node"),
    ],
    ids=lambda value: value[-20:],
)
def test_faults_are_named(text, message):
    with pytest.raises(xn.ExactNNError, match=message):
        parse_vnnlib(text)


SAMPLE = HEAD + declared("g", "U", "V", "(equal-to f)") + TIED + "(assert (!= (- Y[0] 0.5) V[0]))"


@settings(max_examples=150)
@given(damaged(SAMPLE, ["999999999", "-1", "0.5", '"', ";", "[]", "int8", "(isomorphic-to f)"]))
def test_damage_gives_a_property_or_a_clear_error(text):
    try:
        prop = parse_vnnlib(text)
    except xn.ExactNNError:
        return
    assert str(prop) == str(xn.Property.from_json(prop.to_json()))
