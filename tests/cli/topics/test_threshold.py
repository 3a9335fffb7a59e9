from dataclasses import replace

import exactnn as xn
from tests.cli.running import run


def test_a_no_has_a_trade_and_a_certificate_about_the_file(tmp_path):
    table, proof = tmp_path / "xor.csv", tmp_path / "proof.json"
    xn.save_table(xn.puzzles.xor_table(), table)
    done = run("threshold", str(table), f"--certificate={proof}", "--json")
    assert done.status == 0 and done.json["trade"]["total"] == ["1", "1"]
    assert xn.check(proof, xn.load_table(table)).kind == "inseparable"
    assert run("fence", str(table), f"--certificate={proof}", "--json").json["count"] == 2
    assert xn.check(proof, xn.load_table(table)).kind == "fence"


def test_a_truth_table_can_be_typed_in_place():
    done = run("threshold", "0x010111", "--smallest", "--json")
    assert (done.json["weights"], done.json["fires_at"]) == (["1", "1", "1"], "2")
    assert run("threshold", "011").status == run("threshold", "missing.csv").status == 2


def test_counts_and_lists():
    assert run("threshold-count", "4").out == "1882\n"
    assert len(run("threshold-count", "3", "--list").out.splitlines()) == 104
    assert (
        len(run("threshold-count", "3", "--up-to=np", "--list", "--json").json["functions"]) == 10
    )
    assert run("threshold-count", "9").status == 3


def test_a_synthesized_network_is_saved_and_passes_its_table(tmp_path):
    net = tmp_path / "net.json"
    done = run("synthesize", "01101001", "--skips", f"--out={net}", "--json")
    assert (done.status, done.json["hidden"], done.json["minimal"]) == (0, 1, True)
    assert run("eval", str(net), "--table=01101001").status == 0


def test_an_unproved_count_has_the_status_of_a_time_limit(monkeypatch):
    unproved = replace(xn.synthesize("01101001"), at_least=1)
    monkeypatch.setattr(xn, "synthesize", lambda *arguments, **options: unproved)
    done = run("synthesize", "01101001")
    assert done.status == 3 and "best found" in done.out


def test_weights_of_one_unit():
    (unit,) = run("weight-ranges", "--expr=step(x + y > 1)", "--table=0001", "--json").json["units"]
    assert unit["threshold"] == {"low": "1", "high": "2", "low_open": False, "high_open": True}
    assert "w[x1] + w[x2] - t > 0" in run("weight-space", "0001").out
    assert run("weight-space", "0110", "--json").json["empty"]


def test_a_table_is_checked_at_a_level():
    asked = "eval", "--expr=a/3 + b/3", "--table=0001"
    assert (run(*asked).status, run(*asked, "--level=1/2").status) == (1, 0)
