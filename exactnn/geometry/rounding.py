"""From exact plane figures to shapely's floats, which is always the last step."""

import math
from collections.abc import Sequence
from functools import cmp_to_key, partial
from typing import Any

from exactnn.base.errors import LimitError, Unsupported, require
from exactnn.exact.rationals import nearest_float
from exactnn.geometry.homogeneous import Row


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
