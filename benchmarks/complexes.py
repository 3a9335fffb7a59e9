"""The cell complex and persistence: against the cost of the regions, and against gudhi."""

from dataclasses import replace
from functools import cache, partial
from math import inf

import numpy as np

import exactnn as xn
from benchmarks import workloads
from benchmarks.harness import Case, Measured, need, shape_name, timed
from exactnn.base.budget import Budget
from exactnn.cells.heights import Heights
from exactnn.cells.skeleton import find_skeleton
from exactnn.cells.walk import Walk
from exactnn.circuit.lowering import lower
from exactnn.geometry.topology.persistence import lower_star_bars
from exactnn.runtime.jobs import Resources


def triangulated(net, box):
    """The exact value at each vertex, and simplices on those vertices that refine the regions."""
    cells = xn.cell_complex(net, box)
    facets = [cells.incidence(k).tolil().rows for k in range(len(cells.f_vector))]

    @cache
    def pulled(dimension, face):
        """Join the least vertex to the simplices of the facets that do not have it."""
        below = [pulled(dimension - 1, facet) for facet in facets[dimension][face]]
        apex = min((own[0][0] for own in below), default=face)
        return [(apex, *each) for own in below if own[0][0] != apex for each in own] or [(face,)]

    top = len(facets) - 1
    simplices = [each for face in range(cells.f_vector[top]) for each in pulled(top, face)]
    return [net(vertex.point)[0] for vertex in cells.faces(0)], np.array(simplices)


def exact_order(values):
    levels = sorted(set(values))
    ranks = {level: rank for rank, level in enumerate(levels)}
    return levels, np.array([ranks[value] for value in values], float)


def run_gudhi(ranks, simplices):
    import gudhi

    tree = gudhi.SimplexTree()
    tree.insert_batch(simplices.T, np.full(len(simplices), -1.0))
    for vertex, rank in enumerate(ranks):
        tree.assign_filtration([vertex], rank)
    tree.make_filtration_non_decreasing()
    tree.compute_persistence()
    return [tree.persistence_intervals_in_dimension(k) for k in range(simplices.shape[1] - 1)]


def as_bars(intervals, levels):
    def level(rank):
        return inf if rank == inf else levels[int(rank)]

    return [sorted(tuple(map(level, bar)) for bar in own) for own in intervals]


def bars_by_gudhi(values, simplices):
    levels, ranks = exact_order(values)
    return as_bars(run_gudhi(ranks, simplices), levels)


def sample(context, shape):
    layers = workloads.floats(shape, context.seed)
    return xn.Network.from_layers(layers), xn.Box([(-1, 1)] * shape[0])


def complex_against_regions(context, shape, of):
    net, box = sample(context, shape)
    seconds, counts = timed(lambda: xn.cell_complex(net, box, of=of, workers=1).f_vector)
    if of == "units":
        assert counts == xn.count_faces(net, box)
    else:
        assert counts[-1] == len(xn.linear_regions(net, box))
    return Measured(seconds, timed(lambda: xn.regions(net, box, workers=1))[0])


def persistence_against_regions(context, shape):
    net, box = sample(context, shape)
    seconds, found = timed(lambda: xn.persistence(net, box, workers=1))
    level = net([0] * shape[0])[0]
    assert found.betti(level) == xn.level_set(net, "<=", level, box).betti
    return Measured(seconds, timed(lambda: xn.regions(net, box, workers=1))[0])


def persistence_against_gudhi(context, shape, from_weights):
    """gudhi is given a triangulation and the exact order. Ours is given the complex and the order
    of each edge's ends, unless it is to start from the weights."""
    need("gudhi")
    net, box = sample(context, shape)
    values, simplices = triangulated(net, box)
    levels, ranks = exact_order(values)
    theirs, intervals = timed(lambda: run_gudhi(ranks, simplices))
    seconds, found = timed(lambda: xn.persistence(net, box, workers=1))
    assert [found.bars(k) for k in range(shape[0])] == as_bars(intervals, levels)
    if not from_weights:
        skeleton = find_skeleton(Walk(lower(net), box, objective="ties"), Resources())
        cells = skeleton.complex(Budget())
        heights = Heights(skeleton, cells, Budget())
        order = heights.ranks()
        # A copy of the complex has yet to be oriented.
        seconds, bars = timed(
            lambda: lower_star_bars(replace(cells), order, heights.exact, Budget())
        )
        assert sorted(bars) == [(k, bar) for k in range(shape[0]) for bar in found.bars(k)]
    return Measured(seconds, theirs)


def cases(context):
    for shape in [
        (2, 64, 64, 64, 1),
        (2, 128, 128, 128, 128, 1),
        (3, 32, 32, 32, 1),
        (3, 64, 64, 64, 1),
    ]:
        name = f"floats {shape_name(shape)}"
        for of in ("units", "function"):
            measure = partial(complex_against_regions, context, shape, of)
            yield Case(f"cell complex of the {of}, {name}", "xn.regions", 1 / 10, measure)
        measure = partial(persistence_against_regions, context, shape)
        yield Case(f"persistence, {name}", "xn.regions", 1 / 10, measure)
    for shape in [(2, 64, 64, 64, 1), (3, 24, 24, 24, 1)]:
        for start, target in (("the complex", 1), ("the weights", None)):
            measure = partial(persistence_against_gudhi, context, shape, target is None)
            yield Case(f"bars from {start}, floats {shape_name(shape)}", "gudhi", target, measure)
