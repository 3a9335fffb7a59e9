"""The commands about learning."""

import pytest

import exactnn as xn
from tests.cli.running import run

XOR = "--expr=h = relu(x + y - 1); z = x + y - 2*h; z"


def test_a_learned_network_is_saved_and_checks(tmp_path):
    net = tmp_path / "and.json"
    found = run("learn", "0001", f"--out={net}", "--clip=-1:1", "--steps", "--json").json
    assert found["status"] == "converged" and len(found["steps"]) == 4 * found["passes"]
    assert run("eval", str(net), "--table=0001").status == 0
    assert "Converged after 0 passes" in run("learn", "0001", f"--start={net}").out


def test_a_cycle_comes_with_a_certificate_and_a_curve(tmp_path):
    proof, picture = tmp_path / "proof.json", tmp_path / "curve.svg"
    assert "In a cycle" in run("learn", "0110", f"--certificate={proof}", f"--plot={picture}").out
    assert run("check", str(proof), "--json").json["valid"] and picture.stat().st_size


def test_xor_is_trained_rounded_and_proved(tmp_path):
    net = tmp_path / "xor.json"
    found = run("backpropagate", "0110", "--hidden=2", "--round", f"--out={net}", "--json").json
    assert found["verdict"]["holds"] and found["arithmetic"] == "float64"
    assert [run("eval", str(net), f"--table={bits}").status for bits in ("0110", "0111")] == [0, 1]


def test_eval_shows_enclosures():
    words = ("eval", "--expr=a = sigmoid(x); b = tanh(x - 1); a, b", "--at=1", "--places=4")
    assert run(*words).out == "a in [0.731, 0.7311]\nb = 0\n"
    assert run(*words, "--json").json == {"output": [["731/1000", "7311/10000"], "0"]}
    assert run(*words, "--json", "--trace").json["units"][0]["sums"] == ["1"]


def test_one_weight_is_solved_for_and_followed():
    (met,) = run("unknown-weight", XOR, "--weight=h:z", "--table=0110", "--json").json["intervals"]
    assert (met["low"], met["high"]) == ("-2", "-2")
    assert "w + 2" in run("unknown-weight", XOR, "--weight=h->z", "--at=1,1").out
    assert "w = -2: error = 0" in run("error-curve", XOR, "--weight=h:z", "--table=0110").out
    assert run("gradient", XOR, "--table=0111", "--json").json["gradient"]["h->z"] == "-2"


def test_the_error_curve_is_drawn(tmp_path):
    picture = tmp_path / "error.svg"
    assert (
        run("error-curve", XOR, "--weight=bias:h", "--table=0110", f"--plot={picture}").status == 0
    )
    assert picture.stat().st_size


def test_detectors():
    assert run("detectors", XOR).out == "h: on for 3; exactly 3; x and y\n"


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["learn", "0110", "--clip=1"], 2),
        (["learn", "missing.csv"], 2),
        (["learn", "0110", "--timeout=0"], 3),
        (["backpropagate", "0110", "--timeout=0"], 3),
        (["unknown-weight", XOR, "--weight=x:h"], 2),
        (["error-curve", XOR, "--weight=q:h", "--table=0110"], 2),
    ],
)
def test_bad_input_and_timeouts_have_their_status(words, status):
    assert run(*words).status == status


def test_a_rounding_that_runs_out_of_time_says_so_and_keeps_the_training(monkeypatch):
    line = "backpropagate", "0001", "--hidden=2", "--round", "--json"
    whole = run(*line).json
    assert whole["status"] != "timeout" and whole["simplest"] != whole["network"]

    def too_slow(self):
        raise xn.OutOfTime("out of time")

    monkeypatch.setattr(xn.Descent, "simplest", too_slow)
    late = run(*line)
    assert (late.status, late.json["status"]) == (3, "timeout")
    assert late.json["network"] == whole["network"] and "simplest" not in late.json
