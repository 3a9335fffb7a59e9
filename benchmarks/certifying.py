"""Timing a certificate as it is written to a file and checked from there, and the rows of that."""

import tempfile
import time
from functools import partial
from pathlib import Path

import exactnn as xn
from benchmarks.harness import Case, Measured, Skipped, runs_of
from benchmarks.warming import warm

_LEAST_ANSWER = 0.05
"""A quicker answer counts as this many seconds."""
_WRITING, _CHECKING = 5, 10
"""The most that each may cost, in answers."""


def prove(ask, limit, workers, **subjects):
    """The result, and the seconds of each step that was begun. Each has its own time limit.

    ``ask`` takes ``timeout`` and ``workers``. The run names the step that ``stopped``, if any did.
    """
    warm()
    run, options = {}, {"timeout": limit, "workers": workers}

    def step(name, work, *arguments, **more):
        start = time.perf_counter()
        try:
            return work(*arguments, **options, **more)
        except xn.OutOfTime:
            run["stopped"] = name
            return None
        finally:
            run[name] = round(time.perf_counter() - start, 4)

    result = step("answer", ask)
    if result is None or getattr(result, "status", None) == "timeout":
        return None, run | {"stopped": "answer"}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "proof.json")
        if step("write", xn.certify, result, path=path) is not None:
            run["bytes"] = path.stat().st_size
            proved = step("check", xn.check, path, **subjects)
            assert proved is None or not proved.partial
            assert proved is None or proved.holds in (None, getattr(result, "holds", True))
    return result, run


def prove_instances(instances, limit, workers):
    """A run for each named triple of a network's file, a property's file and their verdict."""
    runs = {}
    for name, (network, claim, verdict) in instances.items():
        net, claim = xn.load(network), xn.load_property(claim)
        ask = partial(xn.verify, net, claim)
        result, runs[name] = prove(ask, limit, workers, network=net, property=claim)
        assert result is None or result.result == verdict, f"{name}: {verdict} is published"
        print(f"  {name}: {runs[name]}", flush=True)
    return {name: run | {"limit": limit} for name, run in runs.items()}


def seconds_of(run):
    return sum(run.get(step, 0) for step in ("answer", "write", "check"))


def cost_cases(name, measure, keep=True):
    """The two rows for the runs that ``measure`` gives. The second reads those of the first."""
    first = f"{name}: answer and certificate"

    def writing():
        runs = measure()
        return _cost(runs, ("answer", "write"), _WRITING, runs=runs if keep else {})

    def checking():
        return _cost(runs_of(first) if keep else measure(), ("check",), _CHECKING)

    yield Case(first, "the answer alone", 1 / _WRITING, writing)
    yield Case(f"{name}: checking", "the answer alone", 1 / _CHECKING, checking)


def runs_in_all(names):
    """The runs behind the rows of all these names."""
    parts = (runs_of(f"{name}: answer and certificate") for name in names)
    return {name: run for part in parts for name, run in part.items()}


def _cost(found, steps, allowed, **more):
    if not found:
        raise Skipped("there is no solved instance")
    begun = [run for run in found.values() if steps[-1] in run]
    if not begun:
        spent, note = sum(map(seconds_of, found.values())), "an earlier step ran out of time"
        return Measured(spent, spent, peer_stopped=True, ours_stopped=True, note=note, **more)
    costs = [sum(run[step] for step in steps) for run in begun]
    answers = [max(run["answer"], _LEAST_ANSWER) for run in begun]
    stopped = [run.get("stopped") in steps for run in begun]
    note = ""
    if len(found) > 1:
        within = sum(not s and c <= allowed * a for s, c, a in zip(stopped, costs, answers))
        limits = " or ".join(f"{limit:g}" for limit in sorted({run["limit"] for run in begun}))
        note = (
            f"{within} of {len(found)} within {allowed} times; {sum(stopped)} stopped at {limits} s"
        )
    unfinished = any(stopped) or len(begun) < len(found)
    return Measured(sum(costs), sum(answers), ours_stopped=unfinished, note=note, **more)
