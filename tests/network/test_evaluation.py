import dataclasses
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given

import exactnn as xn
from benchmarks import workloads
from tests.network.reference import WIDE, all_values, evaluate, networks, some_points

XOR = [([[1, 1], [1, 1]], [0, -1]), ([[1, -2]], [0])]


@given(networks() | networks(numbers=WIDE))
def test_evaluation_and_trace_agree_with_the_reference(net):
    points = some_points(net.input_count)
    assert net.evaluate(points) == [evaluate(net, point) for point in points]
    assert net(points[0]) == net.trace(points[0]).output == evaluate(net, points[0])
    expected = all_values(net.to_json(), points[1])[net.input_count :]
    assert [unit.value for unit in net.trace(points[1])] == expected
    assert net.evaluate([]) == []


@given(networks())
def test_parts_compute_what_the_whole_does(net):
    point = some_points(net.input_count)[0]
    trace = net.trace(point)
    for unit in trace:
        assert net.unit(unit.name)(point) == (unit.value,)
        assert net.unit(unit.name, sums=True)(point) == unit.sums
    for depth in range(1, len(net.layers) + 1):
        assert net.up_to(depth)(point) == tuple(u.value for u in trace if u.layer == depth)


def test_a_unit_keeps_only_what_it_depends_on():
    net = xn.Network.from_expression("a = relu(x); b = relu(y); c = relu(a - 1); c + b")
    assert net.unit("c").shape == (2, 1, 1)
    assert net.unit("c").unit_names.keys() == {"a", "c"}


def test_many_points_of_a_float_network_are_exact():
    net = xn.Network.from_layers(workloads.floats((3, 12, 12, 9)))
    points = np.random.default_rng(0).standard_normal((20, 3))
    assert net.evaluate(points) == [evaluate(net, point) for point in points.tolist()]


def test_three_thousand_layers():
    net = xn.Network.from_layers([([["2/3"]], [1])] * 3000)
    assert net([0]) == (3 - 3 * Fraction(2, 3) ** 3000,)
    assert xn.Network.from_json(net.to_json()) == pickle.loads(pickle.dumps(net)) == net
    assert len(str(net)) < 2000


def test_floats_are_typed_or_computed_for_the_whole_call():
    def weight(*layers, **options):
        return xn.Network.from_layers(layers, **options)([1])[0]

    assert weight(([[0.1]], 0)) == Fraction(1, 10)
    assert weight(([[0.1]], 0), floats="binary") == Fraction(0.1)
    assert weight((np.float32([[0.1]]), 0)) == Fraction(float(np.float32(0.1)))
    assert weight(([[0.1]], 0), ([[np.pi]], None)) == Fraction(0.1) * Fraction(np.pi)


def test_transposed_weights_thresholds_skips_and_names():
    net = xn.Network.from_layers(
        [([[1], [1]], ["3/2"]), ([["1/2"], ["1/2"], [-1]], ["1/4"])],
        activation="step>",
        output_activation="step>",
        transposed=True,
        thresholds=True,
        skips=True,
        input_names=["p", "q"],
        unit_names=[["both"], None],
    )
    assert net.evaluate([(0, 0), (0, 1), (1, 0), (1, 1)]) == [(0,), (1,), (1,), (0,)]
    assert net.trace({"q": 1, "p": 1})["both"].sum == Fraction(1, 2)
    assert net.has_skips and not net.is_plain


@pytest.mark.parametrize("transposed", [False, True])
def test_scipy_matrices_stay_sparse(transposed):
    dense = np.eye(40, 50, dtype=np.float32) / 3 - np.eye(40, 50, 7, dtype=np.float32)
    dense[5] = 0
    matrix = scipy.sparse.csr_array(dense.T if transposed else dense)
    net = xn.Network.from_layers([(matrix, 1)], transposed=transposed)
    assert net == xn.Network.from_layers([(dense, 1)]) == xn.Network.from_json(net.to_json())
    assert isinstance(net.to_json()["layers"][0]["weights"][0], dict)
    assert net(range(50)) == evaluate(net, range(50))


def test_a_network_is_frozen_and_does_not_follow_its_arrays():
    weights = np.array([[1, 2]])
    net = xn.Network.from_layers([(weights, [0])])
    weights[0, 0] = 5
    assert net([1, 1]) == (3,)
    with pytest.raises(dataclasses.FrozenInstanceError):
        net.outputs = ()
    assert len({net, pickle.loads(pickle.dumps(net)), net * 2}) == 2


def test_random_networks_follow_their_seed():
    shape = (2, 8, 8, 1)
    assert xn.Network.random(shape, 3) == xn.Network.from_layers(workloads.floats(shape, 3))
    whole = xn.Network.random(shape, 3, integers=2)
    assert whole == xn.Network.from_layers(workloads.integers(shape, 3))
    assert whole != xn.Network.random(shape, 4, integers=2)


def test_numbers_past_4300_digits_print_and_save():
    net = xn.Network.from_expression("relu(x / 3e5000)")
    assert xn.Network.from_json(net.to_json()) == net
    assert "1/3" + "0" * 5000 in str(net.trace([1]))
    assert "relu" in str(net)


def test_exact_evaluation_names_a_smooth_unit():
    net = xn.Network.from_expression("gate = tanh(x); relu(gate)")
    for attempt in (net, net.trace):
        with pytest.raises(xn.Unsupported, match="gate is a tanh"):
            attempt([0])


@pytest.mark.parametrize(
    ("layers", "options", "message"),
    [
        ([], {}, "list of"),
        (None, {}, "list of"),
        ([[1]], {}, r"layers\[0\] must be"),
        ([([1, 2], [0])], {}, "must be a matrix"),
        ([([[1, 2]], [0, 0])], {}, "1 rows, but the bias"),
        ([([[1], [2, 3]], [0, 0])], {}, r"weights\[1\] has 2 entries"),
        ([([[float("nan")]], [0])], {}, "not a finite number"),
        ([([[1], [1]], 0), ([[1], [1]], 0)], {}, r"layers\[1\].*transposed=True"),
        ([(np.zeros((0, 2)), 0)], {}, "at least one unit"),
        (XOR, {"activation": "step"}, "'step>' or 'step>='"),
        (XOR, {"activation": "gelu"}, "no activation"),
        (XOR, {"activation": None}, "no activation"),
        (XOR, {"activation": "leaky_relu"}, "slope"),
        (XOR, {"activation": ["relu"]}, "activations take 1"),
        (XOR, {"activation": {"kind": "max", "arity": 3}}, "cannot be shared"),
        (XOR, {"activation": {"kind": "max", "arity": 0}}, "arity"),
        (XOR, {"activation": {"kind": "clip", "low": 1, "high": 0}}, "above"),
        (XOR, {"input_names": ["x", "x"]}, "twice"),
        (XOR, {"input_names": ["x"]}, "2 inputs"),
        (XOR, {"input_names": "xy"}, "must be a list"),
        (XOR, {"unit_names": [["x1", "b"], None]}, "twice"),
        (XOR, {"unit_names": [["a"], None]}, "2 units"),
    ],
)
def test_bad_layers_are_explained(layers, options, message):
    with pytest.raises(xn.InputError, match=message):
        xn.Network.from_layers(layers, **options)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda net: net([1]), "1 coordinates"),
        (lambda net: net([[1, 2]]), "evaluate"),
        (lambda net: net({"x1": 1}), "names"),
        (lambda net: net([1, None]), "not a rational"),
        (lambda net: net.evaluate([1, 2]), "rows of 2"),
        (lambda net: net.unit("b"), "no value 'b'.*h1_1"),
        (lambda net: net.unit("x1", sums=True), "input"),
        (lambda net: net.up_to(3), "2 layers"),
        (lambda net: net.up_to(0), "from 1"),
    ],
)
def test_bad_uses_are_explained(use, message):
    with pytest.raises(xn.InputError, match=message):
        use(xn.Network.from_layers(XOR))


def test_pandas_labels_that_are_the_input_names_give_the_order():
    net = xn.Network.from_expression("x - 2*y")
    frame = pd.DataFrame({"y": [1, 0], "x": [5, 7]})
    assert net.evaluate(frame) == [(3,), (7,)]
    assert net(frame.iloc[0]) == net.trace(frame.iloc[0]).output == (3,)
    assert net.evaluate(frame.set_axis(["a", "b"], axis=1)) == [(-9,), (-14,)]


@pytest.mark.parametrize("analysis", [xn.count_regions, xn.maximize, xn.lipschitz, xn.is_convex])
def test_an_analysis_names_the_smooth_unit_that_it_refuses(analysis):
    with pytest.raises(xn.Unsupported, match="squash is a tanh"):
        analysis(xn.Network.from_expression("squash = tanh(x); relu(squash + x)"))
