"""All local maxima and minima.

A point inside a face can be a local maximum only if the function is constant on that face. So every
local maximum is a union of flat faces: a connected group of them, from none of which it rises.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from exactnn.base.like import OutputLike
from exactnn.base.numerals import counted, format_point, format_readable
from exactnn.base.public import public
from exactnn.base.result import Result
from exactnn.cells.faces import Faces
from exactnn.cells.heights import Heights
from exactnn.cells.skeleton import find_skeleton
from exactnn.cells.walk import Walk
from exactnn.circuit.circuit import Circuit
from exactnn.circuit.lowering import lower
from exactnn.exact.linear import cleared, dot, primitive
from exactnn.exact.rationals import Vector
from exactnn.geometry.descriptions import conditions
from exactnn.geometry.homogeneous import Generators
from exactnn.geometry.hulls import hull_rows
from exactnn.geometry.sets import DomainLike, PolyhedralSet, Polyhedron, read_domain
from exactnn.geometry.topology.cells import component_labels
from exactnn.network.network import Network
from exactnn.piecewise.shape.claims import one_output
from exactnn.runtime.jobs import Resources, resources_for
from exactnn.runtime.progress import Progress

_SHOWN = 12

_ValueAndPieces = tuple[Fraction, list[Polyhedron]]


@dataclass(frozen=True, repr=False)
class Extremum(Result):
    """A connected set on which the output is constant, and around which it is lower, or higher.

    Attributes
    ----------
    value : Fraction
        The output on the set.
    point : tuple of Fraction
        One point of the set.
    where : PolyhedralSet
        The whole set.

    Examples
    --------
    >>> import exactnn as xn
    >>> (ring,) = xn.local_extrema(xn.Network.from_expression("abs(abs(x) + abs(y) - 1)")).minima
    >>> ring.value, ring.is_plateau, ring.where.betti
    (Fraction(0, 1), True, (1, 1))
    """

    value: Fraction
    point: Vector
    where: PolyhedralSet

    _JSON = ("value", "point", "dimension", "where")

    @property
    def dimension(self) -> int:
        """The dimension of the set."""
        return self.where.dimension

    @property
    def is_plateau(self) -> bool:
        """Whether the set is more than one point."""
        return self.where.dimension > 0

    def __str__(self) -> str:
        place = f"on a plateau of dimension {self.where.dimension} through"
        value = format_readable(self.value)
        return f"{value} {place if self.is_plateau else 'at'} {format_point(self.point)}"


@dataclass(frozen=True, repr=False)
class LocalExtrema(Result):
    """All local maxima and minima of an output.

    Attributes
    ----------
    maxima : tuple of Extremum
        From the highest down.
    minima : tuple of Extremum
        From the lowest up.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.local_extrema(xn.Network.from_expression("abs(x)"), [(-1, 2)])
    2 local maxima
      2 at (2)
      1 at (-1)
    1 local minimum
      0 at (0)
    """

    maxima: tuple[Extremum, ...]
    minima: tuple[Extremum, ...]

    _JSON = ("maxima", "minima")

    def describe(self) -> str:
        """Every extremum, with the inequalities of each plateau."""
        return "\n".join(self._lines(in_full=True))

    def __str__(self) -> str:
        return "\n".join(self._lines(in_full=False))

    def _lines(self, in_full: bool) -> Iterator[str]:
        for stem, found in (("maxim", self.maxima), ("minim", self.minima)):
            yield counted(len(found), f"local {stem}um", f"local {stem}a")
            for extremum in found if in_full else found[:_SHOWN]:
                yield f"  {extremum}"
                for piece in extremum.where.pieces if in_full and extremum.is_plateau else ():
                    rows = conditions(piece.simplified.inequalities, extremum.where.names)
                    yield f"    {', '.join(rows) or 'every point'}"
            if not in_full and len(found) > _SHOWN:
                yield f"  and {len(found) - _SHOWN:,} more"


@public
def local_extrema(
    network: Network,
    domain: DomainLike = None,
    *,
    output: OutputLike = None,
    timeout: float | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> LocalExtrema:
    """Find every local maximum and minimum of one output within a domain.

    A local maximum is a connected part of a level set, near whose closure the output is no higher.
    So a plateau or a ridge is one maximum, however many regions it spans. A flat part that rises on
    one side and falls on another is neither a maximum nor a minimum, and a constant is both. A
    closed boundary of the domain can hold extrema. A value that is only approached is none.

    Parameters
    ----------
    network, domain, output, timeout, workers, executor, progress

    Returns
    -------
    LocalExtrema
        Its ``maxima`` and ``minima``, each with a ``value``, a ``point`` and the set ``where``.

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.local_extrema(xn.Network.from_expression("relu(1 - abs(x) - abs(y))")).maxima
    (1 at (0, 0),)
    """
    circuit = lower(one_output(network, output, "finding extrema"))
    domain = read_domain(domain, network.input_names)
    if domain.is_empty:
        return LocalExtrema((), ())

    def listed(maxima: list[_ValueAndPieces], sign: int) -> tuple[Extremum, ...]:
        found = []
        for value, pieces in maxima:
            where = PolyhedralSet.of_pieces(pieces, circuit.input_count, False, domain.names)
            found.append(Extremum(value, where.point or (), where))
        return tuple(sorted(found, key=lambda each: (-sign * each.value, each.point)))

    with (
        resources_for("extrema", timeout, progress, workers, executor) as resources,
        resources.budget.enforced(),
    ):
        kind = _ContinuousExtrema if circuit.is_continuous else _SteppedExtrema
        finder = kind(circuit, domain, resources)
        return LocalExtrema(listed(finder.maxima(1), 1), listed(finder.maxima(-1), -1))


class _ContinuousExtrema:
    """Without steps, the order of the values at the two ends of each edge decides everything."""

    def __init__(self, circuit: Circuit, domain: Polyhedron, resources: Resources) -> None:
        self._walk, self._budget = Walk(circuit, domain, objective="ties"), resources.budget
        skeleton = find_skeleton(self._walk, resources)
        assert skeleton is not None
        self._skeleton, self._cells = skeleton, skeleton.complex(self._budget)
        self._heights = Heights(skeleton, self._cells, self._budget)
        self._tops = self._highest_ranks()
        flat, batch = self._tops[1] + self._tops[-1] == 0, skeleton.batches[0]
        # The cells share their lines, and by continuity also the slope along each.
        self._lines = batch.exact_generators(0).lines
        flat &= not any(dot(batch.output(0), line) for line in self._lines)
        self._labels = self._cells.components(flat & skeleton.faces_in_domain(self._cells))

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

    def maxima(self, sign: int) -> list[_ValueAndPieces]:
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


class _SteppedExtrema:
    """With steps, each face's value is compared with the limits from the faces around it."""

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
            for flat, closure_part in (entry for entry in nearby if entry[0] in self._values):
                value = self._values[flat]
                pairs += [(face, flat)] * (self._values.get(face) == value)
                for sign, rising in self._rising.items():
                    if flat not in rising and any(
                        self._passes(other, part, closure_part, value, sign)
                        for other, part in nearby
                    ):
                        rising.add(flat)
        self._labels = component_labels(np.array(pairs, np.int64).reshape(-1, 2).T, len(faces))

    def _range(self, face: int) -> tuple[Fraction | None, ...]:
        row, scale = cleared(self._faces.form(face))
        ends = self._faces.polyhedron(face).extent(tuple(row))
        return tuple(None if end is None else end / scale for end in ends)

    def _passes(
        self, face: int, part: Polyhedron, closure_part: Polyhedron, value: Fraction, sign: int
    ) -> bool:
        """Whether a face passes a value right beside a point that is in both of these parts."""
        end = self._ranges[face][sign > 0]
        if end is not None and sign * (end - value) <= 0:
            return False
        if face in self._values and part is closure_part:
            return True
        bias, *weights = self._faces.form(face)
        row = primitive([sign * entry for entry in (bias - value, *weights)])
        return not (part if part is closure_part else part & closure_part).cut([row]).is_empty

    def maxima(self, sign: int) -> list[_ValueAndPieces]:
        """The local maxima of the function times a sign."""
        not_maximal, groups = {self._labels[face] for face in self._rising[sign]}, defaultdict(list)
        for face, value in self._values.items():
            if self._labels[face] not in not_maximal:
                groups[self._labels[face], value].append(self._faces.polyhedron(face))
        return [(value, pieces) for (_, value), pieces in groups.items()]
