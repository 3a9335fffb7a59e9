"""The exact outline of a bounded set in the plane."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from exactnn.base.errors import require
from exactnn.base.numerals import format_point, long_repr
from exactnn.base.result import Result
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Vector
from exactnn.geometry.plane import rounded

if TYPE_CHECKING:
    from shapely import Geometry


class Edge(NamedTuple):
    """A straight stretch of an outline, and which of its parts belong to the set."""

    start: Vector
    end: Vector
    closed: bool
    """Whether the points strictly between the ends do."""
    has_start: bool
    has_end: bool

    def __str__(self) -> str:
        left, right = "(["[self.has_start], ")]"[self.has_end]
        return f"{left}{format_point(self.start)}, {format_point(self.end)}{right}"

    def __repr__(self) -> str:
        return long_repr(self)


Ring = tuple[Edge, ...]


class Polygon(NamedTuple):
    """An area in one piece. It lies to the left of every edge, so the shell is counterclockwise."""

    shell: Ring
    holes: tuple[Ring, ...]

    def __repr__(self) -> str:
        return long_repr(self)


@dataclass(frozen=True, repr=False)
class Outline(Result):
    """The exact boundary of a bounded set in the plane, with what belongs to the set marked.

    An edge is ``(start, end, closed, has_start, has_end)``: its two vertices, and whether the set
    has the points between them, the start, and the end.

    Attributes
    ----------
    polygons : tuple of (shell, holes)
        The areas. A ring is a tuple of edges with the area on their left. Rings are simple, and
        touch each other in vertices only.
    segments : tuple of edges
        Parts of the set that have no area on either side.
    points : tuple of points
        Points of the set that are on no edge and in no area.
    slits : tuple of edges
        Segments that an area lacks.
    punctures : tuple of points
        Points that an area lacks, and that are on no edge.

    Examples
    --------
    >>> import exactnn as xn
    >>> (xn.Box([(0, 3), (0, 3)]) - xn.Box([(1, 2), (1, 2)])).outline()
    polygon, with its edges: (0, 0) (3, 0) (3, 3) (0, 3)
      hole, without its edges: (1, 1) (1, 2) (2, 2) (2, 1)
    """

    polygons: tuple[Polygon, ...]
    segments: tuple[Edge, ...]
    points: tuple[Vector, ...]
    slits: tuple[Edge, ...]
    punctures: tuple[Vector, ...]

    _JSON = ("polygons", "segments", "points", "slits", "punctures")

    @property
    def edges(self) -> tuple[Edge, ...]:
        """The edges of all rings, then the segments and the slits."""
        rings = (ring for shell, holes in self.polygons for ring in (shell, *holes))
        return (*(edge for ring in rings for edge in ring), *self.segments, *self.slits)

    def to_shapely(self) -> Geometry:
        """The closure, rounded to floats and valid. An area too thin for floats is left out."""
        shapely = require("shapely")

        def line(points: Iterator[Vector] | tuple[Vector, ...]) -> list[tuple[float, float]]:
            return [rounded(primitive((1, *point))) for point in points]

        rings = [
            [line(e.start for e in ring) for ring in (p.shell, *p.holes)] for p in self.polygons
        ]
        area = shapely.MultiPolygon([shapely.Polygon(shell, holes) for shell, *holes in rings])
        if not area.is_valid:
            area = shapely.make_valid(area, method="structure", keep_collapsed=False)
        ends = [line(segment[:2]) for segment in self.segments]
        groups = [
            area,
            shapely.MultiLineString([pair for pair in ends if pair[0] != pair[1]]),
            shapely.MultiPoint(line(self.points)),
        ]
        groups = [group for group in groups if not group.is_empty] or [shapely.Polygon()]
        parts = shapely.get_parts(groups).tolist()
        if len(groups) > 1:
            return shapely.GeometryCollection(parts)
        return parts[0] if len(parts) == 1 else groups[0]

    def __str__(self) -> str:
        lines = []
        for shell, holes in self.polygons:
            lines += [_format_ring("polygon", shell), *(_format_ring("  hole", h) for h in holes)]
        lines += [f"segment {edge}" for edge in self.segments]
        lines += [f"point {format_point(point)}" for point in self.points]
        lines += [f"slit from {format_point(e.start)} to {format_point(e.end)}" for e in self.slits]
        lines += [f"puncture {format_point(point)}" for point in self.punctures]
        return "\n".join(lines) or "nothing"


def _format_ring(label: str, ring: Ring) -> str:
    flags = {flag for edge in ring for flag in (edge.closed, edge.has_start)}
    if len(flags) == 1:
        corners = " ".join(format_point(edge.start) for edge in ring)
        return f"{label}, {'with' if True in flags else 'without'} its edges: {corners}"
    steps = (
        f"{format_point(edge.start)}{' in' if edge.has_start else ' out'} "
        + ("-closed-" if edge.closed else "-open-")
        for edge in ring
    )
    return f"{label}: {' '.join(steps)}"
