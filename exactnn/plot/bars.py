"""The barcode of the sublevel sets."""

from __future__ import annotations

import math

import numpy as np
from matplotlib.axes import Axes

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.piecewise.persistence import Persistence
from exactnn.plot import canvas
from exactnn.plot.canvas import PALETTE, Canvas, drawable, number_label, picture

_SIZE = (6.4, 4.2)
_MOST_TICKS = 8


@picture
def persistence(found: Persistence, *, ax: Canvas = None) -> Axes:
    """Draw each bar from its birth to its death, with an arrow where it has no end.

    Parameters
    ----------
    found : Persistence
        What `exactnn.persistence` returned.
    ax

    Examples
    --------
    >>> import exactnn as xn
    >>> xn.plot.persistence(xn.persistence(xn.Network.from_expression("abs(x)"))).get_xlabel()
    'level t'
    """
    if not isinstance(found, Persistence):
        raise InputError(f"this picture is of a result of persistence(), not {excerpt(found)}")
    groups = {k: bars for k in range(found.network.input_count + 1) if (bars := found.bars(k))}
    ends = {end for bars in groups.values() for bar in bars for end in bar}
    levels = sorted(end for end in ends if not isinstance(end, float))
    places = drawable(levels)
    ((left, right),) = canvas.padded(places.reshape(-1, 1))
    at = dict(zip(levels, places)) | {-math.inf: left, math.inf: right}
    ax, row, keys = canvas.axes_for(ax, _SIZE), 0, []
    width = float(np.clip(120 / max(sum(map(len, groups.values())), 1), 0.6, 4))
    for dimension, bars in groups.items():
        color, rows = PALETTE[dimension % len(PALETTE)], row + np.arange(len(bars))
        ax.hlines(rows, *([at[bar[side]] for bar in bars] for side in (0, 1)), color, lw=width)
        # A mark at each birth shows the bars that are shorter than a pixel.
        ax.plot([at[birth] for birth, _ in bars], rows, "|", color=color, ms=max(width, 2), mew=1)
        for side, (end, marker) in enumerate([(-math.inf, "<"), (math.inf, ">")]):
            endless = rows[[bar[side] == end for bar in bars]]
            ax.plot([at[end]] * len(endless), endless, marker, color=color, ms=9, clip_on=False)
        keys.append(canvas.key(f"dimension {dimension}", color, linewidth=4))
        row += len(bars) + 1
    ax.set(xlim=(left, right), ylim=(max(row - 1, 1), -1), yticks=[], xlabel="level t")
    if 0 < len(levels) <= _MOST_TICKS and np.diff(places).min(initial=np.inf) > (right - left) / 9:
        ax.set_xticks(places, list(map(number_label, levels)))
    ax.grid(axis="x", alpha=0.3)
    canvas.set_title(ax, f"bars of {{f <= t}} on {found.domain}", found.network.notes)
    canvas.add_legend(ax, keys)
    return ax
