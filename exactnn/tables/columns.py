"""The names of a table's columns: finding them, and matching them with a network's values."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.network.names import unused_name
from exactnn.tables.labels import folded, list_labels


def cell_place(row: int, column: str) -> str:
    return f"row {row}, column {excerpt(column)}"


def listed(columns: Any) -> list[Any]:
    """One column, several or None, as a list."""
    if isinstance(columns, list | tuple | range):
        return list(columns)
    return [] if columns is None else [columns]


def find_columns(names: Sequence[str], wanted: Any) -> list[int]:
    """The indices of one column or several, each given by its name or by its index from 0."""
    return [_find_column(names, one) for one in listed(wanted)]


def _find_column(names: Sequence[str], wanted: Any) -> int:
    if isinstance(wanted, int | np.integer) and -len(names) <= wanted < len(names):
        return int(wanted) % len(names)
    if isinstance(wanted, str):
        found = [i for i, name in enumerate(names) if name == wanted]
        found = found or [i for i, name in enumerate(names) if name == wanted.strip()]
        found = found or [i for i, name in enumerate(names) if folded(name) == folded(wanted)]
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are named {excerpt(wanted)}")
        if found:
            return found[0]
    raise InputError(f"there is no column {excerpt(wanted)}: the columns are {list_labels(names)}")


def is_saved_index(name: str) -> bool:
    """Whether this is what pandas calls an index that it wrote and then read as a column."""
    return re.fullmatch(r"Unnamed: 0(\.[0-9]+)*", name) is not None


def divide_columns(names: Sequence[str], label: Any, ignore: Any) -> tuple[list[int], list[int]]:
    """The indices of the input columns and of the label columns, by default the last one kept."""
    ignored = set(find_columns(names, ignore))
    kept = [index for index in range(len(names)) if index not in ignored]
    outputs = kept[-1:] if label is None else find_columns(names, label)
    inputs = sorted(set(kept).difference(outputs))
    if not inputs:
        raise InputError("a table needs a column of inputs beside its label column")
    return inputs, outputs


def column_names(given: Any) -> tuple[str, ...]:
    if not isinstance(given, Iterable):
        raise InputError(f"columns must be a list of names, not {excerpt(given)}")
    return tuple(map(str, given))


def default_names(stem: str, count: int) -> tuple[str, ...]:
    """x1, x2, ... for inputs; label, or label1, label2, ... for outputs."""
    if stem == "label" and count == 1:
        return (stem,)
    return tuple(f"{stem}{number}" for number in range(1, count + 1))


def value_names(columns: Sequence[str]) -> list[str]:
    """Column names as a network's values may have them: distinct, and not digits alone.

    >>> value_names(["age", "7", "age", ""])
    ['age', 'x7', 'age_', 'x4']
    """
    names: dict[str, None] = {}
    for number, column in enumerate(columns, 1):
        wanted = f"x{column}" if column.isdigit() else column if column.strip() else f"x{number}"
        names[unused_name(wanted, names)] = None
    return list(names)


def names_for(
    columns: Sequence[str], label_columns: Sequence[str], widths: Sequence[int]
) -> dict[str, Any]:
    """For ``from_layers`` with layers of these widths. Outputs are named if each has a column."""
    names = value_names([*columns, *label_columns])
    outputs = names[len(columns) :] if len(label_columns) == widths[-1] else None
    hidden = [None] * (len(widths) - 1)
    return {"input_names": names[: len(columns)], "unit_names": [*hidden, outputs]}


def find_names(columns: Sequence[str], names: Sequence[str]) -> list[int] | None:
    """The column of each name, if each has one: truth_text alike, or but for case and punctuation.

    >>> find_names(["id", "Petal Width", "400"], ["x400", "petal_width"])
    [2, 1]
    """
    for titles, wanted in ((columns, names), (_keys(columns), _keys(names))):
        counts, places = Counter(titles), {title: index for index, title in enumerate(titles)}
        if len(set(wanted)) == len(wanted) and all(counts[name] == 1 for name in wanted):
            return [places[name] for name in wanted]
    return None


def match_columns(
    columns: Sequence[str], names: Sequence[str], kind: str, others: Sequence[str] = ()
) -> list[int]:
    """The column for each of as many inputs or outputs: by name if all have one, else in order.

    Where some names agree and the order contradicts them, neither is taken on trust. ``others``
    are the table's remaining columns, where a missing name may be.
    """
    if (found := find_names(columns, names)) is not None:
        return found
    titles, wanted = _keys(columns), _keys(names)
    elsewhere = set(titles)
    if elsewhere & set(wanted):
        elsewhere.update(_keys(others))
    for index, (title, name) in enumerate(zip(titles, wanted)):
        if title != name and name in elsewhere and not _count_up(titles):
            raise InputError(
                f"in order, the column {excerpt(columns[index])} would be the {kind} "
                f"{excerpt(names[index])}, but another column has that name: name the columns as "
                f"the {kind}s ({list_labels(names)}), or choose them with --label and --ignore "
                "(label= and ignore= in Python)"
            )
    return list(range(len(names)))


def _keys(names: Sequence[str]) -> list[str]:
    return [re.sub(r"[\s_.#-]", "", folded(name)) for name in value_names(names)]


def _count_up(names: Sequence[str]) -> bool:
    """Names such as x0, x1, ... or x1, x2, ... only repeat the order."""
    stem = names[0][:-1]
    return any(all(n == f"{stem}{k}" for k, n in enumerate(names, first)) for first in (0, 1))
