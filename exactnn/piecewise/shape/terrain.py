"""The flat parts of a function, and whether it rises from them.

A point inside a face can be a local maximum only if the function is constant on that face. So every
local maximum is a union of flat faces: a connected group of them, from none of which it rises.
"""

from collections import defaultdict
from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.exact.linear import cleared, dot, primitive
from exactnn.geometry.descriptions import hull_rows
from exactnn.geometry.homogeneous import Generators, Row
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.network.circuit import Circuit
from exactnn.piecewise.engine import records as r
from exactnn.piecewise.engine.sign_vectors import sign_mask, vertex_numbers
from exactnn.piecewise.engine.walk import Walk
from exactnn.piecewise.levels.skeleton import has_sign, survey
from exactnn.piecewise.linear.adjacency import connected_labels
from exactnn.piecewise.linear.contacts import Faces
from exactnn.piecewise.linear.maps import Maps
from exactnn.runtime.jobs import Resources

Peak = tuple[Fraction, list[Polyhedron]]


class Landscape:
    """A function without steps, by its exact values at the vertices of its cells."""

    def __init__(self, circuit: Circuit, domain: Polyhedron, resources: Resources) -> None:
        self._walk, self._budget = Walk(circuit, domain), resources.budget
        skeleton, maps = survey(self._walk, None, resources), Maps(self._walk, self._budget)
        assert skeleton is not None
        self._skeleton, self._cells = skeleton, skeleton.complex(self._budget)
        batch, leaf = skeleton.leaves()[0]
        self._lines = batch.exact_generators(leaf).lines
        self._vertices = self._located()
        forms = maps.outputs(skeleton.signs)[:, 0].tolist()
        self._rises = [dot(form, vertex) for form, vertex in zip(forms, self._vertices)]
        """The value at a point is this over its w and the scale. At a ray only the sign counts."""
        self._scale = maps.scale
        self._heights = self._ranked()
        flat = self._heights[1] + self._heights[-1] == 0
        # The cells share their lines, and by continuity also the slope along each.
        flat &= not any(dot(primitive(batch.output(leaf)), line) for line in self._lines)
        self._labels = self._cells.components(flat & self._inside())

    def _inside(self) -> Any:
        """The faces that are neither at infinity nor on an open side of the domain."""
        columns = [0, *(column for column, signs in self._walk.banned.items() if "0" in signs)]
        return self._cells.star(has_sign(self._skeleton.signs, r.POSITIVE, columns)).all(axis=1)

    def _located(self) -> list[Row]:
        """Every vertex. Points are solved in bulk, but rays and what lies beside lines by cell."""
        skeleton, mask = self._skeleton, sign_mask(self._walk)
        easy = np.flatnonzero(self._cells.is_point).tolist() if not self._lines else []
        found = dict(zip(easy, skeleton.locate(easy, self._budget)))
        for batch in (batch for batch, leaf in skeleton.leaves() if not leaf):
            if len(found) == len(skeleton.signs):
                break
            rows = np.flatnonzero(batch.generators.lines == 0)
            signs = np.concatenate([skeleton.signs, batch.generators.signs[rows] & mask])
            numbers, count = vertex_numbers(signs)[0], len(skeleton.signs)
            vertices = np.argsort(numbers[:count])[numbers[count:]]
            leaves = np.searchsorted(batch.generators.ends, rows, side="right")
            for vertex, leaf, row in zip(vertices.tolist(), leaves.tolist(), rows.tolist()):
                if vertex not in found:
                    self._budget.check()
                    found[vertex] = batch.exact_generator(leaf, row)
        return [found[vertex] for vertex in range(len(skeleton.signs))]

    def _ranked(self) -> dict[int, np.ndarray]:
        """For each sign and each face, the rank of the supremum of the function times that sign."""
        is_point = self._cells.is_point
        # Two quotients that differ do so by at least 1/(w w'), so these whole numbers differ too.
        bits = 2 * max(vertex[0] for vertex in self._vertices).bit_length()
        keys = [(n << bits) // w if w else 0 for n, (w, *_) in zip(self._rises, self._vertices)]
        ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
        at_points = np.array([ranks[key] for key in keys])
        rates = np.array([(rise > 0) - (rise < 0) for rise in self._rises])
        heights, end = {}, len(ranks)
        for sign in (1, -1):
            at_vertices = np.where(
                is_point, sign * at_points, np.where(sign * rates > 0, end, -end)
            )
            heights[sign] = self._cells.gathered(at_vertices + end, np.maximum) - end
        return heights

    def peaks(self, sign: int) -> list[Peak]:
        """The local maxima of the function times a sign."""
        cells, labels, heights = self._cells, self._labels, self._heights[sign]
        rises = cells.facets[heights[cells.owners] > heights[cells.facets]]
        largest = (labels >= 0) & ~np.isin(labels, labels[rises])
        largest[cells.facets[labels[cells.owners] >= 0]] = False
        found: dict[int, Peak] = {}
        for face in np.flatnonzero(largest).tolist():
            self._budget.check()
            corners = cells.faces_of(face)[-1]
            point = next(corner for corner in corners if cells.is_point[corner])
            value = Fraction(self._rises[point], self._scale * self._vertices[point][0])
            found.setdefault(labels[face], (value, []))[1].append(self._hull(corners))
        return list(found.values())

    def _hull(self, corners: list[int]) -> Polyhedron:
        rows, domain = [self._vertices[corner] for corner in corners], self._walk.domain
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
