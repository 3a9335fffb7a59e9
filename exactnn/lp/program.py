"""Reading a linear program as users write it into dense or sparse rows of exact numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from exactnn.base.errors import InputError, LimitError
from exactnn.base.like import NumberLike, RangesLike
from exactnn.exact.rationals import Number, Rationals
from exactnn.exact.reading import Floats, read_array, read_number
from exactnn.lp.sparse import MAX_ENTRIES, SPARSE_COST, SparseRow

BoundsLike: TypeAlias = RangesLike | Sequence[NumberLike | None] | None
"""One pair (low, high) for all variables, or a pair for each. None or an infinity is no bound."""


class Nonzeros(NamedTuple):
    """A sparse matrix. Each entry has its own denominator, and each place stands once."""

    shape: tuple[int, ...]
    rows: np.ndarray
    columns: np.ndarray
    entries: Rationals


class LinearProgram(NamedTuple):
    """Its rows are the inequalities, then the bounds, then the equations."""

    cost: list[Number]
    rows: list[Any]
    """All are lists (*a, b), or all are SparseRows."""
    is_sparse: bool
    inequalities: int
    bounds: list[tuple[int, int]]
    """For each row of a bound, its variable, and 0 for a lower bound or 1 for an upper one."""
    equations: int

    def split(self, numbers: Sequence[Any], absent: Any) -> list[tuple[Any, ...]]:
        """A number for each row, as those of inequalities, equations, lower and upper bounds."""
        ends = [[absent] * len(self.cost), [absent] * len(self.cost)]
        for (variable, end), number in zip(self.bounds, numbers[self.inequalities :]):
            ends[end][variable] = number
        equations = numbers[len(numbers) - self.equations :]
        return list(map(tuple, (numbers[: self.inequalities], equations, *ends)))


def read_program(
    c: Any, A_ub: Any, b_ub: Any, A_eq: Any, b_eq: Any, bounds: Any, floats: Floats
) -> LinearProgram:
    """The rows are sparse if they take less room so, in whatever form they were given."""
    cost = read_dense(c, "c", floats)
    if len(cost.shape) != 1 or c is None:
        raise InputError("c must be a list of numbers, one for each variable")
    size = len(cost)
    systems = [_system(A_ub, b_ub, size, "ub", floats), _system(A_eq, b_eq, size, "eq", floats)]
    pairs, present = bound_ends(bounds)
    ends = read_array(pairs, "bounds", floats)
    if len(ends.shape) != 2 or len(ends) not in (1, size):
        raise InputError(f"bounds must be one pair of numbers or {size} pairs, not {len(ends)}")
    bounded = sum(map(sum, present)) * (size if len(present) == 1 else 1)
    height = bounded + sum(len(right) for _, right in systems)
    is_sparse = _is_sparse(height, size, bounded + sum(_count(matrix) for matrix, _ in systems))
    inequalities, equations = (_rows(*system, is_sparse) for system in systems)
    numbers, limits = _numbers(ends), {}
    for variable in range(size):
        pair = variable % len(numbers)
        for end, sign in enumerate((-1, 1)):
            if present[pair][end]:
                limits[variable, end] = SparseRow({variable: sign}, sign * numbers[pair][end])
    own = [row if is_sparse else _spread(row, size) for row in limits.values()]
    rows, counts = [*inequalities, *own, *equations], (len(inequalities), list(limits))
    return LinearProgram(_numbers(cost), rows, is_sparse, *counts, len(equations))


def bound_ends(bounds: Any) -> tuple[list[list[Any]], list[list[bool]]]:
    """Pairs that can be read as numbers, with 0 for each absent end, and which ends are present."""
    if bounds is None:
        return [[0, 0]], [[False, False]]
    try:
        pairs = list(bounds)
        if all(isinstance(end, str) or not hasattr(end, "__len__") for end in pairs):
            pairs = [pairs]
        present = [[_finite(low, -math.inf), _finite(high, math.inf)] for low, high in pairs]
    except (TypeError, ValueError) as error:
        raise InputError("bounds must be a pair (low, high), or a list of such pairs") from error
    ends = [[end if on else 0 for end, on in zip(*both)] for both in zip(pairs, present)]
    return ends, present


def read_dense(data: Any, name: str, floats: Floats) -> Rationals:
    """An argument that may be absent. A vector may be one of scipy's sparse arrays."""
    if hasattr(data, "toarray"):
        if math.prod(data.shape) > MAX_ENTRIES:
            raise LimitError(f"{name} is past the limit of {MAX_ENTRIES:,} entries")
        data = data.toarray()
    return read_array([] if data is None else data, name, floats)


def _finite(end: Any, infinity: float) -> bool:
    return end is not None and bool(end != infinity)


def _is_sparse(height: int, variables: int, nonzeros: int) -> bool:
    dense = max(height, variables) * variables  # The basis is square.
    sparse = SPARSE_COST * (nonzeros + height + variables)
    if min(dense, sparse) > MAX_ENTRIES:
        raise LimitError(
            f"{height:,} constraints and bounds on {variables:,} variables, with {nonzeros:,} "
            f"nonzero coefficients, are past the limit of {MAX_ENTRIES:,} entries"
        )
    return sparse < dense


def _system(
    left: Any, given: Any, size: int, kind: str, floats: Floats
) -> tuple[Rationals | Nonzeros, Rationals]:
    matrix, right = _read_matrix(left, f"A_{kind}", floats), read_dense(given, f"b_{kind}", floats)
    if matrix.shape != (0,) and (len(matrix.shape) != 2 or matrix.shape[1] != size):
        raise InputError(
            f"A_{kind} must have rows of {size} numbers, as c has, but has the shape {matrix.shape}"
        )
    if right.shape != matrix.shape[:1]:
        raise InputError(
            f"b_{kind} must have a number for each of the {matrix.shape[0]} rows of A_{kind}, "
            f"but has the shape {right.shape}"
        )
    return matrix, right


def _read_matrix(data: Any, name: str, floats: Floats) -> Rationals | Nonzeros:
    """Of a sparse matrix, or an array that is mostly zero, only the nonzero entries are read."""
    is_array = type(data) is np.ndarray and data.ndim == 2 and data.dtype.kind in "biuf"
    if hasattr(data, "tocoo") and data.ndim == 2:
        matrix = data.tocoo(copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        rows, columns, values = matrix.row, matrix.col, matrix.data
    elif is_array and SPARSE_COST * np.count_nonzero(nonzero := data != 0) < data.size:
        rows, columns = np.divmod(np.flatnonzero(nonzero), data.shape[1])
        values = data[rows, columns]
    else:
        return read_dense(data, name, floats)
    for place in np.flatnonzero(~np.isfinite(values) | np.iscomplexobj(values))[:1]:
        read_number(values[place], f"{name}[{rows[place]}][{columns[place]}]")
    return Nonzeros(data.shape, rows, columns, read_array(values, name, floats))


def _count(matrix: Rationals | Nonzeros) -> int:
    return (
        len(matrix.rows) if isinstance(matrix, Nonzeros) else int(np.count_nonzero(matrix.stored))
    )


def _rows(matrix: Rationals | Nonzeros, right: Rationals, is_sparse: bool) -> list[Any]:
    if isinstance(matrix, Rationals):
        if not is_sparse or not len(right):
            return [[*row, end] for row, end in zip(_numbers(matrix), _numbers(right))]
        places = np.nonzero(matrix.stored)
        matrix = Nonzeros(matrix.shape, places[0], places[1], matrix[places])
    rows = [SparseRow({}, end) for end in _numbers(right)]
    entries = zip(matrix.rows.tolist(), matrix.columns.tolist(), _numbers(matrix.entries))
    for row, column, entry in entries:
        rows[row].terms[column] = entry
    return rows if is_sparse else [_spread(row, matrix.shape[1]) for row in rows]


def _spread(row: SparseRow, size: int) -> list[Number]:
    dense = [0] * size + [row.right]
    for column, entry in row.terms.items():
        dense[column] = entry
    return dense


def _numbers(array: Rationals) -> list[Any]:
    is_whole = array.stored.dtype == np.int64 and array.denominator == 1
    return (array.values if is_whole else array.fractions()).tolist()
