"""Regions in the plane as shapely polygons that tile their window.

Each vertex is rounded once, for all the regions that meet in it. The engine's floats serve where
their error bounds prove a polygon convex; any other polygon is made from its exact vertices.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from exactnn.base.errors import InputError, require
from exactnn.base.memory import collector_paused
from exactnn.cells.cells import Cells
from exactnn.cells.kernel import records as r
from exactnn.cells.running import collect
from exactnn.cells.sign_vectors import has_sign, is_point, vertex_numbers
from exactnn.cells.vertices import approximations, rings
from exactnn.cells.walk import Walk
from exactnn.geometry.homogeneous import Row, coordinates
from exactnn.geometry.plane import convex_shape, require_plane, rounded, tiles
from exactnn.geometry.sets import Box, DomainLike, Polyhedron, as_polyhedron
from exactnn.runtime.jobs import Resources

_ALL_EXACT_UP_TO = 200
"""So few regions have every vertex rounded correctly."""
_LARGEST_ERROR = 2.0**-24
"""The largest error of any other vertex, as a share of the picture's size."""


class Polygons:
    """The polygons of one walk's cells. Those of the last window are kept."""

    def __init__(
        self, walk: Walk, batches: Sequence[Cells], exact_up_to: float = _ALL_EXACT_UP_TO
    ) -> None:
        self._walk, self._batches, self._exact_up_to = walk, batches, exact_up_to
        self._last: tuple[Polyhedron, np.ndarray] | None = None

    @cached_property
    def window(self) -> Polyhedron:
        domain = self._walk.domain
        return domain if domain.is_bounded else default_window(self._batches)

    def within(self, window: DomainLike) -> np.ndarray:
        require_plane(self._walk.circuit.input_count, "to_shapely")
        window = self.window if window is None else as_polyhedron(window, "the window")
        if self._last is None or self._last[0] != window:
            self._last = window, self._clipped(window)
        return self._last[1]

    def of_leaf(self, cells: Cells, index: int, window: DomainLike) -> Any:
        return self.within(window)[self._starts[cells] + index]

    @cached_property
    def _starts(self) -> dict[Cells, int]:
        return dict(zip(self._batches, accumulate(map(len, self._batches), initial=0)))

    def _clipped(self, window: Polyhedron) -> np.ndarray:
        shapely = require("shapely")
        walk, batches = self._walk, self._batches
        seen = walk.domain if window is walk.domain else walk.domain & window
        if not seen.is_bounded:
            raise InputError("the window must be bounded")
        if not batches or seen.dimension < 2:
            shapes = [c.polyhedron(i).to_shapely(seen) for c in batches for i in range(len(c))]
            return np.array(shapes, dtype=object)
        if seen is walk.domain:
            return _polygons(walk, batches, self._exact_up_to)
        inner = Walk(walk.circuit, seen)
        visible = collect(inner, Resources(), generators=True)
        places = {key: place for place, key in enumerate(_keys(batches))}
        result = np.full(len(places), shapely.Polygon(), dtype=object)
        result[[places[key] for key in _keys(visible)]] = _polygons(
            inner, visible, self._exact_up_to
        )
        return result


def default_window(batches: Sequence[Cells], only: int | None = None) -> Box:
    """A box with whole bounds that shows every vertex, of all cells or of one, with a margin."""
    require_plane(batches[0].walk.circuit.input_count, "to_shapely")
    corners: list[Sequence[Any]] = []
    for cells in batches:
        leaves = range(len(cells)) if only is None else [only]
        if only is None and cells.walk.embedding is None:
            found = cells.generator_arrays
            finite = is_point(found.signs)
            points, errors = approximations(found.vectors)
            sure = finite & (errors < 0.25)
            if sure.any():
                corners += [points[sure].min(axis=0).tolist(), points[sure].max(axis=0).tolist()]
            leaves = np.searchsorted(found.ends, np.flatnonzero(finite & ~sure), "right").tolist()
        corners += [coordinates(p) for leaf in leaves for p in cells.exact_generators(leaf).points]
    ranges = [(round(Fraction(min(axis))), round(Fraction(max(axis)))) for axis in zip(*corners)]
    margin = 1 + max(high - low for low, high in ranges) // 5
    # Far from the origin, the margin must still be wide enough for floats to see.
    margin += max(abs(end) for ends in ranges for end in ends) >> 30
    return Box([(low - margin, high + margin) for low, high in ranges])


def _keys(batches: Sequence[Cells]) -> list[bytes]:
    circuit = batches[0].walk.circuit
    gates = np.arange(circuit.starts[0], circuit.starts[-1])
    return [row.tobytes() for cells in batches for row in np.packbits(cells.on(gates), axis=1)]


def _polygons(walk: Walk, batches: Sequence[Cells], exact_up_to: float) -> np.ndarray:
    """For a bounded domain of two dimensions."""
    if walk.circuit.is_continuous and sum(map(len, batches)) > exact_up_to:
        return _Mesh(walk, batches).polygons()
    corners = [cells.exact_generators(i).points for cells in batches for i in range(len(cells))]
    shapes = map(convex_shape, corners) if walk.circuit.is_continuous else tiles(corners)
    return np.array(list(shapes), dtype=object)


class _Mesh:
    """Cells that meet face to face, so that a sign vector names a vertex."""

    def __init__(self, walk: Walk, batches: Sequence[Cells]) -> None:
        self._walk, self._batches = walk, batches
        parts = [cells.generator_arrays for cells in batches]
        self._firsts = np.cumsum([0, *map(len, batches)])
        offsets = np.cumsum([0, *(len(part.signs) for part in parts)])
        self._ends = np.concatenate([part.ends + offset for part, offset in zip(parts, offsets)])
        # Each batch is numbered alone first, so that only its distinct vertices are copied.
        numbers, places = zip(*(vertex_numbers(part.signs) for part in parts))
        signs = np.concatenate([part.signs.take(at, 0) for part, at in zip(parts, places)])
        vectors = np.concatenate([part.vectors.take(at, 0) for part, at in zip(parts, places)])
        offsets = np.cumsum([0, *map(len, places)])
        self._numbers = np.concatenate([own + offset for own, offset in zip(numbers, offsets)])
        if len(parts) > 1:
            shared, firsts = vertex_numbers(signs)
            self._numbers = shared[self._numbers]
            signs, vectors = signs.take(firsts, 0), vectors.take(firsts, 0)
        self._points, self._errors = approximations(vectors)
        self._snap_to_sides(signs)

    @collector_paused()
    def polygons(self) -> np.ndarray:
        shapely = require("shapely")
        with np.errstate(all="ignore"):
            limit = _LARGEST_ERROR * max(np.ptp(axis) for axis in self._points.T)
        errors = np.where(self._errors < limit, self._errors, np.inf)
        order, unproved = rings(self._points, errors, self._numbers, self._ends)
        exact = {leaf: self._round_exactly(leaf) for leaf in unproved.tolist()}
        starts = np.concatenate([[0], self._ends])
        closed = self._points.take(np.insert(order, self._ends, order[starts[:-1]]), 0)
        places = np.arange(len(starts))
        shapes = shapely.from_ragged_array(
            shapely.GeometryType.POLYGON, closed, (starts + places, places)
        )
        for leaf, corners in exact.items():
            shapes[leaf] = convex_shape(corners)
        return shapes

    def _snap_to_sides(self, signs: np.ndarray) -> None:
        """A vertex on a side of a box gets that side's own coordinate."""
        walk = self._walk
        for column, index in enumerate(walk.domain_rows, 3):
            bias, *weights = walk.domain.rows[index]
            if 0 in weights:
                axis = 1 - weights.index(0)
                on_side = ~has_sign(signs, r.POSITIVE, [column])[:, 0]
                if on_side.any():
                    weight = weights[axis]
                    side = -bias if weight > 0 else bias
                    self._points[on_side, axis] = rounded((abs(weight), side, 0))[0]

    def _round_exactly(self, leaf: int) -> list[Row]:
        batch = int(np.searchsorted(self._firsts, leaf, "right")) - 1
        corners = self._batches[batch].exact_generators(leaf - self._firsts[batch]).points
        numbers = self._numbers[self._ends[leaf] - len(corners) : self._ends[leaf]]
        self._points[numbers] = [rounded(corner) for corner in corners]
        return corners
