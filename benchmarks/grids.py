"""The maximum over integer points, against the fastest of SCIP, CP-SAT and z3 on one thread.

SCIP and CP-SAT get bounds that linear programs have tightened, and the time of that is counted.
Each peer is stopped at the best time of those before it. Building its model is not counted.
"""

from functools import partial

import exactnn as xn
from benchmarks import workloads
from benchmarks.big_m import big_m
from benchmarks.harness import Case, Measured, in_process, need, shape_name, timed
from benchmarks.optima import by_z3
from benchmarks.scip import agree, by_scip, ours

GRIDS = [((30, 20, 20, 1), 1), ((64, 20, 20, 1), 1), ((8, 20, 20, 1), 255)]
_TARGET, _SECONDS = 2, 30


def cases(context):
    for shape, top in GRIDS:
        work, measure = f"maximize on {grid_name(shape, top)}", partial(race, context, shape, top)
        yield Case(work, "the best of SCIP, CP-SAT and z3", _TARGET, measure)


def grid_name(shape, top):
    return f"{{0..{top}}}^{shape[0]}, integers {shape_name(shape)}"


def race(context, shape, top):
    need("ortools")
    layers = workloads.integers(shape, context.seed)
    seconds, best = ours(layers, xn.Grid([(0, top)] * shape[0]), context.seconds(_SECONDS))
    setup, program = timed(lambda: big_m(layers, (0, top), tighten=True, grid=True))

    def scip(limit):
        peer, finished, bounds = by_scip(layers, program, limit)
        assert agree(best, bounds)
        return setup + peer, round(bounds[0]) if finished else None

    def cp_sat(limit):
        lists = [[weights.tolist(), bias.tolist()] for weights, bias in layers]
        peer, value = in_process("maximum_in_cp_sat", [lists, program.bounds.ub.tolist(), limit])
        return setup + peer, value

    peers = {"SCIP": scip, "CP-SAT": cp_sat, "z3": partial(by_z3, layers, (0, top), "Int")}
    fastest, winner = context.peer_seconds(seconds, _TARGET, 2 * _SECONDS), ""
    for name, solve in peers.items():
        peer, value = solve(fastest)
        assert value is None or best.bounds[0] <= value <= best.bounds[1], name
        if value is not None and (peer < fastest or not winner):
            fastest, winner = peer, f"{name} is their best; tightening took {setup:.2g} s"
    stopped = best.status == "timeout"
    return Measured(seconds, fastest, peer_stopped=not winner, ours_stopped=stopped, note=winner)
