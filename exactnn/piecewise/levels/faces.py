"""The number of faces of each dimension into which a network cuts a domain."""

from concurrent.futures import Executor
from typing import Any

import numpy as np

from exactnn.geometry.box import read_domain
from exactnn.network.lowering import lower
from exactnn.network.network import Network
from exactnn.piecewise.engine import records as r
from exactnn.piecewise.engine.cells import Cells
from exactnn.piecewise.engine.running import WalkJob
from exactnn.piecewise.engine.walk import Walk
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress


def count_faces(
    network: Network,
    domain: Any = None,
    *,
    timeout: float | None = None,
    progress: Progress = False,
    workers: int | None = None,
    executor: Executor | None = None,
) -> tuple[int, ...]:
    """The numbers of vertices, edges, and so on up to the dimension of the domain.

    A face is a largest set on which each unit's sum keeps its sign (negative, zero or positive)
    and each inequality of the domain stays tight or stays slack. The faces partition the domain.

    >>> count_faces(Network.from_expression("abs(x) + abs(y)"))
    (1, 4, 4)
    """
    circuit = lower(network)
    walk = Walk(circuit, read_domain(domain, network.input_names), faces=True)
    with resources_for("faces", timeout, progress, workers, executor) as resources:
        return faces_by_dimension(walk, resources)


def faces_by_dimension(walk: Walk, resources: Resources) -> tuple[int, ...]:
    job = _Tally(walk)
    job.run(resources)
    return tuple(job.by_codimension[::-1].tolist())


class _Tally(WalkJob):
    def __init__(self, walk: Walk) -> None:
        super().__init__(walk, r.KEEP_SIGNS, "faces")
        self.by_codimension = np.zeros(walk.domain.dimension + 1, np.int64)

    def take(self, cells: Cells) -> bool:
        """Each cut that a face lies on took one dimension from it."""
        negative, positive, cuts = cells.signs.view(np.uint64).swapaxes(0, 1)
        lost = np.bitwise_count(cuts & ~(negative | positive)).sum(axis=1, dtype=np.int64)
        self.by_codimension += np.bincount(lost, minlength=len(self.by_codimension))
        return False
