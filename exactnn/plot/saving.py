"""Writing a picture to a file: an image, or one HTML page that loads nothing else.

On a page, plotly redraws a picture of regions from its matplotlib axes. Any other is shown as SVG.
"""

from __future__ import annotations

import base64
import html
import io
import json
from collections.abc import Iterator, Sequence
from importlib import resources
from string import Template
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.contour import ContourSet
from matplotlib.text import Annotation

from exactnn.base.arguments import read_count
from exactnn.base.errors import InputError, LimitError, require
from exactnn.base.files import PathLike, replacing, suffix_of
from exactnn.base.numerals import excerpt
from exactnn.plot.canvas import legend_entries, retitle
from exactnn.plot.sets import OPEN
from exactnn.plot.view import Tiles

MAX_DPI = 2_400
"""The most dots to an inch."""

MAX_PAGE_REGIONS = 250_000
"""A page holds each region's exact map, and browsers do not open much larger ones."""

_SHADES = 64
"""Regions of one shade share a trace, since plotly is slow with thousands of traces."""

_Trace = dict[str, Any]

# With no date in them, equal pictures are equal files.
_METADATA: dict[str, dict[str, None]] = {
    ".png": {},
    ".svg": {"Date": None},
    ".pdf": {"CreationDate": None},
}


def save(ax: Axes, path: PathLike, *, dpi: int = 150, title: str | None = None) -> None:
    """Write a picture to a file. An older file is replaced only once the new one is whole.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        What a function of `exactnn.plot` returned. The whole figure is written, but a page of
        regions shows only these axes.
    path : path
        A .png, .svg or .pdf file, or an .html page to zoom in. A page needs the extra ``html``, and
        loads nothing else. Hovering on a region there shows its pattern and its exact map.
    dpi : int
        Dots to an inch, up to 2,400.
    title : str, optional
        Replaces the picture's title, in the axes too. Notes under the title stay.

    Raises
    ------
    LimitError
        For a page of more than 250,000 regions.

    Examples
    --------
    >>> import exactnn as xn
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     xn.plot.save(xn.plot.network(xn.puzzles.xor()), Path(folder, "xor.svg"))
    """
    if not hasattr(ax, "figure"):
        raise InputError(f"save takes a picture's axes and then a path, not {excerpt(ax)} first")
    suffix, dpi = suffix_of(path), read_count(dpi, "dpi", 1, MAX_DPI)
    if suffix not in (*_METADATA, ".html"):
        raise InputError(f"{path}: a picture's name must end in {', '.join(_METADATA)} or .html")
    if not isinstance(title, str | None):
        raise InputError(f"title must be text, not {excerpt(title)}")
    if title is not None:
        retitle(ax, title)
    drawn = io.BytesIO()
    if suffix == ".html":
        drawn.write(_page(ax).encode())
    else:
        options: dict[str, Any] = {"format": suffix[1:], "metadata": _METADATA[suffix], "dpi": dpi}
        ax.figure.figure.savefig(drawn, bbox_inches="tight", **options)
    with replacing(path) as draft:
        draft.write_bytes(drawn.getvalue())


def _page(ax: Any) -> str:
    plotly = require("plotly.io", "html")
    tiles = next((each for each in ax.collections if isinstance(each, Tiles)), None)
    hover = _hover_data(tiles) if tiles else {"xs": [], "ys": [], "starts": [], "texts": []}
    plot = plotly.to_html(
        _regions_figure(ax, tiles) if tiles else _image_figure(ax),
        config={"scrollZoom": True, "displaylogo": False, "showSendToCloud": False},
        full_html=False,
        default_height="100vh",
        validate=False,
        div_id="plot",
    )
    folder = resources.files("exactnn.plot")
    return Template((folder / "page.html").read_text("utf-8")).substitute(
        title=html.escape(ax.figure.get_suptitle() or ax.get_title()),
        plot=plot,
        regions=json.dumps(hover, separators=(",", ":")).replace("<", "\\u003c"),
        hover=(folder / "hover.js").read_text("utf-8"),
    )


def _hover_data(tiles: Tiles) -> dict[str, list]:
    rings = tiles.tiling.rings
    if len(rings) > MAX_PAGE_REGIONS:
        raise LimitError(f"a page holds up to {MAX_PAGE_REGIONS:,} regions: give a smaller box")
    xs, ys = np.concatenate(rings).T.tolist()
    starts = np.cumsum([0, *map(len, rings)]).tolist()
    return {"xs": xs, "ys": ys, "starts": starts, "texts": tiles.tiling.descriptions()}


def _regions_figure(ax: Any, tiles: Tiles) -> dict[str, Any]:
    def axis(label: str, ends: Sequence[float]) -> dict[str, Any]:
        plain = {"showgrid": False, "zeroline": False, "constrain": "domain"}
        return {"title": {"text": _text(label)}, "range": list(ends), **plain}

    layout: dict[str, Any] = {
        "title": {"text": _text(ax.get_title()), "x": 0.5},
        "xaxis": axis(ax.get_xlabel(), ax.get_xlim()),
        "yaxis": axis(ax.get_ylabel(), ax.get_ylim()),
        "legend": {"orientation": "h", "x": 0.5, "xanchor": "center", "y": 0, "yref": "container"},
        "shapes": [_shape(patch) for patch in ax.patches],
        "annotations": list(map(_annotation, ax.texts)),
        "hovermode": False,
    }
    if ax.get_aspect() == 1:
        layout["yaxis"]["scaleanchor"] = "x"
    return {"data": [*_fills(ax, tiles), *_strokes(ax), *_legend(ax)], "layout": layout}


def _fills(ax: Any, tiles: Tiles) -> Iterator[_Trace]:
    rings = tiles.tiling.rings
    for bands in (each for each in ax.collections if isinstance(each, ContourSet)):
        for path, color in zip(bands.get_paths(), bands.get_facecolor()):
            yield _filled(path.to_polygons(), color)
    if (values := tiles.get_array()) is not None:
        shades = np.rint(np.asarray(tiles.norm(values)) * _SHADES)
        for shade in np.unique(shades):
            alike = [rings[index] for index in np.flatnonzero(shades == shade)]
            yield _filled(alike, tiles.cmap(shade / _SHADES))
    for color in tiles.get_edgecolor():
        yield _paths(rings, line=_line(color, np.ravel(tiles.get_linewidth())[0]))
    if tiles.colorbar is not None:
        scale = [(share, _color(tiles.cmap(share))) for share in np.linspace(0, 1, 17).tolist()]
        bar = {"title": {"text": _text(str(tiles.get_label())), "side": "right"}}
        ends = {"cmin": tiles.norm.vmin, "cmax": tiles.norm.vmax, "color": [tiles.norm.vmin]}
        yield _paths([], mode="markers", marker={"colorscale": scale, "colorbar": bar, **ends})


def _filled(rings: Sequence[Any], color: Any) -> _Trace:
    return _paths(rings, line=_line(color, 0.8), fill="toself", fillcolor=_color(color))


def _strokes(ax: Any) -> Iterator[_Trace]:
    for each in ax.collections:
        if isinstance(each, LineCollection):
            dashed = each.get_label() == OPEN
            line = _line(each.get_edgecolor()[0], np.ravel(each.get_linewidth())[0], dashed)
            yield _paths(each.get_segments(), line=line)
    for each in ax.lines:
        yield _paths([each.get_xydata()], **_style(each))


def _legend(ax: Any) -> Iterator[_Trace]:
    for entry in legend_entries(ax):
        yield _paths([], name=_text(entry.get_label()), showlegend=True, **_style(entry))


def _style(artist: Any) -> dict[str, Any]:
    """How a matplotlib line looks, or the legend's entry for an area."""
    if hasattr(artist, "get_facecolor"):
        square = {"symbol": "square", "size": 14, "color": _color(artist.get_facecolor())}
        return {"mode": "markers", "marker": square}
    line = _line(artist.get_color(), artist.get_linewidth(), artist.is_dashed())
    if artist.get_linestyle() != "None":
        return {"line": line}
    edge = _line(artist.get_markeredgecolor(), 1)
    dot = {"size": artist.get_markersize() * 1.3, "color": _color(artist.get_markerfacecolor())}
    symbol = "star" if artist.get_marker() == "*" else "circle"
    return {"mode": "markers", "marker": {"symbol": symbol, "line": edge, **dot}}


def _shape(patch: Any) -> dict[str, Any]:
    rings = patch.get_path().to_polygons(patch.get_patch_transform())
    steps = ["L".join(f"{x!r},{y!r}" for x, y in ring.tolist()) for ring in rings]
    fill = {"fillcolor": _color(patch.get_facecolor()), "line": {"width": 0}}
    return {"type": "path", "path": "".join(f"M{ring}Z" for ring in steps), **fill}


def _annotation(text: Any) -> dict[str, Any]:
    """The name of a line, or the arrow beside it."""
    x, y = map(float, text.get_position())
    if isinstance(text, Annotation):
        tail = {"ax": x, "ay": y, "axref": "x", "ayref": "y", "arrowhead": 2}
        return {"x": float(text.xy[0]), "y": float(text.xy[1]), "text": "", **tail}
    anchors = {"xanchor": text.get_ha(), "yanchor": text.get_va().replace("center", "middle")}
    plain = {"showarrow": False, "bgcolor": "white", **anchors}
    return {"x": x, "y": y, "text": _text(text.get_text()), **plain}


def _paths(paths: Sequence[np.ndarray], **style: Any) -> _Trace:
    """One trace for many paths, which a gap keeps apart."""
    gap = np.full((1, 2), np.nan)
    xs, ys = np.concatenate([gap, *(part for path in paths for part in (path, gap))]).T.tolist()
    return {"x": xs, "y": ys, "mode": "lines", "showlegend": False, **style}


def _line(color: Any, width: float, dashed: bool = False) -> dict[str, Any]:
    dash = "dash" if dashed else "solid"
    return {"color": _color(color), "width": 1.3 * float(width), "dash": dash, "simplify": False}


def _color(color: Any) -> str:
    *parts, alpha = to_rgba(color)
    return f"rgba({','.join(str(round(255 * part)) for part in parts)},{alpha:.2f})"


def _text(text: str) -> str:
    """plotly reads some HTML in its labels."""
    return html.escape(text, quote=False).replace("\n", "<br>")


def _image_figure(ax: Any) -> dict[str, Any]:
    svg = io.BytesIO()
    ax.figure.figure.savefig(svg, format="svg", bbox_inches="tight", dpi=300)
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
    place = {"xref": "x", "yref": "y", "x": 0.5, "y": 0.5, "sizex": 1, "sizey": 1}
    hidden = {"visible": False, "range": [0, 1]}
    layout = {
        "images": [{"source": source, "xanchor": "center", "yanchor": "middle", **place}],
        "xaxis": hidden,
        "yaxis": {"scaleanchor": "x", **hidden},
        "margin": dict.fromkeys("lrtb", 0),
    }
    return {"data": [], "layout": layout}
