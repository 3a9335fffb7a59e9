"""The names that a network made from a table takes from its columns."""

from collections.abc import Sequence
from typing import Any

from exactnn.network.names import unused_name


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
