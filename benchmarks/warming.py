"""Loading the search's kernels before a clock starts."""

from functools import cache

import exactnn as xn
from benchmarks import workloads


@cache
def warm():
    """Ask small questions of each kind. The first call in an installation compiles."""
    for shape in ((2, 4, 1), (5, 8, 8, 1), (12, 8, 8, 1)):
        net, box = xn.Network.from_layers(workloads.floats(shape)), [(-1, 1)] * shape[0]
        best = xn.maximize(net, box, workers=1)
        holds = xn.verify(net, f"y0 <= {best.value} + 1/100", box, workers=1)
        for result in (best, holds):
            xn.check(xn.certify(result, workers=1), workers=1)
    net = xn.Network.from_layers(workloads.integers((8, 6, 6, 1)))
    xn.maximize(net, xn.Grid([(0, 255)] * 8), workers=1)
