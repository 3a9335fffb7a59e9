"""A sheet of an .xlsx workbook as CSV text, so that its layout is found as in any other table."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

from exactnn.base.errors import ExactNNError, InputError, LimitError, require
from exactnn.base.files import located
from exactnn.base.numerals import excerpt
from exactnn.formats.state_dicts import checked_archive
from exactnn.formats.tables.cells import read_marked

SUFFIXES = (".xlsx", ".xlsm")

MAX_TAGS = 2**22
"""The most tags of a workbook's XML, and the most rows and cells of its sheet, empty ones included.

A cell takes four tags.
"""

MAX_STYLE_TAGS = 2**18
"""The most tags of its styles and its defined names, which are far slower to read than cells."""

MAX_XML_BYTES = 2**27

_NEVER_CALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
"""Libraries that write formulas ask for this, and store no results or zeros."""
_LIKE_THOUSANDS = re.compile(r"-?[0-9]{1,3}\.[0-9]{3}")


def sheet_text(data: bytes, sheet: str | None, decimal: str | None) -> str:
    """Each row is on the line of its number."""
    openpyxl = require("openpyxl", "xlsx")
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
            has_results = _has_results(data)
            book = openpyxl.load_workbook(
                io.BytesIO(data), read_only=True, data_only=has_results, keep_links=False
            )
            text = io.StringIO()
            rows = ([_text(cell, decimal) for cell in row] for row in _rows(_chosen(book, sheet)))
            csv.writer(text, lineterminator="\n").writerows(rows)
    except (ExactNNError, MemoryError):
        raise
    except Exception as error:  # Damage makes zipfile and openpyxl raise nearly anything.
        raise InputError("this is no .xlsx workbook, or a damaged or encrypted one") from error
    return text.getvalue()


def _has_results(data: bytes) -> bool:
    """Whether the results that are stored beside formulas can be used. It also checks the size."""
    with checked_archive(data) as archive:
        parts = {name: archive.read(name) for name in archive.namelist() if "/media/" not in name}
    if sum(map(len, parts.values())) > MAX_XML_BYTES:
        raise LimitError(f"its XML is past the limit of {MAX_XML_BYTES:,} bytes: save it as CSV")
    tags = {name: part.count(b"<") for name, part in parts.items()}
    _check_size(sum(tags.values()))
    if tags.get("xl/styles.xml", 0) + tags.get("xl/workbook.xml", 0) > MAX_STYLE_TAGS:
        raise LimitError(
            f"its styles are past the limit of {MAX_STYLE_TAGS:,} tags: save it as CSV"
        )
    return not any(map(_NEVER_CALCULATED.search, parts.values()))


def _check_size(count: int) -> None:
    if count > MAX_TAGS:
        raise LimitError(f"it is past the limit of {MAX_TAGS:,} tags or cells: save it as CSV")


def _chosen(book: Any, name: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is None:
        shown = (sheet for sheet in sheets.values() if sheet.sheet_state == "visible")
        filled = [s for s in shown if any(c.value is not None for row in _rows(s) for c in row)]
        if len(filled) == 1:
            return filled[0]
        if not filled:
            raise InputError("no visible sheet has any cells")
    elif name in sheets:
        return sheets[name]
    raise InputError(
        f"its sheets are {', '.join(map(excerpt, list(sheets)[:20]))}: choose one with --sheet "
        "(sheet= in Python)"
    )


def _rows(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # The size that the file states may be too small.
    count = 0
    for row in sheet.iter_rows():
        _check_size(count := count + 1 + len(row))
        yield row


def _text(cell: Any, decimal: str | None) -> str:
    """A float becomes the shortest decimal that rounds to it, which is what was typed."""
    value = cell.value
    if cell.data_type == "f":
        raise InputError(
            f"the formula in {cell.coordinate} has not been calculated: open the workbook in a "
            "spreadsheet program, and save it"
        )
    if isinstance(value, float):
        text = repr(value)
        return text + "0" if _LIKE_THOUSANDS.fullmatch(text) else text
    if isinstance(value, str) and value[-4:-3] in (",", "."):
        with located(f"cell {cell.coordinate}"):
            read_marked(value, decimal)  # Stored numbers do not show the mark that texts have.
    return "" if value is None else str(value)
