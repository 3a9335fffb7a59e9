import itertools
import json
import pickle
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactnn as xn
from tests.threshold.oracles import cube, dot

expression = xn.Network.from_expression
ALL = [1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(
    ("answer", "above", "at_least"),
    [
        ("unit weights", ALL, []),
        ("half weights", ALL, ALL),
        ("half weights, mended", ALL, []),
        ("tenths", ALL, []),
        ("one threshold", [], [3, 5, 6]),
    ],
)
def test_the_decoders_published_answers(answer, above, at_least):
    for fires, wrong, otherwise in [(">", above, at_least), (">=", at_least, above)]:
        checked = xn.implements(xn.puzzles.decoder(answer, fires), xn.puzzles.decoder_table())
        assert [dot((4, 2, 1), row.inputs) for row in checked.wrong] == wrong
        assert checked.holds_under_other_rule == (not otherwise)
        mended = [row.right_under_other_rule for row in checked.wrong]
        assert mended == [k not in otherwise for k in wrong]


def test_a_wrong_row_has_its_exact_sums():
    net = expression("h = step(0.1*a + 0.2*b > 0.3); y = step(a + b - 2*h > 1/2); y")
    checked = xn.implements(net, "0110")
    (row,) = checked.wrong
    assert (row.row, row.inputs, row.output) == (3, (1, 1), (1,))
    assert row.sums == {"h": 0, "y": Fraction(3, 2)} and "fire on >=, every row" in str(checked)
    assert json.loads(json.dumps(checked.to_json()))["wrong"][0]["sums"] == {"h": "0", "y": "3/2"}
    assert pickle.loads(pickle.dumps(checked)) == checked


def test_labels_are_values_or_classes():
    a, b = sympy.symbols("a b")
    only_a = expression("step(a - b > 0)")
    assert xn.implements(only_a, a & ~b) and not xn.implements(only_a, b & ~a)
    assert xn.implements(only_a, "0-10") and xn.implements(only_a, lambda a, b: a > b)
    assert xn.implements(only_a, {"b": [0, 1], "a": [1, 0], "y": ["yes", "no"]})
    assert xn.implements(only_a, [(1, 0, 1), (0, 0, -1)])
    assert not xn.implements(only_a, [(1, 0, -1), (0, 0, 1)])
    assert xn.implements(expression("a/3, b"), [(1, 2, "1/3", 2), (0, 1, 0, "-")])
    assert not xn.implements(expression("a/3, b"), [(1, 2, "0.3333", 2)])
    assert [row.row for row in xn.implements(expression("a"), [(1, "up"), (0, "up")]).wrong] == [1]
    ties = xn.implements(expression("a, b"), [(2, 1, "cat"), (1, 2, "dog"), (1, 1, "cat")])
    assert [row.row for row in ties.wrong] == [2]
    numbered = [(*row, k) for k, row in enumerate(cube(3)) if k]
    assert xn.implements(xn.puzzles.decoder(), numbered)


def test_tables_that_do_not_fit_are_refused():
    with pytest.raises(xn.InputError, match="3 input columns, but the network has 2"):
        xn.implements(expression("a + b"), [(1, 2, 3, 4)])
    with pytest.raises(xn.Unsupported, match="single layer"):
        xn.implements(xn.puzzles.xor(), [("[0, 1]", 0, 1)])
    with pytest.raises(xn.LimitError, match="limit"):
        xn.truth_table(xn.Network.random((21, 1)))


def test_a_truth_table_holds_the_networks_outputs():
    net = xn.Network.random((3, 4, 2), seed=1, integers=3)
    table = xn.truth_table(net, values=(-1, "1/2"))
    points = list(itertools.product((-1, Fraction(1, 2)), repeat=3))
    assert table == xn.Table.of(points, net.evaluate(points)) and xn.implements(net, table)


def test_nielsens_digit_bits():
    cells = [["[0.99, 1]" if j == digit else "[0, 0.01)" for j in range(10)] for digit in range(10)]
    bits = [[digit >> k & 1 for k in range(4)] for digit in range(10)]
    table = xn.Table.of(cells, bits)
    net = xn.Network.from_layers([(list(zip(*bits)), ["-1/2"] * 4, "step>")])
    assert xn.implements(net, table)
    spans = [str(xn.weight_ranges(net, table, output=k).threshold) for k in range(4)]
    assert spans == ["[1/20, 99/100)", "[1/25, 99/100)", "[1/25, 99/100)", "[1/50, 99/100)"]


def test_the_output_unit_of_a_deeper_network_has_ranges():
    ranges = xn.weight_ranges(xn.puzzles.xor(), xn.puzzles.xor_table())
    assert list(map(str, ranges.weights)) == ["(1/4, 3/4]", "(1/4, 3/4]", "(-inf, -3/4]"]
    assert str(ranges.threshold) == "[0, 1/2)"


CELLS = ["0", "1", "-1", "[0, 1]", "(0, 1]", "[-1, 0)", "(-1, 1)", "(0, 1)"]
ROWS = st.lists(st.tuples(*[st.sampled_from(CELLS)] * 2, st.integers(0, 1)), min_size=1, max_size=3)
UNITS = st.tuples(*[st.integers(-2, 2)] * 3)
RULES = st.sampled_from([">", ">="])


def samples(span):
    near = Fraction(1, 1000)
    return [x for x in (span.low, span.low + near, span.high - near, span.high) if x in span]


def wrong_rows(table, unit, rule):
    """By trying points at and very near every corner."""

    def fires(point):
        return dot(unit[:2], point) > unit[2] or (rule == ">=" and dot(unit[:2], point) == unit[2])

    return [
        index
        for index, label in enumerate(table.labels)
        if any(fires(p) != label for p in itertools.product(*map(samples, table.box(index))))
    ]


@settings(max_examples=150)
@given(ROWS, UNITS, RULES)
def test_boxes_are_checked_at_every_point(rows, unit, rule):
    table = xn.Table.of(rows)
    net = xn.Network.from_layers([([unit[:2]], [-unit[2]], f"step{rule}")])
    checked = xn.implements(net, table)
    assert [row.row for row in checked.wrong] == wrong_rows(table, unit, rule)
    for row in checked.wrong:
        assert all(x in span for x, span in zip(row.inputs, table.box(row.row)))
        assert row.output == net(row.inputs) != (table.labels[row.row],)
    assert (unit in xn.weight_space(table, fires=rule)) == checked.holds


@settings(max_examples=80)
@given(ROWS, UNITS, RULES)
def test_ranges_hold_just_the_values_that_work(rows, unit, rule):
    table = xn.Table.of(rows)
    net = xn.Network.from_layers([([unit[:2]], [-unit[2]], f"step{rule}")])
    ranges = xn.weight_ranges(net, table)
    for index, span in enumerate([*ranges.weights, ranges.threshold]):
        for value in (Fraction(k, 2) for k in range(-9, 10)):
            moved = (*unit[:index], value, *unit[index + 1 :])
            assert (value in span) == (not wrong_rows(table, moved, rule))


def test_the_weight_space_of_xor_is_empty_and_that_of_and_is_not():
    assert xn.weight_space("0110").is_empty
    assert xn.weight_space("0001").dimension == 3


def test_goodfellows_xor():
    net = expression("relu(x + y) - 2*relu(x + y - 1)")
    assert xn.implements(net, "0110") and xn.count_regions(net) == 3
    best = xn.maximize(net)
    assert best.value == 1 and xn.minimize(net).status == "unbounded"
    line = xn.Polyhedron.from_vertices([(0, 1)], lines=[(1, -1)])
    assert list(best.argmax) == [line]
    fit = xn.linear_fit(xn.puzzles.xor_table())
    assert (fit.weights, fit.bias) == ((0, 0), Fraction(1, 2))
    assert fit.mean_squared_error == Fraction(1, 4)


def test_long_work_on_tables_can_be_timed_out():
    unit, table = expression("step(a + b > 3/2)"), xn.puzzles.xor_table()
    for ask in (
        lambda: xn.linear_fit(table, timeout=0),
        lambda: xn.weight_space(table, timeout=0),
        lambda: xn.weight_ranges(unit, table, timeout=0),
        lambda: xn.detectors(unit, table, timeout=0),
    ):
        with pytest.raises(xn.OutOfTime):
            ask()


def test_a_level_takes_the_place_of_equality():
    net = expression("a/3 + b/3")
    assert not xn.implements(net, "0001") and xn.implements(net, "0001", "1/3")
    assert [row.output for row in xn.implements(net, "0111", "1/3").wrong] == [
        (Fraction(1, 3),)
    ] * 2


def test_only_the_first_wrong_rows_print_unasked():
    found = xn.implements(expression("x + 1"), [(k, k) for k in range(30)])
    assert (str(found).count("gives"), found.format().count("gives")) == (20, 30)
