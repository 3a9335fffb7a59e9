"""Two groups of points, with the hyperplane between them or the point that their hulls share."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.patches import Patch, Polygon

from exactnn.base.errors import InputError
from exactnn.base.like import PointsLike
from exactnn.base.numerals import Verbatim, counted, excerpt, format_linear, format_names
from exactnn.exact.arithmetic import add, product
from exactnn.exact.rationals import Rationals, rational_root
from exactnn.exact.reading import Floats, read_arrays
from exactnn.geometry.sets import as_set
from exactnn.plot import canvas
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
from exactnn.separation.hyperplane import Separation, separate
from exactnn.tables.columns import default_names
from exactnn.tables.labels import label_text
from exactnn.tables.table import Table
from exactnn.threshold.fence import Fence
from exactnn.threshold.fence import fence as find_fence

if TYPE_CHECKING:
    from exactnn.separation.margin import Margin

_STYLES = ((BLUE, "o"), (RED, "s"))
_LONGEST_EQUATION = 52


@picture
def separation(
    positive: PointsLike | Table,
    negative: PointsLike | None = None,
    *,
    cut: Separation | Margin | None = None,
    names: Sequence[str] | None = None,
    floats: Floats = "auto",
    ax: Canvas = None,
) -> Axes:
    """Draw two groups of points with the hyperplane between them, or with a point in both hulls.

    The margin that is drawn is Euclidean. Points of more than two coordinates are projected. If
    they are separable, one axis crosses the hyperplane, so that the gap keeps its size.

    Parameters
    ----------
    positive, negative : PointsLike
        The points of each class, one to a row. A `Table` may stand alone for both.
    cut : Separation or Margin, optional
        An answer of `separate` or `max_margin` for these points. By default it is computed.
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
    groups, columns, labels = _read_groups(positive, negative, floats)
    names = canvas.read_names(names, len(columns))
    cut = separate(*groups) if cut is None else cut
    if not hasattr(cut, "separable"):
        raise InputError(f"cut must be an answer of separate or max_margin, not {excerpt(cut)}")
    points = [drawable(group.floats()) for group in groups]
    weights = cut.weights if cut.separable else None
    normal = canvas.unit_vector(weights) if weights and any(weights) else None
    frame, axis_labels = _projection(np.concatenate(points), normal, names or columns)
    flat = [group @ frame for group in points]

    ax = canvas.axes_for(ax, (6.4, 5.6 if len(frame) > 1 else 2.8))
    ranges = canvas.padded(np.concatenate(flat))
    entries = [_scatter(ax, *each) for each in zip(flat, labels, _STYLES)]
    if not cut.separable:
        entries += _draw_hulls(ax, flat, cut.witness, frame)
    elif normal is not None:
        entries += _draw_plane(ax, groups, cut, normal @ frame, ranges, names or columns)
    canvas.frame(ax, ranges)
    canvas.label_axes(ax, axis_labels)
    if len(frame) == 1:
        ax.set(yticks=[], aspect="auto")
    notes = [f"projected from {len(frame)} dimensions"] if len(frame) > 2 else []
    canvas.set_title(ax, "Separable" if cut.separable else "Not separable", notes)
    canvas.add_legend(ax, entries)
    return ax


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
    groups, columns, labels = _read_groups(inner, outer, floats)
    found = find_fence(*groups) if found is None else found
    if not isinstance(found, Fence):
        raise InputError(f"found must be an answer of fence, not {excerpt(found)}")
    points = [drawable(group.floats()) for group in groups]
    ax = canvas.axes_for(ax)
    canvas.frame(ax, canvas.padded(np.concatenate(points)))
    entries = [_scatter(ax, *each) for each in zip(points, labels, _STYLES)]
    if found.obstacle is None:
        entries += draw_set(ax, as_set(found.polygon), BLUE, "inside the fence")
        title = f"A fence of {counted(found.count or 0, 'line')}"
    else:
        entries += _draw_hulls(ax, points[:1], found.obstacle.witness, np.eye(2))
        title = "No fence"
    canvas.label_axes(ax, columns)
    canvas.set_title(ax, title)
    canvas.add_legend(ax, entries)
    return ax


def _read_groups(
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
    weights, bias = Rationals.of([cut.weights]).T, Rationals.of(cut.bias)
    sums, scale = add(product(Rationals.concatenate(groups), weights), bias).integers
    length_squared = sum(weight * weight for weight in cut.weights)
    margin_squared = Fraction(int(np.abs(sums).min()), scale) ** 2 / length_squared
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
    shortened = [Verbatim(name_label(name)) for name in format_names(names)]
    equation = f"{format_linear(cut.weights, shortened, cut.bias)} = 0"
    return [
        canvas.key(equation if len(equation) <= _LONGEST_EQUATION else "hyperplane", INK),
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
