import pytest

from tests.cli.running import run

RING = "--expr=abs(abs(x) + abs(y) - 2)"


@pytest.mark.parametrize(
    ("option", "volume", "betti"),
    [
        ("--above=1", "inf", [2, 1]),
        ("--at-least=0", "inf", [1, 0]),
        ("--below=1/2", "8", [1, 1]),
        ("--at-most=0", "0", [1, 1]),
        ("--equal=1", "0", [2, 2]),
    ],
)
def test_each_relation(option, volume, betti):
    answer = run("level-set", RING, option, "--json").json
    assert (answer["volume"], answer["betti"], answer["components"]) == (volume, betti, betti[0])


def test_the_outline_and_the_picture(tmp_path):
    done = run("level-set", RING, "--below=1", "--outline", f"--plot={tmp_path / 'ring.svg'}")
    assert "hole, without its edges: (-1, 0) (0, 1) (1, 0) (0, -1)" in done.out
    assert "<svg" in (tmp_path / "ring.svg").read_text()
    answer = run("level-set", RING, "--box=0:1", "--outline", "--no-volume", "--json").json
    assert "volume" not in answer
    assert [e["has_start"] for e in answer["outline"]["polygons"][0]["shell"]].count(False) == 1


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--above=1", "--below=2"], 2, "give one of"),
        (["--outline"], 2, "--box"),
        (["--timeout=0"], 3, "out of time"),
    ],
)
def test_refusals(options, status, message):
    done = run("level-set", RING, *options)
    assert (done.status, message in done.err) == (status, True)


def test_decision_regions():
    options = ["decision-regions", "--expr=abs(x) + abs(y), 1", "--box=-2:2"]
    classes = run(*options, "--json").json["classes"]
    assert [(each["volume"], each["betti"]) for each in classes] == [("14", [1, 1]), ("2", [1, 0])]
    assert run(*options, "--label=1", "--ties=all").out.startswith("{class 1 wins or ties}")
    assert run(*options, "--label=2").status == 2


def test_faces():
    assert run("faces", "--expr=abs(x) + abs(y)", "--box=-1:1", "--json").json["faces"] == [
        9,
        12,
        4,
    ]
    assert run("faces", "--expr=abs(x)").out == "dimension 0: 1\ndimension 1: 2\n"
