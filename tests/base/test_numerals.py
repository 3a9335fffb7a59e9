import ast
import re
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactnn as xn
from exactnn.base.numerals import (
    format_label,
    format_linear,
    format_number,
    format_readable,
    parse_number,
)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.1", Fraction(1, 10)),
        ("+.5E1", 5),
        ("\N{MINUS SIGN}2 / 6", Fraction(-1, 3)),
        ("1/-0.5", -2),
        ("007", 7),
        ("1e-400", Fraction(1, 10**400)),
    ],
)
def test_text_means_what_it_says(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize("text", ["", "nan", "inf", "1,5", "1/0", "1/2/3", "0x10", "1_0", "1 2"])
def test_other_text_is_refused(text):
    with pytest.raises(xn.InputError):
        parse_number(text)


@pytest.mark.parametrize("text", ["1e999999999", "1e-" + "9" * 5000, "9" * 200_000], ids=len)
def test_huge_numbers_are_refused(text):
    with pytest.raises(xn.LimitError):
        parse_number(text)


@given(st.fractions(), st.sampled_from([0, 20_000, -20_000]))
def test_numbers_of_any_length_come_back(value, power):
    factor = Fraction(3) ** power
    assert parse_number(format_number(value * factor)) == value * factor
    assert format_readable(value * factor).startswith(format_number(value * factor))


def terms_of(formula):
    """The weight of each name, as Python's parser reads the formula. A name is a word or a text."""

    def read(node):
        match node:
            case ast.Name(id=name) | ast.Constant(value=str() as name):
                return {name: 1}
            case ast.Constant(value=value):
                return {None: value}
            case ast.UnaryOp(op=ast.USub()):
                return {name: -weight for name, weight in read(node.operand).items()}
            case ast.BinOp(op=ast.Mult()):
                return dict.fromkeys(read(node.right), read(node.left)[None])
        sign = {ast.Add: 1, ast.Sub: -1}[type(node.op)]
        return read(node.left) | {name: sign * weight for name, weight in read(node.right).items()}

    return read(ast.parse(formula, mode="eval").body)


@given(
    st.dictionaries(st.text("ab1 -+*'\"\\\n(e.", max_size=4), st.sampled_from([-2, -1, 1, 3])),
    st.integers(1, 9),
)
def test_a_formula_reads_back_whatever_its_names(weights, bias):
    assert terms_of(format_linear(weights.values(), weights, bias)) == weights | {None: bias}


@pytest.mark.parametrize(
    ("names", "formula"),
    [
        (["max-min", "b"], "2*'max-min' - b"),
        (["inf", "höhe"], "2*'inf' - höhe"),
        (["u", "u"], "2*u[1] - u[2]"),
        (["\xe9", "e\u0301"], "2*\xe9[1] - e\u0301[2]"),
    ],
)
def test_names_that_could_be_misread_are_marked(names, formula):
    assert format_linear([2, -1], names) == formula


def test_a_label_is_quoted_unless_it_is_one_word():
    plain, others = ["yes", "-1/2", "0,1", "+"], ["", "a or b", "'a'", "a\nb", "a)", "a\u200b"]
    assert list(map(format_label, plain)) == plain
    assert list(map(format_label, others)) == list(map(repr, others))


def test_results_quote_a_name_that_would_read_as_a_formula():
    names = ["max-min", "b"]
    cut = xn.separate([(1, 1)], [(0, 0), (0, 1), (1, 0)], columns=names)
    net, box = cut.to_network(), [(0, 1)] * 2
    assert "2*'max-min' + 2*b - 3" in str(cut)
    shown = [net, xn.check(cut.certificate), cut.to_text(), cut.to_latex(), xn.regions(net, box)[0]]
    shown += [xn.check(xn.maximize(net, box).certificate)]
    for text in map(str, shown):
        formulas = text.partition("->")[2] if text.startswith("Network") else text
        assert "'max-min'" in formulas and not re.search("(?<!')max-min", formulas)
