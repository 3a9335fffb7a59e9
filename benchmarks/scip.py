"""The maximum on a box with 10 to 200 inputs, against SCIP with separation off and fast heuristics.

SCIP gets the big-M model with each unit's bounds tightened by linear programs. That tightening and
its solve are counted, but not reading the model. Our time is from the arrays to the answer.
If neither side finishes in 20 seconds, the row has the widths of the ranges that they then hold.
"""

import tempfile
from functools import partial
from pathlib import Path

import exactnn as xn
from benchmarks import workloads
from benchmarks.big_m import big_m
from benchmarks.harness import Case, Measured, need, shape_name, timed
from benchmarks.warming import warm

SHAPES = [(10, 30, 30, 1), (20, 25, 25, 1), (50, 30, 30, 1), (200, 20, 20, 1)]
HARD = [(100, 50, 1), (20, 40, 40, 1), (10, 16, 16, 16, 16, 16, 1)]
_TARGET, _SECONDS, _PEER_SECONDS = 10, 20, 120


def cases(context):
    for shapes, target in ((SHAPES, _TARGET), (HARD, 1)):
        for shape in shapes:
            measure = partial(race, context, shape, target)
            yield Case(f"maximize, floats {shape_name(shape)}", "SCIP", target, measure)


def ours(layers, domain, limit):
    """The time from the arrays to the answer on one thread, and that answer."""
    warm()
    return timed(
        lambda: xn.maximize(xn.Network.from_layers(layers), domain, timeout=limit, workers=1),
    )


def by_scip(layers, program, limit):
    """The time of the solve, whether it finished, and the range that holds the maximum."""
    need("pyscipopt")
    from pyscipopt import SCIP_PARAMSETTING, Model

    model = Model()
    model.hideOutput()
    with tempfile.TemporaryDirectory() as folder:
        program.write(path := Path(folder, "model.lp"))
        model.readProblem(str(path))
    model.setSeparating(SCIP_PARAMSETTING.OFF)
    model.setHeuristics(SCIP_PARAMSETTING.FAST)
    model.setParam("limits/time", limit)
    seconds, _ = timed(model.optimize, 1e-9)
    assert model.getStatus() in ("optimal", "timelimit"), model.getStatus()
    bias = float(layers[-1][1][0])
    bounds = bias - model.getPrimalbound(), bias - model.getDualbound()
    return seconds, model.getStatus() == "optimal", bounds


def agree(best, bounds):
    """Whether our range meets one that was found in floats."""
    low, high = map(float, best.bounds)
    slack = 1e-4 * max(1, abs(bounds[1]))
    return bounds[0] - slack <= high and low <= bounds[1] + slack


def race(context, shape, target):
    layers, limit = workloads.floats(shape, context.seed), context.seconds(_SECONDS)
    seconds, best = ours(layers, [(-1, 1)] * shape[0], limit)
    stopped = best.status == "timeout"
    wait = limit if stopped else context.peer_seconds(seconds, target, _PEER_SECONDS)
    setup, program = timed(lambda: big_m(layers, tighten=True))
    peer, finished, bounds = by_scip(layers, program, max(wait - setup, 0.1))
    assert agree(best, bounds)
    if stopped and not finished:
        widths = (float(high - low) for low, high in (best.bounds, bounds))
        return Measured(*widths, "wide", note=f"the proved range after {limit:g} s", target=1)
    stops = {"peer_stopped": not finished, "ours_stopped": stopped}
    return Measured(seconds, setup + peer, **stops, note=f"{setup:.2g} s of SCIP's is tightening")
