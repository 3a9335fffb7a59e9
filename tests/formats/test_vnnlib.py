"""VNN-LIB, against z3's reading of the same text."""

import csv
import random
import re
from fractions import Fraction
from pathlib import Path

import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

import exactnn as xn
from exactnn.formats.vnnlib import parse_vnnlib, write_result
from tests.formats.damage import damaged

FILES = Path(__file__).parents[1] / "cases"
NAMES = ["X_0", "X_1", "Y_0", "Y_1"]
HEAD = "".join(f"(declare-const {name} Real)\n" for name in NAMES)


def _real(number):
    return z3.Q(number.numerator, number.denominator)


def as_z3(prop, x, y):
    def atom(constraint):
        terms = [_real(w) * x[k] for k, w in constraint.inputs]
        terms += [_real(w) * y[k] for k, w in constraint.outputs]
        total = z3.Sum([*terms, _real(constraint.bias)])
        return total > 0 if constraint.strict else total >= 0

    def inside(domain):
        if isinstance(domain, xn.Box):
            lows = [v >= _real(end) for v, end in zip(x, domain.lows) if end is not None]
            return lows + [v <= _real(end) for v, end in zip(x, domain.highs) if end is not None]
        totals = [
            (z3.Sum([_real(each.bias), *(_real(w) * v for w, v in zip(each.weights, x))]), each)
            for each in domain.inequalities
        ]
        return [total > 0 if each.strict else total >= 0 for total, each in totals]

    return z3.Or(
        [
            z3.And(*inside(domain), z3.Or([z3.And(*map(atom, clause)) for clause in clauses]))
            for domain, clauses in prop.cases
        ]
    )


def variables(prop):
    counts = {"X": prop.input_count, "Y": prop.output_count}
    return [[z3.Real(f"{letter}_{k}") for k in range(count)] for letter, count in counts.items()]


def assert_same_set(prop, text):
    # SMT-LIB has no exponents.
    plain = re.sub(r"[0-9.]+e[-+]?[0-9]+", lambda m: _real(Fraction(m[0])).sexpr(), text)
    solver = z3.Solver()
    solver.add(as_z3(prop, *variables(prop)) != z3.And(*z3.parse_smt2_string(plain)))
    assert solver.check() == z3.unsat


def term(rng, depth):
    number = rng.choice(["0", "1", "2.5", "(- 1)", "0.1", "(/ 1 3)"])
    if not depth or rng.random() < 0.5:
        return rng.choice([number, *NAMES])
    a, b = term(rng, depth - 1), term(rng, depth - 1)
    shapes = ["(+ {} {} {})", "(- {} {})", "(- {})", "(* {2} {0})", "(* {0} {2} 2)", "(/ {} 4)"]
    return rng.choice(shapes).format(a, b, number)


def formula(rng, depth):
    if not depth or rng.random() < 0.2:
        terms = [term(rng, 2) for _ in range(rng.choice([2, 2, 2, 3]))]
        atom = f"({rng.choice(['<', '<=', '=', '>=', '>'])} {' '.join(terms)})"
        bound = f"({rng.choice(['<=', '>='])} X_{rng.randrange(2)} {rng.randrange(3)})"
        return rng.choice([atom, atom, atom, bound, bound, "true", "false"])
    word = rng.choice(["and", "or", "and", "or", "not", "=>"])
    count = 1 if word == "not" else rng.randint(1 + (word == "=>"), 3)
    return f"({word} {' '.join(formula(rng, depth - 1) for _ in range(count))})"


@settings(max_examples=80)
@given(st.integers(0, 10**9))
def test_random_formulas_mean_what_z3_takes_them_to(seed):
    rng = random.Random(seed)
    text = HEAD + f"(assert {formula(rng, 2)})\n(assert {formula(rng, 2)})"
    prop = parse_vnnlib(text)
    assert_same_set(prop, text)
    assert xn.Property.from_json(prop.to_json()).to_json() == prop.to_json()


@pytest.mark.parametrize("row", list(csv.DictReader((FILES / "verdicts.csv").read_text().split())))
def test_the_small_cases_have_their_verdicts_by_z3(row):
    net, prop = xn.load(FILES / row["onnx"]), xn.load_property(FILES / row["vnnlib"])
    assert_same_set(prop, (FILES / row["vnnlib"]).read_text())
    x, _ = variables(prop)
    values = list(x)
    for layer in net.layers:
        for weights, bias, unit in zip(layer.rows(), layer.bias.fractions(), layer.activations):
            total = z3.Sum([_real(bias), *(_real(w) * values[k] for k, w in weights.items())])
            values.append(z3.If(total > 0, total, 0) if unit.kind == "relu" else total)
    solver = z3.Solver()
    solver.add(as_z3(prop, x, [values[k] for k in net.outputs]))
    assert str(solver.check()) == row["verdict"]


def test_the_public_properties_are_boxes_and_mean_what_z3_takes_them_to(data):
    paths = sorted(data.glob("*/*.vnnlib"))
    assert len(paths) >= 40
    for path in paths:
        prop = xn.load_property(path)
        assert all(isinstance(case.domain, xn.Box) for case in prop.cases)
        if prop.input_count < 100 or path.name == "prop_0_0.03.vnnlib":
            assert_same_set(prop, path.read_text())


def test_repeated_bounds_leave_the_tightest():
    ends = [">= X_0 -1e-1", ">= X_0 -2.", "<= X_0 7", "<= X_0 2.5E0", "<= X_0 3", ">= X_1 0.1"]
    text = HEAD + "".join(f"(assert ({end}))" for end in ends)
    assert parse_vnnlib(text) == parse_vnnlib(text.replace(" ", "  "))
    ranges = [(Fraction(-1, 10), Fraction(5, 2)), (Fraction(1, 10), None)]
    assert parse_vnnlib(text).cases[0].domain.ranges == ranges
    assert parse_vnnlib(text + "(assert (<= X_1 0))").cases == ()


def test_alternatives_on_one_box_are_one_case():
    alternatives = "".join(f"(and (>= X_0 -1e-1) (<= X_0 +1E2) (> Y_{k} .5))" for k in (0, 1))
    ((domain, clauses),) = parse_vnnlib(HEAD + f"(assert (or {alternatives}))").cases
    assert (domain.ranges, len(clauses)) == ([(Fraction(-1, 10), 100), (None, None)], 2)


def test_other_commands_of_smt_lib_and_deep_conjunctions():
    nested = "(and (> Y_0 X_0) " * 2000 + ")" * 2000
    text = (
        '(set-logic QF_LRA) (set-info :a "( ;") (declare-fun X_0 () Real) (declare-const Y_0 Real)'
    )
    prop = parse_vnnlib(f"{text} ; (\r(assert {nested}) (check-sat)")
    assert (prop.is_met([0], [1]), prop.is_met([1], [1])) == (True, False)


def test_many_alternatives_in_the_inputs_are_fine():
    boxes = "".join(f"(and (>= X_0 {k}) (<= X_0 {k + 1}) (<= Y_0 {k}))" for k in range(2000))
    assert len(parse_vnnlib(HEAD + f"(assert (or {boxes}))").cases) == 2000


@pytest.mark.parametrize(
    "body",
    [
        "(assert (or (> Y_0 1) (> Y_1 1)))" * 200,
        "(assert (or (> X_0 1) (> X_1 1)))" * 200,
        "(assert (not (or " + "(and (> Y_0 1) (> Y_1 1))" * 200 + ")))",
        "(assert " + "(not " * 200 + "true" + ")" * 201,
        "(assert " + "(" + "and (" * 20_000,
        "(assert (> Y_0 1e999999999))",
        "(assert (> Y_0 (* " + "1e9999 " * 50 + ")))",
    ],
    ids=range(7),
)
def test_a_blow_up_is_refused(body):
    with pytest.raises(xn.LimitError, match="past the limit"):
        parse_vnnlib(HEAD + body)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("", "there is no assertion"),
        ("(assert (> Y_2 0))", "line 5: 'Y_2' is neither declared"),
        ("\n(assert (> Y_0 0)\n\n", "line 6: this bracket is never closed"),
        ("(assert (> Y_0 0)))", "expected a command"),
        ("(assert (> (* X_0 Y_0) 0))", "not linear"),
        ("(assert (> (/ X_0 0) 0))", "divides by zero"),
        ("(assert (> Y_0 1,5))", "'1,5' is not a number"),
        ("(assert (> Y_0 nan))", "nor a finite number"),
        ("(assert (ite true true true))", "'ite' is not among"),
        ("(assert (and X_0))", "takes conditions"),
        ("(assert (> Y_0))", "2 or more numbers"),
        ("(declare-const X_3 Real) (assert true)", "X_2 is not declared"),
        ("(declare-const X_2 Int)", "expected 'Real'"),
        ("(declare-network f)", "not part of VNN-LIB 1.0"),
    ],
)
def test_faults_are_named(tmp_path, body, message):
    (tmp_path / "p.vnnlib").write_text(HEAD + body)
    with pytest.raises(xn.InputError, match=f"p.vnnlib: .*{message}"):
        xn.load_property(tmp_path / "p.vnnlib")


SAMPLE = HEAD + "(assert (or (and (>= X_0 (- 1)) (< (+ X_1 (* 2 Y_0)) 3)) (not (= Y_1 0.5))))"


@settings(max_examples=150)
@given(damaged(SAMPLE, ["X_999999999", "1e99999", "/", "=>", "|", '"', ";", "exit", "true"]))
def test_damage_gives_a_property_or_a_clear_error(text):
    try:
        prop = parse_vnnlib(text)
    except xn.ExactNNError:
        return
    assert str(prop) == str(xn.Property.from_json(prop.to_json()))


def test_the_result_file_has_floats_in_full(tmp_path):
    path, tiny = tmp_path / "result.txt", Fraction(1e-30)
    write_result(path, "sat", [tiny, Fraction(10**30)], [Fraction(-2)])
    word, pairs = path.read_text().split("\n", 1)
    found = [(name, Fraction(text)) for name, text in re.findall(r"\((\w+) ([-.0-9]+)\)", pairs)]
    assert (word, found) == ("sat", [("X_0", tiny), ("X_1", 10**30), ("Y_0", -2)])
    write_result(path, "unsat")
    assert path.read_text() == "unsat\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(assert (> Y_0 0)) (check-sat) (assert (< Y_0 0))", "after check-sat"),
        ("(declare-const X_01 Real) (assert (< X_1 X_01))", "two variables with one number"),
    ],
)
def test_what_would_be_merged_into_an_empty_set_is_refused(text, message):
    with pytest.raises(xn.InputError, match=message):
        parse_vnnlib(HEAD + text)
