"""Nothing that was typed is dropped, and no failure can be taken for an answer."""

import subprocess
import sys
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import click
import pytest

import exactnn as xn
from exactnn.cli.command import every_command
from exactnn.cli.group import exactnn
from tests.cli.running import run

CASES = Path(__file__).parents[1] / "cases"
PROBLEM = CASES / "floatgap.onnx", CASES / "floatgap.vnnlib"


def test_no_command_drops_a_repeated_option():
    tried = 0
    for path, command in every_command(exactnn):
        for option in command.params:
            if isinstance(option, click.Option) and not option.multiple:
                first, last = option.opts[0], (option.secondary_opts or option.opts)[0]
                words = [first, last] if option.is_flag else [f"{first}=1", last, "2"]
                ran = run(*path.split(), *words)
                assert (ran.status, ran.out) == (2, ""), (path, words)
                assert first in ran.err and "given twice" in ran.err, (path, words)
                tried += 1
    assert tried > 500


def test_an_option_that_collects_its_values_uses_both():
    assert run("max", "--expr=x", "--where=x <= 1", "--where", "x <= 2").out == "maximum 1 at (1)\n"


def test_a_value_that_looks_like_an_option_is_no_repeat():
    assert run("eval", "--inputs=at", "--expr", "--at", "--at=3").out == "f = 3\n"


@pytest.mark.parametrize(
    "error",
    [RuntimeError("lost"), CancelledError("lost"), SystemExit("lost"), ConnectionError("lost")],
)
def test_a_failing_executor_is_no_verdict(error, monkeypatch, tmp_path):
    class Failing(ThreadPoolExecutor):
        def submit(self, call):
            raise error

    monkeypatch.setattr("exactnn.cli.options._cluster", lambda _: nullcontext(Failing()))
    result = tmp_path / "out.txt"
    result.write_text("unsat\n")
    ran = run("verify", *PROBLEM, "--scheduler=mock", f"--result={result}", may_fail=True)
    assert (ran.status, ran.out, result.read_text()) == (4, "", "error\n") and "lost" in ran.err


def test_a_flaw_in_a_proof_of_our_own_refutes_no_claim(monkeypatch):
    def flawed(*_, **__):
        raise xn.InvalidCertificate("flawed")

    monkeypatch.setattr(xn, "equivalent", flawed)
    assert run("equivalent", "--expr=x", "--expr=x", may_fail=True).status == 4


def test_a_broken_installation_is_no_answer():
    script = "import runpy, sys; sys.modules['click'] = None; runpy.run_module('exactnn', run_name='__main__')"  # noqa: E501
    root = Path(xn.__file__).parents[1]
    ran = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True)
    assert ran.returncode == 4 and "click" in ran.stderr


@pytest.mark.parametrize("earlier", ["unsat\n", "sat\n((X_0 1)\n (Y_0 1))\n", "timeout\n"])
@pytest.mark.parametrize(
    "words",
    [
        [PROBLEM[0], "missing.vnnlib"],
        ["missing.onnx", PROBLEM[1]],
        [PROBLEM[0], CASES / "or_band.vnnlib"],
        ["--nonsense", *PROBLEM],
        ["--timeout=soon", *PROBLEM],
        ["--timeout=1", "--timeout=2", *PROBLEM],
        [],
    ],
)
def test_a_refused_run_leaves_no_earlier_verdict(earlier, words, tmp_path):
    result = tmp_path / "out.txt"
    result.write_text(earlier)
    assert run("verify", *words, "--result", result).status == 2
    assert result.read_text() == "error\n"


def test_only_a_verdict_is_withdrawn(tmp_path):
    slip, result = tmp_path / "net.onnx", tmp_path / "out.txt"
    slip.write_bytes(PROBLEM[0].read_bytes())
    result.write_text("unsat\n")
    assert run("verify", "--result", slip, PROBLEM[1]).status == 2
    assert run("verify", f"--result={result}", "--help").status == 0
    assert (slip.read_bytes(), result.read_text()) == (PROBLEM[0].read_bytes(), "unsat\n")


def test_rows_that_are_only_undecided_refute_nothing(monkeypatch):
    row = xn.WrongRow(0, (0,), ("1",), (xn.Interval(0, 1),))
    monkeypatch.setattr(xn, "implements", lambda *_, **__: xn.TableCheck(2, (), undecided=(row,)))
    assert run("eval", "--expr=sigmoid(x)", "--table=01").status == 3
