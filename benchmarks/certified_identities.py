"""Certificates about the maximum of several numbers: in two layers, and below a bound."""

from functools import partial

import exactnn as xn
from benchmarks.certifying import prove, seconds_of
from benchmarks.competition import CORES
from benchmarks.harness import Case, Measured
from benchmarks.verification import TIME_LIMIT


def cases(context):
    for plain, units in ((False, "max units"), (True, "ReLUs")):
        work = f"certify and check the maximum of 6 in two layers of {units}"
        yield Case(work, "a limit", 1, partial(two_layers, context, plain))
    work = "certify and check max(x1, ..., x30) <= 1 on the unit cube"
    yield Case(work, "twice the size for 15 inputs", 0.8, partial(bounded, context))


def two_layers(context, plain):
    pair = [xn.constructions.maximum_in_two_layers(6, plain=plain), xn.constructions.maximum(6)]
    ask = partial(xn.equivalent, *pair)
    result, run = prove(ask, context.seconds(TIME_LIMIT), CORES, network=pair)
    assert result is None or result.holds
    return Measured(seconds_of(run), TIME_LIMIT, ours_stopped="stopped" in run, runs={"6": run})


def bounded(context):
    """The target allows for longer numerals. A proof of quadratic size would have the ratio 0.5."""
    runs = {}
    for count in (15, 30, 60):
        net = xn.Network.from_expression(f"max({', '.join(f'x{k + 1}' for k in range(count))})")
        ask = partial(xn.verify, net, "y0 <= 1", [(0, 1)] * count)
        result, runs[str(count)] = prove(ask, context.seconds(TIME_LIMIT), 1, network=net)
        assert result.holds and "stopped" not in runs[str(count)]
    return Measured(runs["30"]["bytes"], 2 * runs["15"]["bytes"], "bytes", runs=runs)
