"""What a last sigmoid adds to the cost of a question."""

import math
from fractions import Fraction
from functools import partial

import exactnn as xn
from benchmarks import workloads
from benchmarks.harness import Case, Measured, shape_name, timed


def _networks(shape, seed):
    layers = workloads.floats(shape, seed)
    smooth = xn.Network.from_layers(layers, output_activation="sigmoid")
    return smooth, xn.Network.from_layers(layers), xn.Box([(-1, 1)] * shape[0])


def maximum(shape, seed):
    smooth, plain, box = _networks(shape, seed)
    xn.maximize(plain, box, workers=1)
    ours, found = timed(lambda: xn.maximize(smooth, box, workers=1))
    peer, expected = timed(lambda: xn.maximize(plain, box, workers=1))
    assert found.inner.value == expected.value
    return Measured(ours, peer)


def verdict(shape, gap, seed):
    """The threshold lies ``gap`` above the maximum, so the property holds if that is positive."""
    smooth, plain, box = _networks(shape, seed)
    level = float(xn.maximize(plain, box, workers=1).value) + gap
    times = []
    for net, bound in ((smooth, 1 / (1 + math.exp(-level))), (plain, level)):
        claim = xn.Property.always(f"y0 < {Fraction(bound)}", box)
        seconds, found = timed(partial(xn.verify, net, claim, workers=1))
        assert found.holds == (gap > 0)
        times.append(seconds)
    return Measured(*times)


def cases(context):
    peer = "the network without it"
    for shape in ((2, 64, 64, 1), (10, 20, 20, 1)):
        name = f"floats {shape_name(shape)} with a last sigmoid"
        yield Case(f"maximum of {name}", peer, None, partial(maximum, shape, context.seed))
        for gap in (1e-2, -1e-2, 1e-12):
            measure = partial(verdict, shape, gap, context.seed)
            yield Case(f"threshold {gap:+g} from the maximum of {name}", peer, None, measure)
