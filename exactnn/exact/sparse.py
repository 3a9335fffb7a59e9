"""Exact matrices that are mostly zero, such as convolutions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from exactnn.base.errors import InputError, LimitError
from exactnn.exact.frozen import FrozenArrays
from exactnn.exact.rationals import Rationals, largest, narrowed

MAX_DENSE_ENTRIES = 2**27
"""The most entries that a sparse matrix is ever spread out to."""


@dataclass(frozen=True, eq=False)
class SparseRationals(FrozenArrays):
    """Compressed rows: row i has ``entries[starts[i]:starts[i + 1]]`` in those ``columns``.

    Within a row the columns increase, and no entry is zero.
    """

    starts: np.ndarray
    columns: np.ndarray
    entries: Rationals
    width: int

    @staticmethod
    def from_entries(
        shape: tuple[int, ...], rows: Any, columns: Any, entries: Rationals
    ) -> "SparseRationals":
        """From entries in any order. Those that share a place are added."""
        height, width = shape
        rows, columns = np.asarray(rows, np.int64), np.asarray(columns, np.int64)
        if ((rows < 0) | (rows >= height) | (columns < 0) | (columns >= width)).any():
            raise InputError(f"an entry lies outside a matrix of {height} by {width}")
        places = rows * width + columns
        order = np.argsort(places, kind="stable")
        places, entries = places[order], entries[order]
        firsts = np.flatnonzero(np.diff(places, prepend=-1))
        if len(firsts) < len(places):
            values, denominator = entries.integers
            if largest(values) * len(values) >= 2**62:
                values = values.astype(object)
            entries = Rationals(narrowed(np.add.reduceat(values, firsts)), denominator)
            places = places[firsts]
        kept = entries.values != 0
        rows, columns = np.divmod(places[kept], max(width, 1))
        starts = np.searchsorted(rows, np.arange(height + 1))
        return SparseRationals(starts, columns, entries[kept], width)

    @staticmethod
    def from_rows(rows: Sequence[Mapping[int, Fraction | int]], width: int) -> "SparseRationals":
        """From one ``{column: entry}`` for each row."""
        return SparseRationals.from_entries(
            (len(rows), width),
            np.repeat(np.arange(len(rows)), [len(row) for row in rows]),
            [column for row in rows for column in row],
            Rationals.of([entry for row in rows for entry in row.values()]),
        )

    @staticmethod
    def of(matrix: "Matrix") -> "SparseRationals":
        if isinstance(matrix, SparseRationals):
            return matrix
        rows, columns = np.nonzero(matrix.values)
        starts = np.searchsorted(rows, np.arange(len(matrix) + 1))
        return SparseRationals(starts, columns, matrix[rows, columns], matrix.shape[1])

    @staticmethod
    def concatenate(parts: Sequence["SparseRationals"]) -> "SparseRationals":
        """The rows of all, as wide as the widest."""
        starts = np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in parts)]))
        columns = np.concatenate([part.columns for part in parts])
        entries = Rationals.concatenate([part.entries for part in parts])
        return SparseRationals(starts, columns, entries, max(part.width for part in parts))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    @property
    def rows(self) -> np.ndarray:
        """The row of each entry."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    @property
    def T(self) -> "SparseRationals":
        return SparseRationals.from_entries(self.shape[::-1], self.columns, self.rows, self.entries)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, rows: np.ndarray) -> "SparseRationals":
        """The given rows, in the given order."""
        lengths = np.diff(self.starts)[rows]
        starts = np.concatenate([[0], np.cumsum(lengths)])
        picked = np.repeat(self.starts[:-1][rows] - starts[:-1], lengths) + np.arange(starts[-1])
        return SparseRationals(starts, self.columns[picked], self.entries[picked], self.width)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SparseRationals):
            return NotImplemented
        return (
            self.shape == other.shape
            and np.array_equal(self.starts, other.starts)
            and np.array_equal(self.columns, other.columns)
            and self.entries == other.entries
        )

    def dense(self) -> Rationals:
        if len(self) * self.width > MAX_DENSE_ENTRIES:
            raise LimitError(
                f"a sparse matrix of {len(self):,} by {self.width:,} is past the limit of "
                f"{MAX_DENSE_ENTRIES:,} entries for a dense one"
            )
        values = np.zeros(self.shape, self.entries.values.dtype)
        values[self.rows, self.columns] = self.entries.values
        return Rationals(values, self.entries.denominator)

    def to_rows(self) -> list[dict[int, Fraction]]:
        """One ``{column: entry}`` for each row."""
        pairs = list(zip(self.columns.tolist(), self.entries.fractions().tolist()))
        return [dict(pairs[start:end]) for start, end in pairwise(self.starts.tolist())]


Matrix = Rationals | SparseRationals


def beside(left: Rationals, right: Matrix) -> Matrix:
    """The columns of both. It is sparse if the right one is."""
    if isinstance(right, Rationals):
        return Rationals.concatenate([left, right], axis=1)
    own, width = SparseRationals.of(left), left.shape[1]
    rows, columns = np.r_[own.rows, right.rows], np.r_[own.columns, right.columns + width]
    entries = Rationals.concatenate([own.entries, right.entries])
    return SparseRationals.from_entries((len(left), width + right.width), rows, columns, entries)


def float_product(matrix: Matrix, floats: np.ndarray) -> np.ndarray:
    """The product of a matrix, rounded, with a few columns of floats."""
    if isinstance(matrix, Rationals):
        return matrix.floats() @ floats
    rows, terms = matrix.rows, matrix.entries.floats() * floats[matrix.columns].T
    return np.array([np.bincount(rows, column, len(matrix)) for column in terms]).T
