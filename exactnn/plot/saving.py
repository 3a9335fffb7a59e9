"""Writing a picture to a file."""

import io
from typing import Any

from exactnn.base.arguments import read_count
from exactnn.base.errors import InputError
from exactnn.base.files import PathLike, replacing, suffix_of
from exactnn.base.numerals import excerpt
from exactnn.plot.page import page

MAX_DPI = 2_400
"""The most dots to an inch."""

# With no date in them, equal pictures are equal files.
_METADATA: dict[str, dict[str, None]] = {
    ".png": {},
    ".svg": {"Date": None},
    ".pdf": {"CreationDate": None},
}


def save(ax: Any, path: PathLike, *, dpi: int = 150) -> None:
    """Write the figure of these axes as .png, .svg, .pdf, or as a page to zoom in (.html).

    The page needs the extra ``html`` and holds all that it needs. Hovering on a region there shows
    its pattern and its exact map. An older file is replaced only once the new one is whole.
    """
    if not hasattr(ax, "figure"):
        raise InputError(f"save takes a picture's axes and then a path, not {excerpt(ax)} first")
    suffix, dpi = suffix_of(path), read_count(dpi, "dpi", 1, MAX_DPI)
    if suffix not in (*_METADATA, ".html"):
        raise InputError(f"{path}: a picture's name must end in {', '.join(_METADATA)} or .html")
    drawn = io.BytesIO()
    if suffix == ".html":
        drawn.write(page(ax).encode())
    else:
        options = {"format": suffix[1:], "metadata": _METADATA[suffix], "dpi": dpi}
        ax.figure.figure.savefig(drawn, bbox_inches="tight", **options)
    with replacing(path) as draft:
        draft.write_bytes(drawn.getvalue())
