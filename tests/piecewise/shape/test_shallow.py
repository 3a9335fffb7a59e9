"""One hidden layer: known widths, a brute force, and the certificate that there is none."""

from fractions import Fraction
from itertools import product
from random import Random

import numpy as np
import pytest

import exactnn as xn
from benchmarks import workloads
from exactnn.base.budget import Budget
from exactnn.exact.subset_sums import SubsetSums, TooManySums
from tests.piecewise.regions.test_cell_complex import degenerate

read = xn.Network.from_expression


def disguised(net):
    """The same function with two more layers."""
    return read("relu(relu(t)) - relu(-t)") @ net


@pytest.mark.parametrize(
    ("formula", "width", "hyperplanes"),
    [
        ("abs(x)", 2, 1),
        ("min(x, 10 - x)", 2, 1),
        ("max(x, y, z) - min(x, y, z)", 3, 3),
        ("abs(x) + abs(y)", 4, 2),
        ("relu(x) + y", 3, 1),
        ("relu(x) - x", 1, 1),
        ("2*x - y", 2, 0),
        ("0*x + 5", 0, 0),
        ("relu(1 - abs(x))", 3, 3),
    ],
)
def test_least_widths(formula, width, hyperplanes):
    for net in (read(formula), disguised(read(formula))):
        found = xn.shallow(net)
        assert (found.width, found.hyperplanes, found.minimal) == (width, hyperplanes, True)
        assert [layer.unit_count for layer in found.network.layers] == [width] * (width > 0) + [1]
        assert xn.check(found.certificate, network=[net, found.network]).holds


@pytest.mark.parametrize(
    "net",
    [
        read("max(x, y, 0)"),
        read("relu(1 - abs(x) - abs(y))"),
        read("relu(x) + relu(relu(x) + relu(y) - 1000000)"),
        read("abs(x) + 1e-30*max(x, y, 0)"),
        xn.constructions.maximum(12),
        xn.Network.random((60, 12, 12, 1)),
    ],
)
def test_no_width_will_do(net):
    found = xn.shallow(net)
    assert not found and found.width is found.network is None
    assert "of any width" in xn.check(found.certificate, network=net).statement
    (first, second), across, bends = map(np.array, found.witness)
    tiny = Fraction(1, 10**40)
    for point, bend in zip((first, second), bends):
        up, middle, down = (
            net(point + tiny * (second - first) + k * tiny**2 * across)[0] for k in (1, 0, -1)
        )
        assert (up - 2 * middle + down) / tiny**2 == bend


def test_either_answer_is_proved_for_degenerate_networks():
    answers = set()
    for seed in range(40):
        _, net, _ = degenerate(seed)
        found = xn.shallow(net)
        answers.add(found.possible)
        proved = xn.check(found.certificate)
        assert proved.holds if found else proved.kind == "no_shallow"
    assert answers == {True, False}


def test_widths_agree_with_trying_every_way_to_turn_the_units():
    extras = set()
    for seed in range(60):
        rng = np.random.default_rng(seed)
        size, count = rng.integers(2, 4), rng.integers(1, 7)
        weights, factors = rng.integers(-1, 2, (count, size)), rng.choice([-1, 1, 2], count)
        weights[:, 0] += ~weights.any(axis=1)
        rest = rng.integers(-1, 2, size)
        net = xn.Network.from_layers([(weights, 3 * np.arange(count) + 1), ([factors], [1])])
        net += xn.Network.from_layers([([rest], [0])])
        rests = [rest + (turns * factors) @ weights for turns in product([0, 1], repeat=count)]
        is_parallel = any(np.linalg.matrix_rank([r, w]) == 1 for r in rests for w in weights)
        extra = 0 if any(not r.any() for r in rests) else 1 if is_parallel else 2
        found = xn.shallow(net)
        assert found.width == count + extra and xn.equivalent(found.network, net)
        extras.add(extra)
    assert extras == {0, 1, 2}


def test_a_wide_layer_is_read_off_and_a_hard_search_says_that_it_stopped():
    net = xn.Network.from_layers(workloads.floats((100, 80, 1)))
    assert (xn.shallow(net).width, xn.shallow(net).minimal) == (80, True)
    folds = xn.Network.from_layers(workloads.floats((1, 60, 1)), activation="abs")
    found = xn.shallow(folds)
    assert (found.width, found.minimal) == (61, False) and xn.equivalent(found.network, folds)
    rng = Random(0)
    vectors = [(Fraction(rng.getrandbits(60)),) for _ in range(30)]
    with pytest.raises(TooManySums):
        SubsetSums(vectors, (Fraction(1),), Budget(), most=1000).find()
    target = sum(vector[0] for vector in vectors[::3])
    assert SubsetSums(vectors, (target,), Budget()).find() == int("001" * 10, 2)


def test_one_of_several_outputs():
    net = read("max(x, y, 0), abs(x), max(x, y, 0) - relu(y)")
    assert [xn.shallow(net, output=k).width for k in range(3)] == [None, 2, None]
    assert "output 2" in xn.check(xn.shallow(net, output=2).certificate, network=net).statement
    assert xn.check(xn.shallow(net, output=[1, 0, -1]).certificate).holds
    with pytest.raises(xn.Unsupported, match="step"):
        xn.shallow(read("step(x > 0)"))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"segments": [["1", "2", "1/4"], ["3", "4", "1/4"]]}, "are equal"),
        ({"segments": [["-1", "2", "1/4"], ["3", "4", "1/4"]]}, "within a triangle"),
        ({"segments": [["1", "1", "1"], ["3", "4", "1"]]}, "a length and a height"),
        ({"segments": [["1", "2", "0"], ["3", "4", "1"]]}, "a length and a height"),
        ({"segments": [["1", "2", "1"]]}, "list of 2"),
        ({"across": ["0", "0"]}, "are equal"),
        ({"weights": ["0"]}, "are equal"),
        ({"domain": {"box": [["0", "1"], ["0", "1"]]}}, "all of space"),
        ({"networks": [read("step(x > 0) + y").to_json()]}, "has a step"),
    ],
)
def test_a_spoilt_certificate_is_refused(change, complaint):
    line = {"point": ["0", "0"], "along": ["1", "1"], "across": ["1", "-1"]}
    good = xn.shallow(read("max(x, y, 0)")).certificate | line
    good["segments"] = [["-2", "-1", "1/4"], ["1", "2", "1/4"]]
    assert xn.check(good).kind == "no_shallow"
    with pytest.raises(xn.InvalidCertificate, match=complaint):
        xn.check(good | change)


def test_no_certificate_passes_for_a_network_that_has_one_layer():
    template, rng = xn.shallow(read("max(x, y, 0)")).certificate, Random(0)
    for seed in range(12):
        net = disguised(xn.Network.from_layers(workloads.integers((2, 3, 1), seed)))
        for _ in range(30):
            line = {key: rng.choices([-1, 0, 1], k=2) for key in ("point", "along", "across")}
            starts = rng.sample(range(-3, 3), 2)
            segments = [[t, t + Fraction(1, 4), Fraction(1, 64)] for t in starts]
            with pytest.raises(xn.InvalidCertificate):
                xn.check(template | line | {"networks": [net.to_json()], "segments": segments})
