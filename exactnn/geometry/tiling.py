"""Convex tiles that need not meet edge to edge, as polygons with no cracks between them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from exactnn.base.errors import require
from exactnn.exact.linear import primitive
from exactnn.geometry.homogeneous import Row, coordinates, negated
from exactnn.geometry.rounding import convex_shape, counterclockwise, rounded


def tiles(corners: Sequence[Sequence[Row]]) -> list[Any]:
    """A polygon for each list of vertices, with every vertex that lies inside one of its edges.

    Without those, rounding would move such a vertex off the edge and open a crack.
    """
    shapely = require("shapely")
    rings = [counterclockwise(points) for points in corners]
    edges = [list(zip(ring, [*ring[1:], ring[0]])) for ring in rings]
    found: dict[Row, set[Row]] = defaultdict(set)
    for edge in (edge for ring in edges for edge in ring):
        found[_line(*edge)].update(edge)
    on_line = {line: sorted(points, key=coordinates) for line, points in found.items()}
    shapes = []
    for ring, ring_edges in zip(rings, edges):
        points = [p for a, b in ring_edges for p in _from_to(on_line[_line(a, b)], a, b)]
        polygon = shapely.Polygon([rounded(point) for point in points])
        shapes.append(
            polygon if polygon.is_valid and polygon.exterior.is_ccw else convex_shape(ring)
        )
    return shapes


def _line(a: Row, b: Row) -> Row:
    row = primitive([a[k - 2] * b[k - 1] - a[k - 1] * b[k - 2] for k in range(3)])
    return max(row, negated(row))


def _from_to(line: list[Row], start: Row, end: Row) -> list[Row]:
    """The points of a line from ``start`` up to, but without, ``end``."""
    first, last = (bisect_left(line, coordinates(p), key=coordinates) for p in (start, end))
    return line[first:last] if first < last else line[first:last:-1]
