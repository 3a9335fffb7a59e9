"""A formula or a condition means what was written, or is refused with the reason."""

import sys
import unicodedata
from fractions import Fraction

import pytest
import sympy

import exactnn as xn
from exactnn.properties.conditions import parse_domain

read = xn.Network.from_expression


def test_a_half_is_a_number():
    net = read("step(x + y > ½)")
    assert net.input_names == ("x", "y")
    assert (net(["1/4", "1/4"]), net(["1/4", "1/3"])) == ((0,), (1,))
    assert read("x/⅔")([1]) == (Fraction(3, 2),)
    assert parse_domain("x <= ¾", ["x"]) == xn.Box([(None, "3/4")])


def test_no_numeral_of_unicode_is_a_name():
    numerals = [c for c in map(chr, range(128, sys.maxunicode + 1)) if c.isnumeric()]
    values = {}
    for numeral in numerals:
        try:
            net = read(f"x + {numeral}")
        except xn.InputError as error:
            assert "column 5" in str(error)
        else:
            assert net.input_names == ("x",)
            values[numeral] = float(net([0])[0])
    assert len(numerals) > 1000 and len(values) == 18
    assert values == {numeral: unicodedata.numeric(numeral) for numeral in values}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("x²", "power"),
        ("xⁿ + 1", "power"),
        ("wᵀx", "power"),
        ("x\N{MODIFIER LETTER CIRCUMFLEX ACCENT}2", "power"),
        ("x½", "a product with"),
        ("1½*x", "operator is missing"),
        ("x₁ + x1", "spell them alike"),
        ("relu(x) - \N{MATHEMATICAL ITALIC SMALL X}", "spell them alike"),
        ("relu(x - pi)", "no rational number"),
        ("2*π*x", "no rational number"),
        ("0,5*x", "part of a number"),
        ("max(x, 1,000)", "part of a number"),
        ("y1 = relu(x)\ny2 = relu(-x)", "'; y1, y2'"),
        ("f = relu(x)\n    - relu(y)", "go on with the definition of f"),
    ],
)
def test_a_formula_in_doubt_is_refused(text, reason):
    with pytest.raises(xn.InputError, match=reason):
        read(text)


@pytest.mark.parametrize(
    ("text", "point", "value"),
    [
        ("x₁ - x₂", [3, 1], (2,)),
        ("größe + 三角", [3, 1], (4,)),
        ("max(0,2*x) + clip(x,0,0.5)", [1], (Fraction(5, 2),)),
        ("0, 5*x", [1], (0, 5)),
        ("f = relu(x)\n-f", [1], (-1,)),
        ("f = relu(x) -\n relu(y)", [3, 1], (2,)),
        ("k = 2; h = k*x; f = h + k", [3], (8,)),
    ],
)
def test_its_plain_neighbour_is_read(text, point, value):
    assert read(text)(point) == value


def test_pi_may_be_an_input_and_a_constant_an_output():
    assert read("2*pi", inputs=["pi"])([3]) == (6,)
    assert read("a = 1; b = x; a, b").output_names == ("a", "b")


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("h = 2*x; y = 3*h; y", "3*w*x"),
        ("g = relu(2*x); h = relu(2*x); y = g + 5*h; y", "2*x + 5*w*x"),
        ("g = 7*relu(2*x); h = relu(2*x); y = g + h; y", "14*x + w*x"),
        ("h = 2*x; g = relu(h + 1); y = g + h; y", "2*w*x + 1"),
    ],
)
def test_a_weight_of_a_definition_is_the_one_that_was_written(text, formula):
    slope = sympy.diff((sympy.sympify(formula) - 1) ** 2, "w").subs({"w": 2, "x": 3})
    assert xn.gradient(read(text), [(3, 1)])["x->h"] == slope


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("0 <= x, y <= 1", "both bounds"),
        ("x > -3, -1/2 < x, y <= 2*3", "both bounds"),
        ("x <= 1\n-y <= 2", "new condition"),
    ],
)
def test_a_condition_in_doubt_is_refused(text, reason):
    with pytest.raises(xn.InputError, match=reason):
        parse_domain(text, ["x", "y"])


@pytest.mark.parametrize(
    "text",
    [
        "0 <= x and y <= 1",
        "0 <= x, x <= 1",
        "0 <= x, y >= 0",
        "x <= y, y <= 1",
        "0 <= x, y <= 2*x",
        "x <= 1,\n-y <= 2",
        "x <= 1\n - y",
        "0 <=\n -x + y <= 1",
    ],
)
def test_its_plain_neighbour_is_a_domain(text):
    assert (0, 0) in parse_domain(text, ["x", "y"])
