"""A level set that holds most of ten million regions, against the cost of counting those."""

from functools import partial

import exactnn as xn
from benchmarks.harness import Case, Measured, timed


def bunny(context):
    path = context.path("data") / "bunny" / "bunny_3d_8x32.npz"
    net, box = xn.load(path, activation="relu"), xn.Box([("-1/2", "1/2")] * 3)
    seconds, betti = timed(lambda: xn.level_set(net, "<", 0, box, workers=1).betti)
    assert betti == (1, 0, 0)  # A solid bunny, as gudhi also finds on voxels.
    return Measured(seconds, timed(lambda: xn.count_regions(net, box, workers=1))[0])


def cases(context):
    work = "Betti numbers of f < 0, bunny 3-32x8-1"
    yield Case(work, "xn.count_regions", None, partial(bunny, context))
