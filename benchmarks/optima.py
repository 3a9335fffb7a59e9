"""The exact maximum on a box, against a big-M model in HiGHS and against z3."""

import math
import os
import time
from fractions import Fraction
from functools import partial

import exactnn as xn
from benchmarks import workloads
from benchmarks.big_m import big_m
from benchmarks.harness import Case, Measured, Skipped, need, shape_name, timed
from benchmarks.warming import warm

PEER_SECONDS = 30

FLOATS = [
    ((2, 16, 16, 1), 50),
    ((2, 64, 64, 64, 1), 50),
    ((3, 32, 32, 32, 1), 50),
    ((5, 16, 16, 1), 10),
    ((5, 24, 24, 1), 10),
    ((8, 12, 12, 1), None),
]
INTEGERS = [(2, 24, 24, 1), (3, 10, 10, 1), (4, 12, 12, 1)]
THREADED = (12, 28, 28, 1)


def cases(context):
    for shape, target in FLOATS:
        measure = partial(against_highs, shape, context.seed)
        yield Case(f"maximize, floats {shape_name(shape)}", "big-M in HiGHS", target, measure)
    for shape in INTEGERS:
        measure = partial(against_z3, shape, context.seed)
        yield Case(f"maximize, integers {shape_name(shape)}", "z3", 10, measure)
    work = f"maximize on two threads, floats {shape_name(THREADED)}"
    yield Case(work, "one thread", 1.7, partial(two_threads, context.seed))


def ours(layers, reach, workers=1):
    """From the arrays to the answer, once the kernels are loaded."""
    box = xn.Box([(-reach, reach)] * layers[0][0].shape[1])
    warm()
    seconds, best = timed(lambda: xn.maximize(xn.Network.from_layers(layers), box, workers=workers))
    assert best.status == "attained" and best.network(best.point) == (best.value,)
    return seconds, best.value


def against_highs(shape, seed):
    from scipy.optimize import milp

    layers = workloads.floats(shape, seed)
    seconds, value = ours(layers, 1)
    peer, found = timed(
        lambda: milp(**big_m(layers).arguments, options={"time_limit": PEER_SECONDS})
    )
    bias, stopped = float(layers[-1][1][0]), found.status == 1
    assert stopped or found.status == 0, found.message
    assert found.fun is None or bias - found.fun - 1e-5 <= value
    assert found.mip_dual_bound is None or value <= bias - found.mip_dual_bound + 1e-5
    return Measured(seconds, peer, peer_stopped=stopped)


def against_z3(shape, seed):
    layers = workloads.integers(shape, seed)
    seconds, value = ours(layers, 4)
    peer, found = by_z3(layers, (-4, 4), "Real", PEER_SECONDS)
    assert found in (None, value)
    return Measured(seconds, peer, peer_stopped=found is None)


def by_z3(layers, side, sort, limit):
    """The time, and the maximum if it is found. The inputs are of the sort "Real" or "Int"."""
    need("z3")
    import z3

    start, optimizer = time.perf_counter(), z3.Optimize()
    optimizer.set(timeout=math.ceil(1000 * limit))
    values = [getattr(z3, sort)(f"x{k}") for k in range(layers[0][0].shape[1])]
    optimizer.add(*(z3.And(x >= side[0], x <= side[1]) for x in values))
    for weights, bias in layers:
        pairs = zip(weights.tolist(), bias.tolist())
        sums = [z3.Sum([w * v for w, v in zip(row, values)]) + b for row, b in pairs]
        values = [z3.If(total > 0, total, 0) for total in sums]
    objective = optimizer.maximize(sums[0])
    finished = optimizer.check() == z3.sat
    return time.perf_counter() - start, Fraction(str(objective.value())) if finished else None


def two_threads(seed):
    if (os.cpu_count() or 1) < 2:
        raise Skipped("needs two cores")
    layers = workloads.floats(THREADED, seed)
    (one, value), (two, same) = ours(layers, 1), ours(layers, 1, workers=2)
    assert value == same
    return Measured(two, one)
