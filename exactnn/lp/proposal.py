"""Asking HiGHS where exact pivoting should start. Nothing here decides an answer."""

from collections.abc import Sequence

import numpy as np

from exactnn.base.budget import Budget

_PRIMAL = 4
_TIGHT = 1e-7
_FAR = 1e12
"""Right sides are cut off here, well below what HiGHS takes for infinite."""


def propose(
    objective: Sequence[int], rows: Sequence[Sequence[int]], equations: int, budget: Budget
) -> tuple[list[int], list[int]]:
    """The rows that seem tight at the answer, and the variables, the nearest to 0 first."""
    cost, matrix, right = _equilibrated(_floats([objective])[0], _floats(rows))
    split = len(rows) - equations
    found = _minimum(-cost, matrix, right, equations, budget)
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
    found = _minimum(goal, relaxed, np.r_[right[origin] * sign, 0], 0, budget)
    if found is None:
        return [], list(range(len(cost)))
    point, slack, prices = (array[:-1] for array in found)
    tight = origin[_tight(slack, prices)].tolist()
    return list(dict.fromkeys(tight)), np.argsort(np.abs(point), kind="stable").tolist()


def _minimum(
    cost: np.ndarray, matrix: np.ndarray, right: np.ndarray, equations: int, budget: Budget
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """The point, slacks and prices under matrix x <= right, whose last rows are equations."""
    import highspy

    budget.check()
    (height, width), (rows, columns) = matrix.shape, np.nonzero(matrix)
    starts = np.searchsorted(rows, np.arange(height + 1))
    program = highspy.Highs()
    program.setOptionValue("output_flag", False)
    # Presolve turns rows on one variable into bounds; on dense rows it only costs time.
    program.setOptionValue("presolve", "on" if (np.diff(starts) == 1).any() else "off")
    program.setOptionValue("simplex_iteration_limit", 1000 + 50 * (height + width))
    program.setOptionValue("time_limit", float(budget.remaining))
    if not equations and (right >= 0).all():  # The origin is feasible, so no first phase is needed.
        program.setOptionValue("simplex_strategy", _PRIMAL)
    program.addVars(width, np.full(width, -np.inf), np.full(width, np.inf))
    program.changeColsCost(width, np.arange(width), cost)
    left = np.where(np.arange(height) < height - equations, -np.inf, right)
    program.addRows(height, left, right, len(rows), starts[:-1], columns, matrix[rows, columns])
    program.run()
    if program.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    found = program.getSolution()
    if len(found.row_value) < height:  # HiGHS refused the rows.
        return None
    return np.array(found.col_value), right - found.row_value, np.array(found.row_dual)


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
