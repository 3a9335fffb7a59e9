"""A HiGHS model that keeps its basis while an inner loop changes it. It only proposes.

A small program takes a twentieth of the time of a call of linprog in this way.
"""

from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.signals import uninterrupted

with uninterrupted():
    import highspy


class FloatSolution(NamedTuple):
    """Where HiGHS stopped. The numbers are finite, but need be neither optimal nor feasible."""

    point: np.ndarray
    duals: np.ndarray
    """One for each row: positive at its lower end, and negative at its upper end."""


class WarmProgram:
    """Minimize cost.x, with a range for each variable and for each row. Ends may be infinite."""

    def __init__(self, cost: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
        self._columns = np.arange(len(cost), dtype=np.int32)
        self._highs = highspy.Highs()
        self._highs.setOptionValue("output_flag", False)
        self._highs.addVars(len(cost), low, high)
        self._highs.changeColsCost(len(cost), self._columns, cost)

    def add_row(self, columns: np.ndarray, entries: np.ndarray, low: float, high: float) -> None:
        self._highs.addRow(low, high, len(columns), columns.astype(np.int32), entries)

    def set_bounds(self, low: np.ndarray, high: np.ndarray) -> None:
        self._highs.changeColsBounds(len(low), self._columns, low.astype(float), high.astype(float))

    def solve(self, budget: Budget) -> FloatSolution:
        highs = self._highs
        # The limit is on the time of all the runs of a model together.
        highs.setOptionValue("time_limit", highs.getRunTime() + budget.remaining)
        highs.run()
        budget.check()
        found = highs.getSolution()
        point = np.resize(np.nan_to_num(found.col_value), highs.getNumCol())
        return FloatSolution(point, np.resize(np.nan_to_num(found.row_dual), highs.getNumRow()))
