"""Separability with its proof, against an exact LP solver and against plain floats."""

import tracemalloc
from functools import partial

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csr_array

import exactnn as xn
from benchmarks import workloads
from benchmarks.harness import Case, Measured, need, timed


def cases(context):
    for truth in (True, False):
        kind = "separable" if truth else "not separable"
        for count, size, peer, target in (
            (500, 20, by_cdd, None),
            (2_000, 50, by_cdd, 4),
            (2_000, 50, by_linprog, None),
            (100_000, 20, by_linprog, 4),
        ):
            name = "pycddlib, exact" if peer is by_cdd else "linprog, no proof"
            work = f"separate with certificate, {count:,} x {size}, {kind}"
            yield Case(work, name, target, partial(race, count, size, truth, peer, context.seed))
    for numbers in ("integers", "floats", "decimals"):
        work = f"separate, peak memory, 1,000,000 x 20 {numbers}"
        yield Case(work, "the array itself", 1 / 4, partial(memory, numbers, context.seed))
    for count, size in ((12, 3), (300, 40)):
        work = f"lp.maximize, {count} x {size}"
        yield Case(work, "linprog, no proof", None, partial(program, count, size, context.seed))
    for form in ("a dense array", "a sparse matrix"):
        work = f"lp.maximize, 2,000 x 2,000 with 5 entries to a row, as {form}"
        yield Case(work, "linprog, no proof", 1 / 2, partial(sparse, 2_000, form, context.seed))


def race(count, size, truth, peer, seed):
    positive, negative = workloads.points(count, size, truth, seed)
    rows = np.c_[np.r_[positive, -negative], np.r_[[1] * len(positive), [-1] * len(negative)]]
    theirs, verdict = timed(peer(rows))
    ours, certificate = timed(lambda: xn.separate(positive, negative).certificate)
    assert verdict == truth == (xn.check(certificate).kind == "separable")
    return Measured(ours, theirs)


def by_linprog(rows):
    """Whether some u has rows.u >= 1."""
    cost, right = np.zeros(rows.shape[1]), -np.ones(len(rows))
    return lambda: linprog(cost, -rows, right, bounds=(None, None)).status == 0


def by_cdd(rows):
    need("cdd")
    import cdd.gmp

    array = [[-1, *row] for row in rows.tolist()] + [[0] * (rows.shape[1] + 1)]

    def solve():
        found = cdd.gmp.linprog_from_array(array, obj_type=cdd.LPObjType.MAX)
        cdd.gmp.linprog_solve(found)
        return found.status == cdd.LPStatusType.OPTIMAL

    return solve


def memory(numbers, seed):
    """The peak counts the array, which the caller holds, and all that the call allocates."""
    sets = workloads.points(1_000_000, 20, True, seed)
    divisor = {"integers": None, "floats": 128 * np.pi, "decimals": 100}[numbers]
    positive, negative = (side if divisor is None else side / divisor for side in sets)
    del sets
    size = positive.nbytes + negative.nbytes
    tracemalloc.start()
    cut = xn.separate(positive, negative)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    weights = np.array(cut.weights, dtype=float)
    assert (positive @ weights).min() > -cut.bias > (negative @ weights).max()
    return Measured((size + peak) / 1e6, size / 1e6, "MB")


def program(count, size, seed):
    rng = np.random.default_rng(seed)
    rows, right = rng.integers(-99, 100, (count, size)), rng.integers(1, 100, count)
    cost = rows[:size].sum(axis=0)
    theirs, rough = timed(lambda: linprog(-cost, rows, right, bounds=(None, None)))
    ours, exact = timed(lambda: xn.lp.maximize(cost, rows, right))
    assert np.isclose(float(exact.value), -rough.fun)
    return Measured(ours, theirs)


def sparse(size, form, seed):
    cost, matrix, right = workloads.sparse_program(size, seed)
    matrix = csr_array(matrix) if "sparse" in form else matrix
    theirs, rough = timed(lambda: linprog(-cost, matrix, right))
    ours, exact = timed(lambda: xn.lp.maximize(cost, matrix, right, bounds=(0, None)))
    assert np.isclose(float(exact.value), -rough.fun)
    return Measured(ours, theirs)
