"""From networks to descriptions and back, and the proof that a simplified network is equal."""

from fractions import Fraction
from functools import partial

import exactnn as xn
from benchmarks import workloads
from benchmarks.analysis import against_z3
from benchmarks.harness import Case, Measured, shape_name, timed


def narrow(shape, seed):
    """A network, and a box on which many of its units are stable."""
    side = (Fraction(1, 2), Fraction(13, 25))
    return xn.Network.from_layers(workloads.floats(shape, seed)), xn.Box([side] * shape[0])


def with_simplified(shape, seed):
    net, box = narrow(shape, seed)
    return net, xn.simplify(net, box), box


def proof_against_finding(shape, seed):
    net, box = narrow(shape, seed)
    finding, smaller = timed(lambda: xn.simplify(net, box, skips=True, workers=1))
    seconds, found = timed(lambda: xn.equivalent(net, smaller, box, workers=1))
    assert found.holds and smaller.value_count < net.value_count
    return Measured(seconds, finding)


def on_integers(shape, seed):
    return xn.Network.from_layers(workloads.integers(shape, seed)), xn.Box([(-4, 4)] * shape[0])


def round_trip(shape, seed):
    net, box = on_integers(shape, seed)
    peer, pieces = timed(lambda: xn.to_pieces(net, box))
    seconds, again = timed(lambda: xn.Network.from_pieces(pieces))
    corners = list({v for where, _ in pieces for piece in where.pieces for v in piece.vertices})
    assert again.evaluate(corners) == net.evaluate(corners)
    return Measured(seconds, peer)


def merged_pieces(shape, seed):
    net, box = on_integers(shape, seed)
    area = xn.level_set(net, ">=", net([0] * shape[0])[0], box)
    assert area.simplified.volume == area.volume
    return Measured(len(area.simplified.pieces), len(area.pieces), "pieces")


def cases(context):
    seed = context.seed
    for shape in [(50, 20, 20, 1), (784, 25, 25, 10)]:
        work = f"equivalent: floats {shape_name(shape)} on a small box, and what simplify gives"
        yield Case(work, "z3", 2, partial(against_z3, partial(with_simplified, shape, seed)))
        yield Case(work, "xn.simplify", None, partial(proof_against_finding, shape, seed))
    for shape in [(2, 12, 12, 1), (3, 6, 6, 1)]:
        name = f"integers {shape_name(shape)}"
        yield Case(f"from_pieces: {name}", "xn.to_pieces", None, partial(round_trip, shape, seed))
        work = f"merged pieces of a level set: {name}"
        yield Case(work, "its cells", None, partial(merged_pieces, shape, seed))
