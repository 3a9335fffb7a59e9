"""A circuit in floats and modulo primes, against the exact network."""

from fractions import Fraction

import numpy as np
from hypothesis import given

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.cells.maps import AffineMaps
from exactnn.circuit.floats import FloatCircuit, output_bounds
from exactnn.circuit.lowering import lower
from exactnn.circuit.sampling import high_points
from tests.network.reference import evaluate, networks
from tests.piecewise.oracle import cases


@given(networks())
def test_float_values_are_near_the_exact_ones(net):
    points = np.random.default_rng(0).normal(size=(net.input_count, 4))
    floats = FloatCircuit.of(lower(net))
    exact = [evaluate(net, list(map(Fraction, point))) for point in points.T]
    assert np.allclose((floats.outputs @ floats.values(points)[0]).T, np.array(exact, float))


@given(networks())
def test_float_bounds_hold_the_exact_values_at_points_that_were_rounded(net):
    tops = np.random.default_rng(0).integers(-99, 99, (4, net.input_count))
    lows, highs = output_bounds(lower(net), tops / 21)
    for top, low, high in zip(tops.tolist(), lows.T.tolist(), highs.T.tolist()):
        exact = evaluate(net, [Fraction(k, 21) for k in top])
        assert all(a <= value <= b for a, value, b in zip(low, exact, high, strict=True))


@given(cases(outputs=1))
def test_gradients_in_floats_and_modulo_primes_are_those_of_the_regions(case):
    found = xn.regions(*case, workers=1)
    for cells in found._batches:
        maps, (estimates, errors) = AffineMaps.of([cells], Budget()), cells.gradient_estimates()
        for leaf, gradient in enumerate(maps.gradients(np.arange(len(cells)))):
            exact = cells.output(leaf)[1:]
            assert tuple(Fraction(entry, maps.scale) for entry in gradient) == exact
            for estimate, true, error in zip(estimates[leaf], exact, errors):
                assert not np.isfinite(error) or abs(Fraction(estimate) - true) <= error


def test_the_ascent_crosses_a_plateau_for_each_output():
    net = xn.Network.from_expression("relu(x + y - 1.9) - 0.01, relu(-x - 0.9) - 0.01")
    first, second = high_points(lower(net), xn.Box([(-1, 1)] * 2), Budget())
    assert net(first)[0] > 0 and net(second)[1] > 0
