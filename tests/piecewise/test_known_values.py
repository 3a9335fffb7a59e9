"""Counts and optima that were published, or computed apart from this project."""

from fractions import Fraction

import pytest

import exactnn as xn
from benchmarks import workloads
from exactnn.geometry.volume import exact_sum
from tests.piecewise import arrangements

pytestmark = pytest.mark.usefixtures("compiled")


@pytest.mark.parametrize(
    ("shape", "in_box", "in_space", "highest", "lowest"),
    [
        ((2, 8, 8, 1), 74, 92, 59, -39),
        ((2, 24, 24, 1), 679, 756, Fraction(1267, 17), -242),
        ((3, 10, 10, 1), 1066, 1221, 125, 2),
        ((4, 8, 8, 1), 1679, 1841, 232, Fraction(-20, 3)),
    ],
)
def test_integer_networks(either_form, shape, in_box, in_space, highest, lowest):
    net, box = xn.Network.from_layers(workloads.integers(shape)), xn.Box([(-4, 4)] * shape[0])
    assert xn.count_regions(net, box) == in_box
    assert xn.count_regions(net) == in_space
    assert xn.maximize(net, box).value == highest
    assert xn.minimize(net, box).value == lowest


def test_optima_in_all_of_space():
    net = xn.Network.from_layers(workloads.integers((3, 10, 10, 1)))
    assert xn.minimize(net).value == 2
    assert xn.maximize(net).status == "unbounded"


@pytest.mark.parametrize(
    ("shape", "count"),
    [
        ((2, 16, 16, 1), 345),
        ((2, 64, 64, 64, 1), 11_682),
        ((3, 16, 16, 1), 2_424),
        ((2, 128, 128, 128, 128, 1), 78_779),
        ((2, 256, 256, 256, 256, 1), 328_674),
        ((3, 32, 32, 32, 1), 49_864),
        ((3, 64, 64, 64, 1), 519_299),
        ((4, 20, 20, 20, 1), 193_269),
        ((5, 16, 16, 1), 89_413),
        ((6, 16, 16, 1), 247_148),
        ((8, 12, 12, 1), 207_371),
    ],
)
def test_float_networks(shape, count):
    net = xn.Network.from_layers(workloads.floats(shape))
    assert xn.count_regions(net, [(-1, 1)] * shape[0]) == count


@pytest.mark.parametrize(
    ("name", "first", "counts"),
    [
        ("braid", 2, [2, 6, 24, 120, 720]),
        ("Shi", 2, [3, 16, 125, 1296, 16807]),
        ("Catalan", 2, [4, 30, 336, 5040, 95040]),
        ("Linial", 2, [2, 7, 36, 246, 2104]),
        ("threshold", 2, [2, 8, 46, 332, 2874]),
        ("resonance", 1, [2, 6, 32, 370, 11292, 1066044]),
    ],
)
def test_arrangements(name, first, counts):
    rows = [arrangements.ROWS[name](n) for n in range(first, first + len(counts))]
    assert [xn.count_regions(arrangements.network(each)) for each in rows] == counts


@pytest.mark.parametrize(("shape", "count"), [((2, 8, 1), 37), ((3, 10, 1), 176)])
def test_generic_planes_make_zaslavskys_count(shape, count):
    assert xn.count_regions(xn.Network.from_layers(workloads.floats(shape))) == count


@pytest.mark.parametrize(
    ("text", "count"),
    [("relu(x) - relu(-x)", 2), ("relu(relu(x))", 2), ("relu(min(x, y)) + relu(min(-x, -y))", 6)],
)
def test_cases_on_which_definitions_part(text, count):
    assert xn.count_regions(xn.Network.from_expression(text)) == count


def test_goodfellows_xor():
    net = xn.Network.from_expression("relu(x + y) - 2*relu(x + y - 1)")
    best = xn.maximize(net)
    assert (xn.count_regions(net), best.value, xn.minimize(net).status) == (3, 1, "unbounded")
    assert best.argmax == (xn.Polyhedron.from_vertices([(1, 0)], lines=[(1, -1)]),)


def test_a_step_network_can_peak_on_no_full_cell():
    best = xn.maximize(xn.Network.from_expression("step(x >= 0) + step(-x >= 0)"))
    assert (best.status, best.value, best.argmax) == ("attained", 2, (xn.Box([(0, 0)]),))


@pytest.mark.parametrize(
    ("name", "count", "highest", "lowest"),
    [
        ("2d_2x50", 246, "9.0737084292", "-54.5036759233"),
        ("3d_3x16", 22_713, "0.7059979266", "-0.2309367679"),
    ],
)
def test_trained_networks(data, name, count, highest, lowest):
    net = xn.load(data / "bunny" / f"bunny_{name}.npz", activation="relu")
    box = xn.Box([("-1/2", "1/2")] * net.input_count)
    assert len(xn.regions(net, box)) == count
    assert round(xn.maximize(net, box).value, 10) == Fraction(highest)
    assert round(xn.minimize(net, box).value, 10) == Fraction(lowest)


@pytest.mark.parametrize("name", ["2d_2x50", "2d_2x100", "2d_4x32"])
def test_exact_areas_of_trained_networks_sum_to_one(data, name):
    found = xn.regions(
        xn.load(data / "bunny" / f"bunny_{name}.npz", activation="relu"), [("-1/2", "1/2")] * 2
    )
    assert exact_sum(region.volume for region in found) == 1
