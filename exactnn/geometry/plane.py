"""Exact figures in the plane, and their rounding to shapely's floats, which always comes last."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cmp_to_key, partial
from typing import Any

from exactnn.base.errors import LimitError, Unsupported, require
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import nearest_float
from exactnn.geometry.homogeneous import Row, coordinates, negated


def require_plane(dimension: int, what: str) -> None:
    if dimension != 2:
        raise Unsupported(f"{what} is for sets in the plane, but this one has {dimension} axes")


def rounded(point: Row) -> tuple[float, float]:
    """The nearest floats, so that neighbours share their vertices bit for bit."""
    x, y = nearest_float(point[1], point[0]), nearest_float(point[2], point[0])
    if math.isinf(x) or math.isinf(y):
        raise LimitError("a vertex is past the range of floats: give a smaller window")
    return x, y


def turn(a: Row, b: Row, c: Row) -> int:
    """Positive if the three points turn left, and zero if they are in line."""
    return (
        a[0] * (b[1] * c[2] - b[2] * c[1])
        - a[1] * (b[0] * c[2] - b[2] * c[0])
        + a[2] * (b[0] * c[1] - b[1] * c[0])
    )


def counterclockwise(points: Sequence[Row]) -> list[Row]:
    """The vertices of a convex polygon in order, from the first that is given."""
    first, *others = points
    return [first, *sorted(others, key=cmp_to_key(partial(turn, first)), reverse=True)]


def convex_shape(points: Sequence[Row]) -> Any:
    """The hull of these vertices. One too thin for floats is empty, never invalid or flipped."""
    shapely = require("shapely")
    if not points:
        return shapely.Polygon()
    corners = [rounded(point) for point in counterclockwise(points)]
    if len(corners) == 1:
        return shapely.Point(corners[0])
    if len(corners) == 2:
        return shapely.LineString(corners if corners[0] != corners[1] else None)
    polygon = shapely.Polygon(corners)
    if polygon.is_valid and polygon.exterior.is_ccw:
        return polygon
    hull = shapely.convex_hull(polygon)
    return shapely.orient_polygons(hull) if hull.geom_type == "Polygon" else shapely.Polygon()


def tiles(corners: Sequence[Sequence[Row]]) -> list[Any]:
    """Polygons with no cracks between them, from convex tiles that need not meet edge to edge.

    Each gets every vertex that lies inside one of its edges, or rounding would move that off it.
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
