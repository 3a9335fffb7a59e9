"""The integer weights with the least sum of sizes, by branch and bound on exact LPs."""

import heapq
import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.exact.linear import cleared
from exactnn.lp.rows import maximize_by_row_generation
from exactnn.lp.simplex import Outcome
from exactnn.separation.solver import check_size
from exactnn.tables.cube import CanonicalFunction, cube_points
from exactnn.threshold.units import projected

IntegerGate = tuple[tuple[int, ...], int]
"""Integer weights, and the integer from which their sum fires."""

_ROWS_AT_ONCE = 48


def smallest_of_function(truth: np.ndarray, budget: Budget) -> IntegerGate:
    """For a threshold function with every row given.

    Some smallest weights have the signs and the order of the correlations. Only such are searched.
    """
    function = CanonicalFunction(truth)
    size = len(function.order)
    true, false = (cube_points(size, rows) for rows in function.extremal_points())
    if not len(true) or not len(false):
        return (0,) * size, int(not len(true))
    decreasing = np.eye(size, size + 3, 1, dtype=np.int64) - np.eye(size, size + 3, dtype=np.int64)
    decreasing[-1, size] = 0
    weights = _branch_and_bound(true, false, [*decreasing.tolist(), _size_row([1] * size)], budget)
    return function.restored(weights, int(projected(false, [weights]).max()) + 1)


def smallest_of_rows(true: np.ndarray, false: np.ndarray, budget: Budget) -> IntegerGate:
    """For any separable rows of small integers."""
    size = true.shape[1]
    check_size(size + 2, size + 2)  # The basis of each LP.
    if not len(true) or not len(false):
        return (0,) * size, int(not len(true))
    weights = _branch_and_bound(true, false, [_size_row([0] * size)], budget)
    return weights, int(projected(false, [weights]).max()) + 1


def _size_row(point: Sequence[Fraction | int]) -> list[int]:
    """s >= the sum of the weights, each with the sign that it has in the point."""
    return [*((entry > 0) - (entry < 0) for entry in point), 0, -1, 0]


class _Node(NamedTuple):
    bound: int
    order: int
    """Among equal bounds the newest node goes first."""
    rows: list[list[int]]
    """Its branching rows, and then the other rows that were tight at its parent's optimum."""
    branches: int
    tight: list[int] | None


def _branch_and_bound(
    true: np.ndarray, false: np.ndarray, fixed: list[list[int]], budget: Budget
) -> tuple[int, ...]:
    """The whole weights of least size s with w . x >= t on true rows and <= t - 1 on false ones.

    A row (*a, b) says a . (w, t, s) <= b. Nodes are taken in the order of their bounds, so the
    first whole optimum that no open node can beat is the answer.
    """
    pool = np.vstack(
        [
            np.hstack([-true, np.broadcast_to([1, 0, 0], (len(true), 3))]),
            np.hstack([false, np.broadcast_to([-1, 0, -1], (len(false), 3))]),
        ]
    )
    orders = itertools.count(0, -1)
    nodes = [_Node(0, next(orders), fixed, len(fixed), None)]
    while True:
        node = heapq.heappop(nodes)
        budget.check(f"the sizes of the smallest weights sum to at least {node.bound}")
        found, rows = _relax(node, pool, budget)
        if found.status == "infeasible":
            continue
        bound, weights = math.ceil(-found.value), found.point[:-2]
        is_whole = all(weight.denominator == 1 for weight in weights)
        if is_whole and (not nodes or bound <= nodes[0].bound):
            return tuple(map(int, weights))
        inherited = [rows[index] for index in found.multipliers if index >= node.branches]
        for branch in [[]] if is_whole else [[row] for row in _branches(found.point)]:
            branches = rows[: node.branches] + branch
            tight = [index for index in found.multipliers if index < node.branches]
            tight += range(len(branches), len(branches) + len(inherited))
            heapq.heappush(
                nodes, _Node(bound, next(orders), branches + inherited, len(branches), tight)
            )


def _relax(node: _Node, pool: np.ndarray, budget: Budget) -> tuple[Outcome, list[list[int]]]:
    """The LP of a node, and its rows. Those of the pool and of the size join when violated."""
    objective = [0] * (pool.shape[1] - 2) + [-1]
    rows: list[Any] = list(node.rows)
    if node.tight is None and len(pool) <= _ROWS_AT_ONCE:
        rows += pool.tolist()

    def violated_rows(point: Sequence[Fraction]) -> list[Any]:
        numerators, denominator = cleared(point)
        excess = projected(pool, [[*numerators, -denominator]])[:, 0]
        wrong = np.flatnonzero(excess > 0)
        worst = pool[wrong[np.argsort(-excess[wrong], kind="stable")[: len(point)]]].tolist()
        is_larger = sum(map(abs, point[:-2])) > point[-1]
        return [*worst, _size_row(point[:-2])] if is_larger else worst

    return maximize_by_row_generation(
        objective, rows, violated_rows, budget, node.tight or []
    ), rows


def _branches(point: Sequence[Fraction]) -> list[list[int]]:
    """The two rows that cut off the smallest weight that is not whole."""
    fractional = [item for item in enumerate(point[:-2]) if item[1].denominator != 1]
    index, value = min(fractional, key=lambda item: abs(item[1]))
    axis = [int(position == index) for position in range(len(point))]
    return [[*axis, math.floor(value)], [*(-entry for entry in axis), -math.ceil(value)]]
