"""What every command shares: its start, and the ways in which it can fail."""

import logging
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import exactnn as xn
from tests.cli.running import run

ROOT = Path(xn.__file__).parents[1]


def process(*arguments, **streams):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=ROOT, stderr=subprocess.PIPE, text=True, **streams)


def imported_by(*arguments):
    script = f"from exactnn.cli.main import *; main({arguments!r}); sys.exit(' '.join(sys.modules))"
    return set(process("-c", script, stdout=subprocess.DEVNULL).stderr.split())


def test_help_imports_no_topic():
    modules = imported_by("--help")
    assert "click" in modules and not any(m.startswith("exactnn.cli.topics.") for m in modules)


def test_the_topics_import_nothing_heavy_until_a_command_runs():
    modules = imported_by("nonsense")  # A suggestion is sought among all of them.
    packages = {name.split(".")[1] for name in modules if name.startswith("exactnn.")}
    assert "exactnn.cli.topics.certificates" in modules
    assert packages == {"base", "cli", "formats"} and "numpy" not in modules


def test_the_maximum_of_the_star_imports_no_heavy_library(tmp_path):
    xn.save(xn.puzzles.star(), tmp_path / "star.json")
    modules = imported_by("max", str(tmp_path / "star.json"))
    assert "numpy" in modules
    assert not modules & {"numba", "scipy", "sympy", "shapely", "matplotlib", "highspy"}


@pytest.mark.parametrize("arguments", [[], ["nonsense"], ["../main"], ["eval", "--nonsense"]])
def test_a_wrong_command_line_has_status_2(arguments):
    result = run(*arguments)
    assert (result.status, result.out) == (2, "") and "Usage" in result.err


def test_every_file_may_begin_with_a_tilde(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert run("show", "--expr=-abs(x)", "--out=~/net.json").status == 0
    assert run("max", "~/net.json", "--certificate=~/proof.json").status == 0
    assert run("check", "~/proof.json", "--network=~/net.json").status == 0


def test_version():
    assert run("--version").out.startswith("exactnn")


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (xn.InputError("no good"), 2, "no good"),
        (xn.Unsupported("not here"), 2, "not here"),
        (xn.LimitError("too big"), 3, "too big"),
        (xn.OutOfTime("too late"), 3, "too late"),
        (MemoryError(), 3, "out of memory"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
)
def test_each_failure_is_one_line_and_a_status(monkeypatch, error, status, message):
    def fail(path):
        raise error

    monkeypatch.setattr(xn, "load", fail)
    result = run("eval", "net.json", "--at=1")
    assert (result.status, result.out, result.err) == (status, "", f"exactnn: {message}\n")


def test_log_messages_go_to_stderr_once(monkeypatch):
    def load(path):
        logging.getLogger("exactnn").info("compiling")
        return xn.Network.from_expression("x")

    monkeypatch.setattr(xn, "load", load)
    for _ in range(2):
        result = run("eval", "net.json", "--at=1", "--json")
        assert (result.json["output"], result.err) == (["1"], "exactnn: compiling\n")


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_leaves_no_unfinished_file(monkeypatch, tmp_path, stop, status):
    def signalled(net, domain, **options):
        yield from xn.regions(net)
        signal.raise_signal(stop)

    monkeypatch.setattr(xn, "iter_regions", signalled)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job has none.
    result = run("regions", "--expr=relu(x)", f"--out={tmp_path / 'regions.jsonl'}")
    signal.signal(signal.SIGINT, before)
    assert result.status == status and not list(tmp_path.iterdir())


def test_an_interrupt_that_a_callback_swallows_is_raised_again(monkeypatch):
    class Swallowing:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)

    def load(path):
        Swallowing()
        for _ in range(3000):
            time.sleep(0.01)

    monkeypatch.setattr(xn, "load", load)
    result = run("eval", "net.json", "--at=1")
    assert (result.status, result.err) == (143, "exactnn: terminated\n")


def test_an_interrupt_does_not_wait_for_a_thread_that_is_busy():
    script = """
import concurrent.futures, runpy, signal, sys, threading, exactnn
def load(path):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        pool.submit(threading.Event().wait)
        signal.raise_signal(signal.SIGTERM)
exactnn.load, sys.argv[1:] = load, ["show", "net.json"]
runpy.run_module("exactnn", run_name="__main__")
"""
    result = process("-c", script, timeout=60)
    assert (result.returncode, result.stderr) == (143, "exactnn: terminated\n")


def test_an_interrupt_that_a_library_turns_into_another_error_is_an_interrupt(monkeypatch):
    def load(path):
        try:
            signal.raise_signal(signal.SIGTERM)
        except KeyboardInterrupt:
            raise ImportError("initialization failed") from None

    monkeypatch.setattr(xn, "load", load)
    result = run("eval", "net.json", "--at=1")
    assert (result.status, result.err) == (143, "exactnn: terminated\n")


def test_an_interrupt_while_the_program_loads_is_no_traceback():
    script = """
import runpy, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, given: event == "import" and given[0] == "click"
                 and signal.raise_signal(signal.SIGINT))
runpy.run_module("exactnn", run_name="__main__")
"""
    result = process("-c", script)
    assert (result.returncode, result.stderr) == (-signal.SIGINT, "")


def test_a_closed_pipe_is_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    result = process("-m", "exactnn", "eval", "--expr=x", "--at=1", stdout=writer)
    os.close(writer)
    assert result.returncode == 141 and result.stderr.count("\n") == 1


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no full device")
def test_a_full_disk_is_no_traceback():
    with open("/dev/full", "w") as full:
        result = process("-m", "exactnn", "eval", "--expr=x", "--at=1", stdout=full)
    assert result.returncode == 2 and result.stderr.count("\n") == 1
    assert "cannot write" in result.stderr
