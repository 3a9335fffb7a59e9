"""The double description method: the generators of a cone, kept up as halfspaces cut it.

A polyhedron is the slice w = 1 of a cone in homogeneous coordinates. Adjacency is read off the
sets of tight rows, which is right on degenerate cones too (Fukuda and Prodon, 1996).
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from exactnn.base.budget import check_time
from exactnn.base.errors import LimitError
from exactnn.exact.linear import dot
from exactnn.geometry.homogeneous import (
    Generators,
    Row,
    combined,
    maximal,
    members,
    negated,
    transposed,
    unit,
)

MAX_COORDINATES = 2_000_000
"""The most numbers that the vertices and rays of one polyhedron may hold together."""

_FEW_PAIRS = 400


def check_size(generators: int, dimension: int) -> None:
    if generators * (dimension + 1) > MAX_COORDINATES:
        raise LimitError(
            f"the vertices of this set in {dimension} dimensions are past the limit of "
            f"{MAX_COORDINATES:,} coordinates"
        )


class Cone(NamedTuple):
    """The vectors on which ``count`` rows are nonnegative, by minimal generators."""

    rays: list[Row]
    tight: list[int]
    """For each ray, the bitset of the rows that are zero on it. All rows are zero on the lines."""
    lines: list[Row]
    count: int  # type: ignore[assignment]

    @staticmethod
    def everything(length: int) -> "Cone":
        check_size(length, length - 1)
        return Cone([], [], [unit(index, length) for index in range(length)], 0)

    @staticmethod
    def of_polyhedron(rows: Iterable[Row], dimension: int) -> "Cone":
        """Row 0 of the result is w >= 0, so row k of the polyhedron is bit k + 1."""
        return Cone.everything(dimension + 1).within([unit(0, dimension + 1), *rows])

    @staticmethod
    def of_generators(generators: Generators, rows: Sequence[Row]) -> "Cone":
        """What ``of_polyhedron`` gives, where the generators are known."""
        rays = [*generators.points, *generators.rays]
        tight = [
            (not ray[0]) + sum([2 << k for k, row in enumerate(rows) if not dot(row, ray)])
            for ray in rays
        ]
        return Cone(rays, tight, generators.lines, len(rows) + 1)

    @property
    def generators(self) -> Generators:
        points = [ray for ray in self.rays if ray[0]]
        return Generators(points, [ray for ray in self.rays if not ray[0]], self.lines)

    @property
    def tight_everywhere(self) -> int:
        """The bitset of the rows that are zero all over the cone."""
        common = (1 << self.count) - 1
        for mask in self.tight:
            common &= mask
        return common

    def signs(self, row: Row) -> tuple[bool, bool]:
        """Whether the row is positive somewhere on the cone, and whether negative somewhere."""
        if self.lines and any(dot(row, line) for line in self.lines):
            return True, True
        values = [dot(row, ray) for ray in self.rays]
        return max(values, default=0) > 0, min(values, default=0) < 0

    def facets(self) -> "Iterator[Cone]":
        faces = set(transposed(self.tight).values()) | {0}
        for face in maximal(faces - {(1 << len(self.rays)) - 1}):
            kept = list(members(face))
            yield self._replace(
                rays=[self.rays[k] for k in kept], tight=[self.tight[k] for k in kept]
            )

    def within(self, rows: Iterable[Row]) -> "Cone":
        """The part on which these rows are nonnegative too."""
        cone = self
        for row in rows:
            check_time()
            cone = cone._turn_line(row) or cone._cut_rays(row)
        return cone

    def _turn_line(self, row: Row) -> "Cone | None":
        """A line across the plane becomes a ray, and the rest slide along it to the plane."""
        line = next((line for line in self.lines if dot(row, line)), None)
        if line is None:
            return None
        ray = line if dot(row, line) > 0 else negated(line)
        height, bit = dot(row, ray), 1 << self.count

        def slid(other: Row) -> Row:
            check_time()
            value = dot(row, other)
            return combined(height, other, -value, ray) if value else other

        return Cone(
            [*map(slid, self.rays), ray],
            [*(mask | bit for mask in self.tight), bit - 1],
            [slid(other) for other in self.lines if other is not line],
            self.count + 1,
        )

    def _cut_rays(self, row: Row) -> "Cone":
        bit = 1 << self.count
        values = [dot(row, ray) for ray in self.rays]
        rays = [ray for ray, value in zip(self.rays, values) if value >= 0]
        tight = [mask if v else mask | bit for mask, v in zip(self.tight, values) if v >= 0]
        if len(rays) < len(values):
            above = [index for index, value in enumerate(values) if value > 0]
            below = [index for index, value in enumerate(values) if value < 0]
            for i, j in self._adjacent_pairs(above, below, len(row) - len(self.lines) - 1):
                rays.append(combined(values[i], self.rays[j], -values[j], self.rays[i]))
                tight.append(self.tight[i] & self.tight[j] | bit)
                check_size(len(rays), len(row) - 1)
                check_time()
        return Cone(rays, tight, self.lines, self.count + 1)

    def _adjacent_pairs(
        self, above: list[int], below: list[int], rank: int
    ) -> Iterator[tuple[int, int]]:
        """The pairs that span an edge, where ``rank`` independent rows fix a ray."""
        if len(above) * len(below) <= _FEW_PAIRS:
            yield from self._scan(above, below, rank)
            return
        # A simple ray lies on just ``rank`` rows, and each of its edges leaves one of them.
        tight = self.tight
        edges = {
            tight[i] ^ 1 << row: i
            for i in above
            if tight[i].bit_count() == rank
            for row in members(tight[i])
        }
        simple = [j for j in below if tight[j].bit_count() == rank]
        for j in simple:
            for row in members(tight[j]):
                if (edge := tight[j] ^ 1 << row) in edges:
                    yield edges[edge], j
        yield from self._scan([i for i in above if tight[i].bit_count() > rank], simple, rank)
        yield from self._scan(above, [j for j in below if tight[j].bit_count() > rank], rank)

    def _scan(self, above: list[int], below: list[int], rank: int) -> Iterator[tuple[int, int]]:
        tight = self.tight
        for i in above:
            check_time()
            for j in below:
                common = tight[i] & tight[j]
                if common.bit_count() >= rank - 1 and (
                    rank in (tight[i].bit_count(), tight[j].bit_count())
                    or sum([mask & common == common for mask in tight]) == 2
                ):
                    yield i, j
