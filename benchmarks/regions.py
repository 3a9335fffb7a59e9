"""Regions, against edge subdivision and Sage, and what each description of them costs."""

import os
import subprocess
import sys
import tempfile
from functools import cache, partial
from statistics import median

import numpy as np
import shapely

import exactnn as xn
from benchmarks import workloads
from benchmarks.harness import Case, Measured, PeerCrashed, in_process, shape_name, timed

EDGES = "edge subdivision"
KEPT = {
    (2, 64, 64, 64, 1): 20,
    (2, 100, 80, 60, 1): 20,
    (2, 128, 128, 128, 128, 1): 20,
    (2, 256, 256, 256, 256, 1): 20,
    (3, 32, 32, 32, 1): 10,
    (3, 48, 40, 24, 1): 10,
    (3, 64, 64, 64, 1): 10,
    (4, 20, 20, 20, 1): 4,
    (4, 28, 18, 1): 4,
    (5, 16, 16, 1): 2,
    (6, 16, 16, 1): 2,
    (7, 12, 10, 1): 2,
    (8, 10, 10, 1): 2,
}
"""Shapes, with the least ratio wanted."""


def cases(context):
    for shape in [(2, 64, 64, 64, 1), (3, 32, 32, 32, 1)]:
        name = shape_name(shape)
        yield Case(f"count_regions, floats {name}", EDGES, 5, partial(_count, context, shape))
        work = f"one region, integers {name}"
        yield Case(work, "one of floats", 1 / 3, partial(_integers, context, shape))
    for shape, target in KEPT.items():
        work = f"regions, floats {shape_name(shape)}"
        yield Case(work, EDGES, target, partial(_regions, context, shape))
    for shape in [(2, 256, 256, 256, 256, 1), (3, 64, 64, 64, 1)]:
        work = f"peak memory of regions, floats {shape_name(shape)}"
        yield Case(work, EDGES, 4, partial(_memory, context, shape))
    for dimension, planes in [(3, 20), (3, 60), (5, 20)]:
        work = f"count_regions, {planes} planes in R^{dimension}"
        yield Case(work, "Sage", 50, partial(_arrangement, context, dimension, planes))
    for shape in [(3, 64, 64, 64, 1), (6, 16, 16, 1)]:
        for name, summary in [("best", min), ("median", median)]:
            work = f"regions on two threads, floats {shape_name(shape)}, {name} of five"
            yield Case(work, "one thread", 1.7, partial(_threads, context, shape, summary))
    for shape in [(2, 64, 64, 64, 1), (2, 128, 128, 128, 128, 1)]:
        work = f"to_shapely, floats {shape_name(shape)}"
        yield Case(work, "regions", 1 / 2, partial(_polygons, context, shape))
    for shape in [(2, 64, 64, 64, 1), (2, 128, 128, 128, 128, 1), (3, 32, 32, 32, 1)]:
        work = f"all exact vertices, floats {shape_name(shape)}"
        yield Case(work, "regions", 1 / 20, partial(_vertices, context, shape))
    work = "exactnn max on the star, empty numba cache"
    yield Case(work, "import scipy.optimize", 1 / 2.5, _start_up)
    yield Case("first compile of the engine", "numba's own pipeline", None, _first_compile)
    work = "exactnn regions --count, floats 3-64x3-1, start-up included"
    yield Case(work, EDGES, 2, partial(_command, context, (3, 64, 64, 64, 1)))


def _question(context, shape):
    return xn.Network.from_layers(workloads.floats(shape, context.seed)), xn.Box(
        [(-1, 1)] * shape[0]
    )


@cache
def _subdivided(checkout, shape, seed):
    """The peer is at its best when freed memory is kept."""
    arguments = [str(checkout), shape, seed]
    keep = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**36)}
    try:
        return in_process("subdivide_edges", arguments, **keep)
    except AssertionError as crash:
        if "not generic" in str(crash):
            raise PeerCrashed("the peer crashes where float32 rounds to zero") from None
        raise


def _peer(context, shape):
    return _subdivided(context.path("edge-subdivision"), shape, context.seed)


def _count_in_another_order(layers, box):
    """With each layer's units reversed, the walk makes other cuts to reach the same regions."""
    turned = [(w[::-1, ::-1], b[::-1]) for w, b in layers]
    return xn.count_regions(xn.Network.from_layers(turned), box, workers=1)


def _check(context, shape, found):
    layers = workloads.floats(shape, context.seed)
    assert len(found) == _count_in_another_order(layers, found.domain)
    patterns = {row.tobytes() for row in np.packbits(found.patterns, axis=1)}
    assert len(patterns) == len(found)
    values, states = np.random.default_rng(0).uniform(-1, 1, (2000, shape[0])), []
    for weights, bias in layers[:-1]:
        values = np.maximum(values @ weights.T + bias, 0)
        states.append(values > 0)
    assert {row.tobytes() for row in np.packbits(np.hstack(states), axis=1)} <= patterns


def _count(context, shape):
    peer, (net, box) = _peer(context, shape), _question(context, shape)
    xn.count_regions(xn.puzzles.star())
    seconds, count = timed(lambda: xn.count_regions(net, box, workers=1))
    assert count == _count_in_another_order(workloads.floats(shape, context.seed), box)
    return Measured(seconds, peer["seconds"])


def _found(context, shape, workers=1):
    net, box = _question(context, shape)
    xn.count_regions(xn.puzzles.star())
    return timed(lambda: xn.regions(net, box, workers=workers), 2)


def _regions(context, shape):
    peer, (seconds, found) = _peer(context, shape), _found(context, shape)
    _check(context, shape, found)
    return Measured(seconds, peer["seconds"])


def _memory(context, shape):
    peer, ours = _peer(context, shape), in_process("keep_regions", [shape, context.seed])
    assert ours["regions"] == xn.count_regions(*_question(context, shape))
    return Measured(ours["megabytes"], peer["megabytes"], "MB")


def _integers(context, shape):
    costs = []
    for make, side in [(workloads.integers, 4), (workloads.floats, 1)]:
        layers, box = make(shape, context.seed), xn.Box([(-side, side)] * shape[0])
        expected, net = _count_in_another_order(layers, box), xn.Network.from_layers(layers)
        seconds, count = timed(partial(xn.count_regions, net, box, workers=1))
        assert count == expected
        costs.append(seconds / count)
    return Measured(*costs)


def _arrangement(context, dimension, planes):
    python = context.path("sage") / "bin" / "python"
    rows = np.random.default_rng(context.seed).integers(-9, 10, (planes, 1 + dimension))
    peer = in_process("count_in_sage", rows.tolist(), python)
    net = xn.Network.from_layers([(rows[:, 1:], rows[:, 0]), ([[1] * planes], [0])])
    seconds, count = timed(lambda: xn.count_regions(net, workers=1))
    assert count == peer["regions"]
    return Measured(seconds, peer["seconds"])


def _threads(context, shape, summary):
    """The runs alternate, so that both meet the machine at the same speeds."""
    find, runs = partial(xn.regions, *_question(context, shape)), {1: [], 2: []}
    assert np.array_equal(find(workers=2).patterns, find(workers=1).patterns)
    for workers in [1, 2] * 5:
        runs[workers].append(timed(partial(find, workers=workers), 0)[0])
    return Measured(summary(runs[2]), summary(runs[1]))


def _after_finding(context, shape, describe):
    """The time to describe regions that were just found, and the time to find them."""
    finding, _ = _found(context, shape)
    runs = []
    while len(runs) < 5 and sum(runs) < 2:
        found = xn.regions(*_question(context, shape), workers=1)
        seconds, described = timed(partial(describe, found), 0)
        runs.append(seconds)
    return Measured(min(runs), finding), found, described


def _polygons(context, shape):
    measured, _, shapes = _after_finding(context, shape, xn.Regions.to_shapely)
    assert shapely.is_valid(shapes).all()
    assert shapely.coverage_union_all(shapes).equals(shapely.box(-1, -1, 1, 1))
    return measured


def _vertices(context, shape):
    measured, found, vertices = _after_finding(context, shape, lambda f: [r.vertices for r in f])
    for index in range(0, len(found), len(found) // 20):
        assert all(found.network(v) == found[index].affine(v) for v in vertices[index])
    return measured


def _run(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


def _start_up():
    with tempfile.TemporaryDirectory() as folder:
        xn.save(xn.puzzles.star(), f"{folder}/star.json")
        command = ("-m", "exactnn", "max", f"{folder}/star.json")
        seconds, printed = timed(lambda: _run(*command, NUMBA_CACHE_DIR=f"{folder}/cache"), 3)
    assert "maximum 7 at (-1, 2)" in printed
    return Measured(seconds, timed(lambda: _run("-c", "import scipy.optimize"), 3)[0])


def _first_compile():
    seconds = []
    for is_stock in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            found = in_process("compile_engine", is_stock, NUMBA_CACHE_DIR=folder)
        assert found["regions"] == 32
        seconds.append(found["seconds"])
    return Measured(*seconds)


def _command(context, shape):
    peer, (net, box) = _peer(context, shape), _question(context, shape)
    expected = xn.count_regions(net, box)
    with tempfile.TemporaryDirectory() as folder:
        xn.save(net, f"{folder}/net.npz")
        options = ("--box=-1:1", "--count", "--workers=1")
        seconds, printed = timed(
            lambda: _run("-m", "exactnn", "regions", f"{folder}/net.npz", *options), 3
        )
    assert printed.startswith(f"{expected:,} ")
    return Measured(seconds, peer["seconds"])
