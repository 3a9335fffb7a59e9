"""Lean on proofs of 10,000 leaves. Needs --path=lean=FOLDER.

Its time goes with the multipliers, so a leaf costs more the more gates the network has.
"""

from functools import partial

import exactnn as xn
from benchmarks import workloads
from benchmarks.harness import Case, Measured
from benchmarks.peers.run_lean import run_lean

_LEAVES, _SECONDS = 10_000, 120
_SMALL, _LARGE = (8, 14, 1), (20, 50, 1)


def cases(context):
    work = "Lean checks 10,000 leaves: a tree of splits on floats 8-14-1"
    yield Case(work, "2 minutes", 1.0, partial(_splits, context))
    work = (
        "Lean checks the search's proof of the maximum of floats 20-50-1, scaled to 10,000 leaves"
    )
    yield Case(work, "2 minutes", 1.0, partial(_searched, context))


def _network(shape, seed):
    return xn.Network.from_layers(workloads.floats(shape, seed)), [(-1, 1)] * shape[0]


def _tree(leaves, gate, row):
    if leaves == 1:
        return [["bound", "usual", 0, [], [row, 1], []]]
    halves = (_tree(count, gate + 1, row) for count in (leaves // 2, leaves - leaves // 2))
    return [["split", gate, "<=", 0], *(step for half in halves for step in half)]


def _splits(context):
    """The bound has room to spare, so that the number of leaves can be chosen."""
    context.path("lean")
    claim = xn.certify_bounds(*_network(_SMALL, context.seed), high=1000)
    gates = range(1 + _SMALL[0], row := 1 + sum(_SMALL[:2]))
    ends = ((1, "<=", 100), (-1, ">=", -100))
    lemmas = [["bound", "intervals", 0, [v, m], [], [v, *end]] for v in gates for m, *end in ends]
    tree = [*lemmas, ["suppose", 0], *_tree(_LEAVES, gates[0], row), ["close"]]
    is_accepted, seconds = run_lean(context, xn.to_lean(claim | {"trees": [tree]}))
    assert is_accepted
    return Measured(seconds, _SECONDS)


def _searched(context):
    """What does not grow with the tree is measured on a loose bound, and counted once."""
    context.path("lean")
    net, box = _network(_LARGE, context.seed)
    proofs = xn.certify_bounds(net, box, high=1000), xn.maximize(net, box).certificate
    leaves = 1 + sum(step[0] == "split" for step in proofs[1]["trees"][0])
    (is_loose, fixed), (is_tight, whole) = (run_lean(context, xn.to_lean(each)) for each in proofs)
    assert is_loose and is_tight
    return Measured(fixed + (whole - fixed) * _LEAVES / leaves, _SECONDS)
