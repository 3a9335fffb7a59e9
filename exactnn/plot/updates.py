"""The points of a table, and the line of a unit after each update of a learning rule."""

from __future__ import annotations

import math
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch, Polygon

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.numerals import counted, excerpt
from exactnn.exact.linear import dot
from exactnn.exact.rationals import Vector
from exactnn.learning.run import LearningRun
from exactnn.plot import canvas, lines
from exactnn.plot.canvas import (
    BLUE,
    GREY,
    INK,
    PLAIN,
    Canvas,
    Style,
    drawable,
    number_label,
    picture,
)
from exactnn.plot.points import draw_groups, read_groups, ring

MOST_PANELS = 20

_PANEL = 2.7
"""Its side in inches."""
_SHADE: Style = {"facecolor": (BLUE, 0.12), "edgecolor": "none"}


class _Panel(NamedTuple):
    title: str
    weights: Vector
    bias: Fraction
    point: Vector | None = None
    """The row that caused the update."""


@picture
def updates(run: LearningRun, *, ax: Canvas = None) -> Axes:
    """Draw the points and the unit's line at the start and after each update, panel by panel.

    The row that caused an update is ringed, and the line before it is dashed. Of a run with more
    than 19 updates, the first 18 are drawn, and then its end.

    Parameters
    ----------
    run : LearningRun
        What `learn` returned for one threshold unit with two inputs.
    ax

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.plot.updates(xn.learn("0111", rate=1)).get_title().splitlines()
    ['start', 'w = (0, 0), b = 0']
    """
    if not isinstance(run, LearningRun):
        raise InputError(f"this picture is of a run of learn(), not of {excerpt(run)}")
    if run.network.shape != (2, 1) or not run.network.layers[0].activations[0].is_threshold:
        raise Unsupported("this picture takes one threshold unit with two inputs")
    groups, columns, labels = read_groups(run.table, None, "auto")
    points, panels = [drawable(group.floats()) for group in groups], _panels(run)
    ranges = _ranges(np.concatenate(points), panels)
    grid = _grid(ax, len(panels))
    for index, (own, panel) in enumerate(zip(grid, panels)):
        canvas.frame(own, ranges)
        entries = draw_groups(own, points, labels)
        entries.append(Patch(label="w.x + b > 0", **_SHADE))
        _draw_unit(own, panel, color=INK, linewidth=1.5, shade=True)
        if panel.point is not None:
            _draw_unit(own, panels[index - 1], color=GREY, linewidth=1, linestyle="--")
            ring(own, drawable([panel.point]), "")
        numbers = f"w = {canvas.point_label(panel.weights)}, b = {number_label(panel.bias)}"
        own.set_title(f"{panel.title}\n{numbers}", size=9 if len(numbers) < 38 else 7, **PLAIN)
        own.tick_params(labelsize=8)
        canvas.label_axes(own, columns)
    entries += [canvas.key("the line before", GREY, linestyle="--")]
    entries += [ring(grid[0], np.zeros((0, 2)), "the row that was wrong")]
    canvas.set_heading(grid[0], _heading(run), entries)
    return grid[0]


def _panels(run: LearningRun) -> list[_Panel]:
    def of_network(title: str, network: Any) -> _Panel:
        (layer,) = network.layers
        return _Panel(title, tuple(layer.dense_weights().fractions()[0]), *layer.bias.fractions())

    panels = [of_network("start", run.start)]
    for count, step in enumerate(islice(run.steps.updates(), MOST_PANELS), 1):
        ((_, weights, threshold),) = step.changes
        title = f"update {count}: pass {step.pass_number}, row {step.row}"
        panels.append(_Panel(title, weights, -threshold, step.inputs))
    if len(panels) > MOST_PANELS:
        panels[MOST_PANELS - 1 :] = [of_network(f"… at the end of pass {run.passes}", run.network)]
    return panels


def _ranges(points: np.ndarray, panels: list[_Panel]) -> np.ndarray:
    """A window with the points, and with a part of each line that is not far from them."""
    ranges, shown = canvas.padded(points), [points]
    middle, reach = ranges.mean(axis=1), Fraction(1.5 * np.ptp(ranges, axis=1).max())
    for _, weights, bias, _ in panels:
        if square := dot(weights, weights):
            steps = (dot(weights, map(Fraction, middle)) + bias) / square
            if steps**2 * square <= reach**2:
                shown.append(middle - drawable([[steps * weight for weight in weights]]))
    return canvas.squared(canvas.padded(np.concatenate(shown)))


def _heading(run: LearningRun) -> str:
    ending = "in a cycle" if run.status == "cycle" else run.status.replace("timeout", "out of time")
    return f"{ending.capitalize()} after {counted(run.mistakes, 'mistake')}"


def _grid(place: Canvas, count: int) -> list[Any]:
    """So many axes, in the place of the one that a picture would take."""
    width = count if count <= 4 else 3 if count in (5, 6, 9) else 4
    height = math.ceil(count / width)
    whole = canvas.axes_for(place, (max(width, 2) * _PANEL, height * (_PANEL + 0.3) + 1.1))
    figure = whole.figure
    if whole.has_data() or len(figure.axes) > 1:
        raise InputError("this picture needs a blank figure, or a subfigure, of its own")
    whole.remove()
    figure.figure.set_layout_engine("compressed")
    return [figure.add_subplot(height, width, index + 1) for index in range(count)]


def _draw_unit(ax: Any, panel: _Panel, shade: bool = False, **style: Any) -> None:
    if not (form := lines.in_axes(ax, panel.weights, panel.bias)).any():
        return
    area, ends = lines.positive_part(form)
    if shade and len(area):
        ax.add_patch(Polygon(area, transform=ax.transAxes, **_SHADE))
    ax.plot(*ends.T, transform=ax.transAxes, **style)
