import math
from itertools import pairwise

import pytest

import exactnn as xn
from benchmarks import workloads
from exactnn.base.budget import Budget
from exactnn.cells.kernel import records as r
from exactnn.cells.walk import Walk
from exactnn.cells.walker import Walker, WalkTask
from exactnn.circuit.lowering import lower


@pytest.mark.parametrize("faces", [False, True])
def test_progress_rises_through_a_walk_and_division_keeps_the_share(faces):
    network = xn.Network.from_layers(workloads.floats((2, 8, 1)))
    walker = Walker(
        Walk(lower(network), xn.Box([(-1, 1)] * 2), faces=faces), WalkTask(), r.KEEP_SIGNS
    )
    tasks = [batch.task for batch in walker.batches(Budget(), limit=1)]
    left = [task.share(4, faces) for task in tasks]
    assert all(later <= earlier + 1e-12 for earlier, later in pairwise(left))
    assert left[0] == 1
    assert 0.1 < left[2 * len(left) // 3] < 0.8
    assert left[-1] < 0.2
    for task, share in zip(tasks, left):
        assert math.isclose(sum(part.share(4, faces) for part in task.divided()), share)
