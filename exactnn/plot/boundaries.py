"""The curve on which a formula in one or two inputs is 0, such as a polynomial or a kernel's."""

from fractions import Fraction
from typing import Any

import numpy as np

from exactnn.certificates.features import Feature, FeatureMap
from exactnn.exact.rationals import Rationals, largest, multiplied
from exactnn.plot import canvas
from exactnn.plot.canvas import BLUE, GREY, INK, RED, Style
from exactnn.separation.features import images

_STEPS = {1: 1_024, 2: 160}


def sums_at(function: Feature, points: Rationals) -> Rationals:
    return images(FeatureMap((function,)), points)[:, 0]


def draw_boundary(
    ax: Any, function: Feature, ranges: np.ndarray, level: Fraction | None, label: str
) -> list[Any]:
    """Shade both sides of the curve. Dashed curves show where the function is ``level`` in size."""
    ticks = [_ticks(ends, _STEPS[2]) for ends in ranges]
    shape = [len(each) for each in ticks]
    grid = Rationals.concatenate(
        [each[index.reshape(-1, 1)] for each, index in zip(ticks, np.indices(shape))], 1
    )
    heights, unit = _scaled(sums_at(function, grid), level)
    surface = (*(each.floats() for each in ticks), heights.reshape(shape).T)
    ax.contourf(*surface, levels=[-2, 0, 2], colors=[RED, BLUE], alpha=0.1)
    ax.contour(*surface, levels=[0], colors=INK, linewidths=1.5, zorder=3.5)
    keys = [canvas.key(label, INK)]
    if level is not None:
        ax.contour(*surface, levels=[-unit, unit], colors=GREY, linewidths=1, linestyles="--")
        keys.append(canvas.key("edges of the margin", GREY, linestyle="--"))
    return keys


def draw_graph(
    ax: Any, function: Feature, ends: np.ndarray, level: Fraction | None, label: str, top: Fraction
) -> list[Any]:
    """The graph over one input, in a window that shows heights up to ``top``."""
    ticks = _ticks(ends, _STEPS[1])
    reach = 2.5 * float(canvas.drawable(top))
    heights = np.clip(sums_at(function, ticks.reshape(-1, 1)).floats(), -9 * reach, 9 * reach)
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.plot(ticks.floats(), heights, color=INK, linewidth=1.5)
    ax.set(
        xlim=tuple(ends),
        ylim=(max(-reach, heights.min() - reach / 8), min(reach, heights.max() + reach / 8)),
    )
    keys = [canvas.key(label, INK)]
    if level is not None:
        dashed: Style = {"linestyle": "--", "linewidth": 1}
        for height in canvas.drawable([-level, level]):
            ax.axhline(height, color=GREY, **dashed)
        keys.append(canvas.key("edges of the margin", GREY, **dashed))
    return keys


def _ticks(ends: np.ndarray, steps: int) -> Rationals:
    """Evenly spaced short numbers that cover a range. Exact values on them cannot cancel."""
    low, high = ends
    step = Fraction(2) ** int(np.floor(np.log2((high - low) / steps)))
    return Rationals.of(
        [k * step for k in range(Fraction(low) // step, Fraction(high) // step + 2)]
    )


def _scaled(sums: Rationals, level: Fraction | None) -> tuple[np.ndarray, float]:
    """Floats in proportion to the sums and the level, of size at most 1."""
    top = max(Fraction(largest(sums.values), sums.denominator), level or 0) or Fraction(1)
    scaled = Rationals(multiplied(sums.values, top.denominator), sums.denominator * top.numerator)
    return scaled.floats(), max(float((level or 0) / top), 1e-300)
