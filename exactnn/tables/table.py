"""Labelled rows of exact numbers, with the names and row numbers that a person sees."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from exactnn.base.arguments import check_choice
from exactnn.base.decimals import for_people
from exactnn.base.errors import InputError, Unsupported
from exactnn.base.like import ArrayLike, NumberLike
from exactnn.base.notebook import Cells
from exactnn.base.numerals import excerpt, format_numbers
from exactnn.base.public import public
from exactnn.base.result import Json, Result
from exactnn.exact.frozen import FrozenArrays
from exactnn.exact.intervals import Interval
from exactnn.exact.rationals import Rationals
from exactnn.exact.reading import Floats, read_number
from exactnn.tables.columns import cell_place, find_columns, listed
from exactnn.tables.gathering import gather_fields
from exactnn.tables.labels import (
    DONT_CARE,
    Label,
    LetterCase,
    ask_for_positive,
    find_class,
    is_self_evident,
    label_number,
    label_of_text,
    label_text,
    list_labels,
    usual_positive,
)

ColumnsLike: TypeAlias = str | int | Sequence[str | int] | None
"""One column or several, each by its name or by its index from 0."""
LabelsLike: TypeAlias = Iterable[NumberLike | Iterable[NumberLike | None] | None] | ArrayLike
"""A label, or a row of outputs, for each row. None means "don't care"."""

_PRINTED_ROWS = 64


@dataclass(frozen=True, eq=False, repr=False)
class Table(Result, FrozenArrays):
    """Rows of exact inputs, each with a label or with several outputs.

    `Table.of` makes one from arrays or a pandas frame, and `load_table` from a file. A cell that
    is an interval makes its row a box, and a claim about that row is about every point of it.

    Attributes
    ----------
    columns, label_columns : tuple of str
        The names of the inputs, and of the labels or outputs.
    low, high : Rationals
        Rows by inputs: the ends of each cell. They are one object if no cell is an interval.
    classes : tuple of Fraction or str
        The distinct labels in sort order: numbers by size, then texts.
    codes : ndarray
        Rows by label columns: an index into ``classes``, or -1 for "don't care".
    rows : ndarray
        The number by which a person knows each row: its line in a file, its index in Python.
    open_ends : ndarray or None
        2 by rows by inputs: whether the low and the high end are left out. None if none is.
    chosen : Fraction, str or None
        The positive label, where the user named it.
    source : str or None
        The file that was read.

    Examples
    --------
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
    low: Rationals
    high: Rationals
    label_columns: tuple[str, ...]
    classes: tuple[Label, ...]
    codes: np.ndarray
    rows: np.ndarray
    open_ends: np.ndarray | None = None
    chosen: Label | None = None
    source: str | None = None

    @staticmethod
    @public
    def of(
        data: TableLike,
        labels: LabelsLike | None = None,
        *,
        label: ColumnsLike = None,
        columns: Sequence[str] | None = None,
        ignore: ColumnsLike = (),
        positive: NumberLike | None = None,
        case: LetterCase = None,
        floats: Floats = "auto",
    ) -> Table:
        """Make a table from rows, a numpy array, a pandas frame or a dict of columns.

        Parameters
        ----------
        data : TableLike
            The cells. One may be an interval, as a pair (low, high) or a text such as ``"[0, 1)"``.
            Rows are numbered from 0, or by a frame's integer index. A Table passes through.
        labels : LabelsLike, optional
            A label, or a row of outputs, for each row by position. None means "don't care".
        label : ColumnsLike, optional
            Without ``labels``, the column or columns that hold them. By default, the last.
        columns : sequence of str, optional
            The names of the columns of ``data``.
        ignore : ColumnsLike
            Columns to leave out, such as an id.
        positive : number or str, optional
            The positive label. All others are then negative.
        case : {"ignore", "keep"}, optional
            Whether labels such as A and a are one label or two.
        floats

        Raises
        ------
        InputError
            For a cell that is no number or is masked, and for a frame and labels whose pandas
            indices are in different orders.

        Examples
        --------
        >>> Table.of({"y": [0, 1], "a": [5, 6]}, label="y").columns
        ('a',)
        """
        if case is not None:
            check_choice(case, "case", ("ignore", "keep"))
        if not isinstance(data, Table):
            data = Table(*gather_fields(data, labels, label, columns, ignore, case, floats))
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
        """Whether some cell is an interval."""
        return self.high is not self.low

    @property
    def left_out(self) -> np.ndarray:
        """``open_ends``, as an array in every case."""
        if self.open_ends is None:
            return np.broadcast_to(False, (2, *self.low.shape))
        return self.open_ends

    @property
    def inputs(self) -> Rationals:
        """Rows by inputs, if all are points. Use ``.fractions()``, or ``.floats()`` to round."""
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

    def require_positive(self) -> Table:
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

    def find_label(self, wanted: NumberLike) -> Label:
        """The class that is meant by the text or number ``wanted``."""
        label = label_of_text(wanted) if isinstance(wanted, str) else read_number(wanted, "label")
        if (index := find_class(self.classes, label)) is None:
            raise InputError(f"no row has the label {excerpt(wanted)}: {list_labels(self.classes)}")
        return self.classes[index]

    def with_positive(self, label: NumberLike | None) -> Table:
        """The same table with this ``label`` positive and all others negative. None keeps it."""
        return self if label is None else replace(self, chosen=self.find_label(label))

    def take(self, indices: Sequence[int] | np.ndarray) -> Table:
        """The rows at these ``indices``. They keep their numbers, and the classes stay the same."""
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

    def output(self, column: int | str) -> Table:
        """The table of one label column, given by its name or its index among them."""
        (index,) = find_columns(self.label_columns, [column])
        names = (self.label_columns[index],)
        return replace(self, label_columns=names, codes=self.codes[:, [index]])

    def box(self, index: int) -> tuple[Interval, ...]:
        """The input cells of the row at this ``index``, each as an interval."""
        ends = self.low[index].fractions(), self.high[index].fractions()
        return tuple(map(Interval, *ends, *self.left_out[:, index].tolist()))

    def input_texts(self, index: int) -> list[str]:
        """The input cells of the row at this ``index``, as a file would hold them."""
        lows = format_numbers(self.low[index].fractions())
        if not self.has_boxes:
            return lows
        return [low if s.low == s.high else str(s) for low, s in zip(lows, self.box(index))]

    def label_texts(self, index: int) -> list[str]:
        """The labels of the row at this ``index``, with - for "don't care"."""
        codes = self.codes[index].tolist()
        return ["-" if code == DONT_CARE else label_text(self.classes[code]) for code in codes]

    def place(self, index: int, column: str) -> str:
        """How a message cites the cell of this ``column`` in the row at this ``index``."""
        return cell_place(int(self.rows[index]), column)

    def __str__(self) -> str:
        return self.format(_PRINTED_ROWS)

    @for_people()
    def format(self, limit: int | None = None) -> str:
        """The header and the first ``limit`` rows, by default all, in columns."""
        return str(self._printed_table(limit))

    def _printed_table(self, limit: int | None = _PRINTED_ROWS) -> Cells:
        shown = range(len(self))[:limit]
        lines = [self.input_texts(index) + self.label_texts(index) for index in shown]
        more = f"... {len(self):,} rows in all" * (len(shown) < len(self))
        return Cells([[*self.columns, *self.label_columns], *lines], below=more)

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


TableLike: TypeAlias = (
    Table | Iterable[Iterable[object]] | ArrayLike | Mapping[str, Iterable[object]]
)
"""A table, a data frame, rows with their labels last, or a dict of columns."""
TruthTableLike: TypeAlias = TableLike | str | LabelsLike | Callable[..., object]
"""Also outputs typed in place, as in ``"0110"``, or a function of bits."""
