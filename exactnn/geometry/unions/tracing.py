"""Following the edges of marked cells in the plane into rings and segments."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from exactnn.base.budget import Budget
from exactnn.geometry.homogeneous import coordinates
from exactnn.geometry.plane import turn
from exactnn.geometry.topology.cells import Mask, oriented_boundary
from exactnn.geometry.unions.marked import Marked
from exactnn.geometry.unions.outline import Edge, Outline, Polygon, Ring

_Step = tuple[int, int, bool]
"""From a vertex to a vertex, and whether the edge between is in the set."""


def trace(marked: Marked, budget: Budget) -> Outline:
    """The outline of a bounded set. Only vertices at or next to it are ever located."""
    return _Tracer(marked, budget).outline()


class _Tracer:
    def __init__(self, marked: Marked, budget: Budget) -> None:
        self._budget = budget
        self._cells, self._inside, _ = cells, inside, locate = marked
        self._filled = inside & (cells.dimensions == 2)
        self._sides = np.bincount(cells.facets[self._filled[cells.owners]], minlength=len(cells))
        self._is_edge = cells.dimensions == 1
        self._border = self._sides == 1
        self._segments = self._is_edge & inside & (self._sides == 0)
        self._slits = ~inside & (self._sides == 2)
        drawn = np.flatnonzero(self._border | self._segments | self._slits).tolist()
        self._degrees = Counter(end for edge in drawn for end in cells.facets_of(edge))
        self._isolated = (inside != cells.closure(self._filled))[cells.level(0)]
        self._isolated[list(self._degrees)] = False
        wanted = [*self._degrees, *np.flatnonzero(self._isolated).tolist()]
        self._points, self._locate = dict(zip(wanted, locate(wanted, budget))), locate

    def outline(self) -> Outline:
        isolated = sorted(
            (coordinates(self._points[v]), v) for v in np.flatnonzero(self._isolated).tolist()
        )
        return Outline(
            tuple(sorted(map(self._polygon, self._steps_by_area()))),
            tuple(sorted(self._straight_runs(self._segments))),
            tuple(point for point, vertex in isolated if self._inside[vertex]),
            tuple(sorted(self._straight_runs(self._slits))),
            tuple(point for point, vertex in isolated if not self._inside[vertex]),
        )

    def _steps_by_area(self) -> Iterator[list[_Step]]:
        """The boundary of each area that is connected across edges, with the area on the left."""
        if not self._filled.any():
            return
        border = oriented_boundary(self._cells.boundary(self._budget), self._filled)
        areas: dict[int, tuple[int, list[_Step]]] = {}
        for edge, cell, sign, component in zip(*(column.tolist() for column in border)):
            start, end = self._cells.facets_of(edge)[::sign]
            areas.setdefault(component, (cell, []))[1].append(
                (start, end, bool(self._inside[edge]))
            )
        for cell, steps in areas.values():
            ends = [self._points[end] for end in steps[0][:2]]
            corners = self._locate(self._cells.faces_of(cell)[2], self._budget)
            is_on_left = any(turn(ends[0], ends[1], corner) > 0 for corner in corners)
            yield steps if is_on_left else [(end, start, closed) for start, end, closed in steps]

    def _polygon(self, steps: list[_Step]) -> Polygon:
        rings = sorted(map(self._ring, _loops(steps)))
        shell = next(ring for ring in rings if _turns_left(ring[-1], ring[0]))
        return Polygon(shell, tuple(ring for ring in rings if ring is not shell))

    def _ring(self, loop: list[_Step]) -> Ring:
        """Edges between the corners of a loop, from its least corner."""
        corners = [
            after
            for before, after in pairwise([loop[-1], *loop])
            if before[2] != after[2]
            or not self._is_straight(before[0], after[0], after[1], after[2])
        ]
        edges = [self._edge(a[0], b[0], a[2]) for a, b in pairwise([*corners, corners[0]])]
        first = edges.index(min(edges))
        return (*edges[first:], *edges[:first])

    def _is_straight(self, before: int, vertex: int, after: int, closed: bool) -> bool:
        """Whether an edge goes straight through a vertex at which nothing else happens."""
        plain = self._degrees[vertex] == 2 and self._inside[vertex] == closed
        return plain and not turn(self._points[before], self._points[vertex], self._points[after])

    def _straight_runs(self, edges: Mask) -> Iterator[Edge]:
        neighbours = defaultdict(set)
        for edge in np.flatnonzero(edges).tolist():
            start, end = self._cells.facets_of(edge)
            neighbours[start].add(end)
            neighbours[end].add(start)
        closed = edges is self._segments
        for vertex in list(neighbours):
            if len(neighbours[vertex]) == 2:
                before, after = neighbours[vertex]
                if self._is_straight(before, vertex, after, closed):
                    del neighbours[vertex]
                    neighbours[before] ^= {vertex, after}
                    neighbours[after] ^= {vertex, before}
        both_ways = (self._edge(a, b, closed) for a, others in neighbours.items() for b in others)
        return (edge for edge in both_ways if edge.start < edge.end)

    def _edge(self, start: int, end: int, closed: bool) -> Edge:
        ends = coordinates(self._points[start]), coordinates(self._points[end])
        return Edge(*ends, closed, bool(self._inside[start]), bool(self._inside[end]))


def _loops(steps: list[_Step]) -> Iterator[list[_Step]]:
    """Simple loops. Those of one area touch as a tree does, so there is one way to part them."""
    leaving = defaultdict(list)
    for step in steps:
        leaving[step[0]].append(step)
    for vertex in list(leaving):
        path: list[_Step] = []
        places: dict[int, int] = {}
        while leaving[vertex]:
            places[vertex] = len(path)
            path.append(leaving[vertex].pop())
            vertex = path[-1][1]
            if vertex in places:
                path, loop = path[: places[vertex]], path[places[vertex] :]
                for step in loop:
                    del places[step[0]]
                yield loop


def _turns_left(before: Edge, after: Edge) -> bool:
    (a, b), (c, d), (e, f) = before.start, after.start, after.end
    return (c - a) * (f - d) > (d - b) * (e - c)
