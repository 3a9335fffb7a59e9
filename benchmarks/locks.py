"""Opening a lock of 16 printable bytes, and proving that no input gives more than 1."""

from functools import partial

import numpy as np

import exactnn as xn
from benchmarks.harness import Case, Measured
from benchmarks.scip import ours
from benchmarks.workloads import adding_lock, xor_lock

_BYTES, _SECONDS = 16, 60


def cases(context):
    locks = [(adding_lock, "adding", rounds) for rounds in (0, 2, 8, 48)] + [(xor_lock, "xor", 4)]
    for lock, name, rounds in locks:
        work = f"open a lock of {_BYTES} bytes, {rounds} rounds of {name}"
        yield Case(work, "a limit", 1, partial(opening, context, lock, rounds))


def opening(context, lock, rounds):
    secret = np.random.default_rng(context.seed).integers(32, 127, _BYTES).tolist()
    layers = lock(bytes(secret), rounds, context.seed)
    seconds, best = ours(layers, xn.Grid([(32, 126)] * _BYTES), context.seconds(_SECONDS))
    stopped = best.status == "timeout"
    assert stopped or (best.value, list(best.point)) == (1, secret)
    return Measured(seconds, _SECONDS, ours_stopped=stopped)
