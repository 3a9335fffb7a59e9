"""The faces of all dimensions: how many there are, and which lie on the boundary of which.

After a step gate, the cuts on the two sides of its jump do not line up. So faces need not meet face
to face, and what they share is found from their inequalities.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from exactnn.cells.cells import Cells
from exactnn.cells.kernel import records as r
from exactnn.cells.running import WalkJob, collect
from exactnn.cells.sign_vectors import sign_mask, unpacked
from exactnn.cells.walk import Walk, walk_of_faces
from exactnn.circuit.circuit import Circuit
from exactnn.exact.rationals import Vector
from exactnn.geometry.sets import Polyhedron
from exactnn.runtime.jobs import Resources

_SIGNS = (b"\0", b"\1", b"\2")
"""Zero, negative and positive."""


def count_by_dimension(walk: Walk, resources: Resources) -> tuple[int, ...]:
    """The numbers of leaves of a walk of faces, from dimension 0 up."""
    job = _FaceCount(walk)
    job.run(resources)
    return tuple(job.by_codimension[::-1].tolist())


class _FaceCount(WalkJob):
    def __init__(self, walk: Walk) -> None:
        super().__init__(walk, "signs", "faces")
        self.by_codimension = np.zeros(walk.domain.dimension + 1, np.int64)

    def take(self, cells: Cells) -> bool:
        size = len(self.by_codimension)
        self.by_codimension += np.bincount(_codimensions(cells.sign_bits), minlength=size)
        return False


def _codimensions(signs: np.ndarray) -> np.ndarray:
    """A face loses one dimension for each cut that it lies on."""
    negative, positive, cuts = signs.view(np.uint64).swapaxes(0, 1)
    return np.bitwise_count(cuts & ~(negative | positive)).sum(axis=1, dtype=np.int64)


class Faces:
    """Relatively open polyhedra that partition a domain, which is not empty.

    Those of the domain's own dimension are the interiors of the activation regions, in their order.
    """

    def __init__(self, circuit: Circuit, domain: Polyhedron, resources: Resources) -> None:
        walk, self._budget = walk_of_faces(circuit, domain), resources.budget
        batches = collect(walk, resources, generators=True, noun="faces")
        self._leaves = [(cells, index) for cells in batches for index in range(len(cells))]
        signs = np.concatenate([cells.sign_bits for cells in batches])
        self.codimensions = _codimensions(signs)
        # Before the first step, pre-activations are continuous, so a nonzero sign holds nearby too.
        early = _first_column_behind_a_step(circuit) + walk.shift
        self._signs = _SignIndex([_sign_bytes(cells)[:, :early] for cells in batches])
        self._line_up = not unpacked(np.bitwise_or.reduce(signs[:, r.CUT]))[early:].any()
        self.polyhedron, self.form = cache(self._polyhedron), cache(self._form)

    def __len__(self) -> int:
        return len(self._leaves)

    def _polyhedron(self, face: int) -> Polyhedron:
        cells, index = self._leaves[face]
        return cells.polyhedron(index)

    def _form(self, face: int, output: int = 0) -> Vector:
        self._budget.check()
        cells, index = self._leaves[face]
        return cells.output(index, output)

    def around(self, face: int, codimension: int | None = None) -> Iterator[tuple[int, Polyhedron]]:
        """Each other face whose closure meets this one, with the part of this one that it holds."""
        self._budget.check()
        self._budget.report(face / len(self), "neighbours")
        others = [
            other
            for other in self._signs.matching(face)
            if other != face and codimension in (None, self.codimensions[other])
        ]
        own = self.polyhedron(face)
        for other in others:
            self._budget.check()
            part = own if self._line_up else own.cut(self.polyhedron(other).rows)
            if self._line_up or not part.is_empty:
                yield other, part


class _SignIndex:
    """Rows of bytes, searched for those that agree with one of them wherever it is not zero."""

    def __init__(self, blocks: list[np.ndarray]) -> None:
        used = np.any([block.any(axis=0) for block in blocks], axis=0)
        self._rows = [row.tobytes() for block in blocks for row in block.compress(used, axis=1)]
        self._places = defaultdict(list)
        for place, row in enumerate(self._rows):
            self._places[row].append(place)
        self._sorted = sorted(self._places)

    def matching(self, place: int) -> list[int]:
        """Fills in one zero after another, and drops each prefix that no row has."""
        first, *runs = self._rows[place].split(b"\0")
        starts = [first]
        for run in runs:
            longer = (start + sign + run for start in starts for sign in _SIGNS)
            starts = list(filter(self._begins_a_row, longer))
        return sorted(other for row in starts for other in self._places[row])

    def _begins_a_row(self, start: bytes) -> bool:
        place = bisect_left(self._sorted, start)
        return place < len(self._sorted) and self._sorted[place].startswith(start)


def _sign_bytes(cells: Cells) -> np.ndarray:
    signs = cells.sign_bits & sign_mask(cells.walk)
    return unpacked(signs[:, r.NEGATIVE]) + np.uint8(2) * unpacked(signs[:, r.POSITIVE])


def _first_column_behind_a_step(circuit: Circuit) -> int:
    for stage, end in zip(circuit.stages, circuit.starts[1:]):
        if any(gate.kind == "step" for gate, _ in stage.kinds):
            return end
    return circuit.starts[-1]
