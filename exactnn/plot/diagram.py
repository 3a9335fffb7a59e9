"""A network as a diagram of its units and weights."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import FancyBboxPatch

from exactnn.base.errors import LimitError
from exactnn.network.activation import Activation
from exactnn.network.network import Network, as_network
from exactnn.plot import canvas
from exactnn.plot.canvas import (
    BLUE,
    GREY,
    INK,
    PLAIN,
    RED,
    Canvas,
    Style,
    name_label,
    number_label,
    picture,
)

MAX_DRAWN_UNITS = 1_000
"""Past this, a diagram is a blur."""

_MOST_LABELLED_WEIGHTS = 64
_MOST_LABELLED_UNITS = 16

# The diagram is laid out in inches, for text of this size, and then scaled as a whole.
_FONT, _LETTER, _LINE = 9.0, 0.078, 0.18
_ROW, _BOX_HEIGHT = 0.62, 0.42
_SPREADS = (1.0, 1.3, 1.7, 2.2, 2.8)
"""The units move so much further apart, until no weight's label touches another edge."""
_GRAIN, _ENOUGH_ROOM = 0.02, 0.08
_STEPS = np.linspace(0, 1, 41)[:, None]


@dataclass
class _DiagramNode:
    text: str
    weights: list[tuple[_DiagramNode, Fraction | None]] = field(default_factory=list)
    """Where its edges come from. Those into a max or a min carry no weight."""
    is_output: bool = False
    center: np.ndarray = field(default_factory=lambda: np.zeros(2))
    width: float = 0.0

    @property
    def box(self) -> np.ndarray:
        half = np.array([self.width, _BOX_HEIGHT]) / 2
        return np.array([self.center - half, self.center + half])


@picture
def network(network: Network, *, ax: Canvas = None) -> Axes:
    """Draw a network as a diagram of its units and of the weights that are not zero.

    Each unit shows its rule, in which Σ is its weighted sum, and outputs have a heavy outline. Up
    to 64 weights are written out, clear of other edges where there is room. Otherwise an edge's
    width shows its weight.

    Parameters
    ----------
    network : Network
        A network of at most 1,000 inputs and units. A larger one raises `LimitError`.
    ax

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.plot.network(xn.Network.random((2, 3, 1))).get_title()
    'A 2-3-1 network'
    """
    if as_network(network).value_count > MAX_DRAWN_UNITS:
        raise LimitError(
            f"a diagram shows up to {MAX_DRAWN_UNITS:,} units, not {network.value_count:,}"
        )
    columns = _columns(network)
    nodes = [node for column in columns for node in column]
    with_text = max(len(columns), *map(len, columns)) <= _MOST_LABELLED_UNITS
    edges = [(source, node, weight) for node in nodes for source, weight in node.weights]
    weights = [weight for _, _, weight in edges]

    def lay_out(spread: float) -> list[np.ndarray]:
        _place(columns, with_text, spread)
        return [_route(source, node, nodes if with_text else []) for source, node, _ in edges]

    tries = []
    for spread in _SPREADS if with_text and len(edges) <= _MOST_LABELLED_WEIGHTS else ():
        if placed := _place_labels(lay_out(spread), weights, nodes):
            tries.append((placed[1], spread, placed[0]))
            if not placed[1]:
                break
    _, spread, labels = min(tries, default=(0, 1.0, None))
    curves = lay_out(spread)

    everything = np.concatenate([*(node.box for node in nodes), *curves])
    low, high = everything.min(axis=0) - 0.15, everything.max(axis=0) + 0.15
    shrink = min(1.0, 14 / (high - low).max())
    size = np.maximum((high - low) * shrink, [4.5, 1.0] if with_text else [4.5, 4.5])
    ax = canvas.axes_for(ax, (size[0] + 0.1, size[1] + 0.8 + 0.2 * len(network.notes)))
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal" if with_text else "auto")
    ax.set_axis_off()
    _draw_edges(ax, curves, weights, by_size=labels is None)
    canvas.set_title(ax, f"A {'-'.join(map(str, network.shape))} network", network.notes)
    if with_text:
        _draw_boxes(ax, nodes, labels or [])
    else:
        ax.scatter(*np.transpose([node.center for node in nodes]), s=12, color=INK, zorder=3)
    return ax


def _columns(network: Network) -> list[list[_DiagramNode]]:
    """The inputs, then each layer. The terms of a max or a min stand in a column before it."""
    values = [_DiagramNode(name_label(name)) for name in network.input_names]
    columns = [list(values)]
    for layer in network.layers:
        rows = [[(values[k], weight) for k, weight in row.items()] for row in layer.rows()]
        sums = [_sum_text(bias) for bias in layer.bias.fractions()]
        terms, first = [], len(values)
        for activation, row in zip(layer.activations, layer.row_starts):
            name = name_label(network.value_names[len(values)])
            if activation.kind in ("max", "min"):
                own = [
                    _DiagramNode(sums[k], [*rows[k]]) for k in range(row, row + activation.arity)
                ]
                values.append(
                    _DiagramNode(f"{name}\n{activation.kind}", [(term, None) for term in own])
                )
                terms += own
            else:
                rule = _rule(activation, layer.bias[row].fractions().item())
                values.append(_DiagramNode(f"{name}\n{rule}", [*rows[row]]))
        columns += [terms, values[first:]]
    for output in network.outputs:
        values[output].is_output = True
    return [column for column in columns if column]


def _sum_text(bias: Fraction) -> str:
    return f"Σ {'-' if bias < 0 else '+'} {number_label(abs(bias))}" if bias else "Σ"


def _rule(activation: Activation, bias: Fraction) -> str:
    kind, total = activation.kind, _sum_text(bias)
    if activation.is_threshold:
        test = f"Σ {'>' if activation.strict else '≥'} {number_label(-bias)}"
        return test if kind == "step" else f"sign({test})"
    parameters = {"leaky_relu": [activation.slope], "clip": [activation.low, activation.high]}
    terms = [total, *map(number_label, parameters.get(kind, []))]
    return total if kind == "linear" else f"{kind}({', '.join(terms)})"


def _place(columns: list[list[_DiagramNode]], with_text: bool, spread: float) -> None:
    left, tallest = 0.0, max(map(len, columns))
    for column in columns:
        letters = max(len(line) for node in column for line in node.text.split("\n"))
        width = 0.25 + letters * _LETTER if with_text else 0.0
        pitch = spread * _ROW * min(tallest / len(column), 2.5) if with_text else 5 / len(column)
        gap = min(1.0 + 0.12 * sum(len(node.weights) for node in column), 4)
        left += gap * spread**0.5 if with_text else 1
        for row, node in enumerate(column):
            node.width = width
            node.center = np.array([left + width / 2, ((len(column) - 1) / 2 - row) * pitch])
        left += width


def _route(source: _DiagramNode, target: _DiagramNode, obstacles: list[_DiagramNode]) -> np.ndarray:
    """The straightest arc from one box to the other that passes behind no third."""
    start = source.center + np.array([source.width / 2, 0])
    end = target.center - np.array([target.width / 2, 0])
    if not obstacles:
        return np.array([start, end])
    line = start + _STEPS * (end - start)
    between = [node.box for node in obstacles if start[0] < node.center[0] < end[0]]
    away = 1 if start[1] + end[1] >= 0 else -1
    for bend in [0, *(side * step / 6 for step in range(1, 60) for side in (away, -away))]:
        curve = line + 4 * _STEPS * (1 - _STEPS) * np.array([0, bend])
        if not any(_inside(curve, box, 0.08).any() for box in between):
            return curve
    return line


def _inside(points: np.ndarray, box: np.ndarray, room: Any) -> np.ndarray:
    return ((box[0] - room < points) & (points < box[1] + room)).all(axis=-1)


def _place_labels(
    curves: list[np.ndarray], weights: list[Fraction | None], nodes: list[_DiagramNode]
) -> tuple[list[tuple[np.ndarray, Fraction]], int] | None:
    """For each weight the free spot on its edge that is clearest of the other edges.

    With them comes how many an edge still touches. None if some weight has no free spot.
    """
    taken, labels, touched = [node.box for node in nodes], [], 0
    xs = np.arange(0, max(node.box[1, 0] for node in nodes), _GRAIN)
    heights = np.array(
        [np.interp(xs, curve[:, 0], curve[:, 1], np.nan, np.nan) for curve in curves]
    )
    for index, (curve, weight) in enumerate(zip(curves, weights)):
        if weight is None:
            continue
        half = np.array([len(number_label(weight)) * _LETTER + 0.06, _LINE]) / 2
        reach = int(half[0] / _GRAIN) + 2
        places = np.flatnonzero(~np.isnan(heights[index]))[reach + 5 : -reach - 5]
        spots = np.column_stack([xs[places], heights[index, places]])
        is_free = ~np.any([_inside(spots, box, half) for box in taken], axis=0)
        if not is_free.any():
            return None
        places, spots = places[is_free], spots[is_free]
        others = np.delete(heights, index, axis=0)
        left, right = (
            others.take(places + k, 1, mode="clip") - spots[:, 1] for k in (-reach, reach)
        )
        gaps = np.fmax(np.fmin(left, right), -np.fmax(left, right)) - half[1] - _GRAIN * 2
        room = np.fmin.reduce(gaps, axis=0, initial=_ENOUGH_ROOM)
        offsets = np.abs(spots[:, 0] - curve[len(curve) // 2, 0])
        best = np.lexsort([offsets, -room, (gaps < 0).sum(axis=0)])[0]
        touched += room[best] < 0
        taken.append(np.array([spots[best] - half, spots[best] + half]))
        labels.append((spots[best], weight))
    return labels, touched


def _color(weight: Fraction | None) -> str:
    return GREY if weight is None else BLUE if weight > 0 else RED


def _draw_edges(
    ax: Any, curves: list[np.ndarray], weights: list[Fraction | None], by_size: bool
) -> None:
    largest = max(map(abs, filter(None, weights)), default=1)
    heaviest = min(2.0, 25 / (1 + len(curves)) ** 0.5)
    widths = [heaviest * (0.1 + abs(w) / largest) if by_size and w else 1.0 for w in weights]
    colors = [_color(weight) for weight in weights]
    ax.add_collection(LineCollection(curves, colors=colors, linewidths=widths), autolim=False)
    if by_size:
        keys = [canvas.key("positive weight", BLUE), canvas.key("negative weight", RED)]
        ax.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)


def _draw_boxes(
    ax: Any, nodes: list[_DiagramNode], labels: list[tuple[np.ndarray, Fraction]]
) -> None:
    ax.figure.draw_without_rendering()
    inch = np.diff(ax.transData.transform([(0, 0), (1, 0)])[:, 0])[0] / ax.figure.dpi
    text = {"size": _FONT * min(inch, 1.2), "ha": "center", "va": "center", "zorder": 4, **PLAIN}
    for node in nodes:
        outline: Style = {
            "edgecolor": INK,
            "linewidth": 2.0 if node.is_output else 0.7,
            "zorder": 3,
        }
        shape = (tuple(node.box[0]), node.width, _BOX_HEIGHT, "round,pad=0,rounding_size=0.1")
        ax.add_patch(FancyBboxPatch(*shape, facecolor="#F4F4F4", **outline))
        ax.text(*node.center, node.text, **text)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1.2}
    for spot, weight in labels:
        label = number_label(weight).replace("-", "\N{MINUS SIGN}")
        ax.text(*spot, label, color=_color(weight), bbox=backing, **text)
