import json
import math
import pickle
import re
import subprocess
import sys
from fractions import Fraction
from itertools import islice

import numpy as np
import pytest
from hypothesis import given

import exactnn as xn
from benchmarks import workloads
from exactnn.cells import running
from tests.network import reference
from tests.piecewise import arrangements

expression = xn.Network.from_expression


def patterns(text, domain=None):
    return [region.pattern for region in xn.regions(expression(text), domain)]


def test_a_region_describes_itself_exactly():
    region = xn.regions(expression("3*relu(x + 2*y - 1/3)"), [(0, 1), (0, 1)])[0]
    assert region.pattern == (0,)
    assert set(region.vertices) == {(0, 0), (Fraction(1, 3), 0), (0, Fraction(1, 6))}
    assert (region.rays, region.volume) == ((), Fraction(1, 36))
    assert set(region.inequalities) == {
        xn.Inequality([1, 0], 0),
        xn.Inequality([0, 1], 0),
        xn.Inequality([-1, -2], "1/3"),
    }
    assert (0, 0) in region
    assert (1, 1) not in region


def test_a_whole_line_counts_as_two_rays():
    strip = xn.regions(expression("relu(x + y) + relu(x + y - 1)"))[1]
    assert set(strip.rays) == {(1, -1), (-1, 1)}
    assert strip.volume == math.inf
    assert tuple(strip.affine) == (((1, 1),), (0,))


def test_repeated_units_each_have_an_entry():
    net = xn.Network.from_layers([([[1], [2], [-1], [0]], [0, 0, 0, 0]), ([[1] * 4], [0])])
    assert [region.pattern for region in xn.regions(net)] == [(0, 0, 1, 0), (1, 1, 0, 0)]


def test_a_unit_that_is_zero_all_over_is_off_unless_it_fires_on_equality():
    assert patterns("relu(x) + step(x > 0) + step(x >= 0)", [(0, 0)]) == [(0, 0, 1)]


def test_the_state_of_a_max_is_its_winner_and_clip_is_two_units():
    assert patterns("max(-x, 1, x)") == [(0,), (1,), (2,)]
    assert patterns("min(x, -1, 0, -x)") == [(0,), (1,), (3,)]
    assert patterns("max(-1, x, x, 0) + min(x, 0)") == [(1, 1), (3, 0)]
    assert patterns("clip(x, 0, 1)") == [(0, 0), (1, 0), (1, 1)]


@given(reference.networks())
def test_every_kind_of_unit_keeps_its_function(net):
    found = xn.regions(net, [(-3, 3)] * net.input_count)
    assert sum(region.volume for region in found) == 6**net.input_count
    for region in found:
        point = region.polyhedron.interior_point
        assert region.affine(point) == net(point)


def test_an_affine_network_has_one_region():
    (region,) = xn.regions(expression("2*x - y + 1"))
    assert (region.pattern, region.affine([1, 1]), region.inequalities) == ((), (2,), ())


def test_an_empty_domain_has_no_regions():
    net, box = expression("relu(x - y)"), xn.Box([(1, 0), (0, 1)])
    assert xn.count_regions(net, box) == len(xn.regions(net, box).to_shapely()) == 0
    assert list(xn.iter_regions(net, box)) == []


def test_fixed_inputs_cost_no_dimension():
    net = xn.Network.from_layers(workloads.floats((300, 6, 6, 1)))
    sliced = net.precompose(np.eye(300, 2, dtype=int), [0] * 300)
    domain = [(-9, 9)] * 2 + [(0, 0)] * 298
    assert xn.count_regions(net, domain) == xn.count_regions(sliced, domain[:2]) > 5


def test_directions_that_no_unit_sees_cost_no_dimension():
    found = xn.regions(xn.Network.from_layers(workloads.floats((300, 5, 1))))
    assert len(found) == 2**5
    assert len(found[0].polyhedron.lines) == 295


def test_three_thousand_layers():
    net = xn.Network.from_layers([([[1]], [0])] * 3000)
    assert [region.affine([5]) for region in xn.regions(net)] == [(0,), (5,)]


def test_streaming_gives_the_same_regions_in_the_same_order(compiled):
    net, box = xn.Network.from_layers(workloads.floats((5, 12, 8, 1))), [(-1, 1)] * 5
    found = xn.regions(net, box)
    assert len(found._batches) > 1
    assert [list(r.pattern) for r in xn.iter_regions(net, box)] == found.patterns.tolist()
    assert list(islice(xn.iter_regions(net, box), len(found) - 2, None)) == found[-2:]


def test_results_pickle_and_convert_to_json():
    found = xn.regions(xn.puzzles.star())
    assert list(pickle.loads(pickle.dumps(found))) == list(found)
    assert pickle.loads(pickle.dumps(found[3])) == found[3]
    data = json.loads(json.dumps(found.to_json()))
    assert data["count"] == len(data["regions"]) == 32
    assert found[0].to_json(["volume"]) == {"volume": data["regions"][0]["volume"]}


def test_running_out_of_time_says_what_was_proved():
    net = arrangements.network(arrangements.ROWS["resonance"](7))
    with pytest.raises(xn.OutOfTime, match=r"at least [\d,]+ regions"):
        xn.count_regions(net, timeout=0.05)


def test_running_out_of_memory_keeps_what_was_found(monkeypatch, compiled):
    monkeypatch.setattr(running, "MAX_KEPT_BYTES", 10**5)
    net = arrangements.network(arrangements.ROWS["resonance"](6))
    with pytest.raises(xn.LimitError, match=r"count_regions.*iter_regions") as caught:
        xn.regions(net, workers=1)
    assert list(caught.value.found[:3]) == list(islice(xn.iter_regions(net), 3))
    assert f"{len(caught.value.found):,} regions" in str(caught.value)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the size of the process from /proc")
@pytest.mark.parametrize("workers", [1, 2])
def test_what_was_found_can_be_used_when_the_address_space_ends(workers, compiled):
    xn.count_regions(expression("relu(x)"))  # The script loads what this compiles.
    script = f"""
import resource, exactnn as xn
from exactnn.runtime.kernels import Kernel
tents = [f"{{v}}{{k + 1}} = abs(2*{{v}}{{k}} - 1)" for k in range(14) for v in "xy"]
idle = [f"u{{k}} = relu(x0 + {{k + 1}})" for k in range(2000)]
net = xn.Network.from_expression("; ".join([*tents, *idle, "x14 + y14"]))
Kernel.mode = "compiled"
xn.count_regions(xn.puzzles.star())
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 600 * 2**20,) * 2)
try:
    xn.regions(net, [(0, 1)] * 2, workers={workers})
except xn.LimitError as error:
    print(error.found[len(error.found) // 2].volume, len(error.found) > 10_000, error)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert re.fullmatch(rf"1/{4**14} True stopped after .*count_regions.*iter_regions.*\n", printed)


def test_a_loop_over_very_many_regions_keeps_no_exact_numbers(compiled):
    found = xn.regions(xn.constructions.tent(19), [(0, 1)])
    expected = found[0].to_json()
    assert "generator_arrays" in vars(found._batches[0])
    first, *_ = found
    assert not any("generator_arrays" in vars(cells) for cells in found._batches)
    assert first.to_json() == expected


def test_a_map_prints_in_the_names_of_the_inputs_and_compares_without_them():
    first, second = (
        xn.regions(expression(f"relu({a}/2 - {b} + 1), 3"))[1] for a, b in ("pq", "xy")
    )
    assert repr(first.affine) == str(first.affine) == "1/2*p - q + 1, 3"
    assert {first.affine, second.affine} == {pickle.loads(pickle.dumps(first.affine))}


def test_progress_rises_to_one(compiled):
    shares = []
    net = xn.Network.from_layers(workloads.floats((3, 64, 64, 64, 1)))
    xn.count_regions(net, [(-1, 1)] * 3, workers=1, progress=lambda done, _: shares.append(done))
    assert shares == sorted(shares)
    assert shares[0] < shares[-1] == 1


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: xn.regions(expression("relu(x + y)"), [(0, 1)]), xn.InputError, "2 inputs"),
        (lambda: xn.regions("relu(x)"), xn.InputError, "expected a Network"),
        (lambda: xn.regions(expression("tanh(x)")), xn.Unsupported, "tanh"),
        (lambda: xn.regions(expression("relu(x)"), workers=0), xn.InputError, "workers"),
        (lambda: xn.regions(expression("relu(x)")).to_shapely(), xn.Unsupported, "plane"),
        (
            lambda: xn.regions(xn.Network.random((20, 3, 1), 0), [(0, 1)] * 20),
            xn.LimitError,
            "slice",
        ),
    ],
)
def test_bad_questions_get_a_clear_error(call, error, message):
    with pytest.raises(error, match=message):
        call()
