"""Properties built in Python, against Python's own reading of the same condition."""

import json
import pickle
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings

import exactnn as xn
from tests.formats.damage import damaged

SQUARE = [(-1, 1), (-1, 1)]
GRID = [Fraction(k, 2) for k in (-3, -2, 0, 1, 2)]
CONDITIONS = [
    "y0 <= y1",
    "y0 == 1/2 or not y1 > x0",
    "-1 < 2*(y0 - x0)/4 <= --y1 * 3",
    "not (x0 + x1 < 1 and (y0 > 0 or x0 >= 0.5)) and (y1 + 1) > 0",
    "x0 > 0 and y0 > 0 or x1 <= 0 and not not y1 < 0",
    "1 < 2",
]


@pytest.mark.parametrize("text", CONDITIONS)
def test_a_condition_means_what_it_does_in_python(text):
    never, always = xn.Property.never(text, SQUARE), xn.Property.always(text, SQUARE)
    again = xn.Property.from_json(json.loads(json.dumps(never.to_json())))
    assert again == never == pickle.loads(pickle.dumps(never))
    for point in product(GRID, repeat=4):
        x, y = point[:2], point[2:]
        inside, met = max(map(abs, x)) <= 1, eval(text, dict(zip(["x0", "x1", "y0", "y1"], point)))
        assert (never.is_met(x, y), always.is_met(x, y)) == (inside and met, inside and not met)


def test_names_and_other_domains():
    triangle = xn.Polyhedron.from_vertices([(0, 0), (2, 0), (0, 2)])
    prop = xn.Property.always("brake > x1", triangle, inputs=["x1", "x2"], outputs=["brake"])
    net = xn.Network.from_expression("x2 + 0*x1")
    points = [(1, 1), (0, 1), (2, 1)]
    assert [prop.is_counterexample(net, point) for point in points] == [True, False, False]
    assert xn.Property.never("y0 > x_1", 2).cases[0].domain.ranges == [(None, None)] * 2


def test_a_tie_is_no_win():
    highest, lowest = (xn.Property.wins(1, 1, classes=3, lowest=flag) for flag in (False, True))
    for y in product(range(3), repeat=3):
        assert highest.is_met([0], y) == (y[1] <= max(y[0], y[2]))
        assert lowest.is_met([0], y) == (y[1] >= min(y[0], y[2]))


def test_a_ball_around_an_image_is_one_box():
    image = np.linspace(0, 1, 784, dtype=np.float32).reshape(28, 28)
    prop = xn.Property.robust(image, 0.03, 7, classes=10, within=(0, 1))
    ((box, clauses),) = prop.cases
    assert (box.ranges[0], box.ranges[-1][1], len(clauses)) == ((0, Fraction(3, 100)), 1, 9)
    assert "a box of 784 inputs, at most 3/50 wide" in str(prop)


def test_both_properties_hold_unless_either_has_a_counterexample():
    both = xn.Property.always("y0 < 1", 1) & xn.Property.always("y0 > 0", 1)
    assert [both.is_met([0], [y]) for y in (0, Fraction(1, 2), 1)] == [True, False, True]


def test_long_numbers_print_and_come_back():
    prop = xn.Property.never("y0 > 1e5000", [(0, "1e-5000")])
    assert xn.Property.from_json(prop.to_json()) == prop
    assert len(str(prop)) > 10_000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y0", "needs one of"),
        ("y0 * y1 > 0", "not linear"),
        ("x1 > 0", "could count from 0 or from 1"),
        ("x_2 > 0", "there is no x_2"),
        ("speed > 0", "column 1 .*'speed' is unknown"),
        ("(y0 > 0", "column 1 .*never closed"),
        ("(y0 > 0) + 1 > 0", "where a number is needed"),
        ("exit(1) > 0", "calls no function"),
        ("y0 > 0 y1", "operator is missing before 'y1'"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(xn.InputError, match=message):
        xn.Property.never(text, SQUARE)


def test_a_strict_bound_on_many_inputs_stays_open():
    prop = xn.Property.never("x_700 > 0", [(0, 1)] * 784)
    assert (prop.is_met([0] * 784, []), prop.is_met([1] * 784, [])) == (False, True)


def test_huge_domains_are_refused():
    with pytest.raises(xn.LimitError, match="input sets"):
        xn.Property.never("x_0 + x_1 > 0", [(0, 1)] * 10_000)
    with pytest.raises(xn.LimitError, match="input sets"):
        xn.Property.from_json({"inputs": 50_000, "cases": [{"clauses": []}] * 10_000})


def test_long_conditions_and_deep_brackets_are_read():
    many = xn.Property.never(" or ".join(f"y0 > {k}" for k in range(3000)), 1)
    assert len(many.cases[0].clauses) == 3000
    nested = "(" * 900 + "not " * 900 + "y0 > 0" + ")" * 900
    assert xn.Property.never(nested, 1) == xn.Property.never("y0 > 0", 1)


def test_deep_brackets_are_refused():
    with pytest.raises(xn.LimitError):
        xn.Property.never("(" * 5000 + "y0 > 0" + ")" * 5000, 1)


@pytest.mark.parametrize(
    ("prop", "message"),
    [
        (xn.Property.never("y0 > 0", 2), "has 2 inputs, but the network has 1"),
        (xn.Property.never("y1 > 0", 1), "no output Y_1"),
        (xn.Property.wins(0, 1, classes=2), "has 2 outputs, but the network has 1"),
    ],
)
def test_a_network_that_does_not_fit(prop, message):
    with pytest.raises(xn.InputError, match=message):
        prop.is_counterexample(xn.Network.from_expression("x"), [0])


@settings(max_examples=100)
@given(damaged(CONDITIONS[3], ["/", "**", "0", "y99999999999", "1e99999", ","]))
def test_damaged_text_gives_a_property_or_a_clear_error(text):
    try:
        prop = xn.Property.always(text, SQUARE)
    except xn.ExactNNError:
        return
    assert prop.input_count == 2


SAVED = json.dumps(xn.Property.never("x0 < x1 and y0 > 1 or y1 > x0", SQUARE).to_json())


@settings(max_examples=100)
@given(damaged(SAVED, ["null", "[]", "{}", "7", "-1", "1e9", "01", "true"]))
def test_a_damaged_json_file_gives_a_property_or_a_clear_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "property.json"
    path.write_text(text, encoding="utf-8")
    try:
        prop = xn.load_property(path)
    except xn.ExactNNError:
        return
    assert str(prop).startswith("No input")


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("y0 > 0 or y1 > 0, x0 < 0", "(y0 > 0 or y1 > 0) and x0 < 0"),
        ("{x0 >= 0; y0 < 1 & y1 < 1}", "x0 >= 0 and y0 < 1 and y1 < 1"),
        ("y0 > -2**2 + 2**-1*3 + 2**3**2", "y0 > 509.5"),
    ],
)
def test_commas_braces_and_powers(text, same):
    assert xn.Property.never(text, SQUARE) == xn.Property.never(same, SQUARE)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("x0 < x1", {"inputs": ["x1", "x2"]}),
        ("x_0 < x_1", {"inputs": ["x_1", "x_2"]}),
        ("y0 < y1", {"outputs": ["y1", "y2"]}),
        ("y0 < y1", {"inputs": ["y1", "y2"]}),
    ],
)
def test_numbers_are_refused_beside_names_that_are_numbered_otherwise(text, names):
    with pytest.raises(xn.InputError, match="not among the given names"):
        xn.Property.never(text, SQUARE, **names)


@pytest.mark.parametrize("text", ["x0 + 2*y0 <= 4", "y0 > 0 and 2*(y0 + 1) < 3"])
def test_a_product_needs_no_star(text):
    assert xn.Property.never(text.replace("*", ""), SQUARE) == xn.Property.never(text, SQUARE)
