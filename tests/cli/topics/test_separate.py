"""The commands about separation, and `check` on the certificates that they write."""

import json

import pytest

from tests.cli.running import run

TABLES = {
    "xor": "Truth table\nx,y,out\n0,0,no\n0,1,yes\n1,0,yes\n1,1,no\n",
    "and": "x,y,out\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n",
    "three": "x,y,k\n0,1,1\n1,0,2\n1,1,3\n",
    "first": "kind,x\ncat,1\ndog,2\n",
    "irises": "x,kind\n1,setosa\n2,virginica\n3,Setosa\n4,versicolor\n",
    "letters": "x,kind\n1,A\n2,b\n3,a\n",
}


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in TABLES.items():
        (tmp_path / name).write_text(text)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("separate and", {"separable": True, "weights": ["2", "2"], "bias": "-3", "positive": "1"}),
        ("separate xor", {"separable": False, "positive": "yes"}),
        ("separate first --label=kind", {"separable": True, "positive": "dog"}),
        ("separate irises --positive=setosa", {"separable": False}),
        ("separate three --positive=3", {"separable": True, "negative": "1 or 2"}),
        ("separate and --fires=>= --threshold=2 --bounds=0:1", {"weights": ["1", "1"]}),
        ("separate and --no-bias", {"separable": False}),
        ("separate and --signs=+,-", {"separable": False}),
        ("separate and --radius=0.2,0.29", {"separable": True}),
        ("margin and", {"margin": None, "margin_squared": "1/8"}),
        (
            "margin and --norm=inf",
            {"margin": "1/4", "support": {"positive": [5], "negative": [3, 4]}},
        ),
        ("weak-separation xor", {"status": "overlapping"}),
        ("classes three", {"separable": True}),
        ("classes three --by=rest --no-bias", {"separable": False}),
        ("classes three --by=machine", {"separable": True}),
        ("layer three --bounds=-1:1 --threshold=shared --best", {"separable": True}),
        ("layer and --label=y,out", {"separable": False}),
        ("fit xor", {"exact": False, "bias": "1/2", "mean_squared_error": "1/4"}),
        ("fit three --no-bias", {"exact": True, "weights": ["2", "1"]}),
        ("degree xor", {"degree": 2, "ruled_out": 1}),
        ("drop xor", {"count": 1, "minimal": True}),
    ],
)
def test_each_answer_has_a_proof_about_its_file(line, expected):
    words = line.split()
    answer = run(*words, "--json", "--certificate=proof.json")
    assert answer.status == 0 and {key: answer.json[key] for key in expected} == expected
    assert run("check", "proof.json", f"--table={words[1]}", "--json").json["valid"] is True
    assert (
        run(*words).out and run(*words, "--latex").out == run("check", "proof.json", "--latex").out
    )


def test_case_is_kept_or_ignored_as_asked():
    assert "--case" in run("separate", "letters", "--positive=a").err
    for case, separable in [("keep", True), ("ignore", False)]:
        answer = run("separate", "letters", "--positive=a", f"--case={case}", "--json")
        assert answer.json["separable"] is separable


@pytest.mark.parametrize("command", ["separate", "margin", "degree", "weak-separation"])
def test_plain_separation_says_which_word_is_on_which_side(command):
    out = run(command, "first", "--label=kind").out
    assert "> 0 on the rows labelled dog and < 0 on the rows labelled cat" in out


def test_the_argument_cites_lines_and_columns():
    out = run("separate", "xor").out
    assert "f(x, y)" in out and "row 4 (label yes)   f(0, 1) > 0" in out


def test_a_tampered_proof_or_another_file_exits_with_1(tmp_path):
    run("separate", "and", "--certificate=proof.json")
    assert run("check", "proof.json", "--table=xor").status == 1
    proof = json.loads((tmp_path / "proof.json").read_text())
    proof["units"][0]["bias"] = "-2"
    (tmp_path / "proof.json").write_text(json.dumps(proof))
    refused = run("check", "proof.json", "--json")
    assert (refused.status, refused.json["valid"]) == (1, False) and "row 3" in refused.err


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("check and", 2, "line 1"),
        ("check missing.json", 2, "cannot read"),
        ("separate three", 2, "3 labels"),
        ("separate and --bounds=1:0", 2, "--bounds"),
        ("separate and --json --latex", 2, "neither"),
        ("separate and --timeout=0", 3, "out of time"),
        ("drop xor --timeout=0", 3, ""),
    ],
)
def test_failures_have_a_status_and_a_reason(line, status, message):
    failed = run(*line.split())
    assert failed.status == status and message in failed.err
