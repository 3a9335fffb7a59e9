"""Finding weights and the fewest ReLUs, against z3."""

import itertools
import random
import re
import time
from functools import partial

import exactnn as xn
from benchmarks.harness import Case, Measured, need, timed

PEER_SECONDS = 12


def cases(context):
    seed = context.seed
    for rows, size, skips in ((13, 2, True), (12, 2, False), (14, 2, False), (15, 3, False)):
        work = (
            f"fewest ReLUs for {rows} random rows in R^{size}, with{'' if skips else 'out'} skips"
        )
        yield Case(work, "z3", 2, partial(fewest, *random_table(rows, size, seed), skips))
    for name, formula, table, hidden, output in (
        ("4-3-1 ReLUs from -1..1 for parity", layer(4, 3), parity(4), 1, 1),
        ("4-3-1 ReLUs from -2..2 for parity", layer(4, 3), parity(4), 2, 2),
        ("5-4-1 steps from -1..1 for parity", layer(5, 4, steps=True), parity(5), 1, 1),
        ("3-3-1 ReLUs from -3..3, planted", layer(3, 3), planted(3, 3, 12, 3, seed), 3, 3),
        ("4-2-1 ReLUs from -2..2 with a free output, for parity", layer(4, 2), parity(4), 2, None),
        ("3-3-1 free ReLUs with signs, planted", layer(3, 3), planted(3, 3, 20, 1, seed), None, 1),
        ("6-3-1 free ReLUs for parity", layer(6, [1, -1, 1]), parity(6), None, None),
        ("2-4-1 free ReLUs, random", layer(2, [1, -1] * 2), random_table(16, 2, seed), None, None),
    ):
        sizes = {"w": hidden, "v": output}
        yield Case(f"solve_weights: {name}", "z3", 2, partial(weights, formula, *table, sizes))


def parity(size):
    points = list(itertools.product((0, 1), repeat=size))
    return points, [sum(point) % 2 for point in points]


def random_table(rows, size, seed):
    rng = random.Random(seed)
    points = rng.sample(list(itertools.product(range(-5, 6), repeat=size)), rows)
    return points, [rng.randint(-5, 5) for _ in points]


def planted(size, hidden, rows, largest, seed):
    """The values of a network whose weights are whole numbers other than 0."""
    rng, numbers = random.Random(seed), [k for k in range(-largest, largest + 1) if k]
    formula = re.sub(r"[wv][\d_]+", lambda _: f"({rng.choice(numbers)})", layer(size, hidden))
    points, _ = random_table(rows, size, seed)
    return points, [int(y) for (y,) in xn.Network.from_expression(formula).evaluate(points)]


def layer(size, gains, steps=False):
    """Hidden weights are w1_0, w1_1, .... Output weights are given, or else so many v1, v2, ...."""
    gains = [f"v{j + 1}" for j in range(gains)] if isinstance(gains, int) else gains
    terms = []
    for j, gain in enumerate(gains, 1):
        total = " + ".join([*(f"w{j}_{k}*x{k}" for k in range(1, size + 1)), f"w{j}_0"])
        terms.append(f"{gain}*step({total} > 0)" if steps else f"{gain}*relu({total})")
    output = " + ".join([*terms, "v0"])
    return f"step({output} > 0)" if steps else output


def fewest(points, values, skips):
    """z3 tries 1, 2, ... units until it finds a network."""
    need("z3")
    from benchmarks.peers.weights_in_z3 import relus_fit, verdict

    table = xn.Table.of(points, values)
    ours, found = timed(lambda: xn.synthesize(table, activation="relu", skips=skips))
    assert found.minimal and xn.implements(found.network, table)
    start = time.perf_counter()
    for count in itertools.count(1):
        left = PEER_SECONDS + start - time.perf_counter()
        if (fits := verdict(relus_fit(points, values, count, skips), left)) is not False:
            assert count == found.hidden if fits else count <= found.hidden
            return Measured(ours, time.perf_counter() - start, peer_stopped=fits is None)


def weights(formula, points, values, sizes):
    """By its first letter, an unknown is free or a whole number of at most some size."""
    need("z3")
    from benchmarks.peers.weights_in_z3 import meets, verdict

    unknowns = {
        name: sizes[name[0]] and set(range(-sizes[name[0]], sizes[name[0]] + 1))
        for name in re.findall(r"[wv][\d_]+", formula)
    }
    table = xn.Table.of(points, values)
    ours, found = timed(lambda: xn.solve_weights(formula, table, unknowns))
    assert not found or found.network.evaluate(points) == [(y,) for y in values]
    peer, exists = timed(lambda: verdict(meets(formula, points, values, unknowns), PEER_SECONDS))
    assert exists in (None, found.found)
    return Measured(ours, peer, peer_stopped=exists is None)
