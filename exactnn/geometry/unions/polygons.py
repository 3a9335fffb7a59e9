"""Polygons that need not be convex, as convex pieces."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError
from exactnn.base.numerals import excerpt, format_point
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import nearest_float
from exactnn.exact.reading import Floats, read_arrays
from exactnn.geometry.descriptions import homogeneous_rows
from exactnn.geometry.homogeneous import Generators, Row, coordinates
from exactnn.geometry.hulls import hull_rows
from exactnn.geometry.plane import turn
from exactnn.geometry.system import System
from exactnn.geometry.topology.cells import Mask
from exactnn.geometry.unions.outline import Edge, Outline
from exactnn.geometry.unions.partition import Overlay, overlay

MAX_POLYGON_VERTICES = 20_000
"""The most vertices that a polygon and its holes may have together."""

_Rings = dict[str, list[Row]]
"""A shell and then its holes, each under the name that it has in messages."""


def read_polygons(shell: Any, holes: Any, floats: Floats) -> list[_Rings]:
    if not isinstance(holes, Iterable):
        raise InputError(f"holes must be a list of vertex lists, not {excerpt(holes)}")
    named = [_named("", shell, holes)]
    if hasattr(shell, "geom_type"):
        named = _shapely_rings(shell)
        if list(holes):
            raise InputError("a shapely polygon brings its own holes")
    given = {name: ring for rings in named for name, ring in rings.items()}
    tables = dict(zip(given, read_arrays(given, floats)))
    for name, table in tables.items():
        if len(table.shape) != 2 or table.shape[1] != 2 or len(table) < 3:
            raise InputError(f"{name} must be 3 or more points (x, y), not of shape {table.shape}")
    if sum(map(len, tables.values())) > MAX_POLYGON_VERTICES:
        raise LimitError(f"the polygon is past the limit of {MAX_POLYGON_VERTICES:,} vertices")
    return [{name: homogeneous_rows(tables[name]) for name in rings} for rings in named]


def _named(prefix: str, shell: Any, holes: Iterable[Any]) -> dict[str, Any]:
    return {f"{prefix}shell": shell} | {f"{prefix}holes[{k}]": hole for k, hole in enumerate(holes)}


def _shapely_rings(shape: Any) -> list[dict[str, Any]]:
    if shape.geom_type not in ("Polygon", "MultiPolygon"):
        raise InputError(f"expected a Polygon or a MultiPolygon, not a {shape.geom_type}")
    return [
        _named(
            f"polygon {k}: ", list(part.exterior.coords), (list(h.coords) for h in part.interiors)
        )
        for k, part in enumerate(getattr(shape, "geoms", [shape]))
        if not part.is_empty
    ]


def polygon_cells(polygons: list[_Rings], closed: bool) -> tuple[Overlay, Mask]:
    """The closure of the area inside some shell and none of its holes, or its interior."""
    rings = [ring for polygon in polygons for ring in polygon.values()]
    found = _overlay_of([(a, b) for ring in rings for a, b in _edges(ring) if a != b], Budget())[0]
    cells = found.cells
    samples = _samples(found)
    heights = _heights(samples)
    filled = np.zeros(len(cells), bool)
    for polygon in polygons:
        shell, *holes = (_enclosed(name, ring, samples, heights) for name, ring in polygon.items())
        filled[cells.level(2)] |= shell & ~np.any(holes, axis=0)
    if closed:
        return found, cells.closure(filled)
    return found, ~cells.closure((cells.dimensions == 2) & ~filled)


def outline_cells(outline: Outline, budget: Budget) -> tuple[Overlay, Mask]:
    """The set that an outline describes, on about as few cells as it has edges."""
    flags = dict.fromkeys(outline.points, True) | dict.fromkeys(outline.punctures, False)
    edges = [*outline.edges, *(Edge(point, point, *[flag] * 3) for point, flag in flags.items())]
    ends = [(primitive((1, *edge.start)), primitive((1, *edge.end))) for edge in edges]
    found, segments = _overlay_of(ends, budget)
    cells, samples = found.cells, _samples(found)
    border = ends[: len(outline.edges) - len(outline.segments) - len(outline.slits)]
    inside = np.zeros(len(cells), bool)
    inside[cells.level(2)] = _windings(border, samples, _heights(samples))
    inside = cells.closure(inside)
    for cell in np.flatnonzero(cells.finite & (cells.dimensions < 2)).tolist():
        sample = found.sample(cell)
        for index in {index for leaf in found.leaves[cell] for index in leaf.pieces}:
            if segments[index].holds(sample):
                edge, (start, end) = edges[index], ends[index]
                inside[cell] = {start: edge.has_start, end: edge.has_end}.get(sample, edge.closed)
    return found, inside


def _overlay_of(ends: list[tuple[Row, Row]], budget: Budget) -> tuple[Overlay, list[System]]:
    hulls = [Generators(sorted(set(pair)), [], []) for pair in ends]
    segments = [System.of_rows(hull_rows(hull), 2, 0, hull) for hull in hulls]
    return overlay(segments, 2, budget), segments


def _samples(found: Overlay) -> list[Row]:
    return [found.sample(cell) for cell in range(found.cells.firsts[2], len(found.cells))]


def _edges(ring: Sequence[Row]) -> Iterable[tuple[Row, Row]]:
    return pairwise([*ring, ring[0]])


def _heights(points: Sequence[Row]) -> np.ndarray:
    return np.array([nearest_float(point[2], point[0]) for point in points])


def _windings(
    edges: Iterable[tuple[Row, Row]], samples: list[Row], heights: np.ndarray
) -> np.ndarray:
    """How often the edges wind around each of some points that are on none of them."""
    windings = np.zeros(len(samples), int)
    for start, end in edges:
        low, high = sorted(_heights([start, end]))
        # Rounding is monotone, so no point that is level with the edge is missed.
        for index in np.flatnonzero((low <= heights) & (heights <= high)).tolist():
            windings[index] += _crossing(start, end, samples[index])
    return windings


def _enclosed(name: str, ring: list[Row], samples: list[Row], heights: np.ndarray) -> np.ndarray:
    windings = _windings(_edges(ring), samples, heights)
    if not windings.any():
        raise InputError(f"{name} encloses no area")
    wrong = (windings != 0) & (windings != np.sign(windings[windings.nonzero()[0][0]]))
    if wrong.any():
        place = format_point(coordinates(samples[wrong.argmax()]))
        raise InputError(f"{name} crosses itself, so it is unclear whether {place} is inside")
    return windings != 0


def _crossing(start: Row, end: Row, point: Row) -> int:
    """1 if the edge rises past the point on its right, -1 if it falls past there, and else 0."""
    rise = (end[2] * point[0] > point[2] * end[0]) - (start[2] * point[0] > point[2] * start[0])
    return rise if rise and rise * turn(start, end, point) > 0 else 0
