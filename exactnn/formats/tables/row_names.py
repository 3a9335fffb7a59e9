"""The columns that only name the rows, as R and pandas write them before the data."""

import re
from collections.abc import Collection, Sequence
from itertools import islice

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.base.wording import counted
from exactnn.formats.tables.cells import looks_numeric
from exactnn.formats.tables.layout import Body, Row, has_number, split_rows
from exactnn.tables.table import is_saved_index

_WHOLE = re.compile(r"[0-9]+(?:\.0)?")


def with_row_names(
    body: Body, text: str, delimiter: str, header: bool | None, skips_first: bool
) -> Body:
    """Decide what a row of too few names above the data is, and whether the rows have names.

    R's ``write.table`` gives the column of row names no cell in the header. But such a row may also
    be a title, or the true header of rows whose numbers were cut at their commas. ``skips_first``
    says that the user leaves the first column out.
    """
    short, rows = body.short, body.rows
    if body.titles is not None:
        return body
    is_first_short = header is None and len(rows) > 1 and len(rows[0].cells) == body.width - 1
    if is_first_short and _is_quoted(rows[1], text, delimiter):
        has_bare_number = has_number(_as_written(rows[0], text, delimiter))
        short, rows = (short, rows) if has_bare_number else (rows[0], rows[1:])
    firsts = [row.cells[0] for row in rows]
    if short is None:
        counts_up = len(rows) > 1 and all(cell == str(k) for k, cell in enumerate(firsts, 1))
        return body._replace(has_row_names=counts_up and _is_quoted(rows[0], text, delimiter))
    could_be_names = False
    if len(short.cells) == body.width - 1:
        could_be_names = _could_be_row_names([firsts])
        are_words = len(rows) > 1 and not any(map(looks_numeric, firsts))
        if skips_first or (could_be_names and (are_words or _is_quoted(rows[0], text, delimiter))):
            return Body(["", *short.cells], rows, body.width, has_row_names=True)
    if not has_number(short.cells) and _is_title(short, rows, could_be_names):
        return Body.headed(rows) if header else body
    raise InputError(
        f"row {short.number} has {counted(len(short.cells), 'name')}, but the rows below have "
        f"{body.width} cells: give each column a name, or say with --no-header that it is a title"
        + (", or with --ignore=1 that the first column names the rows" * could_be_names)
        + " (header=False"
        + (' and ignore="1"' * could_be_names)
        + " in Python)"
    )


def idle_columns(body: Body, chosen: Collection[int]) -> list[int]:
    """Columns with no name and no cell, and those of row names. The user has placed ``chosen``."""
    titles, rows = body.titles, body.rows
    if titles is None and len(rows) == 1:
        return []
    empty = [index for index in range(body.width) if titles is None or not titles[index]]
    for _, cells in rows:
        if not (empty := [k for k in empty if k >= len(cells) or not cells[k]]):
            break
    if titles is None:
        return [*empty, *[0] * body.has_row_names]
    first_named = next((index for index, title in enumerate(titles) if title), body.width)
    leading = sorted(set(range(first_named)).difference(empty, chosen))
    columns = [[row.cells[k] if k < len(row.cells) else "" for row in rows] for k in leading]
    if not _could_be_row_names(columns) and any(len(set(cells)) > 1 for cells in columns):
        number = leading[0] + 1
        raise InputError(
            f"column {number} has no name, but its cells, such as {excerpt(columns[0][0])}, do not "
            f"number the rows: name it in the header, or leave it out with --ignore={number} "
            f'(ignore="{number}" in Python)'
        )
    return [*empty, *leading, *(k for k, title in enumerate(titles) if is_saved_index(title))]


def _could_be_row_names(columns: Sequence[Sequence[str]]) -> bool:
    """Whether the cells tell all rows apart, and are words or whole numbers."""
    if columns and len(set(zip(*columns))) < len(columns[0]):
        return False
    return all(
        _WHOLE.fullmatch(cell) or not looks_numeric(cell) for cells in columns for cell in cells
    )


def _as_written(row: Row, text: str, delimiter: str) -> list[str]:
    """The cells of one of the first rows, with their quotes."""
    rows = islice(split_rows(text, delimiter, quotes=False), row.number)
    return next((cells for number, cells in rows if number == row.number), [""])


def _is_quoted(row: Row, text: str, delimiter: str) -> bool:
    """Whether a row's first cell is in quotes, in a file that does not put numbers in quotes."""
    cells = _as_written(row, text, delimiter)
    return cells[0].startswith('"') and has_number(cells[1:])


def _is_title(short: Row, rows: list[Row], could_be_names: bool) -> bool:
    """A title reads as a sentence, or stands apart. Above what could be row names it takes both."""
    first, *others = short.cells
    if not others:
        return True
    is_sentence = first[:1].isupper() and "".join(others).islower() and len(others[-1]) > 2
    spacing = rows[1].number - rows[0].number if len(rows) > 1 else 1
    is_apart = rows[0].number - short.number > spacing
    return (is_sentence and is_apart) if could_be_names else (is_sentence or is_apart)
