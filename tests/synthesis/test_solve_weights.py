"""Several unknowns, against brute force, z3 and published answers."""

import itertools
import random
from fractions import Fraction as F

import pytest
import z3

import exactnn as xn
from benchmarks.peers.weights_in_z3 import meets, verdict
from exactnn.network.weight import weights_of, with_weight
from exactnn.synthesis.sign_systems import SignSystem
from tests.network.reference import evaluate, random_network, some_points

UNITS = {
    "relu": lambda s: max(s, 0),
    "clip": lambda s, low, high: min(max(s, low), high),
    "step": int,
    "sign": lambda test: 2 * test - 1,
}
SHAPES = ["relu({})", "abs({})", "step({} > 0)", "step({} >= 1)", "sign({} > 0)", "clip({}, -1, 2)"]
XOR = "relu(a*x + b*y) + relu(c*x + d*y)"


def value_of(formula, values, point):
    return eval(formula, UNITS | values | {f"x{k}": x for k, x in enumerate(point, 1)})


def puzzle(seed, kinds):
    """Two hidden units. Half of the tables come from a choice of the unknowns, so they are met."""
    rng = random.Random(seed)
    first, second = (
        rng.choice(SHAPES).format("{}*x1 + {}*x2 - {}".format(*rng.sample("abc", 3)))
        for _ in range(2)
    )
    outer = rng.choice(["{} + v*{}", "step({} - v*{} > 0)", "max({}, v*{})", "min(a + {}, v*{})"])
    formula = outer.format(first, second)
    allowed = {"free": None, "range": (-1, 2), "set": {-2, -1, 0, F(1, 2), 1, 2}}
    unknowns = {name: allowed[rng.choice(kinds)] for name in "abc"} | {"v": {-1, 1, 2}}
    points = rng.sample(list(itertools.product((-1, 0, 1, 2), repeat=2)), rng.randint(2, 4))
    secret = {name: rng.choice([-1, 1, 2]) for name in unknowns}
    values = [value_of(formula, secret, point) for point in points]
    values[0] = rng.choice([0, 1]) if seed % 2 else values[0]
    return formula, points, values, unknowns


def test_xor_by_two_relus_has_two_solutions():
    found = xn.solve_weights(XOR, "0110", dict.fromkeys("abcd", range(-1, 2)), all=True)
    assert [tuple(each.values()) for each in found.solutions] == [(-1, 1, 1, -1), (1, -1, -1, 1)]
    assert xn.implements(found.network, "0110")
    assert found.to_json()["solutions"][1] == {"a": "1", "b": "-1", "c": "-1", "d": "1"}


def test_a_tied_weight_of_and():
    found = xn.solve_weights("step(a*x + a*y > 1)", "0001", unknowns={"a": None}, all=True)
    assert found.intervals == (xn.Interval(F(1, 2), 1, low_open=True),)
    assert [(x,) in found.solutions for x in ("1/2", "3/4", 1, 2)] == [False, True, True, False]
    net = xn.Network.from_expression("z = step(x + y > 1); z")
    assert xn.solve_weights(net, "0001", ["x->z = y->z"], all=True).intervals == found.intervals


@pytest.mark.parametrize("seed", range(40))
def test_finite_sets_agree_with_brute_force(seed):
    formula, points, values, unknowns = puzzle(seed, ["set"])
    choices = (dict(zip(unknowns, c)) for c in itertools.product(*map(sorted, unknowns.values())))
    expected = [
        choice
        for choice in choices
        if all(value_of(formula, choice, x) == y for x, y in zip(points, values))
    ]
    table = xn.Table.of(points, values)
    assert xn.solve_weights(formula, table, unknowns, all=True).solutions == expected
    assert xn.solve_weights(formula, table, unknowns).values in (expected or [None])


@pytest.mark.parametrize("seed", range(24))
def test_units_that_can_change_places_lose_no_answer(seed):
    """With free output weights too. Some pairs of units only look alike."""
    rng, kind = random.Random(seed), ["relu({})", "step({} > 0)"][seed % 2]
    first, second = (kind.format(f"{a}*x1 + {b}") for a, b in ("ab", "cd"))
    formula = f"u*{first} + {rng.choice(['v', 'v', '2*v'])}*{second}"
    formula = f"step({formula} > 1)" if seed % 4 == 1 else formula
    unknowns = {name: {-1, 1 if name in "uv" else F(1, 2), 2} for name in "abcduv"}
    unknowns |= rng.choice([{}, {"d": {-2, 1}}]) | rng.choice([{}, {"u": None, "v": None}])
    points = [(x,) for x in rng.sample(range(-3, 4), 4)]
    secret = {name: rng.choice(sorted(own or {3})) for name, own in unknowns.items()}
    values = [value_of(formula, secret, point) for point in points]
    assert xn.solve_weights(formula, xn.Table.of(points, values), unknowns)
    values[0] = 1 - values[0]
    wanted = z3.And(meets(formula, points, values, unknowns))
    choices = itertools.product(
        *([(z3.Real(n), z3.RealVal(x)) for x in unknowns[n]] for n in "abcd")
    )
    exists = verdict(z3.Or([z3.substitute(wanted, *choice) for choice in choices]))
    assert xn.solve_weights(formula, xn.Table.of(points, values), unknowns).found == exists


def in_z3(piece, names):
    def side(each):
        total = sum(z3.Real(n) * z3.RealVal(w) for n, w in zip(names, each.weights)) + each.bias
        return total > 0 if each.strict else total >= 0

    return z3.And([side(each) for each in piece.inequalities])


@pytest.mark.parametrize("seed", range(40))
def test_z3_finds_no_point_at_which_the_solution_set_is_wrong(seed):
    formula, points, values, unknowns = puzzle(seed, ["free", "range", "set"][: 1 + seed % 3])
    unknowns["a"] = (-1, 2) if isinstance(unknowns["a"], set) else unknowns["a"]
    table, wanted = xn.Table.of(points, values), z3.And(meets(formula, points, values, unknowns))
    pieces = xn.solve_weights(formula, table, unknowns, all=True).solutions.pieces
    inside = [in_z3(piece, unknowns) for piece in pieces]
    wrong = z3.Or(wanted != z3.Or(inside), z3.AtLeast(z3.BoolVal(False), *inside, 2))
    for value in (-1, 0, 1, 2):  # With v fixed, z3 has a linear problem.
        assert verdict(z3.substitute(wrong, (z3.Real("v"), z3.RealVal(value)))) is False
    assert all(not piece.is_empty for piece in pieces)
    assert xn.solve_weights(formula, table, unknowns).found == bool(pieces)


@pytest.mark.parametrize("demand", ["equal", "level", "largest"])
@pytest.mark.parametrize("seed", range(8))
def test_weights_of_a_network_agree_with_brute_force(demand, seed):
    net = random_network(seed, outputs=3 if demand == "largest" else 1)
    weights = random.Random(seed).sample(list(weights_of(net)), 2)
    points, numbers = some_points(net.input_count, 3, seed), [-1, F(1, 2), 2]

    def member(first, second):
        return with_weight(with_weight(net, weights[0], F(first)), weights[1], F(second))

    read = {"equal": max, "level": lambda y: int(y[0] > 1), "largest": lambda y: y.index(max(y))}
    table = xn.Table.of(points, [read[demand](evaluate(member(2, -1), x)) for x in points])
    level, pairs = 1 if demand == "level" else None, list(itertools.product(numbers, repeat=2))
    expected = [pair for pair in pairs if xn.implements(member(*pair), table, level)]
    unknowns = {weight.name: numbers for weight in weights}
    found = xn.solve_weights(net, table, unknowns, all=True, level=level)
    assert [tuple(each.values()) for each in found.solutions] == expected
    unknowns[weights[0].name] = None
    whole = xn.solve_weights(net, table, unknowns, all=True, level=level).solutions
    assert [pair for pair in pairs if pair in whole] == expected


def test_one_weight_keeps_to_its_range():
    span = xn.Interval(F(3, 4), 5, low_open=True)
    found = xn.solve_weights(xn.puzzles.xor(), "0110", {"threshold->both": span}, all=True)
    assert found.intervals == (xn.Interval(F(3, 4), 1, True, True),)
    assert not xn.solve_weights(xn.puzzles.xor(), "0110", {"threshold->both": (1, None)})


@pytest.mark.parametrize("size", [10**3, 10**6, 10**12, 10**400])
def test_long_numbers_are_told_apart(size):
    numbers = {size - 1, size, size + 1, F(1, size)}
    found = xn.solve_weights("a*relu(b*x)", [(1, size**2)], {"a": numbers, "b": numbers}, all=True)
    assert found.solutions == [{"a": size, "b": size}]


def test_one_unit_with_many_weights_takes_no_walk(monkeypatch):
    monkeypatch.delattr(SignSystem, "_walk")
    names = [f"w{k}" for k in range(30)]
    formula = f"step({' + '.join(f'w{k}*x{k}' for k in range(30))} > 1)"
    points = some_points(30, 25, 0)
    table = xn.Table.of(points, [int(sum(point) > 1) for point in points])
    found = xn.solve_weights(formula, table, dict.fromkeys(names, (-2, 2)))
    assert xn.implements(found.network, table)


def test_large_sets_give_small_weights_or_are_refuted_at_once():
    unknowns = dict.fromkeys("abct", range(-1000, 1001))
    found = xn.solve_weights("step(a*x + b*y + c*z > t)", "00010111", unknowns)
    assert set(found.values.values()) == {1}
    assert xn.solve_weights("step(a*x + b*y + c*z > t)", "01101001", unknowns).found is False


def test_proposals_alone_find_free_weights(monkeypatch):
    monkeypatch.setattr(SignSystem, "advance", lambda *_: None)
    formula = "relu(a*x + b*y + c) - relu(d*x + e*y + f)"
    assert xn.implements(xn.solve_weights(formula, "0110", list("abcdef")).network, "0110")


def test_a_timeout_is_neither_yes_nor_no():
    found = xn.solve_weights(XOR, "0110", list("abcd"), all=True, timeout=0)
    assert (found.status, found.found, found.to_json()["found"]) == ("timeout", None, None)
    with pytest.raises(xn.OutOfTime):
        bool(found)


def test_too_many_solutions_are_refused(monkeypatch):
    monkeypatch.setattr("exactnn.synthesis.weights.MAX_SOLUTIONS", 50)
    with pytest.raises(xn.LimitError, match="limit of 50"):
        xn.solve_weights("step(a*x > b)", "00", dict.fromkeys("ab", range(20)), all=True)


@pytest.mark.parametrize(
    ("formula", "unknowns", "message"),
    [
        ("v*relu(a*x + y)", ["v", "a"], r"\(1, 0\), a term in v multiplies a term in a"),
        ("sigmoid(a*x + y)", ["a"], "is a sigmoid"),
        ("a*x*y", ["a"], "product of two inputs"),
        ("x + y", ["a"], "'a' is not in the formula"),
        ("a = x + y; a", ["a"], "cannot be defined"),
        ("a*x + y", {"a": [0, 1]}, "tuple .* or a set"),
        ("a*x + y", {"a": (1, 0)}, "'a': its range is empty"),
        ("a*x + y", {"a": set()}, "set is empty"),
        ("a*x + y", {"a": range(10**30)}, "limit of 100,000"),
        ("a*x + y", {}, "must map names"),
        (xn.puzzles.xor(), ["bias->both", "threshold->both"], "twice"),
    ],
)
def test_what_cannot_be_solved_is_explained(formula, unknowns, message):
    with pytest.raises(xn.ExactNNError, match=message):
        xn.solve_weights(formula, "0110", unknowns)


def test_a_set_of_solutions_prints_in_few_pieces():
    ranges = dict.fromkeys("ab", (0, 8))
    found = xn.solve_weights("max(a*x, b*y)", "0111", ranges, level=1, all=True)
    assert len(found.solutions.pieces) > 1
    assert set(str(found).splitlines()[1].strip("{}").split(", ")) == {
        *("a > 1", "a <= 8", "b > 1", "b <= 8")
    }
