"""What a search leaves when its time is up: its best point, and its checkpoint."""

import pytest

import exactnn as xn
from exactnn.base.numerals import format_point, format_readable
from exactnn.runtime.kernels import Kernel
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


def test_a_distance_shows_its_nearest_point(ticking, monkeypatch):
    monkeypatch.setattr(Kernel, "mode", "python")  # Compiled, the whole search takes a few ticks.
    found = (xn.class_distance(WIDE, [0] * 10, timeout=2**k / 1000, workers=1) for k in range(20))
    near = next(each for each in found if each.point is not None)
    assert near.status == "timeout" and str(near).endswith(format_point(near.point))


def test_the_calls_that_raise_name_their_best_points(ticking):
    with pytest.raises(xn.OutOfTime, match=r"the largest error found is \S+ .*at \("):
        xn.quadratic_error(xn.constructions.tent(12), [(0, 1)], timeout=0.5)
    with pytest.raises(xn.OutOfTime, match=r"is at least .*, between \(.*\) and \("):
        xn.lipschitz(WIDE, CUBE, timeout=0.1, workers=1)


@pytest.mark.parametrize(
    "search",
    [
        lambda **given: xn.maximize(WIDE, xn.Grid(CUBE), **given),
        lambda **given: xn.minimize(read("x"), xn.Points([1, 2]), **given),
        lambda **given: xn.minimize(MANY, **given),
        lambda **given: xn.verify(MANY, xn.Property.always("y0 >= 0", [(0, None)] * 50), **given),
    ],
)
def test_a_search_that_cannot_be_resumed_refuses_a_checkpoint(search, tmp_path):
    with pytest.raises(xn.Unsupported, match="leave out checkpoint="):
        search(checkpoint=tmp_path / "place.json")
    assert not list(tmp_path.iterdir())


def test_a_search_that_ends_before_it_begins_still_heeds_its_checkpoint(tmp_path):
    path, loose = tmp_path / "place.json", xn.Property.always("y0 <= 1000", CUBE)
    assert xn.verify(WIDE, loose, checkpoint=path) and path.exists()
    assert xn.verify(WIDE, loose, checkpoint=path)
    path.write_text("[]")
    with pytest.raises(xn.InputError, match="not a checkpoint"):
        xn.verify(WIDE, loose, checkpoint=path)
