"""Walks of all the faces into which a network cuts a domain, and their numbers by dimension."""

from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Any

import numpy as np

from exactnn.base.errors import LimitError
from exactnn.cells.cells import Cells
from exactnn.cells.kernel import records as r
from exactnn.cells.running import WalkJob
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.lowering import lower
from exactnn.geometry.box import read_domain
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.network import Network
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress

MAX_FACE_DIMENSION = 16
"""A box of d dimensions alone has 3^d faces. Lines along which nothing changes do not count."""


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
    walk = walk_of_faces(lower(network), read_domain(domain, network.input_names))
    with resources_for("faces", timeout, progress, workers, executor) as resources:
        return faces_by_dimension(walk, resources)


def walk_of_faces(
    circuit: Circuit, domain: Polyhedron, banned: Mapping[int, str] | None = None
) -> Walk:
    """For work that cannot end before the last face."""
    walk = Walk(circuit, domain, faces=True, banned=banned)
    if walk.dimension > MAX_FACE_DIMENSION and not walk.is_empty:
        raise LimitError(
            f"this takes every face of every region, and {walk.dimension:,} dimensions are past "
            f"the limit of {MAX_FACE_DIMENSION} for that: fix some inputs, or take a slice"
        )
    return walk


def walk_of_pieces(circuit: Circuit, domain: Polyhedron) -> Walk:
    """Its leaves cover the domain, and on all of each the circuit has one affine map."""
    return Walk(circuit, domain) if circuit.is_continuous else walk_of_faces(circuit, domain)


def codimensions(signs: np.ndarray) -> np.ndarray:
    """Of the leaves of a walk of faces. Each cut that one lies on took a dimension from it."""
    negative, positive, cuts = signs.view(np.uint64).swapaxes(0, 1)
    return np.bitwise_count(cuts & ~(negative | positive)).sum(axis=1, dtype=np.int64)


def faces_by_dimension(walk: Walk, resources: Resources) -> tuple[int, ...]:
    job = _Tally(walk)
    job.run(resources)
    return tuple(job.by_codimension[::-1].tolist())


class _Tally(WalkJob):
    def __init__(self, walk: Walk) -> None:
        super().__init__(walk, r.KEEP_SIGNS, "faces")
        self.by_codimension = np.zeros(walk.domain.dimension + 1, np.int64)

    def take(self, cells: Cells) -> bool:
        self.by_codimension += np.bincount(
            codimensions(cells.signs), minlength=len(self.by_codimension)
        )
        return False
