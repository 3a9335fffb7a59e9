"""The truth value of a result is its answer, and a result with no answer has none."""

from itertools import product

import pytest

import exactnn as xn

read = xn.Network.from_expression
V, BOX = read("abs(x) - 1"), [(-2, 2)]
WIDE, CUBE = xn.Network.random([10, 20, 20, 1]), [(-1, 1)] * 10
BITS = list(product((0, 1), repeat=4))
PARITY = [sum(bits) % 2 for bits in BITS]
GATE = read("z = step(x + y > 3/2); z")

QUESTIONS = {
    "equivalent": lambda yes: xn.equivalent(V, V if yes else -V),
    "dominates": lambda yes: xn.dominates(V, read("abs(x)" if yes else "x")),
    "span": lambda yes: xn.span(V, [-V if yes else read("x")]),
    "is_convex": lambda yes: xn.is_convex(V if yes else -V),
    "is_concave": lambda yes: xn.is_concave(-V if yes else V),
    "is_monotone": lambda yes: xn.is_monotone(V, [(0, 1)] if yes else BOX),
    "verify": lambda yes: xn.verify(V, xn.Property.always(f"y0 <= {int(yes)}", BOX)),
    "level_set": lambda yes: xn.level_set(V, "<=" if yes else "<", -1),
    "decision_region": lambda yes: xn.decision_region(V, int(yes), [(2, 3)]),
    "solve": lambda yes: xn.unknown_weight(GATE, "threshold->z").solve("0111" if yes else "0110"),
    "learn": lambda yes: xn.learn("0001" if yes else "0110"),
    "backpropagate": lambda yes: xn.backpropagate("0110", hidden=4 if yes else 0),
    "descent to values": lambda yes: xn.backpropagate(
        [(0, 0), (1, 1), (2, 2 if yes else -2)], hidden=0, until="0.01"
    ),
    "implements": lambda yes: xn.implements(GATE, "0001" if yes else "0110"),
    "threshold_function": lambda yes: xn.threshold_function("0001" if yes else "0110"),
    "fence": lambda yes: xn.fence([(0, 0), (2, 0)], [(1, int(yes))]),
}
UNFINISHED = {
    "maximize": lambda: xn.maximize(WIDE, CUBE, timeout=0),
    "on a grid": lambda: xn.minimize(WIDE, xn.Grid(CUBE), timeout=0),
    "largest_gap": lambda: xn.largest_gap(WIDE, -WIDE, CUBE, timeout=0),
    "output_ranges": lambda: xn.output_ranges(WIDE, CUBE, timeout=0),
    "one range": lambda: xn.output_ranges(WIDE, CUBE, timeout=0)[0],
    "class_distance": lambda: xn.class_distance(WIDE, [0] * 10, timeout=0),
    "verify": lambda: xn.verify(V, xn.Property.always("y0 <= 1", BOX), timeout=0),
    "fewest_to_drop": lambda: xn.fewest_to_drop(xn.Table.of(BITS, PARITY), timeout=0),
    "learn": lambda: xn.learn("0001", timeout=0),
    "backpropagate": lambda: xn.backpropagate("0110", timeout=0),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_it_is_the_answer(name):
    assert [bool(QUESTIONS[name](yes)) for yes in (True, False)] == [True, False]


@pytest.mark.parametrize("name", UNFINISHED)
def test_a_timeout_prints_but_is_neither_true_nor_false(name):
    result = UNFINISHED[name]()
    assert "time" in str(result) and result.to_json()["status"] == result.status == "timeout"
    with pytest.raises(xn.OutOfTime):
        bool(result)


def test_a_finished_optimum_is_true_whatever_its_value():
    assert xn.maximize(read("-abs(x)")) and xn.output_ranges(V) and xn.class_distance(V, [1])


def test_a_finished_count_or_range_is_true_and_says_that_it_finished():
    ranges = xn.output_ranges(V)
    for result in (xn.fewest_to_drop([1], [0]), xn.synthesize("0001"), ranges, ranges[0]):
        assert result and result.status == "finished"
