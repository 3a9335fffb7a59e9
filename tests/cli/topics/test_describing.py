import pytest

import exactnn as xn
from tests.cli.running import run


def test_a_polygon_becomes_a_network_and_is_printed_again(tmp_path):
    path = tmp_path / "frame.json"
    rings = "--polygon=(0, 0) (4, 0) (4, 4) (0, 4)", "--hole=1,1;2,1;1,2"
    assert run("construct", "from-set", *rings, f"--out={path}").status == 0
    assert run("level-set", str(path), "--json").json["volume"] == "31/2"
    assert "x + y < 3 and x > 1 and y > 1, else 1" in run("piecewise", str(path)).out


def test_cases_become_a_network():
    cases = "--case=-1 <= x <= 1: 1 - |x|", "--case=otherwise: 0"
    net = xn.Network.from_json(run("construct", "from-pieces", *cases, "--json").json)
    assert xn.equivalent(net, xn.Network.from_expression("relu(1 - abs(x))"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["construct", "from-pieces", "--case=x < 0"], "CONDITION: FORMULA"),
        (["construct", "from-set", "--polygon=0,0 1,1"], "3 or more points"),
        (["threshold", "z = a and b"], "unexpected '='"),
        (["threshold", "cats and dogs.csv"], "cannot read"),
    ],
)
def test_refusals(words, message):
    done = run(*words)
    assert done.status == 2 and message in done.err


def test_threshold_takes_a_condition():
    assert "2*a + b - c >= 2" in run("threshold", "a and (b or not c)", "--smallest").out


def test_simplify_keeps_a_plain_network_plain_unless_told():
    options = "simplify", "--expr=relu(x) + relu(2x) + relu(x + 5)", "--box=-1:1", "--json"
    assert xn.Network.from_json(run(*options).json).shape == (1, 2, 1)
    assert xn.Network.from_json(run(*options, "--skips").json).shape == (1, 1, 1)


def test_the_pieces_of_a_level_set_in_json():
    found = run("level-set", "--expr=||x| + |y| - 2|", "--below=1", "--pieces", "--json").json
    assert list(map(len, found["pieces"])) == [4] * 4
