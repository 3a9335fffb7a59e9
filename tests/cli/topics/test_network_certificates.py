"""--certificate on the commands about networks, and check with the subjects of a proof."""

import itertools
import json
from pathlib import Path

import pytest

import exactnn as xn
from tests.cli.running import run

CASES = Path(__file__).parents[2] / "cases"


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
    assert len(shares) > 1 and shares == sorted(shares) and shares[-1] == 1  # Of the file.
    shares.clear()
    with open("proof.json") as file:
        xn.check(json.load(file), progress=lambda done, note: shares.append(done))
    assert len(shares) > 1 and shares == [k / len(shares) for k in range(len(shares))]
    monkeypatch.setattr("exactnn.runtime.progress.monotonic", itertools.count(0, 60).__next__)
    assert "checking" in run("check", "proof.json").err


DOMAINS = [
    ["--box=:"],
    ["--box=0:9"],
    ["--box=0:9,0:8"],
    ["--box=0:9", "--where=x + 2*y <= 5"],
    ["--box=0:9", "--grid=1"],
    ["--points=points.csv", "--ignore=id"],
]


@pytest.mark.parametrize("question", ["min g.json", "dominates f.json g.json"])
def test_a_proof_is_about_its_domain_and_no_other(question):
    Path("points.csv").write_text("id,y,x\na,1,2\nb,3,4\n")
    for made in DOMAINS:
        assert run(*question.split(), *made, "--certificate=proof.json").status == 0
        for given in DOMAINS:
            checked = run("check", "proof.json", *given, "--json")
            assert (checked.status, checked.json["valid"]) == (int(given != made), given == made)
    assert "{(2, 1), (4, 3)}" in run("check", "proof.json", *made).out


@pytest.mark.parametrize("form", [[], ["--proof"], ["--latex"]])
def test_every_form_of_output_has_the_names_of_the_given_network(form):
    run("max", "g.json", "--where=0 <= x <= 1, 5 <= y <= 9", "--certificate=proof.json")
    xn.save(xn.load("g.json").with_input_names(["speed", "gap"]), "named.json")
    where = "--where=0 <= speed <= 1, 5 <= gap <= 9"
    checked = run("check", "proof.json", "--network=named.json", where, *form)
    assert checked.status == 0 and "speed" in checked.out and "this domain" in checked.out
    assert run("check", "proof.json", "--timeout=0", *form).status == 3


@pytest.mark.parametrize("form", [[], ["--json"], ["--proof"], ["--latex"]])
def test_a_proof_that_chooses_the_label_column_says_so(form):
    Path("t.csv").write_text("a,b,y\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n")
    run("separate", "t.csv", "--label=a", "--certificate=proof.json")
    line = "check", "proof.json", "--table=t.csv", *form
    assert "The labels were read from a," in run(*line).out
    told = run(*line, "--label=a")
    assert told.status == 0 and "were read" not in told.out


def test_options_that_would_confirm_nothing_are_refused():
    Path("proof.json").write_text(json.dumps(xn.separate([1], [0]).certificate))
    for option in ("--positive=1", "--label=y", "--ignore=id", "--no-header"):
        assert run("check", "proof.json", option).status == 2
    assert run("check", "proof.json", "--box=0:1", "--json").json["valid"] is False
