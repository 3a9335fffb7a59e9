"""A maximum, its certificate and the check of that, against exact SCIP with viprchk, on one core.

It needs ``--path=scip=FOLDER`` with bin/scip, and ``--path=vipr=FOLDER`` with viprchk. SCIP gets
the big-M model, whose tightened bounds are neither timed nor proved. Its certificates need
presolving, separation and conflict analysis to be off. Its two commands count in full.
"""

import re
import subprocess
import tempfile
import time
from fractions import Fraction
from functools import partial
from pathlib import Path

import exactnn as xn
from benchmarks import workloads
from benchmarks.big_m import big_m
from benchmarks.certifying import prove, seconds_of
from benchmarks.grids import GRIDS, grid_name
from benchmarks.harness import Case, Measured, shape_name

_TARGET, _SECONDS = 2, 30
_COMMANDS = """set exact enable TRUE
set certificate filename proof.vipr
set presolving emphasis off
set separating emphasis off
set heuristics emphasis fast
set conflict enable FALSE
read model.lp
optimize
quit"""


def cases(context):
    names = {(s, None): f"floats {shape_name(s)}" for s in ((20, 25, 25, 1), (200, 20, 20, 1))}
    names |= {grid: grid_name(*grid) for grid in GRIDS[::2]}
    for (shape, top), name in names.items():
        work, measure = f"prove, write and check, {name}", partial(race, context, shape, top)
        yield Case(work, "exact SCIP and viprchk", _TARGET, measure)


def race(context, shape, top):
    """On the integers up to ``top``, or if that is None, on the box."""
    programs = context.path("scip") / "bin" / "scip", context.path("vipr") / "viprchk"
    grid = top is not None
    layers = (workloads.integers if grid else workloads.floats)(shape, context.seed)
    side, net = (0, top) if grid else (-1, 1), xn.Network.from_layers(layers)
    domain = (xn.Grid if grid else xn.Box)([side] * shape[0])
    ask = partial(xn.maximize, net, domain)
    best, run = prove(ask, context.seconds(_SECONDS), 1, network=net, domain=domain)
    limit = context.peer_seconds(seconds_of(run), _TARGET, 4 * _SECONDS)
    peer, least = _by_peer(*programs, big_m(layers, side, tighten=True, grid=grid), limit)
    assert None in (best, least) or best.value == Fraction(float(layers[-1][1][0])) - least
    stops = {"peer_stopped": least is None, "ours_stopped": "stopped" in run}
    return Measured(seconds_of(run), peer, **stops, runs={"ours": run})


def _by_peer(scip, viprchk, program, limit):
    """The time, and the program's least cost if that is proved and checked within the limit."""
    with tempfile.TemporaryDirectory() as folder:
        program.write(Path(folder, "model.lp"))
        call = partial(subprocess.run, cwd=folder, capture_output=True, text=True, check=True)
        start = time.perf_counter()
        try:
            call([scip], input=_COMMANDS, timeout=limit)
            said = call([viprchk, "proof.vipr"], timeout=start + limit - time.perf_counter()).stdout
        except subprocess.TimeoutExpired:
            return limit, None
        seconds = time.perf_counter() - start
    found = re.search(r"Successfully verified optimal value range \[(\S+), (\S+)\]", said)
    assert found and found[1] == found[2], said
    return seconds, Fraction(found[1])
