"""--certificate on the commands about networks, and check with --network and --property."""

from pathlib import Path

import pytest

import exactnn as xn
from tests.cli.running import run

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {
        "f": "abs(x + y)",
        "g": "abs(x) + abs(y)",
        "h": "max(x + y, -x - y)",
    }.items():
        xn.save(xn.Network.from_expression(text), f"{name}.json")


@pytest.mark.parametrize(
    ("command", "status", "statement"),
    [
        ("max f.json --box=-1:2", 0, "is 4, at (2, 2)"),
        ("min f.json", 0, "The minimum"),
        ("equivalent f.json h.json", 0, "True"),
        ("equivalent f.json g.json", 1, "False"),
        ("equivalent f.json g.json --box=0:1 --grid=1", 0, "True"),
        ("dominates f.json g.json", 0, "is at most"),
    ],
)
def test_a_proof_is_written_and_is_about_its_files(command, status, statement):
    assert run(*command.split(), "--certificate=proof.json").status == status
    files = [f"--network={word}" for word in command.split() if word.endswith(".json")]
    checked = run("check", "proof.json", *files)
    assert checked.status == 0 and statement in checked.out and "The proof is about" in checked.out
    wrong = run("check", "proof.json", "--network=h.json", *files[1:], "--json")
    assert wrong.status == 1 and wrong.json["valid"] is False


def test_a_proof_of_unsat_is_about_its_property():
    net, unsat, sat = (
        CASES / f"gemmattr{end}" for end in (".onnx", "_unsat.vnnlib", "_sat.vnnlib")
    )
    assert run("verify", str(net), str(unsat), "--certificate=proof.json").status == 0
    checked = run("check", "proof.json", f"--network={net}", f"--property={unsat}")
    assert checked.status == 0 and checked.out.endswith("about this property.\n")
    for extra in ([], ["--proof"]):
        wrong = run("check", "proof.json", f"--property={sat}", *extra)
        assert wrong.status == 1 and "another property" in wrong.err
    assert run("check", "proof.json", "--network=missing.json").status == 2


def test_no_file_is_written_when_time_runs_out():
    xn.save(xn.Network.random((3, 30, 30, 1), 0), "wide.json")
    late = run("max", "wide.json", "--box=-1:1", "--timeout=0", "--certificate=proof.json")
    assert late.status == 3 and not Path("proof.json").exists()


@pytest.mark.parametrize("domain", [["--box=-1:2"], ["--box=-1:2", "--grid=1"]])
def test_checking_stops_at_its_timeout(domain):
    run("max", "f.json", *domain, "--certificate=proof.json")
    assert run("check", "proof.json", "--timeout=0").status == 3
    assert run("check", "proof.json", "--timeout=600", "--json").json["valid"]


def test_bounds_are_proved_or_refuted_at_a_point():
    line = "certify-bounds", "f.json", "--box=-1:2", "--certificate=proof.json", "--json"
    false = run(*line, "--high=3")
    assert (false.status, false.json["holds"], Path("proof.json").exists()) == (1, False, False)
    assert xn.load("f.json")(false.json["counterexample"])[0] > 3
    assert run(*line, "--low=0", "--high=5").json == {"holds": True, "counterexample": None}
    assert "at least 0 and at most 5" in run("check", "proof.json", "--network=f.json").out


def test_checking_reports_its_progress(monkeypatch):
    assert run("max", "g.json", "--box=-1:2", "--certificate=proof.json").status == 0
    shares = []
    xn.check("proof.json", progress=lambda done, note: shares.append(done))
    assert len(shares) > 1 and shares == [k / len(shares) for k in range(len(shares))]
    monkeypatch.setattr("exactnn.runtime.progress._PATIENCE", 0)
    assert "checking" in run("check", "proof.json").err
