import random
import re
from fractions import Fraction

import pytest
import sympy
from hypothesis import assume, given
from hypothesis import strategies as st

import exactnn as xn
from tests.network.reference import networks, some_points

parse = xn.Network.from_expression

PYTHON = {
    "F": Fraction,
    "relu": lambda z: max(z, Fraction(0)),
    "clip": lambda z, low, high: min(max(z, low), high),
    "leaky_relu": lambda z, slope: z if z > 0 else slope * z,
    "step": lambda fires: Fraction(fires),
    "sign": lambda fires: Fraction(2 * fires - 1),
}
CONSTANTS = ["2", "0.1", "1e-2", "2**3", "-2**2", "2**-1", "2**2**3", "(1 - 3)", "1/2/3", "2**-1*3"]
SHAPES = [
    "{a} + {b}", "{a} - {b}", "-{a}", "+{a}", "({a})", "{c} * ({a})", "({a}) / {c}", "{a} * {c}",
    "relu({a})", "abs({a})", "max({a}, {b}, {c})", "min({a}, {b})", "clip({a}, -1, 1/2)",
    "leaky_relu({a}, {c})", "step({a} > {b})", "step({a} <= {b})", "sign({a} >= {b})",
]  # fmt: skip


def formula(rng, depth):
    if not depth:
        return rng.choice(["x", "y", "x", "y", *CONSTANTS[:3]])
    a, b = formula(rng, depth - 1), formula(rng, rng.randrange(depth))
    return rng.choice(SHAPES).format(a=a, b=b, c=rng.choice(CONSTANTS))


def test_expressions_mean_what_python_means():
    for seed in range(200):
        text = formula(random.Random(seed), 4)
        exact = re.sub(r"[0-9][0-9.]*(e-[0-9])?", r"F('\g<0>')", text)
        points = some_points(2, 3)
        expected = [(eval(exact, PYTHON | {"x": x, "y": y}),) for x, y in points]
        assert parse(text, ["x", "y"]).evaluate(points) == expected, text


@given(networks())
def test_a_small_network_prints_as_an_expression_for_itself(net):
    lines = str(net).splitlines()[1:]
    assume(not lines[0].startswith("  layer"))
    again = parse("\n".join([*lines, ", ".join(net.output_names)]), net.input_names)
    points = some_points(net.input_count)
    assert again.evaluate(points) == net.evaluate(points)


def test_units_are_shared_and_packed_into_few_layers():
    net = parse("relu(abs(x + y) - 1) + 3*abs(y + x) + max(x, y, 0, 1) + relu(2)*x")
    assert net.shape == (2, 2, 1, 1)
    assert [str(unit) for unit in net.layers[0].activations] == ["abs", "max(arity=4)"]


def test_inputs_are_in_natural_order_or_as_given():
    assert parse("x10 + y + x2 + 0*w").input_names == ("w", "x2", "x10", "y")
    assert parse("x - y", ["y", "unused", "x"])([1, 9, 5]) == (4,)
    with pytest.raises(xn.InputError, match="'y' is not among"):
        parse("x - y", ["x"])


def test_every_definition_is_a_unit():
    net = parse("c = 2; s = x + y; a = relu(s); b = relu(x + y); t = x; c*a - b, s, y")
    assert net([1, 2]) == (3, 3, 2)
    assert [net.unit(name)([1, 2]) for name in "csabt"] == [(2,), (3,), (3,), (3,), (1,)]
    assert xn.Network.from_json(net.to_json()) == net


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff ReLU(x \u2212 1) \u00d7 2 ",
        "a = relu(x - 1)  # the hinge\r\n\r\n2*a\r\n",
        "a = relu(\n x\n - 1)\na\n + a;",
        "z = 2*relu(x - 1)",
    ],
)
def test_text_as_people_type_it(text):
    assert parse(text).evaluate([0, 3]) == [(0,), (4,)]


def test_long_sums_and_deep_chains():
    wide = parse(" + ".join(f"relu(x{k} - {k})" for k in range(3000)))
    assert wide([3000] * 3000) == (3000 * 3001 // 2,)
    assert len(str(wide.to_json())) < 200_000
    assert parse("relu(" * 900 + "x" + " + 1)" * 900)([0]) == (900,)
    assert parse("-" * 5001 + "x")([2]) == (-2,)
    assert parse("(-1)**(10**50 + 1) + 1**10**50 + 0**10**50")([]) == (0,)


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("x + 9**9**9", 6, "100,000 digits"),
        ("x + 1e999999999", 5, "100,000 digits"),
        ("a = 1e99999; a*a*x", 15, "100,000 digits"),
        ("leaky_relu(-1e99999, 1e99999)", 1, "100,000 digits"),
        ("(1/3)**9**9", 6, "100,000 digits"),
        ("(" * 100_000 + "x" + ")" * 100_000, 1001, "nested"),
        ("1 + x * relu(y)", 7, "product of two inputs"),
        ("x**2", 2, "power of an input"),
        ("x\u00b2", 2, "write a power with"),
        ("x^2", 2, "a power takes only constants"),
        ("1/x", 2, "divisor"),
        ("x/(1 - 1)", 2, "zero"),
        ("0**-1", 2, "zero"),
        ("2**0.5", 2, "whole number"),
        ("x 2", 3, "operator is missing"),
        ("max(0 x)", 7, "operator is missing"),
        ("x + relu(x", 5, "never closed"),
        ("x)", 2, "unexpected"),
        ("x +", 4, "found the end"),
        ("", 1, "found the end"),
        ("max()", 5, "expected a number"),
        ("(x, y)", 3, "unexpected ','"),
        ("exp(x)", 1, "no function"),
        ("__import__('os')", 12, "unexpected"),
        ("relu + 1", 1, r"relu\(x\)"),
        ("relu(x, y)", 1, r"relu\(x\)"),
        ("step(x)", 1, "x > 0"),
        ("x > 0", 3, "inside step"),
        ("step(2*(x < 1) > 0)", 7, "stand alone"),
        ("clip(x, 0, y)", 1, "only x"),
        ("clip(x, 1, 0)", 1, "above"),
        ("x + nan", 5, "finite"),
        ("a = x; a = y; a", 8, "twice"),
        ("a = relu(a)", 1, "before it is defined"),
        ("x; y", 4, "come last"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_bad_expression_is_refused_with_its_place(text, column, message):
    with pytest.raises(xn.ExactNNError, match=f"^column {column} .*{message}"):
        parse(text)


def test_the_place_includes_the_line():
    with pytest.raises(xn.InputError, match="line 2, column 6"):
        parse("a = relu(x)\nb = a*y\nb")


@given(
    st.lists(st.sampled_from([*"xy02()+-*/,;=<\n ", "**", "relu(", "max(", "step("]), max_size=9)
)
def test_any_text_parses_or_is_explained(words):
    try:
        net = parse("".join(words))
    except xn.ExactNNError as error:
        assert "column" in str(error)
    else:
        assert len(net([1] * net.input_count)) == net.output_count


@given(networks())
def test_sympy_computes_the_same_and_reads_back(net):
    expression, points = net.to_sympy(), some_points(net.input_count, 2)
    values = expression.xreplace(dict(zip(sympy.symbols(net.input_names), map(sympy.S, points[0]))))
    assert (tuple(values) if net.output_count > 1 else (values,)) == net(points[0])
    again = xn.Network.from_sympy(expression, net.input_names)
    assert again.evaluate(points) == net.evaluate(points)


def test_sympy_functions_keep_their_values_at_zero():
    x, y = sympy.symbols("x y")
    expressions = [
        sympy.Heaviside(x) + sympy.sign(y),
        sympy.Piecewise((2 * x + y + 1, x <= 0), (y, True)),
        sympy.Max(x, y, 1) / 3 - sympy.Abs(x - y),
    ]
    net = xn.Network.from_sympy(expressions, [y, x])
    for b, a in some_points(2, 30):
        assert net([b, a]) == tuple(item.subs({x: a, y: b}) for item in expressions)
    assert xn.Network.from_sympy(0.1 * x)([1]) == (Fraction(1, 10),)


def test_smooth_units_go_to_sympy_and_back():
    x, y = sympy.symbols("x y")
    net = parse("sigmoid(2*x - 1) + tanh(y)")
    assert net.to_sympy() == 1 / (1 + sympy.exp(1 - 2 * x)) + sympy.tanh(y)
    assert xn.Network.from_sympy(net.to_sympy()).to_sympy() == net.to_sympy()
    assert xn.Network.from_json(net.to_json()) == net


def test_what_sympy_cannot_give_or_take_is_refused():
    x, y = sympy.symbols("x y")
    refused = [x * y, x**2, sympy.sin(x), sympy.pi * x, sympy.oo, "x", x > 0, sympy.sqrt(2)]
    for expression in [*refused, sympy.Piecewise((y, x > 0), (0, True)), float("nan"), []]:
        with pytest.raises(xn.InputError):
            xn.Network.from_sympy(expression)
    with pytest.raises(xn.LimitError):
        xn.constructions.tent(60).to_sympy()
    with pytest.raises(xn.LimitError):
        parse("relu(" * 900 + "x" + " + 1)" * 900).to_sympy()
