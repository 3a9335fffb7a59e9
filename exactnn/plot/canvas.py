"""What all pictures share: axes, colours, and text that stays text."""

import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from exactnn.base.errors import InputError, LimitError
from exactnn.base.numerals import excerpt, format_number, format_rounded
from exactnn.base.public import public
from exactnn.base.signals import uninterrupted

Canvas = Axes | Figure | None
"""Where to draw: in these axes, on all of a blank figure, or in a new figure of pyplot's."""

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, RED, GREEN, PURPLE, ORANGE, SKY = PALETTE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
)
INK, GREY = "#1A1A1A", "#8C8C8C"
COLORMAP = "viridis"

Style = dict[str, Any]

PLAIN: Style = {"parse_math": False, "usetex": False}
"""Given to every text, so that a name with dollar signs is never typeset."""

_LONGEST_FRACTION = 13
_LONGEST_NAME = 24
_TITLE_WIDTH = 56
_MOST_NOTES = 4
_LARGEST_COORDINATE = 1e150

_NOTES: WeakKeyDictionary[Axes, Sequence[str] | None] = WeakKeyDictionary()
"""What stands under each picture's title. None where the title is that of the whole figure."""


_Picture = TypeVar("_Picture", bound=Callable[..., Any])

_SHARED_TEXT = {
    "output": """output : OutputLike, optional
    Which output: its index, its name, or a weight for each output. By default the first.""",
    "window": """window : DomainLike, optional
    The part to show, as a pair (low, high) for each axis. By default a bounded domain is shown
    whole, and of an unbounded one a part that holds every vertex.""",
    "ax": """ax : matplotlib.axes.Axes or matplotlib.figure.Figure, optional
    The axes to draw in, or a blank figure. By default a new figure of pyplot's.

Returns
-------
matplotlib.axes.Axes
    The axes, for `save`. For a picture in three dimensions, new ones replace empty flat axes.""",
}
_SHARED_LINE = re.compile(rf"^( *)({'|'.join(_SHARED_TEXT)})$", re.MULTILINE)


def picture(function: _Picture) -> _Picture:
    """``public`` for a function that draws.

    The lines ``output``, ``window`` and ``ax`` of its docstring become the text that all pictures
    share. ``ax`` stands last among the parameters, and brings the section Returns with it.
    """
    function.__doc__ = _SHARED_LINE.sub(
        lambda line: textwrap.indent(_SHARED_TEXT[line[2]], line[1]), function.__doc__ or ""
    )
    return public(function)


def axes_for(canvas: Canvas, size: tuple[float, float] = (6.4, 5.6), solid: bool = False) -> Any:
    """Axes to draw in. For a solid picture, flat axes give up their place to 3-D ones."""
    projection = "3d" if solid else None
    if isinstance(canvas, Axes):
        if (canvas.name == "3d") == solid:
            return canvas
        figure, place = canvas.figure, canvas.get_subplotspec()
        if place is None or canvas.has_data():
            raise InputError(f"this picture needs {'3-D' if solid else 'flat'} axes")
        canvas.remove()
        return figure.add_subplot(place, projection=projection)
    if canvas is None:
        with uninterrupted():
            from matplotlib import pyplot

        canvas = pyplot.figure()
    if not isinstance(canvas, Figure):
        raise InputError(f"ax must be matplotlib axes, not {excerpt(canvas)}")
    canvas.set_size_inches(*size)
    canvas.set_layout_engine("constrained")
    return canvas.add_subplot(projection=projection)


def drawable(numbers: Any) -> np.ndarray:
    """The nearest floats, if they leave matplotlib room to compute with them."""
    try:
        array = np.array(numbers, dtype=float)
    except OverflowError:
        array = np.array(np.inf)
    if not (np.abs(array) < _LARGEST_COORDINATE).all():
        raise LimitError(f"a picture cannot show numbers past {_LARGEST_COORDINATE:g}")
    return array


def unit_vector(direction: Sequence[Fraction]) -> np.ndarray:
    largest = max(map(abs, direction))
    vector = drawable([Fraction(entry, largest) for entry in direction])
    return vector / np.linalg.norm(vector)


def number_label(value: Fraction | int) -> str:
    """The exact fraction, or if that is too long for a picture, a decimal marked as rounded.

    >>> number_label(Fraction(1267, 17)), number_label(Fraction(384349493, 9459072))
    ('1267/17', '≈40.633')
    """
    text = format_number(value, is_shown=True)
    if len(text) <= _LONGEST_FRACTION:
        return text
    return f"≈{format_rounded(value, 5)}"


def point_label(point: Sequence[Fraction]) -> str:
    return f"({', '.join(map(number_label, point))})"


def name_label(name: str, longest: int = _LONGEST_NAME) -> str:
    """A user's name on one line, shortened in the middle if it is long."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= longest else f"{text[: longest - 7]}…{text[-6:]}"


def read_names(names: Any, count: int) -> tuple[str, ...] | None:
    """A user's names for so many coordinates, if any are given."""
    if names is None:
        return None
    listed = tuple(map(str, names)) if isinstance(names, Iterable) else ()
    if len(listed) != count:
        raise InputError(f"names must be a list of {count} names, not {excerpt(names)}")
    return listed


def label_axes(ax: Any, names: Sequence[str]) -> None:
    for axis, name in zip("xyz", names):
        getattr(ax, f"set_{axis}label")(name_label(name, 40), **PLAIN)


def set_title(ax: Any, title: str, notes: Sequence[str] = ()) -> None:
    """The title, and under it each note, such as that a network is a reconstruction."""
    lines = textwrap.wrap(title, _TITLE_WIDTH, max_lines=5, placeholder=" …")
    for note in notes[:_MOST_NOTES]:
        lines += textwrap.wrap(note, _TITLE_WIDTH, max_lines=2, placeholder=" …")
    ax.set_title("\n".join(name_label(line, _TITLE_WIDTH) for line in lines), size=11, **PLAIN)
    _NOTES[ax] = notes


def set_heading(ax: Any, title: str, entries: Sequence[Artist] = ()) -> None:
    """The title and the legend of a figure of several panels, of which ``ax`` is one."""
    ax.figure.suptitle(name_label(title, 2 * _TITLE_WIDTH), size=11, wrap=True, **PLAIN)
    if entries:
        style: Style = {"ncols": 3, "frameon": False, "fontsize": 9, "loc": "outside lower center"}
        labels = [entry.get_label() for entry in entries]
        for text in ax.figure.legend(entries, labels, **style).get_texts():
            text.update(PLAIN)
    _NOTES[ax] = None


def retitle(ax: Any, title: str) -> None:
    """Replace a picture's own title. Its notes stay, since it may mislead without them."""
    if (notes := _NOTES.get(ax, ())) is None:
        set_heading(ax, title)
    else:
        set_title(ax, title, notes)


def key(label: str, color: str, **style: Any) -> Line2D:
    """An entry for ``add_legend``."""
    return Line2D([], [], color=color, label=label, **style)


def legend_entries(ax: Any) -> list[Any]:
    return list(ax.get_legend().legend_handles) if ax.get_legend() else []


def add_legend(ax: Any, entries: Sequence[Artist]) -> None:
    """Add to a legend under the axes, where it can cover nothing."""
    entries = [*legend_entries(ax), *entries]
    labels = [str(entry.get_label()) for entry in entries]
    if not labels:
        return
    columns = max(1, min(4, 64 // (max(map(len, labels)) + 6)))
    legend = ax.legend(
        entries,
        labels,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4.4,
        ncols=columns,
        frameon=False,
        fontsize=9,
    )
    for text, handle, entry in zip(legend.get_texts(), legend.legend_handles, entries):
        text.update(PLAIN)
        handle.set_gid(entry.get_gid())


def padded(points: np.ndarray, share: float = 0.15) -> np.ndarray:
    """The low and high end of each axis, with some room around the points."""
    if not len(points):
        return np.tile([-1.0, 1.0], (points.shape[1], 1))
    low, high = points.min(axis=0), points.max(axis=0)
    size = np.maximum(np.abs(low), np.abs(high))
    spare = float((high - low).max()) * share or 1.0
    room = np.maximum(np.where(high > low, (high - low) * share, spare), size * 1e-9)
    return np.column_stack([low - room, high + room])


def squared(ranges: np.ndarray) -> np.ndarray:
    """The least square around two ranges, unless their scales are too unlike to share one."""
    sides = np.ptp(ranges, axis=1, keepdims=True)
    return (
        ranges + (sides.max() - sides) * [-0.5, 0.5] if sides.max() <= 3 * sides.min() else ranges
    )


def frame(ax: Any, ranges: np.ndarray) -> None:
    """Show these ranges, with one scale on both axes unless that makes a narrow strip."""
    (left, right), (bottom, top) = ranges
    if not (left < right and bottom < top):
        raise LimitError("the window is too small to draw: floats cannot tell its sides apart")
    ax.set(xlim=(left, right), ylim=(bottom, top))
    if 1 / 3 <= (right - left) / (top - bottom) <= 3:
        ax.set_aspect("equal")
