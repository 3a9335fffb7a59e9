"""Labelled rows of exact numbers, with the names and row numbers that a person sees."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from exactnn.base.arguments import check_choice
from exactnn.base.errors import InputError, Unsupported
from exactnn.base.like import MatrixLike, VectorLike
from exactnn.base.numerals import excerpt, format_numbers
from exactnn.base.result import Json, Result
from exactnn.base.wording import aligned
from exactnn.exact.frozen import FrozenArrays
from exactnn.exact.intervals import Interval
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats, read_number
from exactnn.tables.labels import (
    DONT_CARE,
    Case,
    Label,
    ask_for_positive,
    find_class,
    folded,
    is_self_evident,
    label_number,
    label_of_text,
    label_text,
    list_labels,
    usual_positive,
)

_PRINTED_ROWS = 64


@dataclass(frozen=True, eq=False, repr=False)
class Table(Result, FrozenArrays):
    """Rows of inputs, each with a label or with several outputs.

    ``Table.of`` makes one from arrays or a pandas frame, and ``load_table`` from a file.

    >>> table = Table.of([(0, 0, "no"), (0, "1/2", "yes"), (1, "[0, 1)", "-")])
    >>> print(table)
    x1      x2  label
     0       0     no
     0     1/2    yes
     1  [0, 1)      -
    >>> table.positive, [rows.tolist() for rows in table.sides()]
    ('yes', [[1], [0]])
    """

    columns: tuple[str, ...]
    """The names of the inputs."""
    low: Rationals
    high: Rationals
    """Rows by inputs: the ends of each cell. They are one object if no cell is an interval."""
    label_columns: tuple[str, ...]
    classes: tuple[Label, ...]
    """The distinct labels in sort order: Fractions by size, then texts."""
    codes: np.ndarray
    """Rows by label columns: an index into ``classes``, or -1 for "don't care"."""
    rows: np.ndarray
    """The number by which a person knows each row: its line in a file, its index in Python."""
    open_ends: np.ndarray | None = None
    """2 by rows by inputs: whether the low and the high end are left out. None if none is."""
    chosen: Label | None = None
    """The positive label, where the user named it."""
    source: str | None = None
    """The file that was read."""

    @staticmethod
    def of(
        data: Any,
        labels: Any = None,
        *,
        label: Any = None,
        columns: Sequence[str] | None = None,
        ignore: Any = (),
        positive: Any = None,
        case: Case = None,
        floats: Floats = "auto",
    ) -> "Table":
        """From rows, a numpy array, a pandas frame or a dict of columns. A Table passes through.

        ``labels`` gives a label, or a row of outputs, for each row. Without it they are in the
        column or columns ``label`` (a name, or an index from 0), by default the last. ``columns``
        names the columns of ``data``. A label of None means "don't care". ``positive`` names the
        positive label, and ``case`` ("ignore" or "keep") says whether labels such as A and a are
        one label or two.
        """
        from exactnn.tables.gathering import gather_table

        if case is not None:
            check_choice(case, "case", ("ignore", "keep"))
        if not isinstance(data, Table):
            data = gather_table(data, labels, label, columns, ignore, case, floats)
        elif any(given is not None for given in (labels, label, columns, case)) or listed(ignore):
            raise InputError("this Table has its columns and labels already")
        return data.with_positive(positive)

    def __len__(self) -> int:
        return len(self.rows)

    def __eq__(self, other: object) -> bool:
        """Tables are equal if they hold the same cells, whatever their names and row numbers."""
        if not isinstance(other, Table):
            return NotImplemented
        return (
            (self.low, self.high, self.classes) == (other.low, other.high, other.classes)
            and np.array_equal(self.codes, other.codes)
            and np.array_equal(self.left_out, other.left_out)
        )

    @property
    def has_boxes(self) -> bool:
        return self.high is not self.low

    @property
    def left_out(self) -> np.ndarray:
        """``open_ends``, as an array in every case."""
        if self.open_ends is None:
            return np.broadcast_to(False, (2, *self.low.shape))
        return self.open_ends

    @property
    def inputs(self) -> Rationals:
        """Rows by inputs, for work that takes points only."""
        if self.has_boxes:
            row, column = np.argwhere(self.low.fractions() != self.high.fractions())[0]
            raise Unsupported(
                f"{self.place(row, self.columns[column])} is an interval, but this takes points"
            )
        return self.low

    @property
    def care(self) -> np.ndarray:
        """Rows by label columns: False where the table asks for nothing."""
        return self.codes != DONT_CARE

    @property
    def labels(self) -> list[Label | None]:
        """The label of each row; None for "don't care"."""
        choices = [*self.classes, None]
        return [choices[code] for code in self._single_codes().tolist()]

    @property
    def outputs(self) -> Rationals:
        """Rows by label columns, as numbers: true and yes are 1, and "don't care" is 0."""
        numbers = [label_number(label) for label in self.classes]
        if None in numbers:
            code = numbers.index(None)
            row, column = np.argwhere(self.codes == code)[0]
            place = self.place(row, self.label_columns[column])
            raise InputError(f"{place}: {excerpt(self.classes[code])} is not a number")
        return Rationals.of([*numbers, 0])[self.codes]

    @property
    def positive(self) -> Label | None:
        """The label on the positive side: the one named, or 1, yes, + and such, or else the later.

        A lone label is positive unless it is 0, -1, no, - or such; then this is None.
        """
        if self.chosen is not None:
            return self.chosen
        if len(self.classes) > 2:
            raise InputError(
                f"there are {len(self.classes)} labels ({list_labels(self.classes)}), but this "
                "takes two: name the positive one with --positive, or another label column with "
                "--label (in Python, positive= and label= of load_table or Table.of)"
            )
        return usual_positive(self.classes)

    @property
    def undecided(self) -> tuple[Label, ...]:
        """The two labels, if only their sort order makes one of them ``positive``."""
        is_open = self.chosen is None and len(self.classes) == 2
        return self.classes if is_open and not is_self_evident(self.classes) else ()

    def require_positive(self) -> "Table":
        """The table itself, for work whose answer depends on which label is positive."""
        ask_for_positive(self.undecided)
        return self

    @property
    def fires(self) -> np.ndarray:
        """Rows by label columns: whether a unit is to fire. The positive label must be decided."""
        return self.require_positive()._positive_cells()

    def sides(self) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the positive rows and of the other labelled rows."""
        labelled, positive = self._single_codes() != DONT_CARE, self._positive_cells()[:, 0]
        return np.flatnonzero(positive), np.flatnonzero(labelled & ~positive)

    def groups(self) -> dict[Label, np.ndarray]:
        """The indices of the rows of each class, in sort order."""
        codes = self._single_codes()
        order = np.argsort(codes, kind="stable")
        starts = np.searchsorted(codes[order], np.arange(len(self.classes)))
        return dict(zip(self.classes, np.split(order, starts)[1:]))

    def find_label(self, wanted: Any) -> Label:
        """The class that a user means by a text or a number."""
        label = label_of_text(wanted) if isinstance(wanted, str) else read_number(wanted, "label")
        if (index := find_class(self.classes, label)) is None:
            raise InputError(f"no row has the label {excerpt(wanted)}: {list_labels(self.classes)}")
        return self.classes[index]

    def with_positive(self, label: Any) -> "Table":
        """The same table with this label positive and all others negative. None changes nothing."""
        return self if label is None else replace(self, chosen=self.find_label(label))

    def take(self, indices: Any) -> "Table":
        """Some of the rows. They keep their numbers, and the classes stay as they are."""
        try:
            (_,) = self.rows[indices].shape
        except (IndexError, ValueError) as error:
            raise InputError(
                f"take needs a list of indices below {len(self)}, not {excerpt(indices)}"
            ) from error
        low = self.low[indices]
        high = self.high[indices] if self.has_boxes else low
        return replace(
            self,
            low=low,
            high=low if high is low or high == low else high,
            codes=self.codes[indices],
            rows=self.rows[indices],
            open_ends=None if self.open_ends is None else self.open_ends[:, indices],
        )

    def output(self, column: int | str) -> "Table":
        """The table of one label column, given by its name or its index among them."""
        (index,) = find_columns(self.label_columns, [column])
        names = (self.label_columns[index],)
        return replace(self, label_columns=names, codes=self.codes[:, [index]])

    def box(self, index: int) -> tuple[Interval, ...]:
        """The input cells of a row, each as an interval."""
        ends = self.low[index].fractions(), self.high[index].fractions()
        return tuple(map(Interval, *ends, *self.left_out[:, index].tolist()))

    def input_texts(self, index: int) -> list[str]:
        """The input cells of a row, as a file would hold them."""
        lows = format_numbers(self.low[index].fractions())
        if not self.has_boxes:
            return lows
        return [low if s.low == s.high else str(s) for low, s in zip(lows, self.box(index))]

    def label_texts(self, index: int) -> list[str]:
        codes = self.codes[index].tolist()
        return ["-" if code == DONT_CARE else label_text(self.classes[code]) for code in codes]

    def place(self, index: int, column: str) -> str:
        return cell_place(int(self.rows[index]), column)

    def __str__(self) -> str:
        return self.format(_PRINTED_ROWS)

    def format(self, limit: int | None = None) -> str:
        """The header and the first ``limit`` rows, by default all, in columns."""
        shown = range(len(self))[:limit]
        lines = [self.input_texts(index) + self.label_texts(index) for index in shown]
        text = aligned([[*self.columns, *self.label_columns], *lines])
        return text if len(shown) == len(self) else f"{text}\n... {len(self):,} rows in all"

    def to_json(self) -> Json:
        return {
            "columns": list(self.columns),
            "label_columns": list(self.label_columns),
            "rows": self.rows.tolist(),
            "inputs": [self.input_texts(index) for index in range(len(self))],
            "labels": [self.label_texts(index) for index in range(len(self))],
        }

    def _positive_cells(self) -> np.ndarray:
        index = None if self.positive is None else find_class(self.classes, self.positive)
        return np.zeros(self.codes.shape, dtype=bool) if index is None else self.codes == index

    def _single_codes(self) -> np.ndarray:
        if len(self.label_columns) != 1:
            raise InputError(f"this takes one label column, not {len(self.label_columns)}")
        return self.codes[:, 0]


TableLike: TypeAlias = Table | MatrixLike | Mapping[str, VectorLike]
"""A table, a data frame, rows with their labels last, or a dict of columns."""
TruthTableLike: TypeAlias = TableLike | str | Callable[..., object]
"""Also outputs typed in place, as in ``"0110"``, or a function of bits."""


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
