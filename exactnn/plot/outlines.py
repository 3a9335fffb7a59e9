"""A set in the plane or on a line: closed edges solid, open ones dashed, missing points hollow."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Vector
from exactnn.geometry.box import Box
from exactnn.geometry.homogeneous import negated
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.geometry.unions.outline import Edge, Outline
from exactnn.geometry.unions.sets import PolyhedralSet
from exactnn.plot import canvas
from exactnn.plot.canvas import Style, drawable

OPEN, CLOSED = "edge left out", "edge included"

_DASHES = (0, (3, 2.5))


def draw_set(
    ax: Any,
    area: PolyhedralSet,
    color: str,
    label: str,
    height: Any = 0,
    halo: bool = False,
    hatch: str | None = None,
) -> list[Any]:
    """Draw what the axes show of a set, and return its entry for the legend.

    A set on a line is drawn at this height. A white halo sets it off from a coloured background.
    """
    if area.ambient_dimension == 1:
        area = PolyhedralSet([_lifted(piece, height) for piece in area.pieces], 2)
    window = None if area.is_bounded else _beyond(ax)
    outline = area.outline(window)
    edges = [edge for edge in outline.edges if window is None or not _along(window, edge)]
    effects = [withStroke(linewidth=4, foreground="white")] if halo else []
    fill: Style = {"facecolor": (color, 0.5 if halo else 0.25), "edgecolor": "none"}
    if hatch:
        fill |= {"hatch": hatch, "edgecolor": (color, 0.6), "linewidth": 0}
    rings = [ring for shell, holes in outline.polygons for ring in (shell, *holes)]
    if rings:
        paths = [Path(drawable([e.start for e in (*ring, ring[0])]), closed=True) for ring in rings]
        ax.add_patch(PathPatch(Path.make_compound_path(*paths), zorder=2.5, **fill))
    for closed, style in ((True, "solid"), (False, _DASHES)):
        if strokes := _strokes(edge for edge in edges if edge.closed == closed):
            look: Style = {"colors": color, "linewidths": 2.0, "linestyles": [style], "zorder": 3}
            label_of_edges = CLOSED if closed else OPEN
            lines = LineCollection(strokes, path_effects=effects, label=label_of_edges, **look)
            ax.add_collection(lines, autolim=False)
    dot: Style = {"marker": "o", "linestyle": "", "markersize": 8 if halo else 6}
    filled = {"markerfacecolor": color, "markeredgecolor": "white" if halo else color, **dot}
    hollow = {"markerfacecolor": "white", "markeredgecolor": color, **dot}
    for points, look in zip(_marked_points(outline), (filled, hollow)):
        if seen := [point for point in drawable(points) if _shows(ax, point)]:
            ax.plot(*np.transpose(seen), zorder=4, clip_on=False, **look)
    if rings:
        return [Patch(label=label, **fill)]
    return [canvas.key(label, color, **({"linewidth": 2.0} if outline.segments else filled))]


def edge_keys(ax: Any) -> list[Any]:
    """Entries for the kinds of edge that the axes have and their legend does not yet."""
    drawn = {each.get_label() for each in ax.collections} if ax.patches else set()
    listed = {text.get_text() for text in ax.get_legend().get_texts()} if ax.get_legend() else set()
    styles = {CLOSED: "solid", OPEN: _DASHES}
    return [canvas.key(k, canvas.INK, linestyle=styles[k]) for k in styles if k in drawn - listed]


def _lifted(piece: Polyhedron, height: Fraction) -> Polyhedron:
    level = primitive([-height, 0, 1])
    rows = [*((*row, 0) for row in piece.rows), level, negated(level)]
    return Polyhedron.of_rows(rows, 2, piece.strict)


def _beyond(ax: Any) -> Box:
    """A box to clip an unbounded set to, so large that the edges from clipping are out of sight."""
    ranges = [ax.get_xlim(), ax.get_ylim()]
    return Box([(2 * low - high, 2 * high - low) for low, high in ranges], floats="binary")


def _along(window: Box, edge: Edge) -> bool:
    return any(a == b and a in ends for a, b, ends in zip(edge.start, edge.end, window.ranges))


def _shows(ax: Any, point: np.ndarray) -> bool:
    return all(
        min(ends) <= x <= max(ends) for x, ends in zip(point, (ax.get_xlim(), ax.get_ylim()))
    )


def _strokes(edges: Iterable[Edge]) -> list[np.ndarray]:
    """Join edges that follow each other, so that dashes run on over short ones."""
    chains: list[list[Vector]] = []
    for edge in edges:
        if chains and chains[-1][-1] == edge.start:
            chains[-1].append(edge.end)
        else:
            chains.append([edge.start, edge.end])
    return [drawable(chain) for chain in chains]


def _marked_points(outline: Outline) -> tuple[Sequence[Vector], Sequence[Vector]]:
    """The points in the set, and those out of it, that need a dot: their edges do not show it."""
    marks = dict.fromkeys(outline.points, True) | dict.fromkeys(outline.punctures, False)
    ends: dict[Vector, list[tuple[bool, bool]]] = {}
    for edge in outline.edges:
        ends.setdefault(edge.start, []).append((edge.has_start, edge.closed))
        ends.setdefault(edge.end, []).append((edge.has_end, edge.closed))
    for point, meeting in ends.items():
        if len(meeting) == 1 or any(inside != closed for inside, closed in meeting):
            marks[point] = meeting[0][0]
    return [p for p in marks if marks[p]], [p for p in marks if not marks[p]]
