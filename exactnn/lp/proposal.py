"""Asking linprog where exact pivoting should start. Nothing here decides an answer."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.signals import uninterrupted

_TIGHT = 1e-7
_FAR = 1e12
"""Right sides are cut off here, well below what HiGHS takes for infinite."""


class Proposal(NamedTuple):
    """What linprog takes for an optimum: the point, and each row's slack and dual value."""

    point: np.ndarray
    slack: np.ndarray
    prices: np.ndarray


def propose(
    objective: Sequence[int], rows: Sequence[Sequence[int]], equations: int, budget: Budget
) -> tuple[list[int], list[int]]:
    """The rows that seem tight at the answer, and the variables, the nearest to 0 first."""
    cost, matrix, right = _equilibrated(_floats([objective])[0], _floats(rows))
    split = len(rows) - equations
    found = minimum(-cost, matrix, right, equations, budget)
    if found is not None:
        point, slack, prices = found
        slack[split:], prices[split:] = 0, np.inf
        return _tight(slack, prices), np.argsort(np.abs(point), kind="stable").tolist()

    # The least t >= 0 that every row can be kept within: its prices mark a contradiction, and
    # where there is none its point is feasible.
    origin = np.r_[np.arange(len(rows)), np.arange(split, len(rows))]
    sign = np.r_[np.ones(len(rows)), -np.ones(equations)]
    goal = np.r_[np.zeros(len(cost)), 1.0]
    relaxed = np.vstack([np.c_[matrix[origin] * sign[:, None], -np.ones(len(origin))], -goal])
    found = minimum(goal, relaxed, np.r_[right[origin] * sign, 0], 0, budget)
    if found is None:
        return [], list(range(len(cost)))
    point, slack, prices = (array[:-1] for array in found)
    tight = origin[_tight(slack, prices)].tolist()
    return list(dict.fromkeys(tight)), np.argsort(np.abs(point), kind="stable").tolist()


def minimum(
    cost: np.ndarray,
    matrix: np.ndarray,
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
    if not all(np.isfinite(array).all() for array in (cost, matrix, right)):
        return None
    split = len(matrix) - equations
    options = {
        # Presolve turns rows on one variable into bounds; on dense rows it only costs time.
        "presolve": bool((np.count_nonzero(matrix, axis=1) == 1).any()),
        "maxiter": 1000 + 50 * sum(matrix.shape),
        "time_limit": float(budget.remaining),
    }
    rows = (matrix[:split], right[:split], matrix[split:], right[split:])
    found = linprog(cost, *rows, bounds, method="highs-ds", options=options)
    if found.status != 0:
        return None
    prices = np.r_[found.ineqlin.marginals, found.eqlin.marginals]
    return Proposal(found.x, np.r_[found.slack, found.con], prices)


def _tight(slack: np.ndarray, prices: np.ndarray) -> list[int]:
    order = np.lexsort((np.abs(slack), -np.abs(prices)))
    return order[(slack[order] <= _TIGHT) | (prices[order] != 0)].tolist()


def _floats(rows: Sequence[Sequence[int]]) -> np.ndarray:
    """A positive multiple of each row, in floats."""
    try:
        return np.array(rows, dtype=np.float64)
    except OverflowError:
        scales = [1 << max(max(map(abs, row)).bit_length() - 1000, 0) for row in rows]
        return np.array([[entry / scale for entry in row] for row, scale in zip(rows, scales)])


def _equilibrated(cost: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scale rows and columns to a largest entry of 1, and a typical right side to 1."""
    matrix, right = rows[:, :-1], rows[:, -1]
    with np.errstate(all="ignore"):
        heights = _largest(matrix, 1)
        matrix, right, cost = matrix / heights[:, None], right / heights, cost / _largest(cost, 0)
        # A bound has the entry 1 whatever its variable's scale, so it has no say in that scale.
        widths = np.maximum(_largest(matrix[np.count_nonzero(matrix, axis=1) > 1], 0), 1e-300)
        matrix, cost = matrix / widths, cost / widths
        heights = _largest(matrix, 1)
        matrix, right = matrix / heights[:, None], np.nan_to_num(right / heights)
        sizes = np.sort(np.abs(right[right != 0]))
        typical = sizes[len(sizes) // 2] if len(sizes) else 1.0
        return cost / _largest(cost, 0), matrix, np.clip(right / typical, -_FAR, _FAR)


def _largest(array: np.ndarray, axis: int) -> np.ndarray:
    sizes = np.abs(array).max(axis=axis, initial=0)
    return np.where(sizes > 0, sizes, 1.0)
