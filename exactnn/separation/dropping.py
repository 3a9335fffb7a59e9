"""The fewest points to drop so that the rest are separable: by branch and cut, or by a sweep.

Every witness must lose a point. So the count is at least the optimum of a covering LP over the
witnesses found so far. HiGHS proposes that LP's duals, and the bound is worked out from them in
integers, which makes it valid whatever they are.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, Unpack

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import OutOfTime, Unsupported
from exactnn.base.numerals import format_linear
from exactnn.base.public import public
from exactnn.base.result import Json
from exactnn.exact.rationals import Vector, largest
from exactnn.exact.reading import Floats
from exactnn.lp.highs import WarmProgram
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.inputs import Conditions, PointSetLike, two_classes
from exactnn.separation.problem import Problem
from exactnn.separation.proofs import CLASS_KEYS, Support, TwoClassResult
from exactnn.separation.proposal import regression_plane
from exactnn.separation.solver import rounded, solve_among

_DUAL_SCALE = 2**24
"""Duals are rounded down to multiples of 1 / _DUAL_SCALE."""
_ROOT_ROUNDS, _NODE_ROUNDS = 40, 2
_FLOAT_SPAN = 2**24
"""Below this, two different quotients of differences of coordinates round to different floats."""


@dataclass(frozen=True, repr=False)
class Dropping(TwoClassResult):
    """Points to drop, and a hyperplane for the rest.

    The certificate proves that they are enough. That fewer are not is decided exactly too, but has
    no certificate.

    Attributes
    ----------
    count : int
        The number of points to drop.
    dropped : Support
        The ``positive`` and the ``negative`` ones, by index or by row number in a table.
    weights, bias : tuple of Fraction, Fraction
        The hyperplane that separates the rest.
    at_least : int
        A proved lower bound. It is below ``count`` only if time ran out.

    Examples
    --------
    >>> found = fewest_to_drop([(0, 1), (1, 0)], [(0, 0), (1, 1)])
    >>> found.count, found.minimal
    (1, True)
    """

    count: int
    dropped: Support
    weights: Vector
    bias: Fraction
    at_least: int
    _problem: Problem = field(compare=False)

    _JSON = ("status", "count", "minimal", "at_least", "dropped", "weights", "bias", *CLASS_KEYS)

    @property
    def minimal(self) -> bool:
        """Whether it was proved that fewer points are not enough."""
        return self.at_least == self.count

    def _certificate(self) -> Json:
        dropped = [
            {"class": number, "index": index}
            for number, (group, rows) in enumerate(zip(self._problem.groups, self.dropped))
            for index in np.flatnonzero(np.isin(group.rows, rows)).tolist()
        ]
        return proofs.about(self._problem, "separable", (*self.weights, self.bias), dropped=dropped)

    def __str__(self) -> str:
        form = format_linear(self.weights, self.columns, self.bias)
        side = f" It is > 0 on {self._side(0)}." * bool(self._problem.undecided)
        if not self.count:
            return f"Nothing has to be dropped: {form} separates the points.{side}"
        fewest = "and fewer are not enough"
        if not self.minimal:
            fewest = f"the best found in the time; at least {self.at_least} must go"
        lines = [f"Drop {self.count} of the points, {fewest}:"]
        for group, rows in enumerate(self.dropped):
            if rows:
                lines.append(f"    of {self._side(group)}: {', '.join(map(str, rows))}")
        return "\n".join([*lines, f"Then {form} separates the rest.{side}"])

    @property
    def status(self) -> Literal["finished", "timeout"]:
        """It is "timeout" unless the count is proved ``minimal``."""
        return "finished" if self.minimal else "timeout"


@public
def fewest_to_drop(
    positive: PointSetLike,
    negative: PointSetLike | None = None,
    *,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
    **conditions: Unpack[Conditions],
) -> Dropping:
    """Find the fewest points without which the rest are separable: the least training error.

    With one or two inputs and no side conditions, a sweep tries every line. Otherwise the problem
    is NP-hard, and the search slows quickly as the count grows.

    Parameters
    ----------
    positive, negative, columns, floats, timeout, progress
    **conditions
        The side conditions of `separate`.

    Returns
    -------
    Dropping
        The ``count``, the ``dropped`` points, and ``weights`` and ``bias`` for the rest. After a
        timeout they are the best found, with a proved bound ``at_least``.

    Examples
    --------
    >>> fewest_to_drop([0, 1, 2, 7], [5, 6, 8, 9]).dropped
    Support(positive=(3,), negative=())
    """
    problem = two_classes(positive, negative, columns, floats, conditions)
    if getattr(positive, "open_ends", None) is not None:
        raise Unsupported("the fewest rows to drop are found for closed intervals only")
    with watch("dropping points", timeout, progress) as budget:
        search = _BranchAndCut(problem, budget)
        with suppress(OutOfTime):
            search.run()
    points, split, plane = search.dropped, search.split, search.plane
    sides = (points[points < split], points[points >= split] - split)
    kept = problem.take(
        [np.delete(np.arange(len(c)), side) for c, side in zip(problem.sets, sides)]
    )
    plane = rounded(kept, kept, [*plane, *[1] * problem.has_scale], Budget()) or plane
    rows = Support(*problem.row_numbers(sides))
    return Dropping(len(points), rows, plane[:-1], plane[-1], search.lower_bound, problem)


class _BranchAndCut:
    """Points are numbered through both groups, and a 0-1 variable says whether each is dropped.

    The incumbent ``dropped`` and the ``lower_bound`` hold at every moment.
    """

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self.problem, self.budget = problem, budget
        self.split, self.count = len(problem.sets[0]), sum(map(len, problem.sets))
        self.plane: Vector = solve_among(problem, [[], []], Budget()).unknowns or ()
        self.dropped = _wrong_points(problem, self.plane)
        """The points that the best plane so far gets wrong."""
        self.lower_bound = 0
        """No plane gets fewer wrong."""
        self._witnesses: list[np.ndarray] = []
        self._flat = self._starts = self._lengths = np.zeros(0, dtype=np.int64)
        self._tried: set[bytes] = set()
        self._random = np.random.default_rng(0)
        self._all = np.arange(self.count)
        self._program = WarmProgram(np.ones(self.count), np.zeros(self.count), np.ones(self.count))

    def run(self) -> None:
        """Search depth first. A node is the range of each variable, and a lower bound."""
        pending = [(np.zeros(self.count, dtype=np.int64), np.ones(self.count, dtype=np.int64), 0)]
        rounds = _ROOT_ROUNDS
        if (plane := regression_plane(self.problem)) is not None:
            self._update_incumbent(plane, _wrong_points(self.problem, plane))
        if self.problem.is_plain and len(self.problem.columns) in (1, 2):
            pending.clear()
            self._sweep()
        while pending:
            self.lower_bound = min(len(self.dropped), *(bound for _, _, bound in pending))
            self.budget.report(None, f"between {self.lower_bound} and {len(self.dropped)} points")
            low, high, bound = pending.pop()
            if bound < len(self.dropped):
                pending += self._branches(low, high, rounds, is_last=not pending)
            rounds = _NODE_ROUNDS
        self.lower_bound = len(self.dropped)

    def _sweep(self) -> None:
        """In a plane, trying every line is quicker than any search."""
        found = self._solve(self._all)
        if not isinstance(found, np.ndarray):
            return self._update_incumbent(found, self._all[:0])
        self.lower_bound = 1
        points = self.problem.points.integers[0]
        for done, wrong in enumerate(_sweeps(points, self._all < self.split)):
            self.budget.check()
            self.budget.report(done / self.count, f"at most {len(self.dropped)} points")
            if np.count_nonzero(wrong) < len(self.dropped):
                plane = self._solve(self._all[~wrong])
                assert not isinstance(plane, np.ndarray), "the sweep has a line for these points"
                self._update_incumbent(plane, _wrong_points(self.problem, plane))
            if len(self.dropped) == self.lower_bound:
                break

    def _branches(
        self, low: np.ndarray, high: np.ndarray, rounds: int, is_last: bool
    ) -> list[tuple[np.ndarray, np.ndarray, int]]:
        while True:
            self.budget.check()
            if self._witnesses and not np.maximum.reduceat(high[self._flat], self._starts).all():
                return []
            relaxed, bound = self._relax(low, high)
            if is_last:
                self.lower_bound = max(self.lower_bound, min(bound, len(self.dropped)))
            if bound >= len(self.dropped):
                return []
            fractionality = np.where(low < high, np.minimum(relaxed, 1 - relaxed), -1)
            rounds -= 1
            # An integral point gets more rounds of cuts, but not endless ones should HiGHS fail.
            most = fractionality.max()
            enough = most > 1e-3 or (rounds < -_ROOT_ROUNDS and most >= 0)
            if (rounds < 0 and enough) or not self._cut(relaxed):
                break
        if fractionality.max() < 0:  # All is fixed, and what is kept has just been found solvable.
            return []
        point = self._all == np.argmax(np.where(fractionality > 1e-3, relaxed + 1, fractionality))
        return [(low.copy(), high - point, bound), (low + point, high.copy(), bound)]

    def _relax(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, int]:
        """The relaxation's point and a proved bound. It also fixes variables by reduced cost."""
        if not self._witnesses:
            return low.astype(float), int(low.sum())
        self._program.set_bounds(low, high)
        point, duals = self._program.solve(self.budget)
        whole_duals = (np.clip(duals, 0, self.count) * _DUAL_SCALE).astype(np.int64)
        reduced_costs = np.full(self.count, _DUAL_SCALE, dtype=np.int64)
        np.subtract.at(reduced_costs, self._flat, np.repeat(whole_duals, self._lengths))
        total = int(whole_duals.sum()) + int(np.where(reduced_costs > 0, low, high) @ reduced_costs)
        gap = (len(self.dropped) - 1) * _DUAL_SCALE - total
        fixed = (low < high) & (np.abs(reduced_costs) > gap)
        high[fixed & (reduced_costs > 0)], low[fixed & (reduced_costs < 0)] = 0, 1
        return np.clip(point, low, high), -(-total // _DUAL_SCALE)

    def _cut(self, relaxed: np.ndarray) -> bool:
        """Add witnesses that the LP's point fails to cover. Says whether there were any."""
        added = 0
        for level in (1e-6, 0.2, 0.34, 0.51, 0.99):
            for witness in self._witnesses_among(np.flatnonzero(relaxed < level), relaxed):
                if relaxed[witness].sum() < 0.99:
                    self._witnesses.append(witness)
                    self._program.add_row(witness, np.ones(len(witness)), 1, np.inf)
                    added += 1
            if added:
                self._flat = np.concatenate(self._witnesses)
                self._lengths = np.array(list(map(len, self._witnesses)))
                self._starts = np.cumsum(self._lengths) - self._lengths
                return True
        return False

    def _witnesses_among(self, points: np.ndarray, relaxed: np.ndarray) -> Iterator[np.ndarray]:
        """Take a point out of each witness until the rest is solvable, which gives a plane."""
        points = self._random.permutation(points)
        while isinstance(found := self._solve(points), np.ndarray):
            yield found
            points = points[~np.isin(points, found[relaxed[found] == relaxed[found].max()])]
        self._improve_locally(found)

    def _improve_locally(self, plane: Vector) -> None:
        """Keep a plane if it is the best. If it is near that, try to put its points back."""
        wrong = _wrong_points(self.problem, plane)
        self._update_incumbent(plane, wrong)
        if len(wrong) <= len(self.dropped) + 2 and wrong.tobytes() not in self._tried:
            self._tried.add(wrong.tobytes())
            for point in wrong.tolist():
                if point in wrong:
                    found = self._solve(np.setdiff1d(self._all, wrong[wrong != point]))
                    if not isinstance(found, np.ndarray):
                        wrong = _wrong_points(self.problem, found)
                        self._update_incumbent(found, wrong)

    def _update_incumbent(self, plane: Vector, wrong: np.ndarray) -> None:
        if len(wrong) < len(self.dropped):
            self.plane, self.dropped = plane, wrong

    def _solve(self, points: np.ndarray) -> Vector | np.ndarray:
        """A plane for these points, or a witness among them."""
        members = [points[points < self.split], points[points >= self.split] - self.split]
        plane, farkas = solve_among(self.problem, [side.tolist() for side in members], self.budget)
        if plane is not None:
            return plane
        return np.array([each.place + each.group * self.split for each in farkas])


def _wrong_points(problem: Problem, plane: Vector) -> np.ndarray:
    found = [np.zeros(0, dtype=np.int64)]
    for block, point_set, weights, bias, _ in problem.forms(plane):
        values, denominator = point_set.scores(weights)
        wrong = values.astype(object) < int(block.strict) - bias * denominator
        found.append(np.flatnonzero(wrong) + block.group * len(problem.sets[0]))
    return np.concatenate(found)


def _sweeps(points: np.ndarray, positive: np.ndarray) -> Iterator[np.ndarray]:
    """For each point in turn, which integer points the best line about it gets wrong.

    A best line can be turned a little, so that it is neither upright nor parallel to any two
    points, and then moved until it almost touches one. So it is enough to turn a line about each
    point, and to count between the slopes at which it passes the others.
    """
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
