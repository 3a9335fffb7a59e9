"""Gates on one hyperplane are merged, and the function stays the same."""

from unittest import mock

import pytest
import z3
from hypothesis import given

import exactnn as xn
from exactnn.circuit import cancelling
from exactnn.circuit.lowering import lower, network_of
from exactnn.exact.rationals import Rationals
from tests.piecewise.brute_force import satisfiable
from tests.piecewise.comparison.test_comparing import pairs
from tests.piecewise.oracle import outputs, point, read


@pytest.mark.parametrize("lower_first", [False, True])
@given(pairs())
def test_a_difference_is_the_same_function_by_z3(lower_first, case):
    f, g, _ = case
    with mock.patch.object(cancelling, "lower", wraps=lower) as lowered:
        found = cancelling.combination(xn.stack(f, g), Rationals.of([1, -1]), lower_first)
    x = point(f, "x")
    assert lowered.called == lower_first
    columns = zip(outputs(found, x), outputs(f, x), outputs(g, x), strict=True)
    assert not satisfiable(z3.Or([d != a - b for d, a, b in columns]))


@pytest.mark.parametrize("lower_first", [False, True])
def test_mirrored_units_cancel(lower_first):
    both = xn.stack(
        read("relu(x - y + 1) + step(x > 0)"),
        read("relu(2*y - 2*x - 2)/2 + x - y + 2 - step(-3*x >= 0)"),
    )
    circuit = lower(cancelling.combination(both, Rationals.of([1, -1]), lower_first))
    assert not circuit.stages and not circuit.outputs.weights.values.any()


def test_positive_multiples_share_a_gate_and_negative_ones_a_hyperplane():
    factors = [1, -2, 3, -4, 5]
    hidden = [[k, 2 * k] for k in factors], factors
    net = xn.Network.from_layers([hidden, ([[1, 10, 100, 1000, 10000]], [0])])
    circuit = lower(net)
    assert circuit.unit_columns.tolist() == [3, 4, 3, 4, 3] and circuit.planes == {4: 3}
    assert all(network_of(circuit, net.input_names)(x) == net(x) for x in ([1, 1], [-1, -1]))


def test_gates_that_floats_cannot_tell_apart_stay_apart():
    rows = [[1, f"{k}e-40"] for k in range(12)]
    circuit = lower(xn.Network.from_layers([(rows * 2, [0] * 24), ([[1] * 24], [0])]))
    assert circuit.gate_count == 12 and not circuit.planes
