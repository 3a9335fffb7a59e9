"""Formulas as books print them, and conditions with chains and connectives."""

import itertools
import random
import re

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactnn as xn
from exactnn.tables.truth_tables import as_table
from tests.network.reference import some_points

read = xn.Network.from_expression


@pytest.mark.parametrize(
    ("book", "plain"),
    [
        ("2x + 3y", "2*x + 3*y"),
        ("2 x - .5y", "2*x - y/2"),
        ("2(x + 1)", "2*x + 2"),
        ("(1/2)x + 2x/3", "7*x/6"),
        ("|x|", "abs(x)"),
        ("2||x| - |y - 1||", "2*abs(abs(x) - abs(y - 1))"),
        ("|x|-|-y|", "abs(x) - abs(-y)"),
        ("3max{0, y}", "3*max(0, y)"),
        ("2^3*x - 2^2 + 2^-1 + 2^3^2", "8*x + 1017/2"),
        ("\u00bdx \u2212 2\u00b7y", "x/2 - 2*y"),
        ("step(x \u2265 1 \u2227 \u00ac y \u2264 x)", "step(x >= 1 and not y <= x)"),
        ("a = 2x\n|a|", "a = 2*x; abs(a)"),
    ],
    ids=ascii,
)
def test_a_book_means_what_a_program_does(book, plain):
    assert read(book) == read(plain)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *[(text, "two readings") for text in ("2e3x", "2e-1x", "0x1", "0.1(6)", "2e1 + e1")],
        *[(text, "may or may not") for text in ("1/2x", "1/2 x", "x/2(3)", "2^3x", "1/-2x")],
        *[(text, "unclear what this bar") for text in ("|x|y|z|", "|2|x||")],
        *[(text, "operator is missing") for text in ("1\u00bd", "1 1/2", "2\nx", "max(0 x)")],
        *[(text, "can change the answer") for text in ("sqrt(3)x", "\u221a3", "3^(1/2)", "2pi")],
        ("step(x > 0 y > 0)", "operator is missing"),
        ("step(x > 1 y > 0)", "put 'and' before it"),
        ("step(x <= 1\n-y <= 2)", "put 'and' before it"),
        ("step((x < 1) | (y < 1))", "'or' between conditions"),
        ("step(x > 0 or and)", "found 'and'"),
        ("a = 2; ax", r"write a\*x"),
        ("max{0, x)", "unexpected"),
    ],
    ids=ascii,
)
def test_what_is_in_doubt_is_refused(text, message):
    with pytest.raises(xn.InputError, match=message):
        read(text)


def test_roots_are_refused_alike_in_conditions_and_sympy():
    with pytest.raises(xn.InputError, match="can change the answer"):
        xn.Property.never("y0 > sqrt(3)", 1)
    with pytest.raises(xn.InputError, match="can change the answer"):
        xn.Network.from_sympy(sympy.sqrt(3) * sympy.Symbol("x"))


def term(rng, depth):
    """The same random term as a book and as Python would have it."""
    if not depth:
        return (rng.choice("xy"),) * 2
    (a, p), (b, q), k = term(rng, depth - 1), term(rng, rng.randrange(depth)), rng.randint(1, 3)
    test, python = condition(rng, depth - 1) if depth > 1 else ("x > 0", "x > 0")
    return rng.choice(
        [
            (f"{k}({a})", f"{k}*({p})"),
            (f"{a} - {k}y", f"{p} - {k}*y"),
            (f"{a} + {b} - {k}^2", f"{p} + {q} - {k}**2"),
            (f"|{a}|", f"abs({p})"),
            (f"{k}|{a}|", f"{k}*abs({p})"),
            (f"-min{{{a}, {b}}}", f"-min({p}, {q})"),
            (f"{k}step({test})", f"{k}*int({python})"),
            (f"sign({test})", f"(2*int({python}) - 1)"),
        ]
    )


def condition(rng, depth):
    if not depth or rng.random() < 0.3:
        sides = [term(rng, rng.randint(0, depth)) for _ in range(rng.randint(1, 2))]
        sides.insert(rng.randrange(len(sides) + 1), (str(rng.randint(-1, 1)),) * 2)
        links = ["", *rng.choices([" < ", " <= ", " == ", " >= ", " > "], k=len(sides) - 1)]
        return tuple("".join(map(str.__add__, links, texts)) for texts in zip(*sides))
    shape = rng.choice(["{} and {}", "{} or {}", "not {} or {}", "({}) and not ({})"])
    return tuple(map(shape.format, condition(rng, depth - 1), condition(rng, depth - 1)))


def test_random_formulas_mean_what_python_computes():
    rng, points, taken = random.Random(0), some_points(2, 12), 0
    for _ in range(300):
        book, python = term(rng, 3)
        try:
            net = read(book, ["x", "y"])
        except xn.InputError as error:
            assert re.search(r"\|.*\d\|.*\|", book), error  # Such a bar may open or close.
            continue
        taken += 1
        assert net.evaluate(points) == [(eval(python, {"x": x, "y": y}),) for x, y in points], book
    assert taken > 250


WORDS = [*"xye012()|{}+-*/^.,;=<&\n \u00bd\u2265\u00ac", " and ", " or ", "not ", "max", "step("]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(WORDS), max_size=10).map("".join))
def test_any_text_is_read_or_refused_by_every_language(text):
    for reader in (read, xn.Property.never, xn.threshold_function):
        try:
            reader(text, 2) if reader is xn.Property.never else reader(text)
        except xn.ExactNNError as error:
            assert "column" in str(error) or reader is not read


def boolean(rng, depth):
    if not depth:
        return rng.choice(["a", "b", "c", "a + b + c >= 2", "a == c", "True"])
    shape = rng.choice(["{} and {}", "{} or {}", "not {} and {}", "not ({} or {})"])
    return shape.format(boolean(rng, depth - 1), boolean(rng, rng.randrange(depth)))


def test_a_condition_on_bits_is_the_table_that_python_computes():
    rng = random.Random(0)
    for _ in range(40):
        text = f"({boolean(rng, 3)}) and a + b + c >= 0"
        rows = [dict(zip("abc", bits)) for bits in itertools.product((0, 1), repeat=3)]
        marks = "".join(str(int(eval(text, row))) for row in rows)
        assert as_table(text).codes.tolist() == as_table(marks).codes.tolist(), text
        assert bool(xn.threshold_function(text)) == bool(xn.threshold_function(marks))


def test_a_formula_may_ignore_a_column():
    table = xn.Table.of([(0, 5, 0), (0, 6, 1), (1, 7, 1)], [0, 1, 1])
    assert xn.implements(read("step(x3 > 1/2)"), table)
    assert not xn.implements(read("step(x1 > 1/2)"), table)
    assert xn.implements(read("step(x2 > 0)"), "0101")
    assert xn.implements(read("step(b > 0)"), "b and (a or not a)")
    assert xn.implements(read("step(b > 0) + 0*a"), "not not b")


def test_a_model_or_an_unknown_name_does_not_choose_a_column():
    table = xn.Table.of([(0, 5), (1, 7)], [0, 1])
    with pytest.raises(xn.InputError, match="2 input columns"):
        xn.implements(xn.Network.from_layers([([[1]], [0])]), table)
    with pytest.raises(xn.InputError, match="--inputs"):
        xn.implements(read("step(x > 1/2)"), table)
