"""One threshold unit for a labelling of integer points, or the trade that rules one out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.exact.arithmetic import product
from exactnn.exact.linear import independent_rows, primitive
from exactnn.exact.rationals import Rationals, narrowed
from exactnn.lp.rows import maximize_rows

_FEW_ROWS = 40
_WIDE = 100
_MANY_INPUTS = 12
"""From here each LP goes through HiGHS, where rounds cost more than rows."""


class Unit(NamedTuple):
    """Fires where ``weights . x + bias > 0``."""

    weights: tuple[int, ...]
    bias: int

    def fires(self, points: np.ndarray) -> np.ndarray:
        return projected(points, [self.weights])[:, 0] > -self.bias


class Balance(NamedTuple):
    """Rows that are to fire and rows that are not, with counts under which their sums are equal."""

    on: dict[int, int]
    off: dict[int, int]


def projected(points: np.ndarray, directions: Sequence[Sequence[int]]) -> np.ndarray:
    """Points by directions, exactly."""
    columns = narrowed(np.array(directions, dtype=object)).T
    return product(Rationals(points), Rationals(columns)).values


def find_unit(
    points: np.ndarray, on: np.ndarray, off: np.ndarray, budget: Budget
) -> Unit | Balance:
    """A unit that fires on the rows ``on`` and not on ``off``. Few rows enter the LP."""
    if not len(on) or not len(off):
        return Unit((0,) * points.shape[1], 1 if len(on) else -1)
    rows = np.concatenate([on, off])
    signs = np.repeat([1, -1], [len(on), len(off)])
    signed = np.column_stack([points[rows], np.ones(len(rows), np.int64)]) * signs[:, None]
    few = _FEW_ROWS if signed.shape[1] < _MANY_INPUTS else 12 * signed.shape[1]
    chosen = sorted({*range(0, len(rows), -(-len(rows) // few)), len(rows) - 1})
    while True:
        # Columns that are combinations of others add nothing, and would make the basis huge.
        is_wide = signed.shape[1] > max(_WIDE, 2 * len(chosen))
        columns = independent_rows(signed[chosen].T) if is_wide else range(signed.shape[1])
        system = [[*row, -1] for row in (-signed[chosen][:, columns]).tolist()]
        found = maximize_rows([0] * len(columns), system, budget=budget)
        if found.status == "infeasible":
            used = {chosen[row]: weight for row, weight in found.multipliers.items() if weight}
            counts = list(zip(used, primitive(list(used.values()))))
            return Balance(
                *({int(rows[i]): n for i, n in counts if signs[i] == s} for s in (1, -1))
            )
        weights = dict(zip(columns, primitive(found.point)))
        plane = tuple(weights.get(column, 0) for column in range(signed.shape[1]))
        slack = projected(signed, [plane])[:, 0]
        wrong = np.flatnonzero(slack <= 0)
        if not len(wrong):
            return Unit(plane[:-1], plane[-1])
        chosen += wrong[np.argsort(slack[wrong], kind="stable")[: len(plane)]].tolist()
