"""What the certificate of a maximum costs to write and check, on one core, with 20 s for each."""

from functools import partial

import exactnn as xn
from benchmarks import workloads
from benchmarks.certifying import cost_cases, prove
from benchmarks.harness import shape_name
from benchmarks.scip import SHAPES

_SMALL = [(2, 32, 32, 1), (3, 24, 24, 1), (5, 20, 20, 1), (10, 16, 16, 1), (20, 16, 16, 1)]
_SECONDS = 20


def cases(context):
    for shape in _SMALL + SHAPES:
        name = f"maximum of floats {shape_name(shape)}"
        yield from cost_cases(name, partial(runs, context, shape))


def runs(context, shape):
    net, box = xn.Network.from_layers(workloads.floats(shape, context.seed)), [(-1, 1)] * shape[0]
    ask = partial(xn.maximize, net, box)
    _, run = prove(ask, context.seconds(_SECONDS), 1, network=net, domain=box)
    return {shape_name(shape): run}
