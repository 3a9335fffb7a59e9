from fractions import Fraction

import numpy as np
from hypothesis import given

import exactnn as xn
from benchmarks import workloads
from exactnn.base.budget import Budget
from exactnn.cells.cells import Cells
from exactnn.cells.kernel import records as r
from exactnn.cells.maximum import without_repeated_constants
from exactnn.cells.walk import walk_of_pieces
from exactnn.cells.walker import Walker, WalkTask
from exactnn.circuit.lowering import lower
from tests.piecewise import brute_force as brute


def one_batch(net, domain):
    walk = walk_of_pieces(lower(net), domain)
    return Cells(walk, next(Walker(walk, WalkTask(), r.KEEP_SIGNS).batches(Budget())))


def test_one_leaf_stands_for_all_of_a_plateau(compiled):
    first, (weights, bias), _ = workloads.floats((2, 16, 1, 1))
    net = xn.Network.from_layers([first, (weights, bias), ([[-1]], ["1/3"])])
    cells = one_batch(net, xn.Box([(-9, 9)] * 2))
    every = np.arange(len(cells))
    level = {k for k in every if cells.output(k) == (Fraction(1, 3), 0, 0)}
    dropped = set(every) - set(without_repeated_constants(cells, every))
    assert len(level) > 5
    assert dropped < level and len(dropped) == len(level) - 1


@given(brute.cases())
def test_a_dropped_leaf_has_the_constant_of_one_that_is_kept(case):
    layers, kinds, domain = case
    if domain.is_empty:
        return
    cells = one_batch(brute.network(layers, kinds), domain)
    kept = without_repeated_constants(cells, np.arange(len(cells))).tolist()
    forms = set(map(cells.output, kept))
    for form in map(cells.output, set(range(len(cells))) - set(kept)):
        assert form in forms and not any(form[1:])
