"""Proofs of equality against z3, and the analyses of one network against its regions."""

from functools import partial

import exactnn as xn
from benchmarks import workloads
from benchmarks.harness import Case, Measured, need, shape_name, timed
from benchmarks.rearranging import rearranged

PEER_SECONDS = 20


def z3_outputs(net, values):
    """Each ReLU and each two-way max is one if-then-else, with no variables but the inputs."""
    import z3

    values = list(values)
    for layer in net.layers:
        sums = (
            z3.Sum([z3.RealVal(bias), *(z3.RealVal(w) * values[v] for v, w in row.items())])
            for row, bias in zip(layer.rows(), layer.bias.fractions())
        )
        for unit in layer.activations:
            assert unit.kind in ("linear", "relu", "max")
            best, *rivals = (next(sums) for _ in range(unit.arity))
            for rival in [0] if unit.kind == "relu" else rivals:
                best = z3.If(best > rival, best, rival)
            values.append(best)
    return [values[output] for output in net.outputs]


def against_z3(make_pair):
    """On all of space, unless a box follows the pair.

    Loading our kernels is not timed, nor is making z3's terms.
    """
    need("z3")
    import z3

    f, g, *box = make_pair()
    assert xn.equivalent(f, g, *box).holds
    seconds, _ = timed(lambda: xn.equivalent(f, g, *box, workers=1))
    x = z3.Reals(f.input_names)
    differ = z3.Or([a != b for a, b in zip(z3_outputs(f, x), z3_outputs(g, x))])
    within = [z3.And(v >= a, v <= b) for each in box for v, (a, b) in zip(x, each.ranges)]

    def check():
        solver = z3.SolverFor("QF_LRA")
        solver.set(timeout=1000 * PEER_SECONDS)
        solver.add(differ, *within)
        return solver.check()

    peer, answer = timed(check)
    assert answer != z3.sat
    return Measured(seconds, peer, peer_stopped=answer == z3.unknown)


def identity(count, plain):
    net = xn.constructions.maximum_in_two_layers(count, plain=plain)
    return net, xn.Network.from_expression(f"max({', '.join(net.input_names)})")


def copies(kind, shape, seed, mirror):
    layers = getattr(workloads, kind)(shape, seed)
    return xn.Network.from_layers(layers), rearranged(layers, seed, mirror)


def as_difference(shape, seed):
    """The same function with other units: maxima of sums, in place of ReLUs."""
    net = xn.Network.from_layers(workloads.integers(shape, seed))
    parts = xn.convex_parts(net)
    return net, parts.plus - parts.minus


def linear_regions(net, box):
    found = xn.linear_regions(net, box, workers=1)
    return lambda: found.map_count == len({region.affine for region in found.activation_regions})


def adjacency(net, box):
    """In the plane, by Euler's formula, the inner edges follow from the faces."""
    graph = xn.adjacency(net, box, workers=1)

    def check():
        edges = xn.count_faces(net, box)[1]
        return graph.nnz // 2 == sum(len(r.vertices) for r in xn.regions(net, box)) - edges

    return check


def lipschitz(net, box):
    found = xn.lipschitz(net, box, workers=1)
    return lambda: (
        found.value == max(sum(map(abs, r.affine.weights[0])) for r in xn.regions(net, box))
    )


def local_extrema(net, box):
    found = xn.local_extrema(net, box, workers=1)
    return lambda: found.maxima[0].value == xn.maximize(net, box).value


def stable_units(net, box):
    found = xn.stable_units(net, box, workers=1)
    return lambda: (
        found.always_off
        == tuple(
            name
            for name, on in zip(found.names, xn.regions(net, box).patterns.any(axis=0))
            if not on
        )
    )


def against_regions(analysis, kind, shape, seed):
    """An analysis returns the check of its answer, which is not timed."""
    net = xn.Network.from_layers(getattr(workloads, kind)(shape, seed))
    box = xn.Box([(-1, 1) if kind == "floats" else (-4, 4)] * shape[0])
    assert analysis(net, box)()
    seconds, _ = timed(lambda: analysis(net, box))
    return Measured(seconds, timed(lambda: xn.regions(net, box, workers=1))[0])


def cases(context):
    seed = context.seed
    for count in (5, 6):
        for plain, words in ((False, "max units"), (True, "ReLUs")):
            work = f"equivalent: the maximum of {count} in two layers of {words}"
            yield Case(work, "z3", 2, partial(against_z3, partial(identity, count, plain)))
    for kind, shape in [("integers", (2, 8, 8, 1)), ("floats", (3, 16, 16, 1))]:
        for mirror, words in ((False, "shuffled and scaled"), (True, "also mirrored")):
            work = f"equivalent: {kind} {shape_name(shape)} and a copy, {words}"
            yield Case(
                work, "z3", 2, partial(against_z3, partial(copies, kind, shape, seed, mirror))
            )
    work = "equivalent: integers 2-8-8-1 and its difference of convex functions"
    yield Case(work, "z3", 2, partial(against_z3, partial(as_difference, (2, 8, 8, 1), seed)))
    plane = (2, 64, 64, 64, 1)
    for analysis, kind, shape, target in [
        (linear_regions, "floats", plane, 1 / 5),
        (linear_regions, "floats", (3, 32, 32, 32, 1), None),
        (linear_regions, "integers", (3, 24, 24, 1), None),
        *(
            (each, "floats", plane, None)
            for each in (adjacency, lipschitz, local_extrema, stable_units)
        ),
    ]:
        work = f"{analysis.__name__}: {kind} {shape_name(shape)}"
        yield Case(
            work, "xn.regions", target, partial(against_regions, analysis, kind, shape, seed)
        )
