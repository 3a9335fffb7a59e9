"""The double description method: the generators of a cone, kept up as halfspaces cut it.

A polyhedron is the slice w = 1 of a cone in homogeneous coordinates. Adjacency is read off the
sets of tight rows, which is right on degenerate cones too (Fukuda and Prodon, 1996).
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import takewhile
from time import perf_counter
from typing import NamedTuple

from exactnn.base.budget import check_time
from exactnn.base.errors import LimitError
from exactnn.exact.linear import dot, primitive
from exactnn.exact.rationals import Vector
from exactnn.geometry.cone_kernel import cut_in_bulk, cut_rows
from exactnn.geometry.homogeneous import (
    Generators,
    Row,
    combined,
    mapped_rows,
    maximal,
    members,
    negated,
    transposed,
    unit,
)

MAX_COORDINATES = 2_000_000
"""The most numbers that the vertices and rays of one polyhedron may hold together."""

_FEW_PAIRS = 400
_FEW_PRODUCTS = 400
"""With no more rays times rows to come, the kernel's arrays would cost more than they save."""


def check_size(generators: int, dimension: int) -> None:
    if generators * (dimension + 1) > MAX_COORDINATES:
        raise LimitError(
            f"the vertices of this set in {dimension} dimensions are past the limit of "
            f"{MAX_COORDINATES:,} coordinates"
        )


class Cone(NamedTuple):
    """The vectors on which ``rows`` are nonnegative, by minimal generators."""

    rays: list[Row]
    tight: list[int]
    """For each ray, the bitset of the rows that are zero on it. All rows are zero on the lines."""
    lines: list[Row]
    rows: tuple[Row, ...]

    @staticmethod
    def everything(length: int) -> "Cone":
        check_size(length, length - 1)
        return Cone([], [], [unit(index, length) for index in range(length)], ())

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
        return Cone(rays, tight, generators.lines, (unit(0, len(rays[0])), *rows))

    @property
    def generators(self) -> Generators:
        points = [ray for ray in self.rays if ray[0]]
        return Generators(points, [ray for ray in self.rays if not ray[0]], self.lines)

    @property
    def tight_everywhere(self) -> int:
        """The bitset of the rows that are zero all over the cone."""
        common = (1 << len(self.rows)) - 1
        for mask in self.tight:
            common &= mask
        return common

    def signs(self, row: Row) -> tuple[bool, bool]:
        """Whether the row is positive somewhere on the cone, and whether negative somewhere."""
        if self.lines and any(dot(row, line) for line in self.lines):
            return True, True
        values = [dot(row, ray) for ray in self.rays]
        return max(values, default=0) > 0, min(values, default=0) < 0

    def facet_masks(self) -> list[int]:
        """Each facet as the bitset of its rays."""
        faces = set(transposed(self.tight).values()) | {0}
        return maximal(faces - {(1 << len(self.rays)) - 1})

    def facets(self) -> "Iterator[Cone]":
        return map(self.face, self.facet_masks())

    def face(self, mask: int) -> "Cone":
        """The face that has the rays of this bitset."""
        kept = list(members(mask))
        return self._replace(rays=[self.rays[k] for k in kept], tight=[self.tight[k] for k in kept])

    def mapped(self, factor: Fraction, shift: Vector) -> "Cone":
        """That of the polyhedron's image under x -> factor * x + shift, for a factor but 0."""
        scale, top, *steps = primitive((1, factor, *shift))
        rays = [
            primitive([scale * w, *(top * x + w * step for x, step in zip(ray, steps))])
            for w, *ray in self.rays
        ]
        return self._replace(rays=rays, rows=tuple(mapped_rows(self.rows, factor, shift)))

    def within(self, rows: Iterable[Row], most_rays: float = math.inf) -> "Cone":
        """The part on which these rows are nonnegative too.

        Once it has more than ``most_rays`` it may stop, and then ``rows`` lacks the rest.
        """
        cone, every, done = self, (*self.rows, *rows), len(self.rows)
        is_short = True
        while done < len(every) and len(cone.rays) <= most_rays:
            check_time()
            row, bit, start = every[done], 1 << done, perf_counter()
            if turned := cone._turn_line(row, bit):
                cone, done = turned, done + 1
                continue
            is_large = is_short and len(cone.rays) * (len(every) - done - 1) > _FEW_PRODUCTS
            if is_large and cut_rows.is_compiled():
                cone, done, is_short = cone._cut_in_bulk(every, done, most_rays)
                continue
            cone, done = cone._cut_rays(row, bit), done + 1
            if is_large and cone.rays and max(map(abs, cone.rays[-1])) < 2**53:
                cut_rows.count_work(perf_counter() - start)
        return Cone(cone.rays, cone.tight, cone.lines, every[:done])

    def _cut_in_bulk(
        self, rows: Sequence[Row], done: int, most_rays: float
    ) -> "tuple[Cone, int, bool]":
        """Up to the next row that crosses a line. Also the new ``done``, and if it got that far."""
        run = takewhile(lambda row: not any(dot(row, line) for line in self.lines), rows[done:])
        end, length = done + len(list(run)) if self.lines else len(rows), len(rows[0])
        most = int(min(most_rays, MAX_COORDINATES // length))
        rank = length - len(self.lines) - 1
        rays, tight, done = cut_in_bulk(self.rays, self.tight, rows[:end], done, rank, most)
        check_size(len(rays), length - 1)
        return self._replace(rays=rays, tight=tight), done, done == end

    def _turn_line(self, row: Row, bit: int) -> "Cone | None":
        """A line across the plane becomes a ray, and the rest slide along it to the plane."""
        line = next((line for line in self.lines if dot(row, line)), None)
        if line is None:
            return None
        ray = line if dot(row, line) > 0 else negated(line)
        height = dot(row, ray)

        def slid(other: Row) -> Row:
            check_time()
            value = dot(row, other)
            return combined(height, other, -value, ray) if value else other

        return Cone(
            [*map(slid, self.rays), ray],
            [*(mask | bit for mask in self.tight), bit - 1],
            [slid(other) for other in self.lines if other is not line],
            self.rows,
        )

    def _cut_rays(self, row: Row, bit: int) -> "Cone":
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
        return Cone(rays, tight, self.lines, self.rows)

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
