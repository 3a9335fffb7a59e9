"""Tables in CSV and TSV files, as people save and type them."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from exactnn.base.arguments import check_choice
from exactnn.base.errors import InputError, LimitError, Unsupported
from exactnn.base.files import PathLike, located, read_bytes, read_text, replacing, suffix_of
from exactnn.base.like import NumberLike
from exactnn.base.numerals import excerpt, format_numbers
from exactnn.base.public import public
from exactnn.exact.rationals import Rationals
from exactnn.formats.tables import libsvm, workbook
from exactnn.formats.tables.arff import read_arff
from exactnn.formats.tables.cells import (
    decimal_mark,
    is_missing,
    looks_numeric,
    may_stand_among_numbers,
    read_inputs,
    read_marked,
)
from exactnn.formats.tables.description import Description, read_described
from exactnn.formats.tables.layout import (
    LABEL_NAMES,
    Body,
    FileRow,
    check_cell_count,
    check_size,
    find_body,
    find_delimiter,
    split_rows,
    unused_columns,
    with_row_names,
    without_aligning_tabs,
)
from exactnn.tables.columns import cell_place, default_names, divide_columns, find_columns, listed
from exactnn.tables.labels import (
    Label,
    LetterCase,
    Locator,
    encode_labels,
    folded,
    label_of_text,
    label_text,
)
from exactnn.tables.table import Table

ColumnsLike: TypeAlias = str | int | Sequence[str | int]
"""One column or several: each by name, by number from 1 as a text, or by index from 0."""

_HEADER_HINT = "; if this row is the header, say so with --header (header=True in Python)"


class _Options(NamedTuple):
    """Those of ``load_table``."""

    label: Any = None
    ignore: Any = ()
    inputs: int | None = None
    positive: Any = None
    case: LetterCase = None
    header: bool | None = None
    decimal: str | None = None


class _Plan(NamedTuple):
    """The name of every column of the file, and which are inputs and outputs."""

    names: list[str]
    inputs: list[int]
    outputs: list[int]


@public
def load_table(
    path: PathLike,
    *,
    label: ColumnsLike | None = None,
    ignore: ColumnsLike = (),
    inputs: int | None = None,
    positive: NumberLike | None = None,
    case: LetterCase = None,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read a table from CSV, TSV, .xlsx, ARFF or LIBSVM. Numbers are exact: 0.1 is 1/10.

    The delimiter is a tab, ``;``, ``,``, ``|`` or spaces. Title lines, empty rows, comments and the
    row names of pandas and R are skipped. An input is a number such as ``1e-3``, ``2/3``, ``0,5``
    or ``true``, or an interval such as ``[0, 0.01)``, ``0..1`` or ``5.1 +- 0.05``.

    Parameters
    ----------
    path : path
        An .xlsx workbook (with the extra ``xlsx``), or UTF-8 text with any other extension. A
        further .gz means gzip.
    label : ColumnsLike, optional
        The label column, or several output columns. By default the last. A column is given by its
        name, by its number from 1 as a text (as on the command line), or by its index from 0 as an
        int. An empty list gives a table without labels.
    ignore : ColumnsLike, optional
        Columns to leave out, such as an id.
    inputs : int, optional
        In place of ``label``: so many columns are inputs, and all later ones are outputs. A
        LIBSVM file then has so many inputs, even if the last ones are 0 in every row.
    positive : str or number, optional
        The positive label. Numbers and pairs like yes and no have one by default.
    case : {"ignore", "keep"}, optional
        Whether labels such as A and a are one label or two.
    header : bool, optional
        Whether the first row names the columns. By default a first row of words does.
    decimal : {".", ","}, optional
        The decimal mark, where cells like 1,234 leave it open.
    sheet : str, optional
        The name of a workbook's sheet. It is needed if several visible ones have cells.

    Returns
    -------
    Table
        Its ``rows`` are numbered as in a spreadsheet: from 1, counting titles, the header and empty
        rows. Without a header, its columns are x1, x2, ... and label.

    Raises
    ------
    InputError
        If a cell is empty or cannot be read; the message names its row and column. Also if the file
        leaves a choice open; the message names the option that settles it.

    Examples
    --------
    >>> import exactnn as xn
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "birds.csv").write_text("span;mass;flies\\n0,3;1/10;yes\\n0,9;35;no")
    ...     table = xn.load_table(Path(folder, "birds.csv"))
    >>> table.columns, table.rows.tolist(), table.positive
    (('span', 'mass'), [2, 3], 'yes')
    """
    if inputs is not None and not (isinstance(inputs, int) and inputs > 0):
        raise InputError(f"inputs must be a number of columns from 1, not {excerpt(inputs)}")
    if case is not None:
        check_choice(case, "case", ("ignore", "keep"))
    if decimal is not None:
        check_choice(decimal, "decimal", (".", ","))
    options, suffix = (
        _Options(label, ignore, inputs, positive, case, header, decimal),
        suffix_of(path),
    )
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise Unsupported(f"{path}: save this workbook as .xlsx or as CSV")
    if suffix in workbook.SUFFIXES:
        data = read_bytes(path)
        with located(path):
            return _parse_table(workbook.sheet_text(data, sheet, decimal), options, str(path), ",")
    if sheet is not None:
        raise InputError(f"{path}: only an .xlsx workbook has sheets")
    text = read_text(path)
    with located(path):
        check_size(text)
        body = read_arff(text) or libsvm.read_libsvm(text, suffix in libsvm.SUFFIXES, inputs)
        if body is None:
            return _parse_table(text, options, str(path))
        return _read_body(body, options._replace(decimal="."), None, ",", str(path))


def save_table(table: Table, path: PathLike) -> None:
    """Write a table as CSV, with a header and exact numbers.

    `load_table` gives the same cells, names, classes and positive label back. Where the cells alone
    would be read as another table, as with several outputs or a named positive label, the file
    starts with a comment that describes it.

    Parameters
    ----------
    table : Table
        The table to write.
    path : path
        The file, which replaces an older one only once it is whole.

    Examples
    --------
    >>> import exactnn as xn
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> pets = xn.Table.of([(1, 2, "cat"), (3, 4, "dog")], positive="cat")
    >>> with TemporaryDirectory() as folder:
    ...     xn.save_table(pets, Path(folder, "pets.csv"))
    ...     print(Path(folder, "pets.csv").read_text(), end="")
    # exactnn table: inputs=2 outputs=1 positive=cat label=cat label=dog
    x1,x2,label
    1,2,cat
    3,4,dog
    """
    if not isinstance(table, Table):
        raise InputError(f"save_table takes a Table and then a path, not {excerpt(table)} first")
    if (suffix := suffix_of(path)) in workbook.SUFFIXES + libsvm.SUFFIXES:
        raise Unsupported(f"{path}: save_table writes CSV, and no {suffix} file")
    description = Description.of(table)
    cells = _format_cells(table, description.dont_care)
    text = f"{description}\n{cells}"
    if table.chosen is None and len(table.label_columns) == 1:
        with suppress(InputError, LimitError):
            _check_round_trip(cells, table)
            text = cells
    if text is not cells:
        with located(f"cannot write {path} so that it can be read again"):
            _check_round_trip(text, table)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def _format_cells(table: Table, dont_care: str | None) -> str:
    texts = list(map(label_text, table.classes))
    labels = np.array([*texts, dont_care], dtype=object)[table.codes]
    if table.has_boxes:
        inputs = list(map(table.input_texts, range(len(table))))
    else:
        numerators, denominator = table.low.integers
        distinct, places = np.unique(numerators.ravel(), return_inverse=True)
        numbers = format_numbers(Rationals(distinct, denominator).fractions())
        inputs = np.array(numbers, dtype=object)[places].reshape(table.low.shape).tolist()
    rows = [list(table.columns + table.label_columns), *map(list.__add__, inputs, labels.tolist())]
    # csv leaves these unquoted, though a leading space is skipped and a return ends the row.
    is_odd = any(text[:1] == " " or "\r" in text for text in (*rows[0], *texts))
    quoting: Any = csv.QUOTE_ALL if is_odd else csv.QUOTE_MINIMAL
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", quoting=quoting).writerows(rows)
    return text.getvalue()


def _check_round_trip(text: str, table: Table) -> None:
    read = _parse_table(text.encode(errors="replace").decode("utf-8-sig"), _Options(), None)
    names = [(one.columns, one.label_columns, one.chosen) for one in (read, table)]
    if read != table or names[0] != names[1]:
        raise InputError("its names or labels would change")


def _parse_table(
    text: str, options: _Options, source: str | None, delimiter: str | None = None
) -> Table:
    if (described := read_described(text, options.header)) is not None:
        saved, body, delimiter = described
        return _read_body(body, options, saved, delimiter, source)
    delimiter = delimiter or find_delimiter(text)
    body = _find_table(
        without_aligning_tabs(text) if delimiter == "\t" else text, delimiter, options
    )
    return _read_body(body, options, None, delimiter, source)


def _read_body(
    body: Body, options: _Options, saved: Description | None, delimiter: str, source: str | None
) -> Table:
    check_cell_count(len(body.rows), body.width)
    plan = _plan_columns(body, options, saved)
    _fill(body.rows, body.width)
    if saved is None:
        if body.titles is None and options.header is None:
            _check_first_row(body.rows, plan)
        _check_for_words(body.rows, plan)
        saved = Description(len(plan.inputs), len(plan.outputs))
    elif min(plan.outputs, default=0) < saved.inputs:  # Its labels are other columns now.
        saved = Description(saved.inputs, saved.outputs)
    table = _read_rows(body.rows, plan, options, saved, delimiter, source)
    return table.with_positive(saved.positive if options.positive is None else options.positive)


def _find_table(text: str, delimiter: str, options: _Options) -> Body:
    ignored = listed(options.ignore)
    named = [name for name in listed(options.label) + ignored if isinstance(name, str)]
    labelled = options.label is None or bool(listed(options.label))
    body = find_body(list(split_rows(text, delimiter)), options.header, named, labelled)
    numbers = [part for one in ignored if isinstance(one, str) for part in one.split(",")]
    skips_first = "1" in numbers or any(isinstance(one, int) and one == 0 for one in ignored)
    return with_row_names(body, text, delimiter, options.header, skips_first)


def _read_rows(
    rows: list[FileRow],
    plan: _Plan,
    options: _Options,
    saved: Description,
    delimiter: str,
    source: str | None,
) -> Table:
    names, inputs, outputs = plan
    input_cells = [row.cells[index] for row in rows for index in inputs]
    label_cells = [row.cells[index] for row in rows for index in outputs]
    mark = options.decimal or decimal_mark(input_cells + label_cells, delimiter)

    def place(columns: list[int], position: int) -> AbstractContextManager[None]:
        row, column = divmod(position, len(columns))
        return located(cell_place(rows[row].number, names[columns[column]]))

    low, high, open_ends = read_inputs(input_cells, mark, partial(place, inputs))
    at = partial(place, outputs)
    classes, codes = encode_labels(
        *_read_labels(label_cells, mark, saved, at), options.case or saved.case, at
    )
    shape = len(rows), len(inputs)
    lows = low.reshape(*shape)
    return Table(
        columns=tuple(names[index] for index in inputs),
        low=lows,
        high=lows if high is low else high.reshape(*shape),
        label_columns=tuple(names[index] for index in outputs),
        classes=classes,
        codes=codes.reshape(len(rows), len(outputs)),
        rows=np.array([row.number for row in rows], dtype=np.int64),
        open_ends=None if open_ends is None else open_ends.reshape(2, *shape),
        source=source,
    )


def _plan_columns(body: Body, options: _Options, saved: Description | None) -> _Plan:
    titles, width = body.titles, body.width
    names = [title or f"x{number}" for number, title in enumerate(titles or [""] * width, 1)]

    def resolved(wanted: Any) -> list[Any]:
        """Lists like "a,b" are split, and numbers from 1 become indices, unless they are names."""
        if not isinstance(wanted, str) or wanted in names:
            return [wanted]
        if "," in wanted:
            return [column for part in wanted.split(",") for column in resolved(part.strip())]
        numbers = {str(number): number - 1 for number in range(1, width + 1)}
        return [numbers.get(wanted, -1 if titles is None and wanted == "label" else wanted)]

    def columns(given: Any) -> list[int]:
        return find_columns(names, [column for one in listed(given) for column in resolved(one)])

    labels, ignored = columns(options.label), columns(options.ignore)
    if saved is None:
        ignored += unused_columns(body, labels + ignored)
    if saved is not None and (options.label is None or min(labels, default=-1) >= saved.inputs):
        inputs = sorted(set(range(saved.inputs)).difference(ignored))
        outputs = labels or sorted(set(range(saved.inputs, width)).difference(ignored))
    else:
        inputs, outputs = divide_columns(names, None if options.label is None else labels, ignored)
    if options.inputs is not None and options.label is None:
        inputs, outputs = inputs[: options.inputs], inputs[options.inputs :] + outputs
    if titles is None:
        for stem, indices in (("x", inputs), ("label", outputs)):
            for index, name in zip(indices, default_names(stem, len(indices))):
                names[index] = name
    return _Plan(titles if saved is not None and titles is not None else names, inputs, outputs)


def _fill(rows: list[FileRow], width: int) -> None:
    """Give short rows their empty cells back, so that the error names the column."""
    for number, cells in rows:
        if len(cells) > width:
            raise InputError(
                f"row {number} has {len(cells)} cells, but the table has {width} columns"
            )
        if len(cells) < width:
            cells += [""] * (width - len(cells))


def _check_first_row(rows: list[FileRow], plan: _Plan) -> None:
    """Ask about a word above a column of numbers, which may be a typo or part of a header."""
    (number, cells), (names, inputs, outputs) = rows[0], plan
    words = [index for index in inputs if not looks_numeric(cells[index])]
    if len(rows) > 2:
        words += [index for index in outputs if not may_stand_among_numbers(cells[index])]
    for index in words:
        cell, below = cells[index], [row.cells[index] for row in rows[1:99]]
        if cell and below and all(map(looks_numeric, below)):
            place = cell_place(number, names[index])
            raise InputError(f"{place}: {excerpt(cell)} is not a number{_HEADER_HINT}")
    for index in outputs:
        cell, counts = cells[index], Counter(row.cells[index] for row in rows[1:])
        is_new = not may_stand_among_numbers(cell) and folded(cell) not in map(folded, counts)
        others_repeat = len(counts) > 1 and min(counts.values()) > 1
        if is_new and counts and (others_repeat or cell.lower() in LABEL_NAMES):
            raise InputError(
                f"{cell_place(number, names[index])}: no other row has the label {excerpt(cell)}, "
                "so this could be the header: say with --header or --no-header (header= in Python)"
            )


def _check_for_words(rows: list[FileRow], plan: _Plan) -> None:
    """Ask about a column of words among the inputs, which may hold the labels or remarks."""
    sample = rows[:99]
    for index in plan.inputs if len(sample) > 1 else ():
        if _is_word(rows[0].cells[index]) and all(_is_word(row.cells[index]) for row in sample):
            raise InputError(
                f"{cell_place(rows[0].number, plan.names[index])}: "
                f"{excerpt(rows[0].cells[index])} is not a number; name a column of words with "
                "--label if the table is to have labels, or leave it out with --ignore (label= and "
                "ignore= in Python)"
            )


def _is_word(cell: str) -> bool:
    return cell[:1].isalpha() and not looks_numeric(cell)


def _read_labels(
    cells: list[str], mark: str | None, saved: Description, at: Locator
) -> tuple[list[Label | None], np.ndarray]:
    """The distinct labels, and the index among them of each cell's."""
    codes = {text: code for code, text in enumerate(dict.fromkeys(saved.labels))}
    distinct: list[Label | None] = list(map(label_of_text, codes))
    positions = np.array([codes.setdefault(cell, len(codes)) for cell in cells], dtype=np.int64)
    for text in list(codes)[len(distinct) :]:
        try:
            distinct.append(None if text == saved.dont_care else _read_label(text, mark))
        except (InputError, LimitError):
            with at(cells.index(text)):
                raise
    return distinct, positions


def _read_label(text: str, mark: str | None) -> Label:
    if not text:
        raise InputError("the cell is empty")
    if is_missing(text):
        raise InputError(f"{excerpt(text)} marks a missing label")
    number = read_marked(text, mark)
    return text if number is None else number
