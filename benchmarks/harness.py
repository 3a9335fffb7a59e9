"""What every benchmark is made of.

A topic is a module in this folder with a function ``cases(context)`` that yields Case objects.
"""

import importlib.util
import json
import math
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

RESULTS = Path(__file__).with_name("results.json")
RUNS: dict[str, dict] = {}
"""The ``runs`` of each case that this process has measured, by its work."""


class Skipped(Exception):
    """A case cannot run here; the message says what it lacks."""


class PeerCrashed(Skipped):
    """The peer fails on this seed's input, so the next seed is tried."""


@dataclass(frozen=True)
class Context:
    seed: int
    """For the workloads. Seed 0 is for tuning; reported figures use another."""
    paths: dict[str, Path] = field(default_factory=dict)
    """Checkouts of peers and folders of data, given as ``--path=NAME=FOLDER``."""
    limit: float | None = None
    """Seconds for one search, in place of the topic's own limit."""
    every: int = 1
    """Of a family of instances, take each one at this step."""
    patient: bool = False
    """Whether a peer goes on to the limit, although the target ratio is already shown."""

    def seconds(self, usual: float) -> float:
        return self.limit or usual

    def peer_seconds(self, ours: float, target: float, usual: float) -> float:
        """Long enough to show the target ratio with a fifth to spare, and at least 5 seconds."""
        enough = math.inf if self.patient else max(5, 1.2 * target * ours)
        return min(enough, self.seconds(usual))

    def path(self, name: str) -> Path:
        if name not in self.paths:
            raise Skipped(f"needs --path={name}=FOLDER")
        return self.paths[name]


@dataclass(frozen=True)
class Measured:
    ours: float
    peer: float
    unit: str = "s"
    peer_stopped: bool = False
    """The peer hit its time limit, so the ratio is a lower bound."""
    ours_stopped: bool = False
    """We hit ours, so the ratio is an upper bound and the target is missed."""
    note: str = ""
    """What a reader of the row needs to know, such as its time limit."""
    runs: dict[str, dict] = field(default_factory=dict)
    """The figures of each instance, if the row sums up several."""
    target: float | None = None
    """Replaces the case's target, if the outcome decided what was measured."""


def ratio(ours: float, peer: float, unit: str) -> float:
    """More is better. Every unit is a cost, except for the number of instances "solved"."""
    return ours / peer if unit == "solved" else peer / ours


def recorded() -> list[dict]:
    return json.loads(RESULTS.read_text()) if RESULTS.exists() else []


def runs_of(work: str) -> dict[str, dict]:
    """The ``runs`` of another case, from this process or else from the record."""
    known = {row["work"]: row["runs"] for row in recorded() if "runs" in row} | RUNS
    if work not in known:
        raise Skipped(f"needs the row {work!r} first")
    return known[work]


@dataclass(frozen=True)
class Case:
    work: str
    peer: str
    target: float | None
    """The least wanted ratio of the peer's cost to ours: 1/5 means at most 5 times its cost."""
    measure: Callable[[], Measured]
    """Runs both sides, and fails an assertion unless our answer is right."""


def need(module: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise Skipped(f"needs {module}")


def timed(work: Callable[[], object], seconds: float = 1.0) -> tuple[float, object]:
    """The best wall time of up to seven runs that start within ``seconds``, and the answer."""
    times: list[float] = []
    while not times or (len(times) < 7 and sum(times) < seconds):
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    return min(times), answer


def in_process(script: str, arguments: object, python: object = sys.executable, **environment):
    """Run a script of benchmarks/peers in a fresh process, and read the JSON that it prints."""
    command = [str(python), "-m", f"benchmarks.peers.{script}", json.dumps(arguments)]
    done = subprocess.run(
        command, cwd=Path(__file__).parents[1], env=os.environ | environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout.splitlines()[-1])


def peak_megabytes() -> float:
    """This process's peak resident memory. Unlike getrusage, it inherits nothing from a parent."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def shape_name(shape: tuple[int, ...]) -> str:
    """2-64x3-1 for (2, 64, 64, 64, 1)."""
    runs = [(width, len(list(same))) for width, same in groupby(shape[1:-1])]
    hidden = [f"{w}x{n}" if n > 2 else "-".join([str(w)] * n) for w, n in runs]
    return "-".join([str(shape[0]), *hidden, str(shape[-1])])
