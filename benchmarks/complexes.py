"""The cell complex and persistence: against the cost of the regions, and against gudhi."""

from functools import cache, partial
from math import inf

import numpy as np

import exactnn as xn
from benchmarks import workloads
from benchmarks.harness import Case, Measured, need, shape_name, timed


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


def persistence_against_gudhi(context, shape):
    """Ours starts from the weights. gudhi is given the triangulation and the order for nothing."""
    need("gudhi")
    net, box = sample(context, shape)
    values, simplices = triangulated(net, box)
    levels, ranks = exact_order(values)
    seconds, found = timed(lambda: xn.persistence(net, box, workers=1))
    theirs, intervals = timed(lambda: run_gudhi(ranks, simplices))
    assert [found.bars(k) for k in range(shape[0])] == as_bars(intervals, levels)
    return Measured(seconds, theirs)


def bunny(context):
    """Nearly ten million regions, of which most are in the set."""
    path = context.path("data") / "bunny" / "bunny_3d_8x32.npz"
    net, box = xn.load(path, activation="relu"), xn.Box([("-1/2", "1/2")] * 3)
    seconds, betti = timed(lambda: xn.level_set(net, "<", 0, box, workers=1).betti)
    assert betti[0] == 1
    return Measured(seconds, timed(lambda: xn.count_regions(net, box, workers=1))[0])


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
        measure = partial(persistence_against_gudhi, context, shape)
        yield Case(f"persistence, floats {shape_name(shape)}", "gudhi", 1, measure)
    work = "Betti numbers of f < 0, bunny 3-32x8-1"
    yield Case(work, "xn.count_regions", None, partial(bunny, context))
