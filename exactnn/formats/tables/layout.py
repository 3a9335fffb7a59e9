"""Where the table is in a text file: its delimiter, title lines, header, rows and row names."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from exactnn.base.errors import InputError, LimitError
from exactnn.base.files import check_line_lengths, check_marks
from exactnn.base.numerals import counted, excerpt
from exactnn.formats.tables.cells import is_missing, looks_numeric, may_stand_among_numbers
from exactnn.tables.columns import is_saved_index

MAX_LINES = 4_000_000
"""The most rows of a table's file."""

MAX_COLUMNS = 1_000_000

MAX_CELLS = 50_000_000
"""The most cells of a table's file, counting those that a sparse format leaves out."""

_DELIMITERS = "\t;,| "
_SAMPLE_ROWS = 50
_SAMPLE_CELLS = 12
_WHOLE = re.compile(r"[0-9]+(?:\.0)?")

LABEL_NAMES = frozenset({"label", "class", "target", "output"})


class FileRow(NamedTuple):
    number: int
    """As a spreadsheet counts: from 1, with titles, the header and empty rows."""
    cells: list[str]
    """Without surrounding spaces, and without the empty cells at the end."""

    @staticmethod
    def of(number: int, raw: list[str]) -> "FileRow":
        cells = list(map(str.strip, raw))
        while cells and not cells[-1]:
            cells.pop()
        return FileRow(number, cells)


class Body(NamedTuple):
    """The header and the rows of data."""

    titles: list[str] | None
    rows: list[FileRow]
    width: int
    short: FileRow | None = None
    """A row of too few cells above rows that have no other header: a title, or their header."""
    has_row_names: bool = False

    @staticmethod
    def headed(rows: list[FileRow]) -> "Body":
        first, *others = rows[0].cells
        if len(rows) == 1:
            raise InputError("the table has a header, but no rows")
        return Body([first.removeprefix("# "), *others], rows[1:], 1 + len(others))

    @staticmethod
    def headless(rows: list[FileRow], short: FileRow | None = None) -> "Body":
        lengths = Counter(len(row.cells) for row in rows[:99])
        return Body(None, rows, max(lengths, key=lambda size: (lengths[size], size)), short)


def check_size(text: str) -> None:
    check_line_lengths(text)
    for end in "\n\r":
        check_marks(text, end, MAX_LINES, "rows")
    for delimiter in _DELIMITERS:
        check_marks(text, delimiter, MAX_CELLS, "cells")


def check_cell_count(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS or columns > MAX_COLUMNS:
        raise LimitError(
            f"{rows:,} rows of {columns:,} cells are past the limit of {MAX_CELLS:,} cells, or of "
            f"{MAX_COLUMNS:,} columns"
        )


def numbered_lines(text: str, comment: str) -> list[tuple[int, str]]:
    """The lines that are neither empty nor comments, stripped, with their numbers from 1."""
    lines = enumerate(map(str.strip, io.StringIO(text, newline=None)), 1)
    return [(number, line) for number, line in lines if line and line[0] != comment]


def without_aligning_tabs(text: str) -> str:
    """The text with one tab for each run of them, if the runs are there to align the columns.

    They are if all rows have equally many values, in different places, but not equally many tabs.
    In a file with empty cells, every row has the same number of tabs.
    """
    if "\t\t" not in text:
        return text
    if '"' in text and any(part.count('"') % 2 for part in re.split(r"[\t\r\n]+", text)):
        return text  # A tab or the end of a line may stand within quotes.
    tab_counts, places = set(), set()
    for line in io.StringIO(text, newline=None):
        filled = tuple(place for place, cell in enumerate(line.split("\t")) if cell.strip())
        if len(filled) > 1 and not line.startswith("#"):
            tab_counts.add(line.count("\t"))
            places.add(filled)
    if len(tab_counts) == 1 or len(places) == 1 or len(set(map(len, places))) != 1:
        return text
    return re.sub(r"(?<![^\r\n])[\t ]+|(?<=\t)[\t ]+", "", text)


def find_delimiter(text: str) -> str:
    """The delimiter under which the first rows hold the most numbers."""

    def numbers(delimiter: str) -> int:
        count = 0
        with suppress(InputError):
            for _, cells in islice(split_rows(sample, delimiter), _SAMPLE_ROWS):
                count += sum(map(looks_numeric, cells[:_SAMPLE_CELLS])) if len(cells) > 1 else 0
        return count

    sample = text[: 2**18]
    return max([one for one in _DELIMITERS if one in sample] or [","], key=numbers)


def split_rows(text: str, delimiter: str, quotes: bool = True) -> Iterator[FileRow]:
    """The rows that are not empty. Without ``quotes``, a quotation mark is text like any other."""
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
    )
    has_brackets = "[" in text or "(" in text
    number = extra_lines = 0
    try:
        for number, raw in enumerate(reader, 1):
            if reader.line_num > number + extra_lines:
                extra_lines = reader.line_num - number
                _check_for_swallowed_rows(FileRow(number, raw), delimiter)
            if delimiter == " " and raw[:1] == ["#"]:  # It opens a comment, and is no cell.
                raw[:2] = [" ".join(raw[:2])]
            if (row := FileRow.of(number, raw)).cells:
                yield FileRow(number, _rejoined(row.cells, delimiter)) if has_brackets else row
    except csv.Error as error:
        raise InputError(f"row {number + 1}: {error}; is a quote left open?") from error


def _check_for_swallowed_rows(row: FileRow, delimiter: str) -> None:
    """Refuse a cell that holds rows of data, as a stray quote makes one of all up to the next."""
    for line in (line for cell in row.cells for line in cell.splitlines()[1:]):
        parts = [part.strip() for part in line.split(delimiter)]
        if len(parts) >= max(len(row.cells), 2) and has_number(parts):
            raise InputError(
                f"row {row.number}: a quoted cell takes in the line {excerpt(line)}; is a quote "
                "left open?"
            )


def _rejoined(cells: list[str], delimiter: str) -> list[str]:
    """Mend intervals like [0, 1) that were typed without quotes, and so were cut in two."""
    whole: list[str] = []
    for cell in cells:
        last = whole[-1] if whole else ""
        if last.startswith(("[", "(")) and last[-1] not in "])" and cell.endswith(("]", ")")):
            whole[-1] = f"{last}{'' if delimiter == ' ' else ';'} {cell}"
        else:
            whole.append(cell)
    return whole


def find_body(
    rows: list[FileRow], header: bool | None, named: Sequence[str], labelled: bool = True
) -> Body:
    """The header, if any, and the rows of data. ``named`` are columns that the user has named.

    If the table is not ``labelled``, it may have a single column.
    """
    sample = [row.cells for row in rows[: 4 * _SAMPLE_ROWS]]
    widths = Counter(len(cells) for cells in sample if has_number(cells) and len(cells) > 1)
    if not (widths or labelled) and any(map(has_number, sample)):
        widths[1] = 1
    if not widths:
        raise InputError("no row has two or more cells with a number among them")
    width = max(widths, key=lambda size: (widths[size], size))
    start = 0
    while start + 1 < len(rows) and _is_title(rows[start], rows[start + 1 : start + 9], width):
        start += 1
    first = rows[start]
    rest = [row for row in rows[start + 1 :] if not is_comment(row.cells)]
    if header is False:
        return Body.headless([first, *rest])
    if header and rest and len(first.cells) == width - 1:
        return Body.headless(rest, short=first)
    above = [row for row in rows[:start] if len(row.cells) < width and not is_comment(row.cells)]
    short = max(above, key=lambda row: (len(row.cells), row.number), default=None)
    short = short if has_number(first.cells) else None
    if not (header or _is_header(first, rest[: _SAMPLE_ROWS * 20], named)):
        return Body.headless([first, *rest], short)
    if header and short is not None and first.cells[0]:
        return Body.headless([first, *rest], short)  # The user may mean the short row.
    return Body.headed([first, *rest])


def has_number(cells: Sequence[str]) -> bool:
    return any(map(looks_numeric, cells))


def _could_be_header(cells: Sequence[str]) -> bool:
    """Whether it is a row of words, and not one of data whose inputs are all marked missing."""
    return not has_number(cells) and sum(map(is_missing, cells)) < max(len(cells) - 1, 1)


def is_comment(cells: list[str]) -> bool:
    """A spreadsheet's #N/A is no comment, nor is the label # of a row. A Markdown fence is one."""
    if cells[0].startswith("```"):
        return len(cells) == 1
    if cells[0] == "#":
        return not has_number(cells)
    return cells[0][:1] == "#" and (len(cells) == 1 or cells[0][:2] == "# ")


def _is_title(row: FileRow, following: list[FileRow], width: int) -> bool:
    """Whether to skip a leading row. One that could be a header or damaged data is kept."""
    has_header_below = any(
        len(cells) >= width and _could_be_header(cells) and not is_comment(cells)
        for _, cells in following
    )
    filled = [cell for cell in row.cells if cell]
    if is_comment(row.cells):
        return has_header_below or len(row.cells) != width or has_number(row.cells)
    if looks_numeric(filled[0]):
        return len(filled) == 1 and has_header_below
    if len(row.cells) < width or (len(filled) == 1 and width > 2):
        return has_header_below or not has_number(filled)
    return has_header_below and _is_wide_title(row, following)


def _is_wide_title(row: FileRow, following: list[FileRow]) -> bool:
    """Of two rows of words, the first is a title only if the second cannot be damaged data."""
    (number, second), labels = following[0], {cells[-1] for _, cells in following[1:]}
    if number > row.number + 1 or len(row.cells) > len(second):
        return True
    if has_number(second):
        return False
    is_prose = any(" " in cell for cell in row.cells) and not any(" " in cell for cell in second)
    is_label = second[-1] in labels or may_stand_among_numbers(second[-1])
    return not is_label and (is_prose or has_number(row.cells) or all(map(looks_numeric, labels)))


def _is_header(first: FileRow, rest: list[FileRow], named: Sequence[str]) -> bool:
    """A header has words above the columns of numbers. One word among numbers may be a typo."""
    cells = first.cells
    if _could_be_header(cells) or any(name in cells and not looks_numeric(name) for name in named):
        return True
    _check_for_column_numbers(first, rest)
    counted = [cell for cell in cells if cell]
    counts_up = counted[:-1] == [str(index) for index in range(len(counted) - 1)]
    labels = {row.cells[-1] for row in rest}
    if not counts_up or cells[-1] in labels or not rest:
        return False
    is_word = not may_stand_among_numbers(cells[-1]) and all(map(looks_numeric, labels))
    is_name = is_word or cells[-1].lower() in LABEL_NAMES
    # pandas numbers the columns that have no name.
    return is_name or (not cells[0] and cells[-1] == str(len(cells) - 2))


def _check_for_column_numbers(first: FileRow, rest: list[FileRow]) -> None:
    """Ask about a first row 0, 1, 2, ..., which pandas writes as the header of unnamed columns."""
    cells = first.cells
    if len(rest) < 2 or cells != [str(index) for index in range(len(cells))]:
        return
    is_new_label = len(cells) > 2 and all(row.cells[-1] != cells[-1] for row in rest)
    are_decimals = all("." in row.cells[0] for row in rest)
    if len(cells) > 3 or is_new_label or are_decimals:
        raise InputError(
            f"row {first.number} could be data or the numbers of the columns: say which with "
            "--header or --no-header (header= in Python)"
        )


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
    if not has_number(short.cells) and _reads_as_title(short, rows, could_be_names):
        return Body.headed(rows) if header else body
    raise InputError(
        f"row {short.number} has {counted(len(short.cells), 'name')}, but the rows below have "
        f"{body.width} cells: give each column a name, or say with --no-header that it is a title"
        + (", or with --ignore=1 that the first column names the rows" * could_be_names)
        + " (header=False"
        + (' and ignore="1"' * could_be_names)
        + " in Python)"
    )


def unused_columns(body: Body, chosen: Collection[int]) -> list[int]:
    """The empty unnamed columns, and those of row names. ``chosen`` are named in options."""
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


def _as_written(row: FileRow, text: str, delimiter: str) -> list[str]:
    """The cells of one of the first rows, with their quotes."""
    rows = islice(split_rows(text, delimiter, quotes=False), row.number)
    return next((cells for number, cells in rows if number == row.number), [""])


def _is_quoted(row: FileRow, text: str, delimiter: str) -> bool:
    """Whether a row's first cell is in quotes, in a file that does not put numbers in quotes."""
    cells = _as_written(row, text, delimiter)
    return cells[0].startswith('"') and has_number(cells[1:])


def _reads_as_title(short: FileRow, rows: list[FileRow], could_be_names: bool) -> bool:
    """A title is a sentence, or has empty rows below it. Above possible row names it needs both."""
    first, *others = short.cells
    if not others:
        return True
    is_sentence = first[:1].isupper() and "".join(others).islower() and len(others[-1]) > 2
    spacing = rows[1].number - rows[0].number if len(rows) > 1 else 1
    is_apart = rows[0].number - short.number > spacing
    return (is_sentence and is_apart) if could_be_names else (is_sentence or is_apart)
