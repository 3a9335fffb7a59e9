"""Level sets: on a line, in the plane, and as surfaces in space."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.like import NumberLike, OutputLike
from exactnn.base.numerals import excerpt
from exactnn.exact.linear import dot
from exactnn.geometry.box import Box, DomainLike, as_polyhedron
from exactnn.geometry.homogeneous import Row, coordinates
from exactnn.geometry.inequality import axis_names
from exactnn.geometry.polyhedron import Polyhedron
from exactnn.geometry.unions.sets import PolyhedralSet, as_set
from exactnn.network.network import Network
from exactnn.piecewise.levels.level_set import level_set as find_level_set
from exactnn.piecewise.levels.result import LevelSet
from exactnn.plot import canvas, solids
from exactnn.plot.canvas import PALETTE, Canvas, drawable, name_label, picture
from exactnn.plot.outlines import draw_set, edge_keys
from exactnn.plot.view import View
from exactnn.runtime.progress import Progress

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
            entries += draw_set(ax, area, color, label, halo=bool(ax.child_axes), hatch=hatch)
    for entry in entries:
        entry.set_gid("set")
    canvas.add_legend(ax, entries + edge_keys(ax))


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
