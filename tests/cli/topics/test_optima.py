"""exactnn max and exactnn min"""

import math
from dataclasses import replace
from fractions import Fraction

import pytest

import exactnn as xn
from benchmarks import workloads
from tests.cli.running import run

PEAK = "--expr=relu(3 - abs(x + 1) - abs(y - 2))"
XOR = "--expr=relu(x + y) - 2*relu(x + y - 1)"


def test_the_published_optima(tmp_path):
    net = xn.Network.from_layers(workloads.integers((2, 8, 8, 1), 0))
    xn.save(net, tmp_path / "net.json")
    for command, value in (("max", 59), ("min", -39)):
        best = run(command, tmp_path / "net.json", "--box=-4:4", "--json").json
        assert (best["status"], best["value"]) == ("attained", str(value))
        assert net(best["point"]) == (value,)


def test_a_domain_and_a_choice_of_outputs():
    question = ["max", "--expr=x, y", "--box=0:", "--where=x + 2*y <= 1", "--json"]
    assert run(*question, "--output=1").json["value"] == "1/2"
    assert run(*question, "--output=1,3").json["value"] == "3/2"
    assert "2 outputs" in run(*question).err


def test_the_whole_argmax():
    assert run("max", XOR, "--argmax").out.splitlines()[1:] == ["argmax:", "  x + y = 1"]
    assert "the point (-1, 2)" in run("max", PEAK, "--argmax").out
    assert "no point" in run("min", XOR, "--argmin").out
    parts = run("min", "--expr=abs(abs(t) - 1)", "--argmin", "--json").json["argmin"]
    assert sorted(part["vertices"] for part in parts) == [[["-1"]], [["1"]]]


@pytest.mark.parametrize(
    ("arguments", "holds"),
    [
        (["max", PEAK, "--expect=3", "--at=-1,2"], [True, True]),
        (["max", PEAK, "--expect=3.0000000000000000001"], [False]),
        (["max", PEAK, "--expect=unbounded", "--at=(0, 2)"], [False, False]),
        (["max", XOR, "--at=100,-99"], [True]),
        (["max", XOR, "--box=0:1", "--at=100,-99"], [False]),
        (["min", XOR, "--expect=unbounded"], [True]),
        (["min", XOR, "--expect=0", "--at=0,0"], [False, False]),
        (["max", "--expr=x", "--where=x < 1", "--expect=1", "--at=1"], [True, False]),
        (["min", "--expr=x, -x", "--box=0:1", "--output=1", "--at=1"], [True]),
    ],
)
def test_claims(arguments, holds):
    result = run(*arguments, "--json")
    assert [claim["holds"] for claim in result.json["claims"]] == holds
    assert result.status == run(*arguments).status == (0 if all(holds) else 1)


@pytest.mark.parametrize(("claim", "status", "word"), [("1", 1, "FALSE"), ("3", 3, "undecided")])
def test_bounds_proved_in_time_refute_a_claim_or_leave_it_open(monkeypatch, claim, status, word):
    whole = xn.maximize(xn.Network.from_expression("-abs(x)"))
    cut_short = replace(whole, status="timeout", value=None, bounds=(Fraction(2), math.inf))
    monkeypatch.setattr(xn, "maximize", lambda *arguments, **options: cut_short)
    result = run("max", "--expr=x", f"--expect={claim}", "--argmax")
    assert result.status == status and word in result.out


def test_out_of_time_is_status_3():
    result = run("max", PEAK, "--timeout=0", "--json")
    assert (result.status, result.json["status"]) == (3, "timeout")


@pytest.mark.parametrize("argument", ["--at=1", "--at=a,b", "--expect=nan", "--where=1 < 0"])
def test_a_malformed_question_is_no_false_claim(argument):
    result = run("max", PEAK, argument)
    assert (result.status, result.out) == (2, "")


def test_the_optimum_is_printed_when_its_points_take_too_long(monkeypatch):
    def too_slow(self, **options):
        raise xn.OutOfTime("out of time")

    monkeypatch.setattr(xn.Optimum, "all_points", too_slow)
    result = run("max", PEAK, "--argmax", "--json")
    assert (result.status, result.json["value"]) == (3, "3") and "argmax" not in result.json
    assert (result.json["status"], result.json["bounds"]) == ("timeout", ["3", "3"])


def test_an_optimum_on_a_grid(tmp_path):
    question = ["max", "--expr=-abs(x - 1/2)", "--box=-3:3", "--grid=1"]
    result = run(*question, "--argmax", "--at=1/2")
    assert result.status == 1 and "outside the domain" in result.out
    assert result.out.splitlines()[1:4] == ["argmax:", "  the point (0)", "  the point (1)"]
    assert run(*question, f"--plot={tmp_path / 'a.png'}").status == 2


def test_a_picture(tmp_path):
    assert run("max", PEAK, f"--plot={tmp_path / 'a.svg'}").status == 0
    assert "argmax (-1, 2)" in (tmp_path / "a.svg").read_text("utf-8")
