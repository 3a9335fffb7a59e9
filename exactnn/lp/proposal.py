"""Asking linprog where exact pivoting should start. Nothing here decides an answer."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import require
from exactnn.base.signals import uninterrupted
from exactnn.lp.sparse import SparseRow

_TIGHT = 1e-7
_FAR = 1e12
"""Right sides are cut off here, well below what HiGHS takes for infinite."""
_TALL_FROM = 1_000
_ROWS_TO_A_VARIABLE = 10
_ROUNDS = 6


class Proposal(NamedTuple):
    """What linprog takes for an optimum: the point, and each row's slack and dual value."""

    point: np.ndarray
    slack: np.ndarray
    prices: np.ndarray


def propose(
    objective: Sequence[int], rows: Sequence[Sequence[int]], equations: int, budget: Budget
) -> tuple[list[int], list[int]]:
    """The rows that seem tight at the answer, and the variables, the nearest to 0 first."""
    table = _floats(rows)
    found, has_optimum = _solved(objective, table[:, :-1], table[:, -1], equations, budget)
    if found is None:
        return [], list(range(len(objective)))
    if has_optimum:
        split = len(rows) - equations
        found.slack[split:], found.prices[split:] = 0, np.inf
    return _tight(found), np.argsort(np.abs(found.point), kind="stable").tolist()


def propose_sparse(
    objective: Sequence[int], rows: Sequence[SparseRow], equations: int, budget: Budget
) -> tuple[Any, ...]:
    """The rows that seem tight, the variables that are 0, and how many rows have a price.

    Last comes whether linprog found an optimum.
    """
    numbers = [[*terms.values(), right] for terms, right in rows]
    flat = np.fromiter(chain.from_iterable(map(_in_range, numbers)), np.float64)
    starts = np.cumsum([0, *map(len, numbers)])
    columns = np.fromiter(chain.from_iterable((*terms, len(objective)) for terms, _ in rows), int)
    table = require("scipy.sparse").csr_array(
        (flat, columns, starts), (len(rows), len(objective) + 1)
    )
    found, has_optimum = _solved(objective, table[:, :-1], flat[starts[1:] - 1], equations, budget)
    if found is None:
        return [], [], 0, False
    found.slack[len(rows) - equations :] = 0
    zeros = np.flatnonzero(found.point == 0).tolist()
    return _tight(found), zeros, np.count_nonzero(found.prices), has_optimum


def _solved(
    objective: Sequence[int], matrix: Any, right: np.ndarray, equations: int, budget: Budget
) -> tuple[Proposal | None, bool]:
    """linprog's optimum and True, or else its least violation. The matrix may be sparse."""
    cost, matrix, right = _equilibrated(_floats([objective])[0], matrix, right)
    found = _minimum_of_tall(-cost, matrix, right, equations, budget)
    if found := found or minimum(-cost, matrix, right, equations, budget):
        return found, True

    # The least t >= 0 that every row can be kept within: its prices mark a contradiction, and
    # where there is none its point is feasible.
    count, split = len(right), len(right) - equations
    join = np.block if isinstance(matrix, np.ndarray) else require("scipy.sparse").block_array
    goal = np.r_[np.zeros(len(cost)), 1.0]
    blocks = [matrix, -matrix[split:], np.zeros((1, len(cost)))]
    relaxed: Any = join([[block, -np.ones((block.shape[0], 1))] for block in blocks])
    relaxed = relaxed if isinstance(matrix, np.ndarray) else relaxed.tocsr()
    found = minimum(goal, relaxed, np.r_[right, -right[split:], 0], 0, budget)
    if found is None:
        return None, False
    point, slack, prices = (array[:-1] for array in found)
    slack[split:count] = np.minimum(slack[split:count], slack[count:])
    prices[split:count] += prices[count:]
    return Proposal(point, slack[:count], prices[:count]), False


def _minimum_of_tall(
    cost: np.ndarray, matrix: Any, right: np.ndarray, equations: int, budget: Budget
) -> Proposal | None:
    """``minimum`` by row generation, if there are so many rows that most cannot matter.

    linprog's time grows with the rows. None if a few small working sets do not give an optimum.
    """
    height, count = len(right), _ROWS_TO_A_VARIABLE * len(cost) + equations
    if height < max(_TALL_FROM, 5 * count):
        return None
    slack, working = right, np.arange(height - equations, height)
    for _ in range(_ROUNDS):
        working = np.union1d(working, np.argpartition(slack, count)[:count])
        if (found := minimum(cost, matrix[working], right[working], equations, budget)) is None:
            return None
        slack, prices = right - matrix @ found.point, np.zeros(height)
        slack[working], prices[working] = found.slack, found.prices
        if np.delete(slack, working).min(initial=0) >= -_TIGHT:
            return Proposal(found.point, slack, prices)
    return None


def minimum(
    cost: np.ndarray,
    matrix: Any,
    right: np.ndarray,
    equations: int,
    budget: Budget,
    bounds: Any = (None, None),
) -> Proposal | None:
    """Minimize in floats under matrix x <= right, whose last rows are equations.

    None if linprog reports no optimum, which proves nothing.
    """
    with uninterrupted():
        from scipy.optimize import linprog

    budget.check()
    entries = matrix if isinstance(matrix, np.ndarray) else matrix.data
    if not len(cost) or not all(np.isfinite(array).all() for array in (cost, entries, right)):
        return None
    # Rows on one variable go in as bounds, which is all the use that presolve would be. With
    # presolve, HiGHS also prints to stdout when an unbounded program runs out of time.
    split = len(right) - equations
    lone = np.flatnonzero(_lengths(matrix)[:split] == 1)
    nonzero, columns = matrix[lone].nonzero()
    lone, others = lone[nonzero], np.delete(np.arange(split), lone[nonzero])
    factors = matrix[lone] @ np.ones(len(cost))
    ends, is_upper = right[lone] / factors, factors > 0
    ranges = np.full((len(cost), 2), np.array(bounds, float))
    np.fmax.at(ranges[:, 0], columns[~is_upper], ends[~is_upper])
    np.fmin.at(ranges[:, 1], columns[is_upper], ends[is_upper])
    options = {
        "presolve": False,
        "maxiter": 1000 + 50 * sum(matrix.shape),
        "time_limit": float(budget.remaining),
    }
    rows = (matrix[others], right[others], matrix[split:], right[split:])
    found = linprog(cost, *rows, ranges, method="highs-ds", options=options)
    if found.status != 0:
        return None
    slack, prices = np.r_[np.zeros(split), found.con], np.r_[np.zeros(split), found.eqlin.marginals]
    slack[others], prices[others] = found.slack, found.ineqlin.marginals
    slack[lone] = factors * (ends - found.x[columns])
    marginals = np.where(is_upper, found.upper.marginals[columns], found.lower.marginals[columns])
    prices[lone] = marginals / factors * (slack[lone] == 0)
    return Proposal(found.x, slack, prices)


def _tight(found: Proposal) -> list[int]:
    _, slack, prices = found
    order = np.lexsort((np.abs(slack), -np.abs(prices)))
    return order[(slack[order] <= _TIGHT) | (prices[order] != 0)].tolist()


def _floats(rows: Sequence[Sequence[int]]) -> np.ndarray:
    """A positive multiple of each row, in floats."""
    try:
        return np.array(rows, dtype=np.float64)
    except OverflowError:
        return np.array(list(map(_in_range, rows)), dtype=np.float64)


def _in_range(row: Sequence[int]) -> Sequence[float]:
    """A positive multiple of a row that floats can hold."""
    shift = max(map(abs, row)).bit_length() - 1000
    return row if shift <= 0 else [entry / (1 << shift) for entry in row]


def _equilibrated(cost: np.ndarray, matrix: Any, right: np.ndarray) -> tuple[Any, ...]:
    """Scale rows and columns to a largest entry of 1, and a typical right side to 1."""
    with np.errstate(all="ignore"):
        heights = _largest(matrix, 1)
        matrix, right, cost = (
            _divided(matrix, heights, 1),
            right / heights,
            cost / _largest(cost, 0),
        )
        # A bound has the entry 1 whatever its variable's scale, so it has no say in that scale.
        widths = np.maximum(_largest(matrix[_lengths(matrix) > 1], 0), 1e-300)
        matrix, cost = _divided(matrix, widths, 0), cost / widths
        heights = _largest(matrix, 1)
        matrix, right = _divided(matrix, heights, 1), np.nan_to_num(right / heights)
        sizes = np.sort(np.abs(right[right != 0]))
        typical = sizes[len(sizes) // 2] if len(sizes) else 1.0
        return cost / _largest(cost, 0), matrix, np.clip(right / typical, -_FAR, _FAR)


def _lengths(matrix: Any) -> np.ndarray:
    """The number of nonzero entries of each row."""
    is_dense = isinstance(matrix, np.ndarray)
    return np.count_nonzero(matrix, axis=1) if is_dense else np.diff(matrix.indptr)


def _lines(matrix: Any, axis: int) -> np.ndarray:
    """For each entry of compressed rows, its column (axis 0) or its row (axis 1)."""
    return np.repeat(np.arange(matrix.shape[0]), _lengths(matrix)) if axis else matrix.indices


def _largest(array: Any, axis: int) -> np.ndarray:
    if isinstance(array, np.ndarray):
        sizes = np.abs(array).max(axis=axis, initial=0)
    else:
        sizes = np.zeros(array.shape[1 - axis])
        np.maximum.at(sizes, _lines(array, axis), np.abs(array.data))
    return np.where(sizes > 0, sizes, 1.0)


def _divided(matrix: Any, sizes: np.ndarray, axis: int) -> Any:
    """Each column (axis 0) or each row (axis 1) divided by its size."""
    if isinstance(matrix, np.ndarray):
        return matrix / (sizes[:, None] if axis else sizes)
    matrix = matrix.copy()
    matrix.data /= sizes[_lines(matrix, axis)]
    return matrix
