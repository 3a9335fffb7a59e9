from fractions import Fraction

import pytest

import exactnn as xn
from tests.cli.running import run


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("show", "--expr=abs(x) - 1", "--out=f.json").status == 0
    assert run("show", "--expr=2*relu(x)", "--out=g.npz").status == 0
    (tmp_path / "points.txt").write_bytes(b"\xef\xbb\xbf0  1.0e0\r\n\r\n2 0\r\n")


@pytest.mark.parametrize(
    ("line", "point", "output"),
    [
        ("show f.json --up-to=1", [-3], [3]),
        ("show --expr=a=relu(x);a+1 --unit=a", [3], [3]),
        ("build compose g.npz f.json", [-3], [4]),
        ("build add f.json g.npz f.json", [3], [10]),
        ("build stack f.json g.npz", [3], [2, 6]),
        ("build scale f.json --factor=-1/2 --shift=5", [3], [4]),
        ("build flatten f.json", [-3], [2]),
        ("build unroll f.json --steps=3", [9], [6]),
        (
            "build unroll --expr=s+x --steps=2 --feedback=s=0 --initial=1 --every-step",
            [2, 3],
            [3, 6],
        ),
        ("build round --expr=0.3334*x", [3], [1]),
        ("construct maximum 3", [1, 5, 2], [5]),
        ("construct maximum 5 --two-layers", [1, 5, 2, 0, 0], [5]),
        ("construct tent 2", ["1/4"], [1]),
        ("construct folding --inputs=1 --widths=2,1", [0], [0]),
        ("construct spheres --inputs=1 --folds=1", ["3/8"], [Fraction(1, 16)]),
        ("construct piecewise-linear --point=0,0 --point=1,2 --right-slope=-1", [4], [-1]),
        ("construct arrangement --plane=1,1,-1 --plane=1,0,0", [2, 3], [6]),
        ("construct random 1,4,1 --seed=2", [1], xn.Network.random((1, 4, 1), 2)([1])),
        ("slice --expr=x-y --point=0,1 --point=2,0", [2], [5]),
        ("slice --expr=x-y --points=points.txt", [2], [5]),
    ],
)
def test_a_command_prints_and_saves_its_network(line, point, output):
    printed = xn.Network.from_json(run(*line.split(), "--json", "--out=made.json").json)
    assert printed == xn.load("made.json")
    assert printed(point) == tuple(output)


def test_bounds():
    assert (
        run("region-bounds", "--inputs=784", "--widths=2,20,10", "--json").json["serra"] == "12279"
    )
    assert run("region-bounds", "f.json", "--json").json["serra"] is None
    assert "4 at most" in run("region-bounds", "--expr=relu(x) + relu(y)").out


def test_convex_parts():
    found = run("convex-parts", "f.json", "--newton", "--plus=plus.json", "--json").json
    assert found["plus_vertices"] == [["-1"], ["1"]] and found["minus_vertices"] == [["0"]]
    assert xn.load("plus.json")([-3]) == (2,)
    assert "plus: (-1, -1), (1, -1)" in run("convex-parts", "f.json", "--lifted").out


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("region-bounds", 2),
        ("region-bounds f.json --inputs=2", 2),
        ("region-bounds --inputs=2 --widths=1.5", 2),
        ("build compose f.json absent.json", 2),
        ("build unroll f.json --steps=2 --feedback=x", 2),
        ("construct arrangement --plane=1,1 --plane=1,1,1", 2),
        ("construct tent 1000000000", 3),
        ("slice f.json --point=1", 2),
        ("show f.json --out=f.npz", 2),
    ],
)
def test_bad_input_has_a_message_and_a_status(line, status):
    result = run(*line.split())
    assert result.status == status and result.err and not result.out
