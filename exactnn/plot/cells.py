"""Activation regions, and on them the points where an optimum is attained."""

from __future__ import annotations

from fractions import Fraction
from itertools import combinations, islice
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.patches import Patch

from exactnn.base.errors import InputError, Unsupported
from exactnn.base.like import OutputLike
from exactnn.base.numerals import counted, excerpt
from exactnn.exact.linear import dot
from exactnn.exact.rationals import Vector
from exactnn.geometry.sets import Box, DomainLike, PolyhedralSet, Polyhedron
from exactnn.network.network import Network
from exactnn.piecewise.levels import level_set
from exactnn.piecewise.optima import Optimum
from exactnn.piecewise.regions.activation import Regions
from exactnn.piecewise.regions.activation import regions as find_regions
from exactnn.piecewise.smooth_optima import SmoothOptimum
from exactnn.plot import canvas, lines
from exactnn.plot.canvas import COLORMAP, INK, PLAIN, RED, Canvas, drawable, number_label, picture
from exactnn.plot.graphs import draw_curve
from exactnn.plot.sets import draw_set
from exactnn.plot.view import Tiles, Tiling, View
from exactnn.runtime.progress import Progress

_LAYER_COLORS = (INK, canvas.RED, canvas.BLUE, canvas.GREEN, canvas.PURPLE, canvas.ORANGE)
_VALUE_COLORS = (
    *("#F2F2F2", "#EEDD88", "#99DDFF", "#44BB99", "#FFAABB", "#BBCC33"),
    *("#77AADD", "#EE8866", "#CAB2F6", "#C9A27E", "#CCFFDD", "#A6A6A6"),
)
"""Light enough for lines, names and other sets to show on them."""
_MOST_UNITS_TO_NAME = 100
_MOST_SLICES = 100
"""The most slices to try. At a vertex of the domain, most of them hold only that point."""
_BANDS = 32
_MOST_BANDED = 2_000
_MOST_VECTORS = 20_000
"""Past so many polygons an SVG or a PDF holds them as an image, or it would not open."""


@picture
def regions(
    network: Network | Regions,
    domain: DomainLike = None,
    *,
    color: Literal["value", "layer", "none"] = "value",
    names: bool = True,
    output: OutputLike = None,
    window: DomainLike = None,
    timeout: float | None = None,
    progress: Progress = False,
    ax: Canvas = None,
) -> Axes:
    """Draw the activation regions of a network.

    Shapes are exact, and are rounded only to be drawn. A region that is too thin for floats is
    counted in the title and not drawn.

    Parameters
    ----------
    network : Network or Regions
        A network, or regions that were found already.
    domain : DomainLike, optional
        It must leave two inputs free, or one, which gives the graph. Any flat polyhedron will do:
        the axes are the first free inputs, and the title gives the others. Regions bring their own.
    color : {"value", "layer", "none"}
        Shade the regions by an output; or colour each edge by the layer that cut it; or leave a
        plain background for another picture. An output with up to 12 values, such as that of a
        network of steps, gets a colour for each.
    names : bool
        Whether the first layer's lines carry their units' names, if at most 12 show. An arrow
        points to the side where the unit is on.
    output
    window
    timeout, progress
    ax

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.plot.regions(xn.Network.from_expression("relu(x) + relu(y)")).get_title()
    '4 activation regions'
    """
    found = network if isinstance(network, Regions) else None
    if isinstance(network, Regions):
        if domain is not None:
            raise InputError("these regions have their domain: give a window to see a part of it")
        domain, network = network.domain, network.network
    view = View.of(network, domain, output, (1, 2))
    limits: dict[str, Any] = {"timeout": timeout, "progress": progress}
    if found is None or view.chart is not None:
        found = find_regions(view.network(), view.domain, **limits)
    if len(view.axes) == 1:
        ax = draw_curve(ax, view, found, window)
    else:
        tiling = Tiling.of(view, found, window)
        ax = _draw_tiles(ax, tiling, color)
        if names:
            lines.name_lines(ax, _first_lines(view.network()))
        if color == "layer":
            _draw_cuts(ax, tiling, found.window if window is None else window, limits)
    canvas.set_title(ax, counted(len(found), "activation region"), view.notes)
    return ax


def _draw_tiles(place: Canvas, tiling: Tiling, color: str) -> Any:
    ax, count = canvas.axes_for(place), len(tiling.shown)
    edges = {"value": (1, 1, 1, 0.7), "none": "#C4C4C4", "layer": "none"}[color]
    tiles = Tiles(tiling, edgecolor=edges, lw=_width(count), rasterized=count > _MOST_VECTORS)
    if color == "value" and (values := _few_values(tiling)):
        _color_values(ax, tiles, values)
    elif color == "value":
        _shade(ax, tiles)
    if tiles.get_array() is None:
        tiles.set_facecolor("none")
    ax.add_collection(tiles, autolim=False)
    canvas.frame(ax, tiling.ranges)
    canvas.label_axes(ax, tiling.view.names)
    return ax


def _first_lines(network: Network) -> list[tuple[str, Vector, Fraction]]:
    """The units of the first layer that switch where their pre-activation is 0."""
    if not network.layers or network.layers[0].unit_count > _MOST_UNITS_TO_NAME:
        return []
    layer, names = network.layers[0], network.value_names[network.input_count :]
    weights, bias = layer.weights_on(0, 2).fractions(), layer.bias.fractions()
    return [
        (name, tuple(weights[row]), bias[row])
        for name, unit, row in zip(names, layer.activations, layer.row_starts)
        if unit.kind in ("step", "sign", "relu", "leaky_relu", "abs")
    ]


def _few_values(tiling: Tiling) -> list[Fraction] | None:
    """The output on each region, if it is constant on each, and has few values."""
    if len(tiling.shown) > _MOST_VECTORS:
        return None
    values: list[Fraction] = []
    distinct = set()
    for index in tiling.shown.tolist():
        rows, biases = tiling.found[index].affine
        values.append(dot(tiling.view.weights, biases))
        distinct.add(values[-1])
        has_slope = any(dot(tiling.view.weights, column) for column in zip(*rows))
        if has_slope or len(distinct) > len(_VALUE_COLORS):
            return None
    return values


def _color_values(ax: Any, tiles: Tiles, values: list[Fraction]) -> None:
    distinct = sorted(set(values))
    colors = _VALUE_COLORS[: len(distinct)]
    tiles.set(cmap=ListedColormap(colors), norm=Normalize(-0.5, len(colors) - 0.5), edgecolor=INK)
    tiles.set_array(np.array(list(map(distinct.index, values))))
    labels = [f"{tiles.tiling.view.output_name} = {number_label(value)}" for value in distinct]
    canvas.add_legend(ax, [Patch(facecolor=c, label=label) for c, label in zip(colors, labels)])


def _shade(ax: Any, tiles: Tiles) -> None:
    """Large regions show in bands how the output varies on them; small ones take its mean."""
    tiling = tiles.tiling
    banded = len(tiling.shown) <= _MOST_BANDED
    values = tiling.heights() if banded else tiling.view.values(tiling.centroids)
    low, high = values.min(), values.max()
    spare = 0 if high - low > 1e-9 * abs(high) else 1 + abs(high) / 8
    norm = Normalize(low - spare, high + spare)
    tiles.set(cmap=COLORMAP, norm=norm)
    tiles.set_label(tiling.view.output_name)
    if banded:
        # The extremes, where a network is often flat, lie in the middle of a band.
        levels = norm.inverse((np.arange(_BANDS + 2) - 0.5) / _BANDS)
        scale = {"cmap": tiles.cmap, "norm": norm, "levels": levels, "zorder": 0.5}
        ax.tricontourf(*tiling.corners.T, tiling.triangles(), values, **scale)
    else:
        tiles.set_array(values)
    bar = ax.figure.colorbar(tiles, cax=ax.inset_axes([1.04, 0, 0.04, 1]))
    bar.set_label(tiles.get_label(), **PLAIN)


def _width(count: int) -> float:
    """The width of edges in points, which shrinks with the number of regions."""
    return min(0.9, 9 / count**0.42 if count < 5_000 else 18 / count**0.5)


def _draw_cuts(ax: Any, tiling: Tiling, window: Any, limits: dict[str, Any]) -> None:
    """Draw the edges of the network up to each layer, with earlier layers on top of later ones."""
    view, keys = tiling.view, []
    depths = [
        depth
        for depth, layer in enumerate(view.whole.layers, 1)
        if any(unit.kind != "linear" for unit in layer.groups)
    ]
    for index, (depth, color) in enumerate(zip(depths, _LAYER_COLORS)):
        part, label = tiling, f"layer {depth}"
        if color == _LAYER_COLORS[-1] and depth != depths[-1]:
            label += " and later"
        elif depth != depths[-1]:
            part = Tiling.of(view, find_regions(view.network(depth), view.domain, **limits), window)
        width = _width(len(tiling.shown)) * (2.2 - 1.2 * index / min(len(depths), 6))
        style = {"zorder": 2 - index / 10, "rasterized": len(part.shown) > _MOST_VECTORS}
        ax.add_collection(LineCollection(part.rings, colors=color, lw=width, **style), False)
        keys.append(canvas.key(label, color))
    canvas.add_legend(ax, keys)


@picture
def optimum(
    best: Optimum,
    *,
    window: DomainLike = None,
    timeout: float | None = None,
    progress: Progress = False,
    ax: Canvas = None,
) -> Axes:
    """Draw the regions with every point that attains an optimum, or with its ray if there is none.

    Parameters
    ----------
    best : Optimum
        What `maximize` or `minimize` returned, on a domain that is not finite. With more than two
        free inputs, the picture is a slice through ``best.point`` along two of them.
    window
    timeout, progress
    ax

    Examples
    --------
    >>> import exactnn as xn
    >>> best = xn.maximize(xn.Network.from_expression("3 - abs(x) - abs(y)"))
    >>> xn.plot.optimum(best).get_title()
    'The maximum of f is 3'
    """
    if isinstance(best, SmoothOptimum):
        raise Unsupported("a smooth output has no regions: draw best.inner, its pre-activation's")
    if not isinstance(best, Optimum):
        raise InputError(f"this picture is of what maximize() returns, not of {excerpt(best)}")
    if not isinstance(best.domain, Polyhedron):
        raise Unsupported("an optimum among finitely many points has no regions to draw")
    view = View.of(best.network, _slice(best), best.weights, (1, 2))
    found = find_regions(view.network(), view.domain, timeout=timeout, progress=progress)
    if len(view.axes) == 1:
        ax = draw_curve(ax, view, found, window)
    else:
        ax = _draw_tiles(ax, Tiling.of(view, found, window), "value")
    if best.status == "attained":
        _draw_argmax(ax, view, best, found, timeout)
    elif best.point is not None:
        _draw_start(ax, view, best)
    canvas.set_title(ax, _headline(best, view.output_name), view.notes)
    return ax


def _slice(best: Optimum) -> Polyhedron:
    """The domain, with all inputs fixed at the best point but the first two that leave a plane."""
    assert isinstance(best.domain, Polyhedron)
    domain, point = best.domain, best.point or best.domain.interior_point or ()
    if domain.dimension <= 2:
        return domain
    bounds = domain.bounding_box.ranges
    free = [axis for axis, (low, high) in enumerate(bounds) if low is None or low != high]
    if ray := best.ray:  # A slice across the ray would not show it.
        free.sort(key=lambda axis: not ray[axis])
    slices = []
    for pair in islice(combinations(free, 2), _MOST_SLICES):
        fixed = Box([bounds[k] if k in pair else (x, x) for k, x in enumerate(point)])
        slices.append(fixed if isinstance(domain, Box) else domain.closure & fixed)
        if slices[-1].dimension == 2:
            break
    return max(slices, key=lambda each: each.dimension)


def _headline(best: Optimum, name: str) -> str:
    if best.value is None:
        return f"{name} has no {best.sense}" if best.ray else f"No {best.sense} was found in time"
    if best.status == "approached":
        return f"{name} approaches {number_label(best.value)}, and has no {best.sense}"
    return f"The {best.sense} of {name} is {number_label(best.value)}"


def _draw_argmax(ax: Any, view: View, best: Optimum, found: Regions, timeout: float | None) -> None:
    assert isinstance(best.domain, Polyhedron)
    if best.domain.dimension > 2:  # The argmax in all dimensions could take long, and is not shown.
        options: dict[str, Any] = {"output": best.weights, "timeout": timeout}
        points: PolyhedralSet = level_set(
            found.network, "==", best.value or 0, view.domain, **options
        )
    else:
        points = PolyhedralSet(map(view.restrict, best.all_points(timeout=timeout)), len(view.axes))
    label = f"arg{best.sense[:3]}"
    if points.dimension == 0 and len(only := {piece.vertices[0] for piece in points.pieces}) == 1:
        label += f" {canvas.point_label(only.pop())}"
    canvas.add_legend(ax, draw_set(ax, points, RED, label, height=best.value, halo=True))


def _draw_start(ax: Any, view: View, best: Optimum) -> None:
    """The point of an optimum that is not attained, and the ray from it if there is one."""
    assert best.point is not None
    point = [best.point[axis] for axis in view.axes]
    start = drawable(point)
    ray = [best.ray[axis] for axis in view.axes] if best.ray else []
    ranges = np.array([ax.get_xlim(), ax.get_ylim()])[: len(point)]
    steps = np.linspace(0, np.ptp(ranges, axis=1).sum(), 200 if any(ray) else 1)[:, None]
    path = start + steps * (canvas.unit_vector(ray) if any(ray) else 0)
    if len(point) == 1:
        heights = view.values(path) if best.value is None else drawable([best.value])
        path = np.column_stack([path, heights])
    hollow = best.status == "approached"
    dot = {"marker": "o", "linestyle": "", "markerfacecolor": "white" if hollow else RED}
    ax.plot(*path[0], color=RED, zorder=5, clip_on=False, **dot)
    role = "approached near" if hollow else "from" if best.ray else "best so far"
    keys = [canvas.key(f"{role} {canvas.point_label(point)}", RED, **dot)]
    if any(ray):
        ax.plot(*path.T, color=RED, linewidth=2.5, zorder=4)
        keys.append(canvas.key(f"along {canvas.point_label(ray)}", RED, linewidth=2.5))
    canvas.add_legend(ax, keys)
