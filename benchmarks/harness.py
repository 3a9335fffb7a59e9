"""What every benchmark is made of.

A topic is a module in this folder with a function ``cases(context)`` that yields Case objects.
"""

import importlib.util
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path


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
