"""Going through a large array in blocks of rows, so that the time is checked in between."""

from collections.abc import Iterator
from fractions import Fraction

from exactnn.base.budget import check_time
from exactnn.exact.rationals import Rationals

_ENTRIES = 2**14


def blocks(count: int, size: int) -> Iterator[slice]:
    """Slices that cover so many rows, at least one. ``check_time`` runs between any two."""
    size = max(1, size)
    yield slice(0, size)
    for first in range(size, count, size):
        check_time()
        yield slice(first, first + size)


def rows_in_time(matrix: Rationals) -> Iterator[list[Fraction]]:
    """The rows as Fractions, with the time checked between blocks."""
    for block in blocks(len(matrix), _ENTRIES // max(1, matrix.shape[1])):
        yield from matrix[block].fractions().tolist()
