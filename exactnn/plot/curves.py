"""How the error changes: from pass to pass as a network learns, and along one weight."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from exactnn.base.errors import InputError
from exactnn.base.like import NumberLike
from exactnn.base.numerals import excerpt
from exactnn.geometry.sets import Box
from exactnn.learning.error_curve import ErrorCurve
from exactnn.plot import canvas
from exactnn.plot.canvas import BLUE, GREY, PALETTE, RED, Canvas, drawable, name_label, picture
from exactnn.plot.graphs import span

if TYPE_CHECKING:
    from exactnn.learning.descent import Descent
    from exactnn.learning.run import LearningRun

_SIZE = (6.4, 4.2)
_DASHES = ("-", "--", ":", "-.")
_MOST_MARKED = 40
_DIVERGED = 1e100


@picture
def learning(
    runs: LearningRun | Descent | Mapping[str, LearningRun | Descent], *, ax: Canvas = None
) -> Axes:
    """Draw the error after each pass of learning, and that on any held-out rows.

    Parameters
    ----------
    runs : LearningRun, Descent, or a dict of them
        What `learn` or `backpropagate` returned. ``{name: run}`` draws several, with a legend.
    ax

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.plot.learning({"and": xn.learn("0001"), "or": xn.learn("0111")}).get_xlabel()
    'passes'
    """
    named = runs if isinstance(runs, Mapping) else {"": runs}
    if not named or not all(hasattr(run, "error_name") for run in named.values()):
        raise InputError("this picture is of a run of learn() or backpropagate()")
    ax = canvas.axes_for(ax, _SIZE)
    curves = {}
    for name, run in named.items():
        curves[name or "training rows"] = run.errors
        if held_out := getattr(run, "held_out_errors", ()):
            curves[f"{name}, held out" if name else "held-out rows"] = held_out
    lines = []
    for index, (name, errors) in enumerate(curves.items()):
        style = {"color": PALETTE[index % len(PALETTE)], "linestyle": _DASHES[index % len(_DASHES)]}
        marker = "o" if len(errors) <= _MOST_MARKED else ""
        lines += ax.plot(_finite(errors), label=name_label(name, 50), marker=marker, **style)
    heights = np.concatenate([line.get_ydata() for line in lines])
    if heights.min() > 0 and heights.max() > 100 * heights.min():
        ax.set_yscale("log")
    elif (heights == np.rint(heights)).all():
        ax.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    measures = dict.fromkeys(run.error_name for run in named.values())
    canvas.label_axes(ax, ["passes", ", ".join(measures)])
    canvas.set_title(ax, "Learning")
    canvas.add_legend(ax, lines if named is runs or len(lines) > 1 else [])
    return ax


def _finite(errors: Sequence[Any]) -> np.ndarray:
    """The errors up to where a run diverges past what can be drawn."""
    return drawable(list(takewhile(lambda error: error < _DIVERGED, errors)) or errors[:1])


@picture
def error_curve(
    curve: ErrorCurve, *, window: Sequence[NumberLike | None] | None = None, ax: Canvas = None
) -> Axes:
    """Draw the squared error over one weight, with its local minima.

    Where the error jumps, its value is a filled dot and its other limit a hollow one.

    Parameters
    ----------
    curve : ErrorCurve
        What `exactnn.error_curve` returned.
    window : pair of numbers, optional
        The lowest and the highest weight to show. By default the range that was searched, or one
        that shows every piece.
    ax

    Examples
    --------
    >>> import exactnn as xn
    >>> net = xn.Network.from_expression("h = relu(x + y - 1); x + y - 2*h")
    >>> xn.plot.error_curve(xn.error_curve(net, "0110", "bias->h")).get_ylabel()
    'squared error'
    """
    if not isinstance(curve, ErrorCurve):
        raise InputError(f"this picture is of what error_curve() returns, not of {excerpt(curve)}")
    pieces = () if curve.function is None else curve.function.pieces
    spans = [piece.where for piece in pieces] + [minimum.where for minimum in curve.minima]
    corners = {end for where in spans for end in where[:2] if end is not None}
    low, high = span(Box([curve.between[:2] if window is None else window]), corners)
    ax = canvas.axes_for(ax, _SIZE)
    for weights, errors in curve.samples(low, high):
        ax.plot(drawable(weights), drawable(errors), color=BLUE, linewidth=1.8)
    ends = {(x, p(x), x in p.where) for p in pieces for x in p.where[:2] if x is not None}
    for x, error, attained in ends:
        if low <= x <= high and (x, error, not attained) not in ends:
            face = BLUE if attained else "white"
            ax.plot(*drawable([x, error]), "o", color=BLUE, markerfacecolor=face, zorder=4)
    canvas.add_legend(ax, _draw_minima(ax, curve, low, high))
    canvas.label_axes(ax, [curve.weight, "squared error"])
    canvas.set_title(ax, "The error over one weight", curve.unknown.network.notes)
    return ax


def _draw_minima(ax: Any, curve: ErrorCurve, low: Fraction, high: Fraction) -> list[Any]:
    keys = {}
    for minimum in curve.minima:
        first, last = minimum.where[:2]
        first, last = max(low, low if first is None else first), high if last is None else last
        if first <= min(last, high):
            label, color = ("shelf", GREY) if minimum.shelf else ("local minimum", RED)
            marker = "v" if last - first < (high - low) / 100 else ""
            ends = drawable([(first, minimum.error.low), (min(last, high), minimum.error.low)])
            style = {"marker": marker, "linewidth": 4, "solid_capstyle": "butt"}
            ax.plot(*ends.T, color=color, zorder=3, **style)
            keys[label] = canvas.key(label, color, **style)
    return list(keys.values())
