import pytest

import exactnn as xn
from tests.cli.running import run


def test_a_point_is_evaluated_exactly():
    assert run("eval", "--expr=relu(x - y) + y/3", "--at=1,1/2", "--json").json["output"] == ["2/3"]


def test_wrong_rows_are_listed_by_their_number_in_the_file(tmp_path):
    path = tmp_path / "and.csv"
    path.write_text("AND\nx;y;out\n0;0;no\n0;1;no\n1;0;no\n1;1;yes\n")
    wrong = run("eval", "--expr=step(x + y > 2)", f"--table={path}")
    assert wrong.status == 1 and "row 6: (1, 1)" in wrong.out and "fire on >=" in wrong.out
    right = run("eval", "--expr=step(x + y >= 2)", f"--table={path}", "--json")
    assert right.status == 0 and right.json["holds"]


def test_several_outputs_are_the_last_columns(tmp_path):
    path = tmp_path / "adder.csv"
    path.write_text("0,0,0,0\n0,1,x,1\n1,0,0,1\n1,1,1,1\n")
    done = run("eval", "--expr=c = step(x + y > 1); c, x + y - 2*c", f"--table={path}", "--json")
    assert [(row["row"], row["output"]) for row in done.json["wrong"]] == [(4, ["1", "0"])]


def test_a_truth_table_is_printed_in_full():
    done = run("eval", "--expr=a + b + c + d + e + f + g", "--truth-table")
    assert len(done.out.splitlines()) == 129 and done.out.split()[-1] == "7"
    signs = run("eval", "--expr=abs(x)", "--truth-table", "--values=-1,0", "--json")
    assert signs.json["labels"] == [["1"], ["0"]]


@pytest.mark.parametrize("options", [[], ["--at=1", "--truth-table"], ["--table=01", "--trace"]])
def test_one_thing_is_asked_at_a_time(options):
    assert run("eval", "--expr=x", *options).status == 2


@pytest.mark.parametrize("work", ["--truth-table", "--table=0001"])
def test_a_table_keeps_the_timeout(work):
    assert run("eval", "--expr=step(x + y > 1)", work, "--timeout=600").status == 0
    late = run("eval", "--expr=step(x + y > 1)", work, "--timeout=0")
    assert late.status == 3 and "0 of 4 rows" in late.err


def written(tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    return tmp_path / "table.csv"


def test_plus_is_the_positive_label(tmp_path):
    path = written(tmp_path, "1,1,+\n-1,1,-\n0,-1,-\n")
    assert run("eval", "--expr=step(x1 + 0*x2 > 1/2)", f"--table={path}").status == 0
    assert run("learn", path, f"--out={tmp_path / 'unit.json'}").status == 0
    assert xn.load(tmp_path / "unit.json").evaluate([(1, 1), (-1, 1)]) == [(1,), (0,)]


@pytest.mark.parametrize(
    "line",
    [
        "eval --expr=step(x>1/2) --table=FILE",
        "eval --expr=sigmoid(2*x-1) --table=FILE",
        "eval --expr=2*x-1 --table=FILE",
        "gradient --expr=2*x-1 --table=FILE",
        "weight-ranges --expr=step(x>1/2) --table=FILE",
        "learn FILE",
        "synthesize FILE --out=FILE.json",
    ],
)
def test_a_verdict_or_a_unit_asks_which_word_is_positive(tmp_path, line):
    path = written(tmp_path, "x,y\n1,accept\n0,reject\n")
    words = [word.replace("FILE", str(path)) for word in line.split()]
    asked = run(*words)
    assert (asked.status, asked.out) == (2, "") and "--positive" in asked.err
    assert run(*words, "--positive=accept").status == 0


def test_options_for_a_table_are_used_or_refused():
    assert run("eval", "--expr=step(x + y < 2)", "--table=0001", "--positive=0").status == 0
    for options in (["--table=01", "--ignore=1"], ["--at=1", "--positive=1"]):
        refused = run("eval", "--expr=x", *options)
        assert refused.status == 2 and "goes with" in refused.err


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Gap,Speed\n1,5\n", "4"),
        ("id,SPEED,gap\n7,5,1\n", "4"),
        ("1,5\n", "4"),
        ("Speed,Gap\n5,1\n", "4"),
        ("speed,distance\n5,1\n", "another column has that name"),
    ],
)
def test_points_are_matched_to_inputs_by_name(tmp_path, text, answer):
    done = run("max", "--expr=speed - gap", "--points", written(tmp_path, text), "--json")
    assert done.json["value"] == answer if answer.isdigit() else answer in done.err


def test_spare_columns_of_points_without_names_are_not_dropped(tmp_path):
    words = ["max", "--expr=x1 + x2", "--points", written(tmp_path, "100,1,2\n101,3,4\n"), "--json"]
    assert "--ignore" in run(*words).err and run(*words, "--ignore=1").json["value"] == "7"
