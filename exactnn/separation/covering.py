"""The fewest points whose removal leaves a task solvable, by branch and cut.

Every witness must lose a point. So the count is at least the optimum of a covering LP over the
witnesses found so far. HiGHS proposes that LP's duals, and the bound is worked out from them in
integers, which makes it valid whatever they are.
"""

from collections.abc import Iterator

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.signals import uninterrupted
from exactnn.exact.rationals import Vector
from exactnn.separation.guess import regression_plane
from exactnn.separation.solver import solve_among
from exactnn.separation.sweep import sweeps
from exactnn.separation.task import Task

with uninterrupted():
    import highspy

_ONE = 2**24
"""Duals are rounded down to multiples of 1 / _ONE."""
_ROOT_ROUNDS, _NODE_ROUNDS = 40, 2


class Covering:
    """Points are numbered through both groups. ``dropped`` and ``floor`` hold at every moment."""

    def __init__(self, task: Task, budget: Budget) -> None:
        self.task, self.budget = task, budget
        self.split, self.count = len(task.clouds[0]), sum(map(len, task.clouds))
        self.plane: Vector = solve_among(task, [[], []], Budget()).unknowns or ()
        self.dropped = wrong_points(task, self.plane)
        """The points that the best plane so far gets wrong."""
        self.floor = 0
        """No plane gets fewer wrong."""
        self._witnesses: list[np.ndarray] = []
        self._flat = self._starts = self._lengths = np.zeros(0, dtype=np.int64)
        self._tried: set[bytes] = set()
        self._random = np.random.default_rng(0)
        self._program = highspy.Highs()
        self._program.setOptionValue("output_flag", False)
        self._all = np.arange(self.count, dtype=np.int32)
        self._program.addVars(self.count, np.zeros(self.count), np.ones(self.count))
        self._program.changeColsCost(self.count, self._all, np.ones(self.count))

    def run(self) -> None:
        """Search depth first. A node has the range of each point's "is dropped", and a bound."""
        pending = [(np.zeros(self.count, dtype=np.int64), np.ones(self.count, dtype=np.int64), 0)]
        rounds = _ROOT_ROUNDS
        if (plane := regression_plane(self.task)) is not None:
            self._keep(plane, wrong_points(self.task, plane))
        if self.task.is_plain and len(self.task.columns) in (1, 2):
            pending.clear()
            self._sweep()
        while pending:
            self.floor = min(len(self.dropped), *(bound for _, _, bound in pending))
            self.budget.report(None, f"between {self.floor} and {len(self.dropped)} points")
            low, high, bound = pending.pop()
            if bound < len(self.dropped):
                pending += self._branches(low, high, rounds, is_last=not pending)
            rounds = _NODE_ROUNDS
        self.floor = len(self.dropped)

    def _sweep(self) -> None:
        """In a plane, trying every line is quicker than any search."""
        found = self._solve(self._all)
        if not isinstance(found, np.ndarray):
            return self._keep(found, self._all[:0])
        self.floor = 1
        points = self.task.points.integers[0]
        for done, wrong in enumerate(sweeps(points, self._all < self.split)):
            self.budget.check()
            self.budget.report(done / self.count, f"at most {len(self.dropped)} points")
            if np.count_nonzero(wrong) < len(self.dropped):
                plane = self._solve(self._all[~wrong])
                assert not isinstance(plane, np.ndarray), "the sweep has a line for these points"
                self._keep(plane, wrong_points(self.task, plane))
            if len(self.dropped) == self.floor:
                break

    def _branches(
        self, low: np.ndarray, high: np.ndarray, rounds: int, is_last: bool
    ) -> list[tuple[np.ndarray, np.ndarray, int]]:
        while True:
            self.budget.check()
            if self._witnesses and not np.maximum.reduceat(high[self._flat], self._starts).all():
                return []
            shares, bound = self._relax(low, high)
            if is_last:
                self.floor = max(self.floor, min(bound, len(self.dropped)))
            if bound >= len(self.dropped):
                return []
            doubt = np.where(low < high, np.minimum(shares, 1 - shares), -1)
            rounds -= 1
            # Cuts at a whole point go on for longer, but not for ever should HiGHS fail.
            enough = doubt.max() > 1e-3 or (rounds < -_ROOT_ROUNDS and doubt.max() >= 0)
            if (rounds < 0 and enough) or not self._cut(shares):
                break
        if doubt.max() < 0:  # All is fixed, and what is kept has just been found solvable.
            return []
        point = self._all == np.argmax(np.where(doubt > 1e-3, shares + 1, doubt))
        return [(low.copy(), high - point, bound), (low + point, high.copy(), bound)]

    def _relax(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, int]:
        """The LP's point and a proved bound. Fixes the points on which all better sets agree."""
        if not self._witnesses:
            return low.astype(float), int(low.sum())
        self._program.changeColsBounds(self.count, self._all, low.astype(float), high.astype(float))
        limit = self._program.getRunTime() + self.budget.remaining
        self._program.setOptionValue("time_limit", limit)
        self._program.run()
        self.budget.check()
        found = self._program.getSolution()
        duals = np.resize(np.nan_to_num(np.array(found.row_dual)), len(self._witnesses))
        prices = (np.clip(duals, 0, self.count) * _ONE).astype(np.int64)
        costs = np.full(self.count, _ONE, dtype=np.int64)
        np.subtract.at(costs, self._flat, np.repeat(prices, self._lengths))
        total = int(prices.sum()) + int(np.where(costs > 0, low, high) @ costs)
        fixed = (low < high) & (total + np.abs(costs) > (len(self.dropped) - 1) * _ONE)
        high[fixed & (costs > 0)], low[fixed & (costs < 0)] = 0, 1
        return np.clip(np.nan_to_num(np.array(found.col_value)), low, high), -(-total // _ONE)

    def _cut(self, shares: np.ndarray) -> bool:
        """Add witnesses that the LP's point fails to cover. Says whether there were any."""
        added = 0
        for level in (1e-6, 0.2, 0.34, 0.51, 0.99):
            for witness in self._witnesses_among(np.flatnonzero(shares < level), shares):
                if shares[witness].sum() < 0.99:
                    self._witnesses.append(witness)
                    ones = np.ones(len(witness))
                    self._program.addRow(1, np.inf, len(witness), witness.astype(np.int32), ones)
                    added += 1
            if added:
                self._flat = np.concatenate(self._witnesses)
                self._lengths = np.array(list(map(len, self._witnesses)))
                self._starts = np.cumsum(self._lengths) - self._lengths
                return True
        return False

    def _witnesses_among(self, points: np.ndarray, shares: np.ndarray) -> Iterator[np.ndarray]:
        """Take a point out of each witness until the rest is solvable, which gives a plane."""
        points = self._random.permutation(points)
        while isinstance(found := self._solve(points), np.ndarray):
            yield found
            points = points[~np.isin(points, found[shares[found] == shares[found].max()])]
        self._offer(found)

    def _offer(self, plane: Vector) -> None:
        """Keep a plane if it is the best. If it is near that, try to put its points back."""
        wrong = wrong_points(self.task, plane)
        self._keep(plane, wrong)
        if len(wrong) <= len(self.dropped) + 2 and wrong.tobytes() not in self._tried:
            self._tried.add(wrong.tobytes())
            for point in wrong.tolist():
                if point in wrong:
                    found = self._solve(np.setdiff1d(self._all, wrong[wrong != point]))
                    if not isinstance(found, np.ndarray):
                        wrong = wrong_points(self.task, found)
                        self._keep(found, wrong)

    def _keep(self, plane: Vector, wrong: np.ndarray) -> None:
        if len(wrong) < len(self.dropped):
            self.plane, self.dropped = plane, wrong

    def _solve(self, points: np.ndarray) -> Vector | np.ndarray:
        """A plane for these points, or a witness among them."""
        members = [points[points < self.split], points[points >= self.split] - self.split]
        plane, shares = solve_among(self.task, [each.tolist() for each in members], self.budget)
        if plane is not None:
            return plane
        return np.array([share.place + share.group * self.split for share in shares])


def wrong_points(task: Task, plane: Vector) -> np.ndarray:
    found = [np.zeros(0, dtype=np.int64)]
    for block, cloud, weights, bias, _ in task.forms(plane):
        values, denominator = cloud.scores(weights)
        wrong = values.astype(object) < int(block.strict) - bias * denominator
        found.append(np.flatnonzero(wrong) + block.group * len(task.clouds[0]))
    return np.concatenate(found)
