"""The cells of a whole domain with all their faces, and how the outputs bend at each wall."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import Unsupported
from exactnn.cells.cells import Cells
from exactnn.cells.kernel import records as r
from exactnn.cells.maps import AffineMaps
from exactnn.cells.running import collect
from exactnn.cells.sign_vectors import has_sign, sign_mask, vertex_numbers
from exactnn.cells.skeleton import Skeleton, find_skeleton, shared_facets
from exactnn.cells.walk import Walk, check_face_dimension, walk_of_faces
from exactnn.circuit.circuit import LINEAR_GATE, RELU_GATE, Circuit, Stage
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Vector
from exactnn.geometry.homogeneous import Generators, Row, coordinates
from exactnn.geometry.sets import Polyhedron
from exactnn.geometry.topology.cells import Complex, Mask
from exactnn.geometry.topology.lattice import Lists
from exactnn.runtime.jobs import Resources

_WALLS_AT_ONCE = 2**11
_LOCATED_SINGLY = 16
"""After so many faces, and one more for each hundred vertices, all vertices are solved in bulk."""


class Crossing(NamedTuple):
    """What happens on the way from the first side of a wall to the second."""

    row: Row
    """A form in coprime integers that is zero on the wall, and positive on the second side."""
    changes: tuple[Vector, ...]
    """For each output, its form on the second side minus that on the first."""
    bends: tuple[Fraction | None, ...]
    """Each change as a multiple of ``row`` on the domain. None where the output jumps."""


class Subdivision:
    """A domain that is not empty, cut into convex cells that meet face to face.

    A *face* is a cell of ``cells``, and a *region* counts among those of the top dimension, in the
    order of the walk. A *wall* is a facet of two regions.
    """

    def __init__(self, circuit: Circuit, domain: Polyhedron, resources: Resources) -> None:
        self._asked = 0
        self._placed: np.ndarray | None = None
        """With steps, the sign vector of each face. It does not follow from its vertices'."""
        if circuit.is_continuous:
            self.walk = check_face_dimension(Walk(circuit, domain))
            skeleton = find_skeleton(self.walk, resources)
            assert skeleton is not None
            self._skeleton, self.cells = skeleton, skeleton.complex(resources.budget)
            return
        self.walk = walk_of_faces(circuit, domain)
        batches = collect(self.walk, resources, noun="faces")
        if (found := lined_up(self.walk, batches, resources.budget)) is None:
            raise Unsupported(
                "a unit that reads a step changes its sign within a region, so the regions need "
                "not meet face to face: count_faces and adjacency take such networks"
            )
        self._skeleton, self.cells, places = found
        leaves = np.concatenate([batch.sign_bits for batch in batches])
        self._placed = np.zeros((len(self.cells), *leaves.shape[1:]), leaves.dtype)
        self._placed[places] = leaves

    @cached_property
    def in_domain(self) -> Mask:
        """The faces that are neither at infinity nor on an open side of the domain."""
        return self._skeleton.faces_in_domain(self.cells)

    @property
    def regions(self) -> np.ndarray:
        """The face that each region is."""
        return np.arange(*self.cells.firsts[-2:])

    @cached_property
    def _shared(self) -> tuple[np.ndarray, np.ndarray]:
        starts = self.cells.starts[self.cells.firsts[-2] :]
        return shared_facets(Lists(starts - starts[0], self.cells.facets[starts[0] :]))

    @property
    def walls(self) -> np.ndarray:
        """The face that each wall is, in rising order."""
        return self._shared[0]

    @property
    def sides(self) -> np.ndarray:
        """Two rows, with the earlier and the later region at each wall."""
        return self._shared[1]

    def maps(self, budget: Budget) -> AffineMaps:
        """The affine maps of the regions."""
        return AffineMaps(self.walk, self._region_signs, budget)

    @cached_property
    def _region_signs(self) -> np.ndarray:
        if self._placed is not None:
            return self._placed[self.regions]
        return np.concatenate([batch.sign_bits for batch in self._skeleton.batches])

    @cached_property
    def _face_signs(self) -> np.ndarray:
        """Without steps, a gate has a sign on a face just if it has it at one of the vertices."""
        if self._placed is not None:
            return self._placed
        return self.cells.gathered(self._skeleton.sign_bits)

    def signs(self, faces: np.ndarray, columns: Sequence[int] | np.ndarray) -> np.ndarray:
        """[face, gate]: the sign -1, 0 or 1 of these pre-activations inside each face."""
        bits, shifted = self._face_signs[faces], np.add(columns, self.walk.shift)
        positive = has_sign(bits, r.POSITIVE, shifted).astype(np.int8)
        return positive - has_sign(bits, r.NEGATIVE, shifted)

    def boundary_rows(self, facets: np.ndarray) -> list[Row]:
        """For each of these facets on the domain's boundary, a row of it that is zero there."""
        walk = self.walk
        if not len(facets):
            return []
        columns = 1 + walk.dimension + np.arange(len(walk.domain_rows))
        tight = self.signs(facets, columns - walk.shift).argmin(axis=1)
        return [walk.domain.rows[walk.domain_rows[place]] for place in tight.tolist()]

    def crossings(self, walls: np.ndarray, budget: Budget) -> list[Crossing]:
        """For each of these places in ``walls``, the hyperplane and the change of the outputs."""
        maps, found = self.maps(budget), list[Crossing]()
        for first in range(0, len(walls), _WALLS_AT_ONCE):
            budget.report(first / len(walls), "walls")
            sides = self.sides[:, walls[first : first + _WALLS_AT_ONCE]]
            regions, places = np.unique(sides.ravel(), return_inverse=True)
            earlier, later = maps.outputs(regions)[places.reshape(sides.shape)]
            rows = np.array([primitive(row) for row in maps.walls(*sides).tolist()], object)
            arrays = rows, later - earlier, maps.on_domain(rows), maps.on_domain(later - earlier)
            for row, changes, own_row, own_changes in zip(*(array.tolist() for array in arrays)):
                budget.check()
                exact = tuple(tuple(Fraction(x, maps.scale) for x in form) for form in changes)
                bends = tuple(_ratio(form, own_row, maps.scale) for form in own_changes)
                found.append(Crossing(tuple(row), exact, bends))
        return found

    def generators(self, face: int, budget: Budget) -> Generators:
        """The minimal generators of a face's closure."""
        budget.check()
        self._asked += 1
        if self._asked == _LOCATED_SINGLY + self.cells.firsts[1] // 100:
            self._skeleton.locate(range(self.cells.firsts[1]), budget)
        rows = self._skeleton.locate(self.cells.faces_of(face)[-1], budget)
        return Generators([g for g in rows if g[0]], [g for g in rows if not g[0]], self._lines)

    @cached_property
    def _lines(self) -> list[Row]:
        return self._skeleton.batches[0].exact_generators(0).lines

    def interior_point(self, face: int, budget: Budget) -> Vector:
        """The mean of a face's vertices, plus all its rays."""
        points, rays, _ = self.generators(face, budget)
        mean = [sum(axis, Fraction(0)) / len(points) for axis in zip(*map(coordinates, points))]
        return tuple(sum(axis, Fraction(0)) for axis in zip(mean, *map(coordinates, rays)))


def _ratio(form: list[int], row: list[int], scale: int) -> Fraction | None:
    """The multiple of a row that ``form / scale`` is, if it is one."""
    top, bottom = next(pair for pair in zip(form, row) if pair[1])
    is_multiple = all(x * bottom == y * top for x, y in zip(form, row))
    return Fraction(top, bottom * scale) if is_multiple else None


def lined_up(
    walk: Walk, batches: list[Cells], budget: Budget
) -> tuple[Skeleton, Complex, np.ndarray] | None:
    """The complex of the gates that no step feeds, and the cell that each leaf of a walk of faces
    is. None if another gate cuts a leaf."""
    early = Walk(_before_jumps(walk.circuit), walk.domain)
    leaves, mask = np.concatenate([batch.sign_bits for batch in batches]), sign_mask(early)
    if (leaves[:, r.CUT] & ~mask).any():
        return None
    skeleton = find_skeleton(early, Resources(budget))
    assert skeleton is not None
    cells = skeleton.complex(budget)
    ours = leaves[:, :2] & mask
    ours[:, r.POSITIVE, 0] |= 1
    numbers = vertex_numbers(np.concatenate([ours, cells.gathered(skeleton.sign_bits)]))[0]
    return skeleton, cells, np.argsort(numbers[len(ours) :])[numbers[: len(ours)]]


def _before_jumps(circuit: Circuit) -> Circuit:
    """A continuous circuit with the same columns, in which only gates that no step feeds cut."""
    jumps = np.zeros(circuit.starts[-1], bool)
    stages = []
    for start, stage in zip(circuit.starts, circuit.stages):
        fed = (stage.sums.weights.values[:, jumps[stage.sums.sources]] != 0).any(axis=1)
        fed |= fed.any() and stage.gates[0].kind == "choice"
        steps = np.array([gate.kind == "step" for gate in stage.gates])
        jumps[start : start + len(fed)] = fed | steps
        gates = (
            LINEAR_GATE if late else RELU_GATE if step else gate
            for gate, late, step in zip(stage.gates, fed, steps)
        )
        stages.append(Stage(stage.sums, tuple(gates)))
    return replace(circuit, stages=tuple(stages))
