"""The flat parts of a function, and whether it rises from them.

A point inside a face can be a local maximum only if the function is constant on that face. So every
local maximum is a union of flat faces: a connected group of them, from none of which it rises.
"""

from collections import defaultdict
from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.cells.adjacency import connected_labels
from exactnn.cells.contacts import Faces
from exactnn.cells.kernel import records as r
from exactnn.cells.skeleton import has_sign, survey
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import Circuit
from exactnn.exact.linear import cleared, dot, primitive
from exactnn.geometry.descriptions import hull_rows
from exactnn.geometry.homogeneous import Generators
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.piecewise.shape.heights import Heights
from exactnn.runtime.jobs import Resources

Peak = tuple[Fraction, list[Polyhedron]]


class Landscape:
    """A function without steps, by the order of its values along the edges of its cells."""

    def __init__(self, circuit: Circuit, domain: Polyhedron, resources: Resources) -> None:
        self._walk, self._budget = Walk(circuit, domain), resources.budget
        skeleton = survey(self._walk, resources, generators=True)
        assert skeleton is not None
        self._skeleton, self._cells = skeleton, skeleton.complex(self._budget)
        self._heights = Heights(skeleton, self._cells, self._budget)
        self._tops = self._highest_ranks()
        flat, batch = self._tops[1] + self._tops[-1] == 0, skeleton.batches[0]
        # The cells share their lines, and by continuity also the slope along each.
        self._lines = batch.exact_generators(0).lines
        flat &= not any(dot(batch.output(0), line) for line in self._lines)
        self._labels = self._cells.components(flat & self._inside())

    def _inside(self) -> Any:
        """The faces that are neither at infinity nor on an open side of the domain."""
        columns = [0, *(column for column, signs in self._walk.banned.items() if "0" in signs)]
        return self._cells.star(has_sign(self._skeleton.signs, r.POSITIVE, columns)).all(axis=1)

    def _highest_ranks(self) -> dict[int, np.ndarray]:
        """For each sign and each face, the largest rank times that sign. A rising ray beats all.

        On a face the function is linear, so from any vertex but a highest one it rises along an
        edge. Hence these compare between a face and its facets as the suprema do.
        """
        ranks, is_point = self._heights.ranks(), self._cells.is_point
        tops, end = {}, 2 + abs(ranks).max()
        for sign in (1, -1):
            at_vertices = np.where(is_point, sign * ranks, np.where(sign * ranks > 0, end, -end))
            tops[sign] = self._cells.gathered(at_vertices + end, np.maximum) - end
        return tops

    def peaks(self, sign: int) -> list[Peak]:
        """The local maxima of the function times a sign."""
        cells, labels, tops = self._cells, self._labels, self._tops[sign]
        rises = cells.facets[tops[cells.owners] > tops[cells.facets]]
        largest = (labels >= 0) & ~np.isin(labels, labels[rises])
        largest[cells.facets[labels[cells.owners] >= 0]] = False
        corners = {face: cells.faces_of(face)[-1] for face in np.flatnonzero(largest).tolist()}
        self._skeleton.locate(sorted(set().union(*corners.values())), self._budget)  # In bulk.
        points, pieces = {}, defaultdict(list)
        for face, own in corners.items():
            points[labels[face]] = next(corner for corner in own if cells.is_point[corner])
            pieces[labels[face]].append(self._hull(own))
        return list(zip(self._heights.exact(list(points.values())), pieces.values()))

    def _hull(self, corners: list[int]) -> Polyhedron:
        self._budget.check()
        rows, domain = self._skeleton.locate(corners, self._budget), self._walk.domain
        hull = Generators([g for g in rows if g[0]], [g for g in rows if not g[0]], self._lines)
        face = Polyhedron.of_rows(hull_rows(hull), domain.ambient_dimension, 0, hull)
        return face & domain if domain.strict else face


class SteppedLandscape:
    """A function with steps, by its form on each face and the limits of those around it."""

    def __init__(self, circuit: Circuit, domain: Polyhedron, resources: Resources) -> None:
        self._faces = faces = Faces(circuit, domain, resources)
        self._ranges = ranges = [self._range(face) for face in range(len(faces))]
        self._values = {
            face: low for face, (low, high) in enumerate(ranges) if low is not None and low == high
        }
        self._rising: dict[int, set[int]] = {1: set(), -1: set()}
        pairs = []
        for face in range(len(faces)):
            nearby = [(face, faces.polyhedron(face)), *faces.around(face)]
            for flat, rim in (entry for entry in nearby if entry[0] in self._values):
                value = self._values[flat]
                pairs += [(face, flat)] * (self._values.get(face) == value)
                for sign, rising in self._rising.items():
                    if flat not in rising and any(
                        self._passes(other, part, rim, value, sign) for other, part in nearby
                    ):
                        rising.add(flat)
        self._labels = connected_labels(len(faces), np.array(pairs, np.int64).reshape(-1, 2).T)

    def _range(self, face: int) -> tuple[Fraction | None, ...]:
        row, scale = cleared(self._faces.form(face))
        ends = self._faces.polyhedron(face).extent(tuple(row))
        return tuple(None if end is None else end / scale for end in ends)

    def _passes(
        self, face: int, part: Polyhedron, rim: Polyhedron, value: Fraction, sign: int
    ) -> bool:
        """Whether a face passes a value right beside a point of its ``part`` that is in ``rim``."""
        end = self._ranges[face][sign > 0]
        if end is not None and sign * (end - value) <= 0:
            return False
        if face in self._values and part is rim:
            return True
        bias, *weights = self._faces.form(face)
        row = primitive([sign * entry for entry in (bias - value, *weights)])
        return not (part if part is rim else part & rim).cut([row]).is_empty

    def peaks(self, sign: int) -> list[Peak]:
        """The local maxima of the function times a sign."""
        spoilt, groups = {self._labels[face] for face in self._rising[sign]}, defaultdict(list)
        for face, value in self._values.items():
            if self._labels[face] not in spoilt:
                groups[self._labels[face], value].append(self._faces.polyhedron(face))
        return [(value, pieces) for (_, value), pieces in groups.items()]
