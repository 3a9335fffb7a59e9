"""Tables in CSV and TSV files, as people save and type them."""

import csv
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.arguments import check_choice, checks_options
from exactnn.base.errors import InputError, LimitError
from exactnn.base.files import PathLike, located, read_text, replacing
from exactnn.base.numerals import excerpt
from exactnn.formats.tables.cells import (
    decimal_mark,
    looks_numeric,
    may_stand_among_numbers,
    read_inputs,
    read_marked,
)
from exactnn.formats.tables.layout import Row, find_body, find_delimiter, split_rows
from exactnn.separation.tables.labels import Label, encode_labels
from exactnn.separation.tables.table import Table, cell_place, default_names, divide_columns

_MISSING = frozenset({"nan", "na", "n/a", "null", "#n/a", "#div/0!", "#value!", "#ref!", "#num!"})
_HEADER_HINT = "; if this row is the header, say so with --header (header=True in Python)"


class _Plan(NamedTuple):
    """The name of every column of the file, and which are inputs and outputs."""

    names: list[str]
    inputs: list[int]
    outputs: list[int]


@checks_options
def load_table(
    path: PathLike,
    *,
    label: Any = None,
    ignore: Any = (),
    inputs: int | None = None,
    positive: Any = None,
    header: bool | None = None,
    decimal: str | None = None,
) -> Table:
    """Read a table from a text file, whatever its extension. Every number means what it says.

    ``label`` is the label column, or a list of output columns; by default the last, or all after
    the first ``inputs`` columns. ``ignore`` leaves columns out. A column is given by its name, by
    its number from 1 as a text (as on the command line), or by its index from 0 as an int.
    ``header`` and ``decimal`` ("." or ",") settle what the file itself leaves open. No cell is
    guessed at: one that cannot be read is an error that names its row and column.
    """
    if inputs is not None and not (isinstance(inputs, int) and inputs > 0):
        raise InputError(f"inputs must be a number of columns from 1, not {excerpt(inputs)}")
    if decimal is not None:
        check_choice(decimal, "decimal", (".", ","))
    text = read_text(path)
    with located(path):
        delimiter = find_delimiter(text)
        named = [name for name in _listed(label) + _listed(ignore) if isinstance(name, str)]
        labelled = label is None or bool(_listed(label))
        titles, rows = find_body(list(split_rows(text, delimiter)), header, named, labelled)
        plan = _plan_columns(titles, rows, label, ignore, inputs)
        _fill(rows, len(plan.names))
        if titles is None and header is None:
            _check_first_row(rows, plan)
        _check_for_words(rows, plan)
        return _read_rows(rows, plan, decimal, delimiter, str(path)).with_positive(positive)


def _read_rows(rows: list[Row], plan: _Plan, mark: str | None, delimiter: str, path: str) -> Table:
    names, inputs, outputs = plan
    input_cells = [row.cells[index] for row in rows for index in inputs]
    label_cells = [row.cells[index] for row in rows for index in outputs]
    if mark is None:
        has_commas = any("," in "".join(cells) for cells in (input_cells, label_cells))
        mark = decimal_mark(input_cells + label_cells, delimiter) if has_commas else "."

    def place(columns: list[int], position: int) -> AbstractContextManager[None]:
        row, column = divmod(position, len(columns))
        return located(cell_place(rows[row].number, names[columns[column]]))

    low, high, open_ends = read_inputs(input_cells, mark, partial(place, inputs))
    classes, codes = _read_labels(label_cells, mark, partial(place, outputs))
    shape = len(rows), len(inputs)
    lows = low.reshape(*shape)
    return Table(
        columns=tuple(names[index] for index in inputs),
        low=lows,
        high=lows if high is low else high.reshape(*shape),
        label_columns=tuple(names[index] for index in outputs),
        classes=classes,
        codes=codes.reshape(len(rows), len(outputs)),
        rows=np.array([row.number for row in rows]),
        open_ends=None if open_ends is None else open_ends.reshape(2, *shape),
        source=path,
    )


def save_table(table: Table, path: PathLike) -> None:
    """Write a table as CSV, with a header and exact numbers."""
    if not isinstance(table, Table):
        raise InputError(f"save_table takes a Table and then a path, not {excerpt(table)} first")
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(table.columns + table.label_columns)
        writer.writerows(table.input_texts(i) + table.label_texts(i) for i in range(len(table)))


def _listed(columns: Any) -> list[Any]:
    if isinstance(columns, list | tuple | range):
        return list(columns)
    return [] if columns is None else [columns]


def _plan_columns(
    titles: list[str] | None, rows: list[Row], label: Any, ignore: Any, count: int | None
) -> _Plan:
    lengths = [len(row.cells) for row in rows[:99]]
    usual = max(set(lengths), key=lambda length: (lengths.count(length), length))
    width = usual if titles is None else len(titles)
    names = [title or f"x{number}" for number, title in enumerate(titles or [""] * width, 1)]

    def resolved(wanted: Any) -> list[Any]:
        """Lists like "a,b" are split, and numbers from 1 become indices, unless they are names."""
        if not isinstance(wanted, str) or wanted in names:
            return [wanted]
        if "," in wanted:
            return [column for part in wanted.split(",") for column in resolved(part.strip())]
        numbers = {str(number): number - 1 for number in range(1, width + 1)}
        return [numbers.get(wanted, -1 if titles is None and wanted == "label" else wanted)]

    labels = None if label is None else [c for one in _listed(label) for c in resolved(one)]
    ignored = [column for one in _listed(ignore) for column in resolved(one)]
    ignored += _idle_columns(titles, rows, width)
    inputs, outputs = divide_columns(names, labels, ignored)
    if count is not None and labels is None:
        inputs, outputs = inputs[:count], inputs[count:] + outputs
    if titles is None:
        for stem, indices in (("x", inputs), ("label", outputs)):
            for index, name in zip(indices, default_names(stem, len(indices))):
                names[index] = name
    return _Plan(names, inputs, outputs)


def _idle_columns(titles: list[str] | None, rows: list[Row], width: int) -> list[int]:
    """Columns with no name and no cell, and the row index that pandas and R write first."""
    if titles is None and len(rows) == 1:
        return []
    unnamed = [index for index in range(width) if titles is None or not titles[index]]
    for _, cells in rows:
        if not (unnamed := [k for k in unnamed if k >= len(cells) or not cells[k]]):
            break
    if titles is None:
        return unnamed
    first_named = next((index for index, title in enumerate(titles) if title), width)
    return [*unnamed, *range(first_named), *(k for k, t in enumerate(titles) if t == "Unnamed: 0")]


def _fill(rows: list[Row], width: int) -> None:
    """Give short rows their empty cells back, so that the error names the column."""
    for number, cells in rows:
        if len(cells) > width:
            raise InputError(
                f"row {number} has {len(cells)} cells, but the table has {width} columns"
            )
        if len(cells) < width:
            cells += [""] * (width - len(cells))


def _check_first_row(rows: list[Row], plan: _Plan) -> None:
    """A word above a column of numbers is a typo or part of a header: only the user knows."""
    (number, cells), (names, inputs, outputs) = rows[0], plan
    words = [index for index in inputs if not looks_numeric(cells[index])]
    if len(rows) > 2:
        words += [index for index in outputs if not may_stand_among_numbers(cells[index])]
    for index in words:
        cell, below = cells[index], [row.cells[index] for row in rows[1:99]]
        if cell and below and all(map(looks_numeric, below)):
            place = cell_place(number, names[index])
            raise InputError(f"{place}: {excerpt(cell)} is not a number{_HEADER_HINT}")


def _check_for_words(rows: list[Row], plan: _Plan) -> None:
    """A column of words among the inputs is the label or a remark: only the user knows."""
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


def _read_labels(cells: list[str], mark: str | None, at: Any) -> tuple[tuple[Label, ...], Any]:
    codes: dict[str, int] = {}
    positions = np.array([codes.setdefault(cell, len(codes)) for cell in cells], dtype=np.int64)
    distinct: list[Label] = []
    for text in codes:
        try:
            if not text:
                raise InputError("the cell is empty")
            if text.lower() in _MISSING:
                raise InputError(f"{excerpt(text)} marks a missing label")
            number = read_marked(text, mark)
        except (InputError, LimitError):
            with at(cells.index(text)):
                raise
        distinct.append(text if number is None else number)
    return encode_labels(distinct, positions)
