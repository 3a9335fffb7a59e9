"""What it costs to give each float its own meaning, against taking all as their bits."""

import tracemalloc
from functools import partial

import numpy as np

import exactnn as xn
from benchmarks.harness import Case, Measured, timed

PEER = 'floats="binary"'


def cases(context):
    for work, width, call in (
        ("separate", 20, separate),
        ("evaluate 2-1", 2, partial(evaluate, (2, 1))),
        ("evaluate 2-32-32-1", 2, partial(evaluate, (2, 32, 32, 1))),
        ("maximize 2-8-1 on Points", 2, maximize),
    ):
        count = 10_000 if "32" in work else 1_000_000
        for kind, draw in (("computed points", computed), ("ratios of counts", ratios)):
            made = partial(prepared, call, draw, (count, width), context.seed)
            for cost, measure in (("time", seconds), ("peak memory", megabytes)):
                name = f"{work}, {cost}, {count:,} x {width} {kind}"
                yield Case(name, PEER, 1 / 2, partial(measure, made))


def computed(rng, shape):
    return rng.standard_normal(shape)


def ratios(rng, shape):
    totals = rng.integers(1, 10_000, shape)
    return rng.integers(0, totals + 1) / totals


def prepared(call, draw, shape, seed):
    return call(draw(np.random.default_rng(seed), shape), seed)


def separate(points, seed):
    scores = points @ np.random.default_rng(seed).standard_normal(points.shape[1])
    above = scores > np.median(scores)
    sides = points[above], points[~above]
    return lambda floats: [xn.separate(*sides, floats=floats).separable]


def evaluate(shape, points, seed):
    net = xn.Network.random(shape, seed)
    return lambda floats: net.evaluate(points, floats=floats)[-1]


def maximize(points, seed):
    net = xn.Network.random((2, 8, 1), seed)
    return lambda floats: [xn.maximize(net, xn.Points(points, floats=floats)).value]


def seconds(made):
    work = made()
    (theirs, bits), (ours, meant) = (timed(partial(work, rule)) for rule in ("binary", "auto"))
    assert np.allclose(np.float64(bits), np.float64(meant))
    return Measured(ours, theirs)


def megabytes(made):
    work, peaks = made(), []
    work("auto")
    for rule in ("auto", "binary"):
        tracemalloc.start()
        work(rule)
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    return Measured(*peaks, "MB")
