"""Each stage of the filter is reached, and every float is within the bound that it carries."""

from fractions import Fraction

import numpy as np
import pytest

import exactnn as xn
from benchmarks import workloads
from exactnn.cells.kernel import records as r
from exactnn.cells.running import WalkJob, collect
from exactnn.cells.sign_vectors import unpacked
from exactnn.cells.walk import Walk
from exactnn.circuit.lowering import lower
from exactnn.geometry.sets import read_domain
from exactnn.runtime.jobs import Resources
from tests.piecewise import brute_force as brute

pytestmark = pytest.mark.usefixtures("either_form")

SQUARE = xn.Box([(-1, 1)] * 2)


def walk(net, domain):
    return Walk(lower(net), read_domain(domain, net.input_names))


def counted(net, domain):
    job = WalkJob(walk(net, domain)).run(Resources())
    return job.count, job.counters


def exactly(layers):
    return [
        tuple(np.vectorize(Fraction)(a.astype(float)).tolist() for a in pair) for pair in layers
    ]


def pencil(miss):
    """Lines with long weights through one point that is no float. The last misses it by so much."""
    weights = [[Fraction(w) for w in row] for row in np.random.default_rng(0).normal(size=(5, 2))]
    bias = [-a / 3 - b / 7 for a, b in weights]
    return xn.Network.from_layers([(weights, [*bias[:-1], bias[-1] + miss]), ([[1] * 5], [0])])


def test_floats_alone_settle_a_network_in_general_position():
    count, counters = counted(xn.Network.from_layers(workloads.floats((2, 16, 16, 1))), SQUARE)
    assert count == 345
    assert not counters.any()


def test_small_integers_settle_true_zeros_in_floats():
    count, counters = counted(xn.Network.from_layers(workloads.integers((2, 24, 24, 1))), None)
    assert count == 756
    assert not counters.any()


def test_structure_settles_the_zeros_of_a_network_without_biases():
    layers = [(weights, 0 * bias) for weights, bias in workloads.floats((2, 3, 4, 4, 1), seed=2)]
    count, counters = counted(xn.Network.from_layers(layers), SQUARE)
    assert count == len(brute.patterns(exactly(layers), ["relu"] * 3, SQUARE))
    assert counters[r.STRUCTURE] > counters[r.EXACT]


def test_structure_settles_units_that_share_a_plane():
    rows = np.random.default_rng(0).normal(size=(8, 3))
    twice = np.vstack([rows, -2 * rows])
    net = xn.Network.from_layers([(twice[:, 1:], twice[:, 0]), ([[1] * 16], [0])])
    count, counters = counted(net, None)
    assert count == 37
    assert counters[r.STRUCTURE] > 0


def test_a_fresh_solve_settles_what_interpolation_cannot():
    count, counters = counted(pencil(Fraction(1, 10**13)), SQUARE)
    assert count == 8 + 5
    assert counters[r.FRESH_SOLVE] > 0
    assert counters[r.EXACT] > 0  # The first four lines do meet in one point.


@pytest.mark.parametrize(
    ("miss", "count"), [(0, 10), ("1e-17", 13), ("-1e-30", 13), ("1e-400", 13)]
)
def test_long_integers_settle_ties_and_near_ties(miss, count):
    found, counters = counted(pencil(Fraction(miss)), SQUARE)
    assert found == count
    assert counters[r.EXACT] > 0


@pytest.mark.parametrize("exponent", [-400, -310, -160, 160, 307, 400])
@pytest.mark.parametrize("make", [workloads.integers, workloads.floats])
def test_rescaled_units_make_the_same_regions(make, exponent):
    layers = exactly(make((2, 5, 5, 1)))
    (first, bias), (second, second_bias), last = layers
    factors = [Fraction(10) ** (exponent * (k % 3 - 1)) for k in range(5)]
    scaled = [
        ([[w * f for w in row] for row, f in zip(first, factors)], np.multiply(bias, factors)),
        ([[w / f for w, f in zip(row, factors)] for row in second], second_bias),
        last,
    ]
    one, other = xn.Network.from_layers(layers), xn.Network.from_layers(scaled)
    assert np.array_equal(xn.regions(one).patterns, xn.regions(other).patterns)
    assert xn.maximize(one, SQUARE).value == xn.maximize(other, SQUARE).value


@pytest.mark.parametrize("domain", [None, [("-1/3", "0.7")] * 3], ids=["space", "box"])
def test_every_generator_is_within_its_bound_and_has_its_true_signs(domain):
    walked = walk(xn.Network.from_layers(workloads.floats((3, 5, 5, 1), seed=3)), domain)
    gates = range(walked.circuit.starts[0], walked.circuit.starts[-1])
    for cells in collect(walked, Resources(), generators=True):
        signs = unpacked(cells.generator_arrays.signs).astype(int)
        for leaf in range(len(cells)):
            forms = [cells.form(leaf, gate) for gate in gates]
            for row in cells.rows_of(leaf):
                exact = cells.exact_generator(leaf, row)
                values = [np.sign(np.dot(form, np.array(exact, object))) for form in forms]
                found = (signs[row, r.POSITIVE] - signs[row, r.NEGATIVE])[walked.shift :]
                assert found[gates].tolist() == values
                *floats, error, _ = map(Fraction, cells.generator_arrays.vectors[row])
                # Some one multiple of the exact generator is near in every coordinate.
                ranges = [
                    sorted([(x - error) / e, (x + error) / e]) for x, e in zip(floats, exact) if e
                ]
                assert 0 < max(low for low, _ in ranges) <= min(high for _, high in ranges)
                assert all(abs(x) <= error for x, e in zip(floats, exact) if not e)


def test_a_path_of_more_cuts_than_one_word_holds():
    tangents = [[2 * k, -1] for k in range(70)], [-k * k for k in range(70)]
    assert (
        xn.count_regions(xn.Network.from_layers([tangents, ([[1] * 70], [0])])) == 1 + 70 * 71 // 2
    )


def test_integers_that_outgrow_floats():
    n = 2**26 + 1
    text = (
        f"relu({n}*x - {n + 2}*y - 1) + relu({n + 2}*x + {n}*y - 3) + relu({2 * n + 2}*x - 2*y - 4)"
    )
    assert xn.count_regions(xn.Network.from_expression(text)) == 6
