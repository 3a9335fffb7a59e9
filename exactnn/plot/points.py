"""Two groups of points, with the hyperplane between them or the point that their hulls share."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.patches import Patch, Polygon

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.like import PointsLike
from exactnn.base.numerals import Verbatim, counted, excerpt, format_names
from exactnn.exact.rationals import Rationals, largest, rational_root
from exactnn.exact.reading import Floats, read_arrays
from exactnn.geometry.sets import as_set
from exactnn.plot import canvas, lines
from exactnn.plot.boundaries import draw_boundary, draw_graph, sums_at
from exactnn.plot.canvas import (
    BLUE,
    GREY,
    INK,
    RED,
    Canvas,
    Style,
    drawable,
    name_label,
    number_label,
    picture,
)
from exactnn.plot.sets import draw_set
from exactnn.separation.degree import LowestDegree
from exactnn.separation.hyperplane import Separation, separate
from exactnn.separation.margin import Margin
from exactnn.tables.columns import default_names
from exactnn.tables.labels import label_text
from exactnn.tables.table import Table
from exactnn.threshold.fence import Fence
from exactnn.threshold.fence import fence as find_fence

_STYLES = ((BLUE, "o"), (RED, "s"))
_LONGEST_EQUATION = 52
_LONGEST_SIDE = 18
_MOST_AVOIDED = 200


@picture
def separation(
    positive: PointsLike | Table,
    negative: PointsLike | None = None,
    *,
    cut: Separation | LowestDegree | None = None,
    names: Sequence[str] | None = None,
    floats: Floats = "auto",
    ax: Canvas = None,
) -> Axes:
    """Draw two groups of points with the hyperplane between them, or with a point in both hulls.

    The margin that is drawn is Euclidean. Points of more than two coordinates are projected. If
    they are separable, one axis crosses the hyperplane, so that the gap keeps its size. The
    support vectors of a `Margin` are ringed.

    A polynomial, or an answer with features or a kernel, is drawn as a curve in the plane, or as a
    graph over one input. If there is none, the points of the witness are ringed.

    Parameters
    ----------
    positive, negative : PointsLike
        The points of each class, one to a row. A `Table` may stand alone for both.
    cut : Separation, Margin or LowestDegree, optional
        An answer of `separate`, `max_margin` or `lowest_degree` for these points. By default that
        of `separate` is computed.
    names : sequence of str, optional
        The names of the coordinates.
    floats
    ax

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.plot.separation([(0, 1), (1, 0)], [(0, 0), (1, 1)]).get_title()
    'Not separable'
    """
    groups, columns, labels = read_groups(positive, negative, floats)
    names = canvas.read_names(names, len(columns))
    cut = separate(*groups) if cut is None else cut
    if not isinstance(cut, Separation | LowestDegree):
        raise InputError(f"cut must be an answer such as that of separate, not {excerpt(cut)}")
    if len(cut._problem.given.columns) != len(columns):
        raise InputError("cut is an answer about points with another number of coordinates")
    if isinstance(cut, LowestDegree) or cut._problem.mapping is not None:
        return _curved(ax, groups, labels, names or columns, cut)
    points = [drawable(group.floats()) for group in groups]
    weights = cut.weights if cut.separable else None
    normal = canvas.unit_vector(weights) if weights and any(weights) else None
    frame, axis_labels = _projection(np.concatenate(points), normal, names or columns)
    flat = [group @ frame for group in points]

    ax = canvas.axes_for(ax, (6.4, 5.6 if len(frame) > 1 else 2.8))
    ranges = canvas.padded(np.concatenate(flat))
    entries = draw_groups(ax, flat, labels)
    if not cut.separable:
        entries += _draw_hulls(ax, flat, cut.witness, frame)
    elif normal is not None:
        entries += _draw_plane(ax, groups, cut, normal @ frame, ranges, names or columns)
        if isinstance(cut, Margin):
            nearest = _nearest(cut, groups)[1]
            entries.append(ring(ax, np.concatenate(flat)[nearest], "support vectors"))
    canvas.frame(ax, ranges)
    canvas.label_axes(ax, axis_labels)
    if len(frame) == 1:
        ax.set(yticks=[], aspect="auto")
    notes = [f"projected from {len(frame)} dimensions"] if len(frame) > 2 else []
    canvas.set_title(ax, "Separable" if cut.separable else "Not separable", notes)
    canvas.add_legend(ax, entries)
    return ax


def _curved(
    place: Canvas,
    groups: list[Rationals],
    labels: list[str],
    names: Sequence[str],
    cut: Separation | LowestDegree,
) -> Axes:
    if len(names) > 2:
        raise Unsupported(f"a curved boundary is drawn for one or two inputs, not {len(names)}")
    flat = [drawable(group.floats()) @ np.eye(len(names), 2) for group in groups]
    ax = canvas.axes_for(place, (6.4, 5.6 if len(names) == 2 else 4.2))
    ranges, entries = canvas.padded(np.concatenate(flat), 0.2), draw_groups(ax, flat, labels)
    if len(names) == 2:
        canvas.frame(ax, ranges := canvas.squared(ranges))
    if cut.degree is not None if isinstance(cut, LowestDegree) else cut.separable:
        entries += _draw_function(ax, groups, ranges, names, cut)
        if isinstance(cut, Margin):
            nearest = _nearest(cut, groups)[1]
            entries.append(ring(ax, np.concatenate(flat)[nearest], "support vectors"))
    elif cut.witness is not None:
        sets = cut._problem.given.sets
        points = drawable([sets[m.group].point(m.place) for m in cut.witness._multipliers])
        entries.append(ring(ax, points @ np.eye(len(names), 2), "the witness"))
    canvas.label_axes(ax, names)
    canvas.set_title(ax, *_curved_title(cut, names))
    canvas.add_legend(ax, entries)
    return ax


def _draw_function(
    ax: Any, groups: list[Rationals], ranges: np.ndarray, names: Sequence[str], cut: Any
) -> list[Any]:
    level = _nearest(cut, groups)[0] or None if isinstance(cut, Margin) else None
    if len(names) == 2:
        return draw_boundary(ax, cut._function, ranges, level, _equation(cut, names, "boundary"))
    sums, scale = sums_at(cut._function, Rationals.concatenate(groups)).integers
    label = _equation(cut, names, "f").removesuffix(" = 0")
    return draw_graph(ax, cut._function, ranges[0], level, label, Fraction(largest(sums), scale))


def _curved_title(cut: Separation | LowestDegree, names: Sequence[str]) -> tuple[str, list[str]]:
    if isinstance(cut, Separation):
        assert cut._problem.mapping is not None
        within = f"in {cut._problem.mapping.description(_shortened(names))}"
        return "Separable" if cut.separable else "Not separable", [within]
    if cut.degree is not None:
        return f"The lowest degree is {cut.degree}", []
    return "Not separable", [] if cut.ruled_out is None else [f"up to degree {cut.ruled_out}"]


def _nearest(cut: Any, groups: list[Rationals]) -> tuple[Fraction, np.ndarray]:
    """The least size of the answer's function on the points, and which of them have it."""
    sums, scale = sums_at(cut._function, Rationals.concatenate(groups)).integers
    sizes = np.abs(sums)
    return Fraction(int(sizes.min()), scale), sizes == sizes.min()


def _shortened(names: Sequence[str]) -> list[Verbatim]:
    return [Verbatim(name_label(name)) for name in format_names(names)]


def _equation(cut: Any, names: Sequence[str], otherwise: str) -> str:
    equation = f"{cut._function.text(_shortened(names))} = 0"
    return equation if len(equation) <= _LONGEST_EQUATION else otherwise


@picture
def fence(
    inner: PointsLike | Table,
    outer: PointsLike | None = None,
    *,
    found: Fence | None = None,
    floats: Floats = "auto",
    ax: Canvas = None,
) -> Axes:
    """Draw two groups in the plane with the fewest lines that fence the first off from the second.

    If there is no fence, the picture shows an outer point in the convex hull of the inner ones.

    Parameters
    ----------
    inner, outer : PointsLike
        The points to keep in and to keep out, one to a row. A `Table` may stand alone for both.
    found : Fence, optional
        An answer of `exactnn.fence` for these points. By default it is computed.
    floats
    ax

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.plot.fence([(0, 1), (1, 0)], [(0, 0), (1, 1)]).get_title()
    'A fence of 2 lines'
    """
    groups, columns, labels = read_groups(inner, outer, floats)
    found = find_fence(*groups) if found is None else found
    if not isinstance(found, Fence):
        raise InputError(f"found must be an answer of fence, not {excerpt(found)}")
    points = [drawable(group.floats()) for group in groups]
    ax = canvas.axes_for(ax)
    canvas.frame(ax, canvas.padded(np.concatenate(points)))
    entries = draw_groups(ax, points, labels)
    if found.obstacle is None:
        entries += draw_set(ax, as_set(found.polygon), BLUE, "inside the fence")
        _name_sides(ax, found, points, columns)
        title = f"A fence of {counted(found.count or 0, 'line')}"
    else:
        entries += _draw_hulls(ax, points[:1], found.obstacle.witness, np.eye(2))
        title = "No fence"
    canvas.label_axes(ax, columns)
    canvas.set_title(ax, title)
    canvas.add_legend(ax, entries)
    return ax


def _name_sides(ax: Any, found: Fence, points: list[np.ndarray], names: Sequence[str]) -> None:
    """Each line in full, with its inequality, or its number if that is too long."""
    sides = []
    for number, line in enumerate(found.lines or (), 1):
        text = line.format(_shortened(names))
        sides.append(
            (text if len(text) <= _LONGEST_SIDE else f"line {number}", line.weights, line.bias)
        )
    if len(sides) <= lines.MOST_NAMED:
        for _, weights, bias in sides:
            ends = lines.positive_part(lines.in_axes(ax, weights, bias))[1]
            ax.plot(*ends.T, transform=ax.transAxes, color=GREY, linewidth=0.6)
        lines.name_lines(ax, sides, np.concatenate(points)[:_MOST_AVOIDED])


def read_groups(
    positive: Any, negative: Any, floats: Floats
) -> tuple[list[Rationals], Sequence[str], list[str]]:
    """The two groups as matrices, the names of their columns, and their own names."""
    if isinstance(positive, Table):
        table, sides = positive, positive.sides()
        others = [label for label in table.classes if label != table.positive]
        first = "positive" if table.positive is None else label_text(table.positive)
        second = label_text(others[0]) if len(others) == 1 else "others"
        labels = [f"{name_label(table.label_columns[0])}: {name_label(x)}" for x in (first, second)]
        return [table.inputs[side] for side in sides], table.columns, labels
    groups = read_arrays({"positive": positive, "negative": negative}, floats)
    shapes = {group.shape[1:] or (1,) for group in groups if group.size}
    if len(shapes) != 1 or len(shape := shapes.pop()) != 1:
        raise InputError("this picture takes points, all with one number of coordinates")
    matrices = [group.reshape(-1, *shape) for group in groups]
    return matrices, default_names("x", shape[0]), ["positive", "negative"]


def _projection(
    points: np.ndarray, normal: np.ndarray | None, names: Sequence[str]
) -> tuple[np.ndarray, Sequence[str]]:
    """The matrix that takes points to the page, and the names of the page's axes."""
    if points.shape[1] <= 2:
        return np.eye(points.shape[1], 2), names
    spread = points - points.mean(axis=0)
    if normal is not None:
        spread -= np.outer(spread @ normal, normal)
    widest = np.linalg.eigh(spread.T @ spread).eigenvectors[:, ::-1]
    if normal is None:
        return widest[:, :2], ["first principal axis", "second principal axis"]
    along = widest[:, 0] - normal * (widest[:, 0] @ normal)
    return np.column_stack([normal, along]), ["across the hyperplane", "along the hyperplane"]


def draw_groups(ax: Any, points: list[np.ndarray], labels: list[str]) -> list[Any]:
    """The positive and the negative points. Returns their entries for the legend."""
    return [_scatter(ax, *each) for each in zip(points, labels, _STYLES)]


def ring(ax: Any, points: np.ndarray, label: str) -> Any:
    marks = {"marker": "o", "markersize": 14, "linestyle": "", "markerfacecolor": "none"}
    ax.plot(*points.T, color=INK, zorder=4, **marks)
    return canvas.key(label, INK, **marks | {"markersize": 10})


def _scatter(ax: Any, points: np.ndarray, label: str, style: tuple[str, str]) -> Any:
    color, marker = style
    size = float(np.clip(80 / (1 + len(points)) ** 0.5, 1.5, 7))
    marks = {"marker": marker, "linestyle": "", "markeredgewidth": 0}
    many = len(points) > 10_000
    ax.plot(*points.T, color=color, markersize=size, zorder=3, rasterized=many, **marks)
    return canvas.key(label, color, **marks)


def _draw_plane(
    ax: Any,
    groups: list[Rationals],
    cut: Any,
    normal: np.ndarray,
    ranges: np.ndarray,
    names: Sequence[str],
) -> list[Any]:
    """The hyperplane, and the strip around it that reaches the nearest point."""
    length_squared = sum(weight * weight for weight in cut.weights)
    margin_squared = _nearest(cut, groups)[0] ** 2 / length_squared
    margin, offset = np.sqrt(drawable([margin_squared, Fraction(cut.bias**2, length_squared)]))
    offset *= -1 if cut.bias > 0 else 1

    middle = ranges.mean(axis=1)
    foot = middle + (offset - middle @ normal) * normal
    ranges[:] = np.column_stack([np.minimum(ranges[:, 0], foot), np.maximum(ranges[:, 1], foot)])
    reach = np.array([-normal[1], normal[0]]) * (np.ptp(ranges, axis=1).sum() + margin)
    line = np.array([foot - reach, foot + reach])
    strip = np.concatenate([line + margin * normal, line[::-1] - margin * normal])
    shade: Style = {"facecolor": "#E6E6E6", "edgecolor": GREY, "linestyle": "--"}
    ax.add_patch(Polygon(strip, **shade))
    ax.plot(*line.T, color=INK, linewidth=1.5)
    return [
        canvas.key(_equation(cut, names, "hyperplane"), INK),
        Patch(label=f"margin {_root_label(margin_squared, margin)}", **shade),
    ]


def _root_label(square: Fraction, rounded: float) -> str:
    if (root := rational_root(square)) is not None:
        return number_label(root)
    text = number_label(square)
    return f"≈{rounded:.5g}" if "≈" in text else f"√({text})"


def _draw_hulls(ax: Any, flat: list[np.ndarray], witness: Any, frame: np.ndarray) -> list[Any]:
    for points, (color, _) in zip(flat, _STYLES):
        if len(points):
            ring = np.concatenate([points, points[:1]])
            hull = shapely.get_coordinates(shapely.linestrings(ring).convex_hull)
            ax.add_patch(Polygon(hull, facecolor=(color, 0.15), edgecolor=color, linewidth=1.5))
    if getattr(witness, "point", None) is None:  # Side conditions can rule out every hyperplane.
        return []
    star = {"marker": "*", "markersize": 15, "linestyle": "", "markeredgecolor": "white"}
    ax.plot(*(drawable(witness.point) @ frame), color=INK, zorder=4, **star)
    where = f"{canvas.point_label(witness.point)} is " if len(frame) <= 3 else ""
    return [canvas.key(f"{where}in both hulls", INK, **star)]
