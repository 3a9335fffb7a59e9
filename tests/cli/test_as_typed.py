"""What people type by mistake gets the way to type it, and never another question's answer."""

from pathlib import Path

import pytest

import exactnn as xn
from tests.cli.running import run


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("max relu(0.5-x)", "--expr=TEXT"),
        ("eval --expr=x+y --at 1 2", "not 2 ('2', 'x+y')"),
        ("max --expr=x+y --box=[-1,1]", "write LOW:HIGH"),
        ("max --expr=x+y --box=-1..1", "write LOW:HIGH"),
        ("max --expr=x+y --box=x=0:1,y=0:1", "write LOW:HIGH"),
        ("threshold a+b", "truth table such as 0110"),
        ("learn 0001 --clip=1", "LOW:HIGH"),
        ("backpropagate 0110 --out=trained.txt", "must end in one of .json"),
    ],
)
def test_a_mistake_is_refused_before_any_work(line, hint):
    result = run(*line.split())
    assert (result.status, result.out) == (2, "") and hint in result.err


def test_a_truth_table_stands_for_a_file():
    assert run("separate", "0110", "--certificate=p.json", "--json").json["separable"] is False
    assert [run("check", "p.json", f"--table={bits}").status for bits in ("0110", "0001")] == [0, 1]
    assert run("degree", "01101001", "--json").json["degree"] == 3


def test_a_shape_is_read_as_it_is_printed_and_a_network_is_no_certificate():
    assert "Network 2-4-3:" in run("construct", "random", "2-4-3", "--out=net.json").out
    assert "--output" in run("max", "net.json").err
    checked = run("check", "net.json")
    assert checked.status == 2 and "not a certificate" in checked.err


def test_a_range_typed_with_a_comma_is_remarked_on():
    doubtful = run("max", "--expr=x + y", "--box=-1,1")
    assert doubtful.status == 2 and "write -1:1" in doubtful.err
    assert run("max", "--expr=x + y", "--box=-1:1,1").err == ""


@pytest.mark.filterwarnings("error::exactnn.RoundingWarning")
def test_rounding_is_one_line_whichever_command_saves():
    line = "learn 0001 --rule=delta --rate=1/3 --passes=1 --out=unit.nnet --allow-rounding"
    result = run(*line.split())
    assert result.status == 0 and result.err.count("\n") == 1
    assert result.err.startswith("exactnn: ") and "rounded" in result.err


@pytest.mark.parametrize(
    "text",
    [
        "0,0.5\n2,3",
        "y;x\n0,5;0\n3;2\n",
        '"x","y",\n"0","1/2",\n2,3,\n,,',
        "0 .5\n2 3",
        "id,y,x\n1,.5,0\n2,3,2",
    ],
)
def test_the_points_of_a_slice_are_read_as_any_table_is(text):
    Path("points.csv").write_text(text)
    assert run("slice", "--expr=x + 10*y", "--points=points.csv", "--out=line.json").status == 0
    assert [xn.load("line.json")([t]) for t in (0, 1)] == [(5,), (32,)]


@pytest.mark.parametrize(
    "text, hint, option",
    [
        ("town,x,y\nUlm,0,.5\nGraz,2,3", "--ignore", "--ignore=town"),
        ("x,2\n0,.5\n2,3", "--header", "--header"),
        ('x,y\n0,1/2\n"2,000",3', "--decimal", "--decimal=,"),
    ],
)
def test_an_option_that_an_error_in_points_suggests_is_there(text, hint, option):
    Path("points.csv").write_text(text)
    given = "--expr=x + 10*y", "--points=points.csv"
    assert all(hint in run(command, *given).err for command in ("min", "slice"))
    assert run("min", *given, option, "--json").json["value"] == "5"
    assert run("slice", *given, option, "--out=line.json").status == 0
    assert [xn.load("line.json")([t]) for t in (0, 1)] == [(5,), (32,)]
    assert "go with --points" in run("min", "--expr=x", option).err


@pytest.mark.parametrize(
    "expression, name", [("relu(x - y)", "f"), ("relu(f - y)", "f_"), ("a = relu(x - y)", "a")]
)
def test_an_only_output_is_called_f_unless_it_has_a_name(expression, name):
    assert run("eval", f"--expr={expression}", "--at=1,0").out == f"{name} = 1\n"
    assert run("range", f"--expr={expression}", "--box=0:1").out.startswith(f"{name} ranges")
