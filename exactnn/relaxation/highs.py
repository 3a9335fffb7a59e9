"""The linear programs of a large table, on one HiGHS model that keeps its basis. It only proposes.

The variables are the least margin, the inputs, the gates' values, and then the gates' sums. The
lines are the table's rows, then a lower and an upper side for each gate.
"""

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.signals import uninterrupted
from exactnn.relaxation import records as r
from exactnn.relaxation.program import hull
from exactnn.relaxation.records import Node, Scratch, span

with uninterrupted():
    import highspy


class Model:
    def __init__(self, root: Node) -> None:
        self._first, self._gates = r.first_gate_column(root), root.gates
        self._sums, self._sides = self._first + root.gates, len(root.rows)
        self._constants = root.entries[root.rows["start"]]
        self._known = np.full((root.gates, 3), np.nan)
        self._intercepts = np.zeros(root.gates)
        self._highs = highs = highspy.Highs()
        highs.setOptionValue("output_flag", False)
        highs.setOptionValue("presolve", "off")
        count = self._sums + root.gates
        highs.addVars(count, np.full(count, -np.inf), np.full(count, np.inf))
        highs.changeColCost(0, -1.0)
        lines = [self._line(root, index) for index in range(len(root.rows))]
        for gate in range(root.gates):
            lines += 2 * [(np.array([self._first + gate, self._sums + gate]), np.array([1.0, -1]))]
        columns, entries = map(np.concatenate, zip(*lines))
        starts = np.cumsum([0] + [len(each) for each, _ in lines[:-1]])
        right = np.r_[-self._constants, np.zeros(2 * root.gates)]
        highs.addRows(len(lines), right, right, len(entries), starts, columns, entries)

    def _line(self, root: Node, index: int) -> tuple[np.ndarray, np.ndarray]:
        entries = root.entries[span(root, index)]
        columns = 1 + np.flatnonzero(entries[1:])
        if root.rows[index]["kind"] == r.CONDITION:
            return columns, entries[columns]
        own = self._sums + index if index < root.gates else 0
        return np.r_[columns, own], np.r_[entries[columns], -1.0]

    def propose(self, node: Node, scratch: Scratch, budget: Budget) -> None:
        """Fill in the multipliers, the point and the gaps for the leading clause."""
        self._move_to(node)
        highs = self._highs
        highs.setOptionValue("time_limit", highs.getRunTime() + budget.remaining)
        highs.run()
        budget.check()
        status, solution = highs.getModelStatus(), highs.getSolution()
        if status == highspy.HighsModelStatus.kOptimal:
            prices = np.array(solution.row_dual)
            scratch.point[1:] = solution.col_value[1 : self._sums]
            sides = np.abs(prices[self._sides :]).reshape(-1, 2)
            is_step = node.rows["kind"][: self._gates] == r.STEP
            scratch.gaps[:] = sides[:, 1] * self._intercepts + sides[:, 0] * is_step
        else:  # Whatever went wrong, a split of the widest gate is progress.
            is_infeasible = status == highspy.HighsModelStatus.kInfeasible
            prices = np.array(highs.getDualRay()[2]) if is_infeasible else np.zeros(self._sides)
            scratch.point[1 : self._first] = node.box.mean(axis=0)
            scratch.gaps[:] = self._intercepts
        scratch.multipliers[:] = prices[: self._sides]

    def _move_to(self, node: Node) -> None:
        highs, gates, rest = self._highs, node.rows[: self._gates], node.rows[self._gates :]
        highs.changeColsBounds(self._first - 1, np.arange(1, self._first), *node.box)
        now = np.c_[gates["low"], gates["high"], gates["state"]]
        for gate in np.flatnonzero((now != self._known).any(axis=1)).tolist():
            self._relax(gate, gates[gate])
        self._known = now
        applies = np.isin(rest["clause"], [r.leading_clause(node), r.EVERY_CLAUSE])
        for index, is_on in enumerate(applies.tolist(), self._gates):
            highs.changeRowBounds(index, -self._constants[index] if is_on else -np.inf, np.inf)

    def _relax(self, gate: int, row: np.void) -> None:
        highs, total, below = self._highs, self._sums + gate, self._sides + 2 * gate
        least, slope, intercept, top = hull(row)
        bottom, is_step = 0.0, row["kind"] == r.STEP
        if row["state"] != r.OPEN:
            is_on = float(row["state"] == r.ON)
            least = slope = 0.0 if is_step else is_on
            bottom = intercept = is_on * is_step
            top *= is_on
        highs.changeColBounds(total, min(row["low"], row["high"]), row["high"])
        highs.changeColBounds(self._first + gate, bottom, top)
        highs.changeCoeff(below, total, -least)
        highs.changeRowBounds(below, 0.0, np.inf)
        highs.changeCoeff(below + 1, total, -slope)
        highs.changeRowBounds(below + 1, -np.inf, intercept)
        self._intercepts[gate] = intercept
