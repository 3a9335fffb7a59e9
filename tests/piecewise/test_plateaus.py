from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given

import exactnn as xn
from benchmarks import workloads
from exactnn.cells import plateaus
from tests.piecewise import brute_force as brute
from tests.piecewise.test_against_brute_force import check_maximum


def test_one_leaf_stands_for_all_of_a_plateau(compiled, monkeypatch):
    monkeypatch.setattr("exactnn.runtime.jobs.THREAD_SLICE", 60)
    first, (weights, bias), _ = workloads.floats((2, 16, 1, 1))
    net = xn.Network.from_layers([first, (weights, bias), ([[-1]], ["1/3"])])
    (cells,) = xn.regions(net, [(-9, 9)] * 2, workers=1)._batches[:1]
    every = np.arange(len(cells))
    level = {k for k in every if cells.output(k) == (Fraction(1, 3), 0, 0)}
    dropped = set(every) - set(plateaus.without_repeated_constants(cells, every))
    assert len(level) > 5
    assert dropped < level and len(dropped) == len(level) - 1


@given(brute.cases())
def test_no_maximum_is_lost(case):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plateaus, "_FEW_LEAVES", 0)
        check_maximum(*case)
