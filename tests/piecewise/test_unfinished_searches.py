"""What a search leaves when its time is up: its best point, and its checkpoint."""

import math

import pytest

import exactnn as xn
from exactnn.base.numerals import format_point, format_readable
from tests.cli.running import run

read = xn.Network.from_expression
WIDE, CUBE = xn.Network.random([10, 20, 20, 1]), [(-1, 1)] * 10
MANY = read(" + ".join(f"abs(x{k})" for k in range(50)))


@pytest.mark.parametrize("optimize", [xn.maximize, xn.minimize])
def test_an_optimum_shows_its_best_point(optimize):
    best = optimize(WIDE, CUBE, timeout=0)
    found = f"found is {format_readable(WIDE(best.point)[0])} at {format_point(best.point)}"
    assert best.status == "timeout" and str(best).endswith(found)
    assert found in str(xn.output_ranges(WIDE, CUBE, timeout=0))


def test_so_does_the_command(tmp_path):
    xn.save(WIDE, tmp_path / "net.json")
    line = "max", tmp_path / "net.json", "--box=-1:1", "--timeout=0"
    ran = run(*line)
    assert ran.status == 3 and f"at ({', '.join(run(*line, '--json').json['point'])})" in ran.out


@pytest.mark.parametrize("either_form", ["python"], indirect=True)
def test_a_distance_shows_its_nearest_point(ticking, either_form):
    """Compiled, the whole search would take only a few ticks."""
    found = (xn.class_distance(WIDE, [0] * 10, timeout=2**k / 1000, workers=1) for k in range(20))
    near = next(each for each in found if each.point is not None)
    assert near.status == "timeout" and str(near).endswith(format_point(near.point))


def test_the_largest_error_so_far_is_a_lower_bound(ticking):
    tent = xn.constructions.tent(12)
    late = xn.quadratic_error(tent, [(0, 1)], timeout=0.5)
    (x,), (low, high) = late.point, late.bounds
    assert (late.status, late.value, high) == ("timeout", None, math.inf)
    assert 0 < low == abs(tent([x])[0] - x * x) and str(late).endswith(format_point(late.point))


def test_the_steepest_slope_so_far_is_a_lower_bound(ticking):
    late = xn.lipschitz(WIDE, CUBE, timeout=0.1, workers=1)
    (start, end), (low, high) = late.points, late.bounds
    assert (late.status, late.value, high) == ("timeout", None, math.inf)
    assert WIDE(end)[0] - WIDE(start)[0] == low * max(abs(a - b) for a, b in zip(start, end)) > 0


@pytest.mark.parametrize("text", ["abs(x)", "step(x > 0)"])
@pytest.mark.parametrize("call", [xn.lipschitz, xn.quadratic_error])
def test_with_no_time_the_bounds_say_nothing_and_there_is_no_truth_value(call, text):
    late = call(read(text), [(-1, 1)], timeout=0)
    assert (late.to_json()["status"], late.to_json()["bounds"]) == ("timeout", ["0", "inf"])
    with pytest.raises(xn.OutOfTime, match="at least 0"):
        bool(late)
    assert run(call.__name__.replace("_", "-"), f"--expr={text}", "--timeout=0").status == 3


@pytest.mark.parametrize(
    "search",
    [
        lambda **given: xn.maximize(WIDE, xn.Grid(CUBE), **given),
        lambda **given: xn.minimize(MANY, **given),
        lambda **given: xn.verify(MANY, xn.Property.always("y0 >= 0", [(0, None)] * 50), **given),
    ],
)
def test_a_search_of_a_grid_or_in_exact_arithmetic_is_resumed(search, tmp_path):
    assert search(checkpoint=tmp_path / "place.json", timeout=0).status == "timeout"
    resumed, whole = search(checkpoint=tmp_path / "place.json").to_json(), search().to_json()
    assert (resumed["status"], resumed.get("value")) == (whole["status"], whole.get("value"))


def test_a_list_of_points_refuses_a_checkpoint(tmp_path):
    with pytest.raises(xn.Unsupported, match="leave out checkpoint="):
        xn.minimize(read("x"), xn.Points([1, 2]), checkpoint=tmp_path / "place.json")
    assert not list(tmp_path.iterdir())


def test_a_search_that_ends_before_it_begins_still_heeds_its_checkpoint(tmp_path):
    path, loose = tmp_path / "place.json", xn.Property.always("y0 <= 1000", CUBE)
    assert xn.verify(WIDE, loose, checkpoint=path) and path.exists()
    assert xn.verify(WIDE, loose, checkpoint=path)
    path.write_text("[]")
    with pytest.raises(xn.InputError, match="not a checkpoint"):
        xn.verify(WIDE, loose, checkpoint=path)
