"""Level sets and other sets: on a line, in the plane, and as surfaces in space."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.like import NumberLike, OutputLike
from exactnn.base.numerals import excerpt
from exactnn.exact.linear import dot, primitive
from exactnn.exact.rationals import Vector
from exactnn.geometry.homogeneous import Row, coordinates, negated
from exactnn.geometry.inequality import axis_names
from exactnn.geometry.sets import Box, DomainLike, PolyhedralSet, Polyhedron, as_polyhedron, as_set
from exactnn.geometry.unions.outline import Edge, Outline
from exactnn.network.network import Network
from exactnn.piecewise.levels import LevelSet
from exactnn.piecewise.levels import level_set as find_level_set
from exactnn.plot import canvas, solids
from exactnn.plot.canvas import PALETTE, Canvas, Style, drawable, name_label, picture
from exactnn.plot.view import View
from exactnn.runtime.progress import Progress

OPEN, CLOSED = "edge left out", "edge included"

_DASHES = (0, (3, 2.5))
_HATCHES = (None, "//", "..", "xx")
"""What tells sets apart once the colours have run out."""


@picture
def level_set(
    area: PolyhedralSet | Polyhedron | Sequence[PolyhedralSet | Polyhedron],
    *,
    window: DomainLike = None,
    names: Sequence[str] | None = None,
    notes: Sequence[str] = (),
    label: str | None = None,
    ax: Canvas = None,
) -> Axes:
    """Draw a level set or any other union of polyhedra, or several in different colours.

    Edges that belong to the set are solid, and the others dashed. Where the edges do not show it,
    a point is a filled dot if it belongs and a hollow one if not. A set in space is drawn as the
    surface of its closure. Axes that hold a picture already keep their window and their title.

    Parameters
    ----------
    area : PolyhedralSet, Polyhedron, or a sequence of them
        Sets with one, two or three free coordinates, such as what `exactnn.level_set` and
        `decision_regions` return. Empty ones are left out. From the seventh on they are hatched.
    window
    names : sequence of str, optional
        The names of the axes. By default the set's own.
    notes : sequence of str, optional
        Lines to put under the title.
    label : str, optional
        The set's name in the legend. By default its condition.
    ax

    Examples
    --------
    >>> import exactnn as xn
    >>> diamond = xn.level_set(xn.Network.from_expression("abs(x) + abs(y)"), "<", 1)
    >>> xn.plot.level_set(diamond, label="the diamond").get_title()
    'the diamond'
    """
    given = [as_set(each) for each in (area if isinstance(area, Sequence) else [area])]
    if not given:
        raise InputError("there is no set to draw")
    if not (isinstance(notes, list | tuple) and all(isinstance(note, str) for note in notes)):
        raise InputError(f"notes must be a list of texts, not {excerpt(notes)}")
    if not isinstance(label, str | None):
        raise InputError(f"label must be text, not {excerpt(label)}")
    first, domain, areas = given[0], None, given
    own_names: Sequence[str] | None = first.names
    if isinstance(first, LevelSet):
        view = View.of(first.network, first.domain, None, (1, 2, 3))
        own_names, notes, domain = view.names, [*view.notes, *notes], view.domain
        if view.chart is not None:
            areas = [PolyhedralSet(map(view.restrict, a.pieces), len(view.axes)) for a in given]
    dimension = areas[0].ambient_dimension
    if {each.ambient_dimension for each in areas} not in ({1}, {2}, {3}):
        raise Unsupported("a picture shows sets that all have one, two or three coordinates")

    names = canvas.read_names(names, dimension) or own_names
    is_new = not (isinstance(ax, Axes) and ax.has_data())
    size = (6.4, 2.4 if dimension == 1 else 5.6)
    ax = canvas.axes_for(ax, size, solid=dimension == 3)
    labels = [name_label(label or getattr(each, "condition", "the set"), 50) for each in given]
    if is_new:
        ranges = _ranges(areas, domain, window)
        if dimension == 3:
            solids.frame(ax, ranges, to_scale=True)
        else:
            canvas.frame(ax, ranges if dimension == 2 else np.array([*ranges, (-1, 1)]))
        if dimension == 1:
            ax.set(yticks=[], aspect="auto")
        canvas.label_axes(ax, names or axis_names(dimension))
        title = labels[0] + " is empty" * first.is_empty if len(labels) == 1 else ""
        canvas.set_title(ax, title, notes)
    _draw_all(ax, areas, labels)
    return ax


@picture
def level_surface(
    network: Network,
    level: NumberLike = 0,
    domain: DomainLike = None,
    *,
    output: OutputLike = None,
    window: DomainLike = None,
    timeout: float | None = None,
    progress: Progress = False,
    ax: Canvas = None,
) -> Axes:
    """Draw the surface on which an output of three inputs equals a level.

    Parameters
    ----------
    network
    level : NumberLike
        The output's value on the surface.
    domain : DomainLike, optional
        It must leave three inputs free.
    output
    window
    timeout, progress
    ax

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.plot.level_surface(xn.Network.from_expression("abs(x) + abs(y) + abs(z)"), 1).name
    '3d'
    """
    view = View.of(network, domain, output, (3,))
    options: dict[str, Any] = {"output": view.weights, "timeout": timeout, "progress": progress}
    return level_set(find_level_set(network, "==", level, domain, **options), window=window, ax=ax)


def _ranges(areas: list[PolyhedralSet], domain: Polyhedron | None, window: Any) -> np.ndarray:
    """The window; else a bounded domain; else what shows every vertex."""
    dimension = areas[0].ambient_dimension
    if window is not None:
        box = as_polyhedron(window, "the window")
        if box.ambient_dimension != dimension or box.dimension < dimension or not box.is_bounded:
            raise InputError(f"the window must be a bounded box with {dimension} sides")
        return drawable(box.bounding_box.ranges)
    if domain is not None and domain.is_bounded:
        return canvas.padded(drawable(domain.vertices), 0.03)
    corners = [vertex for area in areas for piece in area.pieces for vertex in piece.vertices]
    return canvas.padded(drawable(corners).reshape(-1, dimension))


def _draw_all(ax: Any, areas: list[PolyhedralSet], labels: list[str]) -> None:
    drawn = sum(each.get_gid() == "set" for each in canvas.legend_entries(ax))
    is_shaded = bool(ax.child_axes) or any(c.get_array() is not None for c in ax.collections)
    entries = []
    present = [(area, label) for area, label in zip(areas, labels) if not area.is_empty]
    for index, (area, label) in enumerate(present, drawn):
        lap, place = divmod(index, len(PALETTE))
        color, hatch = PALETTE[place], _HATCHES[lap % len(_HATCHES)]
        if area.ambient_dimension == 3:
            box = Box([ax.get_xlim(), ax.get_ylim(), ax.get_zlim()], floats="binary")
            pieces = area.pieces if area.is_bounded else (area & box).pieces
            solids.draw_faces(ax, list(_surface(pieces)), color)
        else:
            entries += draw_set(ax, area, color, label, halo=is_shaded, hatch=hatch)
    for entry in entries:
        entry.set_gid("set")
    canvas.add_legend(ax, entries + _edge_keys(ax))


def _surface(pieces: Sequence[Polyhedron]) -> Iterator[np.ndarray]:
    """The corners of each face that does not lie between two solid pieces."""
    walls = Counter(face for piece in pieces if piece.dimension == 3 for face in _facets(piece))
    flat = [piece.generators.points for piece in pieces if piece.dimension < 3]
    for corners in (*flat, *(face for face, count in walls.items() if count == 1)):
        yield drawable(sorted(map(coordinates, corners)))


def _facets(solid: Polyhedron) -> set[frozenset[Row]]:
    points = solid.generators.points
    touched = {frozenset(point for point in points if not dot(row, point)) for row in solid.rows}
    return {face for face in touched if 3 <= len(face) < len(points)}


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


def _edge_keys(ax: Any) -> list[Any]:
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
