"""Threshold logic and tables, against general solvers and readers."""

import csv
import itertools
import random
import tempfile
import time
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import LinearConstraint, linprog, milp

import exactnn as xn
from benchmarks.harness import Case, Measured, need, timed

PEER_SECONDS = 10
COUNTS = {4: 1882, 7: 8378070864}
"""Of threshold functions, by the number of variables (OEIS A000609)."""


def cases(context):
    seed = context.seed
    by_lp = "one linprog call for each labelling that extends a separable one"
    yield Case("count the threshold functions of 4 variables", by_lp, None, partial(counting, 4))
    yield Case("count the threshold functions of 7 variables", by_lp, None, partial(counting, 7))
    for size in (8, 12):
        work = f"smallest weights of 10 random functions of {size} inputs"
        yield Case(work, "scipy milp, in floats", None, partial(smallest, size, seed))
    work = "smallest weights of an NPN class of 7 variables, on average"
    yield Case(work, "scipy milp, in floats", None, partial(every_class, seed))
    for size, skips, hidden in ((4, True, 2), (5, False, 5)):
        work = f"fewest hidden units for parity of {size}, with{'' if skips else 'out'} skips"
        yield Case(work, "z3", None, partial(parity, size, skips, hidden))
    yield Case("fewest lines round 30 points among 60", "z3", None, partial(fencing, seed))
    work = "read a table of 100,000 x 20 decimals exactly"
    yield Case(work, "csv and Fraction", None, partial(reading, seed))


def cube(size):
    return np.array(list(itertools.product((0, 1), repeat=size)))


def counting(size):
    ours, count = timed(lambda: xn.count_threshold_functions(size))
    assert count == COUNTS[size]
    rows = np.c_[cube(size), np.ones(2**size)]
    start, pending, found = time.perf_counter(), [[1], [-1]], 0
    while pending and time.perf_counter() - start < PEER_SECONDS:
        signs = pending.pop()
        signed = rows[: len(signs)] * np.array(signs)[:, None]
        if linprog([0] * (size + 1), signed, [-1] * len(signs), bounds=(None, None)).success:
            found += len(signs) == len(rows)
            pending += [[*signs, 1], [*signs, -1]] if len(signs) < len(rows) else []
    assert pending or found == count
    return Measured(ours, time.perf_counter() - start, peer_stopped=bool(pending))


def least_by_milp(points, true):
    """The peer is told the signs of the weights: all are positive."""
    size = points.shape[1]
    rows = LinearConstraint(
        np.c_[points, -np.ones(len(points))], np.where(true, 0, -np.inf), np.where(true, np.inf, -1)
    )
    found = milp([1] * size + [0], constraints=rows, integrality=1, options={"mip_rel_gap": 0})
    return round(found.fun)


def smallest(size, seed):
    points = cube(size)
    weights = np.random.default_rng(seed).integers(1, 1000, (10, size))
    tables = [points @ row > 0.45 * row.sum() for row in weights]
    ours, found = timed(lambda: [xn.threshold_function(true, smallest=True) for true in tables])
    peer, sums = timed(lambda: [least_by_milp(points, true) for true in tables])
    assert [sum(each.weights) for each in found] == sums
    return Measured(ours, peer)


def every_class(seed):
    """We list all classes. The peer is handed a random sample of them, while its time lasts."""
    ours, gates = timed(lambda: list(xn.threshold_functions(7, up_to="npn")))
    assert max(max(gate.weights) for gate in gates) == 18
    assert sum(gate.class_size for gate in gates) == COUNTS[7]
    random.Random(seed).shuffle(gates)
    points, start = cube(7), time.perf_counter()
    for done, gate in enumerate(gates, 1):
        assert least_by_milp(points, points @ gate.weights >= gate.threshold) == sum(gate.weights)
        peer = (time.perf_counter() - start) / done
        if peer * done > PEER_SECONDS:
            break
    return Measured(ours / len(gates), peer)


def against_z3(ours, least, constraints):
    """z3 tries 1, 2, ... until it finds the constraints satisfiable."""
    import z3

    start = time.perf_counter()
    for count in itertools.count(1):
        solver = z3.Solver()
        solver.set(timeout=max(1, int(1000 * (PEER_SECONDS + start - time.perf_counter()))))
        solver.add(constraints(count))
        if (verdict := solver.check()) != z3.unsat:
            assert verdict == z3.unknown or count == least
            return Measured(ours, time.perf_counter() - start, peer_stopped=verdict == z3.unknown)


def parity(size, skips, hidden):
    need("z3")
    need("pysat")
    import z3

    from benchmarks.peers.weights_in_z3 import form

    points = cube(size).tolist()
    ours, found = timed(lambda: xn.synthesize([sum(x) % 2 for x in points], skips=skips))
    assert found.minimal and found.hidden == hidden

    def output(x, count):
        votes = [z3.If(form(f"h{j}", x) > 0, z3.Real(f"v{j}"), 0) for j in range(count)]
        return form("out", x if skips else []) + sum(votes)

    return against_z3(
        ours, hidden, lambda k: [(output(x, k) > 0) == (sum(x) % 2 == 1) for x in points]
    )


def fencing(seed):
    need("z3")
    import z3

    from benchmarks.peers.weights_in_z3 import form

    angles = np.random.default_rng(seed).uniform(0, 2 * np.pi, 90)
    radii = np.repeat([1000, 1100], [30, 60])[:, None]
    points = np.rint(radii * np.c_[np.cos(angles), np.sin(angles)]).astype(int).tolist()
    inner, outer = points[:30], points[30:]
    ours, found = timed(lambda: xn.fence(inner, outer))
    xn.check(found.certificate)

    def constraints(count):
        inside = [form(f"l{j}", x) > 0 for x in inner for j in range(count)]
        return inside + [z3.Or([form(f"l{j}", x) < 0 for j in range(count)]) for x in outer]

    return against_z3(ours, found.count, constraints)


def reading(seed):
    values = np.random.default_rng(seed).normal(size=(100_000, 20))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        np.savetxt(path, np.c_[values, values[:, 0] > 0], fmt="%.4f", delimiter=",")
        ours, table = timed(lambda: xn.load_table(path))
        lines = path.read_text().splitlines
        peer, rows = timed(lambda: [list(map(Fraction, row)) for row in csv.reader(lines())])
    assert table.inputs[::97].fractions().tolist() == [row[:-1] for row in rows[::97]]
    return Measured(ours, peer)
