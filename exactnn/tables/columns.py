"""A table's column names as the names of a network's values, and matching the two."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.network.names import unused_name
from exactnn.tables.labels import folded, list_labels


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
    """The column of each name, if each has one: spelled alike, or but for case and punctuation.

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
