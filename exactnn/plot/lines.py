"""Straight lines in a flat picture: the part that shows, and their names."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.patheffects import withStroke

from exactnn.plot import canvas
from exactnn.plot.canvas import INK, PLAIN, Style, drawable, name_label

MOST_NAMED = 12

_SPOTS = np.linspace(0.08, 0.92, 29)[:, None]
_ARROW = 0.045
_LETTER = 0.018
_CLEAR = 0.07
"""As shares of the axes: an arrow's length, a letter's width, and the room that a name wants."""


def in_axes(ax: Any, weights: Sequence[Fraction], bias: Fraction) -> np.ndarray:
    """(a, b, c) such that a*u + b*v + c has the sign of w.x + bias, for u and v from 0 to 1."""
    ranges = [list(map(Fraction, ends)) for ends in (ax.get_xlim(), ax.get_ylim())]
    form = [w * (high - low) for w, (low, high) in zip(weights, ranges)]
    form.append(bias + sum(w * low for w, (low, _) in zip(weights, ranges)))
    return canvas.unit_vector(form) if any(form) else np.zeros(3)


def positive_part(form: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the unit square: the polygon where a form is not negative, and the ends of its line."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)], float)
    values, ring, ends = corners @ form[:2] + form[2], [], []
    for start, end, first, second in zip(corners, corners[1:], values, values[1:]):
        ring += [start] if first >= 0 else []
        if (first >= 0) != (second >= 0):
            ends.append(start + (end - start) * first / (first - second))
            ring.append(ends[-1])
    return np.reshape(ring, (-1, 2)), np.reshape(ends, (-1, 2))


def name_lines(
    ax: Any, lines: Sequence[tuple[str, Sequence[Fraction], Fraction]], avoid: Any = ()
) -> None:
    """Write each name on its line w.x + b = 0, with an arrow to the positive side.

    A name stands near the border, and keeps clear of other lines and of the points to ``avoid``.
    """
    forms = [(name, in_axes(ax, weights, bias)) for name, weights, bias in lines]
    shown = [
        (name, form) for name, form in forms if len(np.unique(positive_part(form)[1], axis=0)) > 1
    ]
    if not 0 < len(shown) <= MOST_NAMED:
        return
    units = np.array([form / np.hypot(*form[:2]) for _, form in shown])
    to_axes = ax.transData + ax.transAxes.inverted()
    taken = list(to_axes.transform(drawable(avoid).reshape(-1, 2)))
    for (name, _), unit in zip(shown, units):
        start, end = positive_part(unit)[1]
        spots = start + _SPOTS * (end - start)
        others = units[np.abs(units @ unit) < (1 - 1e-12) * np.hypot(1, unit[2]) ** 2]
        gaps = [*np.abs(others[:, :2] @ spots.T + others[:, 2:]), *np.minimum(spots, 1 - spots).T]
        gaps += [np.hypot(*(spots - point).T) / 2 for point in taken]
        width, anchor = _LETTER * len(name_label(name)), _anchor(*unit[:2])
        lefts = spots[:, 0] - width * anchor / 2
        gaps += [lefts, 1 - width - lefts]
        room = np.minimum(np.min(gaps, axis=0), _CLEAR)
        taken.append(spot := spots[np.lexsort([-np.abs(_SPOTS[:, 0] - 0.5), -room])[0]])
        _write(
            ax, name_label(name), *to_axes.inverted().transform([spot, spot + _ARROW * unit[:2]])
        )


def _anchor(along: float, other: float) -> int:
    """For an arrow with these components, how many halves of a name lie before its spot."""
    return 1 if abs(along) < abs(other) / 2 else 2 if along > 0 else 0


def _write(ax: Any, name: str, spot: np.ndarray, tip: np.ndarray) -> None:
    """The name stands on the side away from the arrow, so that neither covers the other."""
    arrow: Style = {"arrowstyle": "-|>", "color": INK, "shrinkA": 0, "shrinkB": 0, "linewidth": 1}
    arrow["path_effects"] = [withStroke(linewidth=2.5, foreground="white")]
    ax.annotate("", tip, spot, arrowprops=arrow, size=9, zorder=5)
    across, up = np.subtract(
        *ax.transAxes.inverted().transform(ax.transData.transform([tip, spot]))
    )
    backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1}
    sides = {
        "ha": ("left", "center", "right")[_anchor(across, up)],
        "va": ("bottom", "center", "top")[_anchor(up, across)],
    }
    place = spot - (tip - spot) / 4
    ax.text(*place, name, size=9, color=INK, bbox=backing, zorder=5, **sides, **PLAIN)
