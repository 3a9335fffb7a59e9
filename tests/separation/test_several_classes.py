import pickle
from fractions import Fraction
from functools import partial
from itertools import combinations, product

import numpy as np
import pytest
import z3
from hypothesis import given
from hypothesis import strategies as st
from sklearn import datasets

import exactnn as xn
from exactnn.separation.multiclass import class_problem, machine_of
from tests.separation.oracle import both_paths, in_floats

SPELLINGS = list(product((0, 1), repeat=3))[1:]

rows = st.tuples(st.tuples(st.integers(-2, 2), st.integers(-2, 2)), st.integers(0, 2))


def has_machine(labelled):
    units, solver = [z3.RealVector(f"w{k}", 3) for k in range(3)], z3.Solver()
    for (x, y), label in labelled:
        scores = [a * x + b * y + c for a, b, c in units]
        solver.add([scores[label] > score for k, score in enumerate(scores) if k != label])
    return solver.check() == z3.sat


@both_paths
@given(st.lists(rows, max_size=6), st.lists(rows, min_size=3, max_size=3))
def test_linear_machines_agree_with_z3(path, some, firsts):
    labelled = [(point, k) for k, (point, _) in enumerate(firsts)] + some
    table = xn.Table.of(*zip(*labelled))
    if path == "floats":
        machine = in_floats(partial(machine_of, names="012"), class_problem(table, {}, "auto")[1])
    else:
        machine = xn.linear_machine(table)
    assert machine.separable == has_machine(labelled)
    assert xn.check(machine.certificate, table) and machine.to_latex() and machine.to_json()
    if machine:
        net = machine.to_network()
        assert all(np.argmax(net(point)) == label for point, label in labelled)
    for left_out in machine.witness or ():
        assert has_machine([labelled[row] for row in machine.witness if row != left_out])


def test_a_pinwheel_separates_in_pairs_but_has_no_machine():
    pinwheel = {"a": [(-9, 2), (1, 2)], "b": [(2, -1), (2, 9)], "c": [(-1, 1), (9, -9)]}
    labelled = [(p, k) for k, points in enumerate(pinwheel.values()) for p in points]
    machine = xn.linear_machine(pinwheel)
    assert xn.separate_pairs(pinwheel).separable and not has_machine(labelled)
    assert xn.check(machine.certificate).kind == "inseparable"


@pytest.mark.parametrize(
    ("name", "inseparable"),
    [("iris", [(1, 2)]), ("wine", []), ("breast_cancer", []), ("digits", [])],
)
def test_every_pair_of_classes_in_scikit_learns_data(name, inseparable):
    table = xn.Table.of(*getattr(datasets, f"load_{name}")(return_X_y=True))
    cuts = xn.separate_pairs(table)
    assert list(cuts) == list(combinations(table.classes, 2))
    assert [pair for pair, cut in cuts.items() if not cut] == inseparable
    assert len(str(xn.check(cuts.certificate, table)).splitlines()) == len(cuts) + 1


def test_only_setosa_separates_from_the_rest():
    table = xn.Table.of(*datasets.load_iris(return_X_y=True))
    cuts = xn.separate_from_rest(table)
    assert [cuts[k].separable for k in range(3)] == [True, False, False]
    assert xn.check(cuts.certificate, table) and not cuts.separable and not cuts
    assert str(pickle.loads(pickle.dumps(cuts))) == str(cuts)


def test_wine_has_a_linear_machine():
    machine = xn.linear_machine(*datasets.load_wine(return_X_y=True))
    assert xn.check(machine.certificate).kind == "separable"


def test_four_pictures_prove_each_pair_of_tetris_pieces_inseparable():
    pieces = xn.puzzles.tetris()
    for first, second in combinations(pieces.values(), 2):
        witness = xn.separate(first, second).witness
        assert len(witness.positive) == len(witness.negative) == 2
        sums = [
            np.sum([pictures[index] for index in side], axis=0).tolist()
            for pictures, side in ((first, witness.positive), (second, witness.negative))
        ]
        assert sums[0] == sums[1]


@pytest.mark.parametrize("outputs", [np.eye(7, dtype=int), range(1, 8)], ids=["rows", "labels"])
@pytest.mark.parametrize("threshold", [None, "shared"])
def test_the_decoders_best_weights_agree_with_z3(outputs, threshold):
    table = xn.Table.of(SPELLINGS, outputs)
    layer = xn.separate_layer(table, bounds=(-1, 1), threshold=threshold, best=True)
    optimizer, margin = z3.Optimize(), z3.Real("margin")
    for unit in range(7):
        weights, level = z3.RealVector(f"w{unit}", 3), z3.Real(threshold or f"t{unit}")
        optimizer.add([z3.And(w >= -1, w <= 1) for w in weights])
        for k, bits in enumerate(SPELLINGS):
            excess = sum(w * bit for w, bit in zip(weights, bits)) - level
            optimizer.add((excess if k == unit else -excess) >= margin)
    best = optimizer.maximize(margin)
    optimizer.check()
    assert layer.margin == Fraction(str(best.value())) == Fraction(1, 6 if threshold else 2)
    assert [list(layer.to_network()(bits)) for bits in SPELLINGS] == np.eye(7).tolist()
    assert threshold is None or len(set(layer.biases)) == 1
    assert xn.check(layer.certificate, table) and layer.to_latex()


def test_a_shared_threshold_can_fail_where_each_unit_alone_succeeds():
    table = xn.Table.of([[0], [1], [2]], [(1, 0), (0, 1), (None, 1)])
    assert xn.check(xn.separate_layer(table).certificate, table).kind == "separable"
    shared = xn.separate_layer(table, threshold="shared")
    assert shared.witness == (0,) and xn.check(shared.certificate, table).kind == "inseparable"


def test_one_class_is_too_few():
    with pytest.raises(xn.InputError, match="at least two classes"):
        xn.separate_pairs([[0], [1]], ["a", "a"])
    with pytest.raises(xn.InputError, match="class 'b' must be a list"):
        xn.separate_pairs({"a": [[0]], "b": 1})


def test_a_flat_list_holds_points_on_a_line():
    assert xn.linear_machine(np.arange(3), ["a", "b", "c"])
    assert xn.linear_fit([1, 2, 3], [3, 5, 7]).weights == (2,)


@pytest.mark.parametrize(
    "ask", [xn.separate, xn.max_margin, xn.linear_fit, xn.separate_layer, xn.fence]
)
def test_a_network_keeps_the_names_of_the_columns(ask):
    table = xn.Table.of({"age": [1, 2, 3], "7": [5, 0, 1], "ill": [0, 1, 1]})
    net = ask(table).to_network()
    assert (net.input_names, net.output_names) == (("age", "x7"), ("ill",))


def test_a_machine_finds_its_columns_by_name():
    columns = {"b": [0, 0, 9], "a": [0, 9, 0], "kind": ["p", "q", "r"]}
    net = xn.linear_machine(xn.Table.of(columns)).to_network()
    assert xn.implements(net, {name: columns[name] for name in ("a", "b", "kind")})
