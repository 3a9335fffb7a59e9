"""A timeout, Ctrl-C and a full disk leave a line, a status, and the old file."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

import exactnn as xn
from exactnn.base.budget import Budget
from exactnn.formats import FORMATS
from tests.cli.running import run
from tests.hardening.commands import write_files

resource = pytest.importorskip("resource")

WRITERS = [
    *(f"construct random 2,2,1 --integers=3 --out=old{suffix}" for suffix in FORMATS),
    *(f"regions net.json --box=0:1 --out=old.{suffix}" for suffix in ("jsonl", "geojson")),
    *(f"regions net.json --box=0:1 --plot=old.{kind}" for kind in ("png", "svg", "pdf", "html")),
    "regions net.json --count --checkpoint=new.json",
    "separate xor.csv --certificate=old.json",
    "max net.json --box=0:1 --certificate=old.json",
]


@contextmanager
def room_for(size):
    """Writing past this size fails as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("line", WRITERS)
@pytest.mark.filterwarnings("ignore::exactnn.RoundingWarning")
def test_a_full_disk_leaves_the_old_file(line):
    write_files()
    whole = run(*line.split())
    if "comes with the extra" in whole.err:
        pytest.skip(whole.err)
    Path("new.json").unlink(missing_ok=True)
    before = contents()
    with room_for(10):
        ran = run(*line.split())
    assert whole.status < 2 and ran.status == 2 and "cannot write" in ran.err
    assert contents() == before


def test_a_full_disk_leaves_no_earlier_verdict():
    write_files()
    Path("old.txt").write_text("unsat\n")
    with room_for(0):
        ran = run("verify", "scores.json", "property.json", "--result=old.txt")
    assert ran.status == 2 and "cannot write" in ran.err and not Path("old.txt").read_text()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_command_leaves_the_old_file_and_no_other(stop):
    xn.save(xn.Network.random([6, 40, 40, 1]), "net.json")
    Path("old.jsonl").write_text("kept")
    before = contents()
    with subprocess.Popen(
        [sys.executable, "-m", "exactnn", "regions", "net.json", "--out=old.jsonl"],
        env=os.environ | {"PYTHONPATH": str(Path(xn.__file__).parents[1])},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(p.stat().st_size for p in Path().glob(".old*")):
            time.sleep(0.01)  # Until regions are being written to the draft.
        process.send_signal(stop)
        said = process.stderr.read().decode(errors="replace")
    assert process.returncode == 128 + stop and "Traceback" not in said
    assert contents() == before


def test_a_call_inside_another_reports_the_timeout_that_was_asked_for():
    inner = Budget(Budget(60).remaining)
    inner.cancel()
    with pytest.raises(xn.OutOfTime, match="after 60 s"):
        inner.check()


@pytest.fixture
def clock(monkeypatch):
    """Time stands still, but for what a test adds to ``clock.now``."""
    clock = SimpleNamespace(now=0.0, step=0.0)

    def monotonic():
        clock.now += clock.step
        return clock.now

    monkeypatch.setattr("exactnn.base.budget.time", SimpleNamespace(monotonic=monotonic))
    return clock


@pytest.mark.parametrize("command", ["level-set", "decision-regions"])
def test_measuring_a_set_shares_the_deadline_of_finding_it(command, clock, monkeypatch):
    describe = xn.LevelSet.describe

    def a_minute_later(*arguments):
        clock.now += 60
        return describe(*arguments)

    monkeypatch.setattr(xn.LevelSet, "describe", a_minute_later)
    line = command, "--expr=abs(x) + abs(y) - 1", "--box=-2:2"
    assert run(*line, "--timeout=600").status == 0
    assert run(*line, "--timeout=30").status == 3


def test_the_check_after_a_descent_keeps_the_timeout(clock):
    descent = xn.backpropagate("0110", passes=2, timeout=5)
    clock.step = 60
    assert descent.verdict is None and "Not checked exactly: out of time" in str(descent)
    with pytest.raises(xn.OutOfTime):
        descent.simplest()
    ran = run("backpropagate", "0110", "--round", "--timeout=5", "--out=net.json")
    assert ran.status == 3 and xn.load("net.json").input_count == 2
