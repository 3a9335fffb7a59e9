"""The faces of a network with steps, and which lie on the boundary of which.

Behind a step, the cuts on the two sides of a jump do not line up. So these faces need not meet face
to face, and what they share is found from their inequalities.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from exactnn.cells.faces import codimensions, walk_of_faces
from exactnn.cells.kernel import records as r
from exactnn.cells.running import collect
from exactnn.cells.sign_vectors import unpacked
from exactnn.circuit.circuit import Circuit
from exactnn.exact.rationals import Vector
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.runtime.jobs import Resources

_SIGNS = (b"\0", b"\1", b"\2")
"""Zero, negative and positive."""


class Faces:
    """Relatively open polyhedra that partition a domain, which is not empty.

    Those of the domain's own dimension are the interiors of the activation regions, in their order.
    """

    def __init__(self, circuit: Circuit, domain: Polyhedron, resources: Resources) -> None:
        walk, self._budget = walk_of_faces(circuit, domain), resources.budget
        batches = collect(walk, resources, generators=True, noun="faces")
        self._leaves = [(cells, index) for cells in batches for index in range(len(cells))]
        signs = np.concatenate([cells.signs for cells in batches])
        self.codimensions = codimensions(signs)
        # A sum that no step feeds is continuous, so a sign that it has on a face it has nearby too.
        early = _first_column_behind_a_step(circuit) + walk.shift
        self._signs = _SignIndex([_sign_bytes(cells.signs)[:, :early] for cells in batches])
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
            for other in self._signs.filling(face)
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

    def filling(self, place: int) -> list[int]:
        """Fills one zero after another, and drops each beginning that no row has."""
        first, *stretches = self._rows[place].split(b"\0")
        starts = [first]
        for stretch in stretches:
            longer = (start + sign + stretch for start in starts for sign in _SIGNS)
            starts = list(filter(self._begins_a_row, longer))
        return sorted(other for row in starts for other in self._places[row])

    def _begins_a_row(self, start: bytes) -> bool:
        place = bisect_left(self._sorted, start)
        return place < len(self._sorted) and self._sorted[place].startswith(start)


def _sign_bytes(signs: np.ndarray) -> np.ndarray:
    return unpacked(signs[:, r.NEGATIVE]) + np.uint8(2) * unpacked(signs[:, r.POSITIVE])


def _first_column_behind_a_step(circuit: Circuit) -> int:
    for stage, end in zip(circuit.stages, circuit.starts[1:]):
        if any(gate.kind == "step" for gate, _ in stage.kinds):
            return end
    return circuit.starts[-1]
