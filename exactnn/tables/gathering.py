"""Tables from Python's own data: rows, numpy arrays, pandas frames and dicts of columns."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.files import located
from exactnn.base.numerals import excerpt
from exactnn.exact.intervals import Interval, parse_interval
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats, is_sequence, read_arrays, read_number
from exactnn.tables.columns import (
    cell_place,
    column_names,
    default_names,
    divide_columns,
    find_columns,
    is_saved_index,
    listed,
)
from exactnn.tables.labels import Label, LetterCase, encode_labels, label_of_text


def gather_fields(
    data: Any,
    labels: Any,
    label: Any,
    columns: Sequence[str] | None,
    ignore: Any,
    case: LetterCase,
    floats: Floats,
) -> tuple[Any, ...]:
    """The fields of a Table, in order, from the arguments of ``Table.of``."""
    cells, names, rows = _read_cells(data, "the table")
    if columns is not None:
        names = list(column_names(columns))
        if len(names) != cells.shape[1]:
            raise InputError(f"{len(names)} names are given for {cells.shape[1]} columns")
    known = names or default_names("x", cells.shape[1])
    ignore = listed(ignore)
    if columns is None and (hasattr(data, "itertuples") or isinstance(data, Mapping)):
        _check_numbered_columns(list(data), [*listed(label), *ignore])
        ignore += [index for index, name in enumerate(names) if is_saved_index(name)]
    if labels is None:
        inputs, outputs = divide_columns(known, label, ignore)
        label_cells, label_names = cells[:, outputs], names and [names[i] for i in outputs]
    elif label is not None:
        raise InputError("give the labels or the name of their column, not both")
    else:
        inputs = sorted(set(range(len(known))) - set(find_columns(known, ignore)))
        label_cells, label_names, _ = _read_cells(labels, "the labels", single_column=True)
        if len(label_cells) != len(cells):
            raise InputError(f"there are {len(cells)} rows, but {len(label_cells)} labels")
        _check_row_order([data, labels])
    input_names = tuple(names[i] for i in inputs) if names else default_names("x", len(inputs))
    output_names = tuple(label_names or default_names("label", label_cells.shape[1]))
    if len(inputs) < cells.shape[1]:
        cells = cells[:, inputs]

    low, high, open_ends = _ends(cells, rows, input_names)
    distinct, positions = _distinct_labels(label_cells, rows, output_names)
    numeric = [i for i, one in enumerate(distinct) if one is not None and not isinstance(one, str)]
    arrays = {"inputs": low, "labels": [distinct[i] for i in numeric]}
    try:
        lows, numbers, *highs = read_arrays(
            arrays | ({} if high is low else {"ends": high}), floats
        )
    except InputError:
        for grid, titles in ((low, input_names), (high, input_names)):
            _refuse_bad_cell(grid, rows, titles)
        raise
    for index, number in zip(numeric, numbers.fractions()):
        distinct[index] = number

    def place(position: int) -> AbstractContextManager[None]:
        row, column = divmod(position, len(output_names))
        return located(cell_place(rows[row], output_names[column]))

    classes, codes = encode_labels(distinct, positions, case, place)
    top = highs[0] if highs and highs[0] != lows else lows
    return input_names, lows, top, output_names, classes, codes, rows, open_ends


def _check_numbered_columns(names: list[Any], wanted: list[Any]) -> None:
    """An int is an index, but pandas also names columns by ints, and those need not agree."""
    for number in wanted:
        is_name = isinstance(number, int | np.integer) and number in names
        if is_name and 0 <= number < len(names) and names[number] != number:
            raise InputError(
                f"{number} is the name of one column and the index of another: give the name as "
                f"a text, {str(number)!r} or {str(names[number])!r}"
            )


def _check_row_order(parts: Iterable[Any]) -> None:
    """Rows are paired by position. pandas would pair them by index, and the two must agree."""
    indices = [part.index for part in parts if hasattr(part, "iloc")]
    for index in indices[1:]:
        if not index.equals(indices[0]) and set(index) == set(indices[0]):
            raise InputError(
                "the columns have the same pandas index in different orders: pair their rows by "
                "index with .loc, or by position with .to_numpy()"
            )


def _check_ordered_and_unmasked(data: Any, what: str) -> None:
    """numpy would uncover masked cells, and put those of a set in any order."""
    if isinstance(data, set | frozenset):
        raise InputError(f"{what} must be in order, as in a list, and not a set")
    if np.ma.isMaskedArray(data) and np.ma.is_masked(data):
        row = np.argwhere(np.atleast_1d(data.mask))[0, 0]
        raise InputError(f"entry {row} of {what} is masked, so it has no value")


def _read_cells(
    data: Any, what: str, single_column: bool = False
) -> tuple[np.ndarray, list[str], Any]:
    """The cells as one array in which no number is rounded, the column names, the row numbers."""
    if isinstance(data, str | bytes | os.PathLike):
        raise InputError(f"{what} must be rows of cells: read a file with load_table")
    if single_column or not isinstance(data, set | frozenset):  # Whole rows may come in any order.
        _check_ordered_and_unmasked(data, what)
    if hasattr(data, "to_frame"):
        data = data.to_frame("label" if data.name is None else data.name)
    names, rows = [], None
    if hasattr(data, "itertuples") or isinstance(data, Mapping):
        names = [str(name) for name, _ in data.items()]
        cells = _side_by_side([_column(column) for _, column in data.items()])
        if isinstance(data, Mapping):
            _check_row_order(data.values())
        if hasattr(data, "itertuples") and data.index.dtype.kind in "iu" and data.index.is_unique:
            rows = np.array(data.index, dtype=np.int64)
    elif isinstance(data, Rationals):
        cells = (
            data.values
            if data.denominator == 1 and data.values.dtype != float
            else data.fractions()
        )
    elif hasattr(data, "detach"):
        cells = read_arrays({what: data})[0].fractions()
    elif hasattr(data, "__array__") and np.asarray(data).dtype != object:
        cells = np.asarray(data)
    else:
        cells = _from_rows(data, what, single_column)
    if single_column and cells.ndim == 1:
        cells = cells[:, None]
    if not cells.size:
        raise InputError(f"{what} must not be empty")
    if cells.ndim != 2:
        raise InputError(f"{what} must be rows of cells, but has the shape {cells.shape}")
    return cells, names, np.arange(len(cells)) if rows is None else rows


def _column(column: Any) -> np.ndarray:
    if not is_sequence(column):
        raise InputError(f"a column must be a list of cells, not {excerpt(column)}")
    _check_ordered_and_unmasked(column, "a column")
    if hasattr(column, "__array__") and np.ndim(column) == 1:
        return np.asarray(column)
    return np.fromiter(column, dtype=object)


def _side_by_side(columns: list[np.ndarray]) -> np.ndarray:
    if len({len(column) for column in columns}) != 1:
        raise InputError("a table needs columns, all of one length")
    if len({column.dtype for column in columns}) == 1:
        return np.column_stack(columns)
    # astype(object) would turn float32, which means its bits, into floats that may count as typed.
    return np.column_stack(
        [
            np.fromiter(c, object) if c.dtype.kind == "f" and c.itemsize < 8 else c.astype(object)
            for c in columns
        ]
    )


def _from_rows(data: Any, what: str, single_column: bool) -> np.ndarray:
    if not is_sequence(data):
        raise InputError(f"{what} must be rows of cells, not {excerpt(data)}")
    items = list(data)
    if not items or (single_column and not is_sequence(items[0])):
        return np.fromiter(items, dtype=object)
    rows = []
    for index, item in enumerate(items):
        if not is_sequence(item):
            raise InputError(f"row {index} of {what} is a single value, not a row of cells")
        rows.append(list(item))
        if len(rows[-1]) != len(rows[0]):
            raise InputError(f"row {index} has {len(rows[-1])} cells, but row 0 has {len(rows[0])}")
    flat = np.fromiter((cell for row in rows for cell in row), dtype=object)
    return flat.reshape(len(rows), len(rows[0]))


def _ends(
    cells: np.ndarray, rows: np.ndarray, names: Sequence[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The low and high end of each cell, and which are open. An interval is a text or a pair."""
    if cells.dtype.kind not in "OUT" or set(map(type, cells.flat)) <= {int, float}:
        return cells, cells, None
    low, high = cells.astype(object), cells.astype(object)
    open_ends, found = np.zeros((2, *cells.shape), dtype=bool), False
    for (row, column), cell in np.ndenumerate(cells):
        if isinstance(cell, str | tuple | list):
            with located(cell_place(rows[row], names[column])):
                span = parse_interval(cell) if isinstance(cell, str) else _pair(cell)
            if span is not None:
                low[row, column], high[row, column] = span[:2]
                open_ends[:, row, column], found = span[2:], True
    return low, high if found else low, open_ends if open_ends.any() else None


def _pair(cell: Sequence[Any]) -> Interval:
    if not isinstance(cell, Interval) and len(cell) != 2:
        raise InputError(f"an interval has two ends, not {len(cell)}")
    span = Interval(*cell)
    low, high = (read_number(end, "the interval") for end in span[:2])
    if span._replace(low=low, high=high).is_empty:
        raise InputError("the interval holds no number")
    return span


def _distinct_labels(
    cells: np.ndarray, rows: np.ndarray, names: Sequence[str]
) -> tuple[list[Any], np.ndarray]:
    """The distinct label cells (texts, None, or numbers yet to be read), and where each is."""
    if cells.dtype.kind in "biuf":
        if cells.dtype.kind == "f" and not np.isfinite(cells).all():
            _refuse_bad_cell(cells, rows, names)
        values, positions = np.unique(cells.ravel(), return_inverse=True)
        return list(values), positions.reshape(cells.shape)
    seen: dict[Any, int] = {}
    distinct: list[Any] = []
    codes = []
    for position, cell in enumerate(cells.ravel().tolist()):
        key = cell if isinstance(cell, str | int | float | None) else (position,)
        if key not in seen:
            row, column = divmod(position, cells.shape[1])
            with located(cell_place(rows[row], names[column])):
                distinct.append(_label(cell))
            seen[key] = len(seen)
        codes.append(seen[key])
    return distinct, np.array(codes, dtype=np.int64).reshape(cells.shape)


def _label(cell: Any) -> Label | Any:
    if isinstance(cell, str):
        if not cell.strip():
            raise InputError("the cell is empty")
        return label_of_text(cell)
    if cell is not None:
        read_number(cell, "the label")
    return cell


def _refuse_bad_cell(cells: np.ndarray, rows: np.ndarray, names: Sequence[str]) -> None:
    """Raise for the first cell that is no number, naming its row and column."""
    suspects = ~np.isfinite(cells) if cells.dtype.kind == "f" else np.ones(cells.shape, dtype=bool)
    for row, column in np.argwhere(suspects):
        read_number(cells[row, column], cell_place(rows[row], names[column]))
