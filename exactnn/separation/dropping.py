"""The fewest points to drop so that the rest are separable."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Unpack

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import OutOfTime, Unsupported
from exactnn.base.numerals import format_linear
from exactnn.base.result import Json
from exactnn.base.signals import uninterrupted
from exactnn.exact.rationals import Vector, largest
from exactnn.exact.reading import Floats
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.inputs import Conditions, two_classes
from exactnn.separation.problem import Task
from exactnn.separation.proofs import Certified, Support, described, side_name
from exactnn.separation.proposal import regression_plane
from exactnn.separation.solver import rounded, solve_among

with uninterrupted():
    import highspy
_ONE = 2**24
"""Duals are rounded down to multiples of 1 / _ONE."""
_ROOT_ROUNDS, _NODE_ROUNDS = 40, 2
_FLOAT_SPAN = 2**24
"""Below this, two different quotients of differences of coordinates round to different floats."""


@dataclass(frozen=True, repr=False)
class Dropping(Certified):
    """Points to drop and a hyperplane for the rest. The certificate proves them enough."""

    count: int
    dropped: Support
    weights: Vector
    bias: Fraction
    at_least: int
    """A proved lower bound. It is below ``count`` only if time ran out."""
    task: Task = field(compare=False)

    @property
    def minimal(self) -> bool:
        """Whether it was proved that fewer points are not enough."""
        return self.at_least == self.count

    def _certificate(self) -> Json:
        dropped = [
            {"class": number, "index": index}
            for number, (group, rows) in enumerate(zip(self.task.groups, map(set, self.dropped)))
            for index, row in enumerate(group.rows.tolist())
            if row in rows
        ]
        unit = proofs.unit(self.weights, self.bias)
        return proofs.about(self.task, "separable", units=[unit], dropped=dropped)

    def __str__(self) -> str:
        form = format_linear(self.weights, self.task.columns, self.bias)
        side = f" It is > 0 on {side_name(self.task, 0)}." * bool(self.task.undecided)
        if not self.count:
            return f"Nothing has to be dropped: {form} separates the points.{side}"
        fewest = "and fewer are not enough"
        if not self.minimal:
            fewest = f"the best found in the time; at least {self.at_least} must go"
        lines = [f"Drop {self.count} of the points, {fewest}:"]
        for group, rows in enumerate(self.dropped):
            if rows:
                lines.append(f"    of {side_name(self.task, group)}: {', '.join(map(str, rows))}")
        return "\n".join([*lines, f"Then {form} separates the rest.{side}"])

    def to_json(self) -> Json:
        data: Json = {"count": self.count, "minimal": self.minimal, "at_least": self.at_least}
        data["dropped"] = self.dropped.to_json()
        return data | proofs.unit(self.weights, self.bias) | described(self.task)


def fewest_to_drop(
    positive: Any,
    negative: Any = None,
    *,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
    **conditions: Unpack[Conditions],
) -> Dropping:
    """Find the fewest points without which the rest are separable: the best training error.

    The problem is NP-hard. When time runs out the answer is the best one found, with ``minimal``
    False and a proved lower bound. Points and side conditions are those of ``separate``.

    >>> fewest_to_drop([0, 1, 2, 7], [5, 6, 8, 9]).dropped
    Support(positive=(3,), negative=())
    """
    task = two_classes(positive, negative, columns, floats, conditions)
    if getattr(positive, "open_ends", None) is not None:
        raise Unsupported("the fewest rows to drop are found for closed intervals only")
    with watch("dropping points", timeout, progress) as budget:
        search = Covering(task, budget)
        with suppress(OutOfTime):
            search.run()
    points, split, plane = search.dropped, search.split, search.plane
    sides = (points[points < split], points[points >= split] - split)
    kept = task.take([np.delete(np.arange(len(c)), side) for c, side in zip(task.clouds, sides)])
    plane = rounded(kept, kept, [*plane, *[1] * task.has_scale], Budget()) or plane
    rows = Support(*(tuple(group.rows[side].tolist()) for group, side in zip(task.groups, sides)))
    return Dropping(len(points), rows, plane[:-1], plane[-1], search.floor, task)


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


def sweeps(points: np.ndarray, positive: np.ndarray) -> Iterator[np.ndarray]:
    """For each point in turn, which integer points the best line about it gets wrong."""
    size = largest(points)
    # Two different quotients differ by at least 1 / (2 size)^2, so this many bits tell them apart.
    shift = 0 if size < _FLOAT_SPAN else 2 * (2 * size).bit_length()
    points = points.astype(object) if shift else points
    if points.shape[1] == 1:  # Seen from one point off the line, the coordinates are slopes.
        yield _turn(np.ones_like(points[:, 0]), points[:, 0], positive, shift)
        return
    for pivot in points:
        yield _turn(points[:, 0] - pivot[0], points[:, 1] - pivot[1], positive, shift)


def _turn(across: np.ndarray, up: np.ndarray, positive: np.ndarray, shift: int) -> np.ndarray:
    """Turn a line about the origin from slope -infinity up. A point changes sides as it passes."""
    at_pivot = (across == 0) & (up == 0)
    wrong = (np.where(across == 0, up, across) > 0) != positive
    moving = np.flatnonzero(across)
    rise, run = up[moving], across[moving]
    slopes = (rise << shift) // run if shift else rise / run
    order = np.argsort(slopes)
    moving, slopes = moving[order], slopes[order]
    errors = np.cumsum(np.r_[np.count_nonzero(wrong & ~at_pivot), np.where(wrong[moving], -1, 1)])
    stops = np.r_[0, 1 + np.flatnonzero(slopes[1:] != slopes[:-1]), len(moving)]
    both_ways = np.array([errors[stops], np.count_nonzero(~at_pivot) - errors[stops]])
    is_flipped, stop = np.unravel_index(np.argmin(both_ways), both_ways.shape)
    wrong[moving[: stops[stop]]] ^= True
    wrong ^= bool(is_flipped)
    here = positive[at_pivot]
    wrong[at_pivot] = here != (2 * np.count_nonzero(here) > len(here))
    return wrong
