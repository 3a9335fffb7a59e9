"""The graph of a network of one input or of two."""

from __future__ import annotations

from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize

from exactnn.base.errors import InputError
from exactnn.base.like import OutputLike
from exactnn.exact.linear import dot
from exactnn.geometry.sets import DomainLike, Polyhedron, as_polyhedron
from exactnn.network.network import Network
from exactnn.piecewise.regions.activation import Regions, regions
from exactnn.plot import canvas, solids
from exactnn.plot.canvas import BLUE, COLORMAP, Canvas, drawable, picture
from exactnn.plot.view import Tiling, View
from exactnn.runtime.progress import Progress

_CURVE_SIZE = (6.4, 4.4)
_MOST_DOTS = 200
_MOST_LABELS = 9
_SAMPLES = {1: 1_000, 2: 60}


@picture
def graph(
    network: Network,
    domain: DomainLike = None,
    *,
    output: OutputLike = None,
    window: DomainLike = None,
    timeout: float | None = None,
    progress: Progress = False,
    ax: Canvas = None,
) -> Axes:
    """Draw an output as a curve over one input, or as a surface over two.

    Where a curve jumps, its value is a filled dot and each other limit a hollow one.

    Parameters
    ----------
    network
    domain : DomainLike, optional
        It must leave one or two inputs free. A network with sigmoid or tanh units is sampled in
        floats, and needs a bounded domain or window.
    output
    window
    timeout, progress
    ax

    Examples
    --------
    >>> import exactnn as xn
    >>> net = xn.Network.from_expression("relu(x) - 2*relu(x - y)")
    >>> xn.plot.graph(net, [(-1, 2), (1, 1)]).get_title().splitlines()
    ['The graph of f', 'where y = 1']
    """
    view = View.of(network, domain, output, (1, 2))
    if network.is_smooth:
        ax = _draw_samples(ax, view, _seen(view, window))
    else:
        found = regions(view.network(), view.domain, timeout=timeout, progress=progress)
        if len(view.axes) == 1:
            ax = draw_curve(ax, view, found, window)
        else:
            tiling = Tiling.of(view, found, window)
            lifted = np.column_stack([tiling.corners, tiling.heights()])
            ax = _draw_surface(ax, view, np.split(lifted, tiling.starts[1:-1]))
    canvas.set_title(ax, f"The graph of {view.output_name}", view.notes)
    return ax


def draw_curve(place: Canvas, view: View, found: Regions, window: Any) -> Any:
    """The graph over one input, from the exact values at the ends of its pieces."""
    seen = _seen(view, window)
    corners = {x for region in found for (x,) in region.vertices} if len(found) > 1 else set()
    low, high = span(seen, corners)
    breaks = [low, *sorted(x for x in corners if low < x < high), high]

    def at(points: list[Fraction]) -> list[Fraction]:
        return [dot(view.weights, row) for row in found.network.evaluate([[x] for x in points])]

    # Two inner points give a piece's limits at its ends, even where the network jumps there.
    first, second = (at([a + k * (b - a) / 3 for a, b in pairwise(breaks)]) for k in (1, 2))
    pieces = [
        ((a, 2 * p - q), (b, 2 * q - p)) for (a, b), p, q in zip(pairwise(breaks), first, second)
    ]
    limits = {end for piece in pieces for end in piece}
    values = {(x, y) for x, y in zip(breaks, at(breaks)) if [x] in seen}
    real = corners | {end for end in view.domain.bounding_box.ranges[0] if end is not None}

    ax = canvas.axes_for(place, _CURVE_SIZE)
    ax.add_collection(LineCollection(list(drawable(pieces)), colors=BLUE, linewidths=1.8))
    for points, face in ((limits - values, "white"), (values, BLUE)):
        marked = sorted(point for point in points if point[0] in real)
        if marked and (len(marked) <= _MOST_DOTS or points - limits):
            ax.plot(*drawable(marked).T, "o", color=BLUE, markerfacecolor=face, markersize=5)
    box = canvas.padded(drawable(sorted(limits | values)), 0.06)
    ax.set(xlim=tuple(box[0]), ylim=tuple(box[1]))
    _mark_breaks(ax, [x for x in breaks if x in real], high - low)
    canvas.label_axes(ax, [*view.names, view.output_name])
    return ax


def _seen(view: View, window: Any) -> Polyhedron:
    """The part of the domain that lies in the window."""
    seen = view.domain if window is None else view.domain & as_polyhedron(window, "the window")
    if seen.dimension < len(view.axes):
        raise InputError("the window shows nothing of the domain")
    return seen


def span(seen: Polyhedron, corners: set[Fraction]) -> tuple[Fraction, Fraction]:
    """The ends of a range. Where it has none, an end a little past the last corner."""
    ((low, high),) = seen.bounding_box.ranges
    known = corners | {end for end in (low, high) if end is not None} or {Fraction(0)}
    room = (max(known) - min(known)) / 3 or max(Fraction(1), abs(max(known)) / 1000)
    return min(known) - room if low is None else low, max(known) + room if high is None else high


def _mark_breaks(ax: Any, breaks: list[Fraction], width: Fraction) -> None:
    """Label the axis with the exact breakpoints, if their labels keep clear of each other."""
    labels = list(map(canvas.number_label, breaks))
    if 2 <= len(breaks) <= _MOST_LABELS:
        closest = min(b - a for a, b in pairwise(breaks))
        if closest / width > Fraction(1 + max(map(len, labels)), 50):
            ax.set_xticks(drawable(breaks), labels)
            ax.grid(axis="x", color="#E0E0E0")
            ax.set_axisbelow(True)


def _draw_surface(place: Canvas, view: View, rings: list[np.ndarray]) -> Any:
    ax = canvas.axes_for(place, solid=True)
    ranges = canvas.padded(np.concatenate(rings), 0.01)
    heights = np.array([ring[:, 2].mean() for ring in rings])
    solids.add_polygons(ax, rings, colormaps[COLORMAP](Normalize(*ranges[2])(heights)))
    solids.frame(ax, ranges)
    canvas.label_axes(ax, [*view.names, view.output_name])
    return ax


def _draw_samples(place: Canvas, view: View, seen: Polyhedron) -> Any:
    if not seen.is_bounded:
        raise InputError("the graph of a network with smooth units needs a bounded domain")
    count = _SAMPLES[len(view.axes)]
    ticks = [np.linspace(a, b, count) for a, b in drawable(seen.bounding_box.ranges)]
    grid = np.stack(np.meshgrid(*ticks), axis=-1).reshape(-1, len(ticks))
    points = np.column_stack([grid, view.values(grid)])
    if len(ticks) == 1:
        ax = canvas.axes_for(place, _CURVE_SIZE)
        ax.plot(*points.T, color=BLUE, linewidth=1.8)
        canvas.label_axes(ax, [*view.names, view.output_name])
        return ax
    firsts = np.arange(count * count).reshape(count, count)[:-1, :-1].reshape(-1, 1)
    squares = points[firsts + np.array([0, 1, count + 1, count])]
    inside = [square for square in squares if square[:, :2].mean(axis=0) in seen]
    return _draw_surface(place, view, inside or list(squares))
