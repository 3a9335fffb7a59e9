import pytest

import exactnn as xn
from benchmarks.workloads import adding_lock, xor_lock
from tests.cli.running import run

BYTES = ("--box=32:126", "--grid=1")
CIPHER = "--expr=a + 3, 2*a - b + 4"


@pytest.mark.parametrize("lock", [adding_lock, xor_lock])
def test_one_command_opens_a_lock(lock, tmp_path):
    xn.save(xn.Network.from_layers(lock(b"open, sesame 123", 2)), path := tmp_path / "lock.onnx")
    answer = run("solve", path, "y0 >= 1", *BYTES, "--text", "--json").json
    assert answer["found"] and answer["text"] == "open, sesame 123"
    assert answer["point"][:2] == ["111", "112"]
    assert run("eval", path, f"--text={answer['text']}", "--json").json["output"] == ["1"]


def test_all_inputs_are_listed_as_text():
    done = run(
        "solve", "--expr=a + b", "y0 == 131 and a >= 65 and b >= 65", *BYTES, "--all", "--text"
    )
    assert done.out.split()[-2:] == ['"AB"', '"BA"']


def test_outputs_are_spelled_and_read_back():
    assert run("solve", CIPHER, 'y == "Rm"', *BYTES, "--text", "--json").json["text"] == "O5"
    assert run("eval", CIPHER, "--at=O5", "--text", "--json").json["text"] == "Rm"
    assert "3 bytes" in run("solve", CIPHER, "y == 'abc'", *BYTES, "--text").err
    assert "--grid=1" in run("solve", CIPHER, "y0 > 0", "--text").err
    assert "give the text once" in run("eval", CIPHER, "--text").err


def test_no_input_is_an_answer_with_a_certificate(tmp_path):
    done = run("solve", "--expr=abs(x)", "y0 < 0", f"--certificate={tmp_path / 'c.json'}", "--json")
    assert (done.status, done.json["found"]) == (0, False)
    assert run("check", tmp_path / "c.json").status == 0


def test_verify_takes_a_typed_condition():
    tent = "--expr=relu(x) - 2*relu(x - 1)"
    assert run("verify", tent, "y0 <= 1").status == 0
    assert run("verify", tent, "f < 1", "--box=-4:4", "--json").json["point"] == ["1"]
    assert run("verify", tent, "f < 1", "--box=-4:4", "--grid=2").status == 0
    assert "its own domain" in run("verify", tent, "claim.vnnlib", "--box=0:1").err
    assert xn.verify(xn.Network.from_expression("abs(x)"), "y0 <= 2", [(-2, 1)])


def test_unknowns_are_free_in_ranges_or_from_sets(tmp_path):
    formula, out = "--expr=a*x + b*y + v*relu(x + y - t)", tmp_path / "net.json"
    unknowns = [f"--unknown={each}" for each in ("a", "b in 0:", "v in -2..2", "t in {0, 1, 1/2}")]
    done = run("solve-weights", formula, "--table=0110", *unknowns, f"--out={out}", "--json")
    assert done.json["values"] == {"a": "1", "b": "1", "v": "-2", "t": "1"}
    assert run("eval", out, "--table=0110").status == 0
    assert "no range" in run("solve-weights", formula, "--table=0110", "--unknown=a in 0,1").err


def test_weights_of_a_file_are_tied(tmp_path):
    xn.save(xn.Network.from_expression("z = step(x + y > 1); z"), path := tmp_path / "net.json")
    done = run("solve-weights", path, "--table=0001", "--unknown=x:z=y:z", "--all")
    assert "in (1/2, 1]" in done.out


def test_relus_are_synthesized_for_a_table_of_values(tmp_path):
    (table := tmp_path / "t.csv").write_text("x,f\n0,3\n1,0\n2,0\n3,0.5\n")
    out = tmp_path / "net.json"
    assert (
        run("synthesize", table, "--activation=relu", f"--out={out}", "--json").json["hidden"] == 2
    )
    assert run("eval", out, f"--table={table}").status == 0
