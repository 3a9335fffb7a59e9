"""The widest margin of a task that has a solution, with the weights that show it to be the widest.

Only a few rows hold the optimum, so both methods work on a small set of rows and add those that
their answer fails.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from flint import fmpz_mat

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.base.numerals import long_repr
from exactnn.exact import linear
from exactnn.exact.linear import Number, cleared, dot, primitive
from exactnn.exact.rationals import Vector
from exactnn.lp.rows import maximize_rows
from exactnn.lp.simplex import STALL_LIMIT, Outcome
from exactnn.separation.guess import by_least_squares
from exactnn.separation.solver import Share, check_size, is_quick, shares_of
from exactnn.separation.task import Pick, Task

Norm = Literal["1", "2", "inf", "sum"]


class Widest(NamedTuple):
    margin: Fraction
    """Squared, for the Euclidean norm."""
    unknowns: Vector
    shares: tuple[Share, ...]
    """Their weights add up to 1."""
    gap: Vector = ()
    """The average of the signed points, less the bounds' part. Its norm is the margin."""
    limit: bool = False
    """Whether the unknowns are only a direction in which the bounds let them grow."""

    def __repr__(self) -> str:
        return long_repr(self)


def widest(task: Task, norm: Norm, budget: Budget) -> Widest:
    if norm == "sum" and any(None in bound for bound in task.bounds[:-1] or [(None,)]):
        raise InputError("the margin of the sums needs a lower and an upper bound on every weight")
    found = _Euclidean(task, budget).run() if norm == "2" else _polyhedral(task, norm, budget)
    unknowns = found.unknowns
    if task.has_scale and unknowns[-1]:
        return found._replace(unknowns=tuple(entry / unknowns[-1] for entry in unknowns[:-1]))
    direction = tuple(map(Fraction, primitive(unknowns[: len(task.limits)])))
    return found._replace(unknowns=direction, limit=task.has_scale)


def maximize_over(
    task: Task, picks: list[Pick], cost: Sequence[Number], fixed: list[list[Number]], budget: Budget
) -> tuple[Outcome, dict[Pick, Fraction]]:
    """An LP in the unknowns u, a level t and any more variables, with z.u >= t on every row z.

    Returns the outcome, in which the ``fixed`` rows come first, and the multipliers of the rows z.
    ``picks`` grows by the rows that were needed.
    """
    rows, padding = list(fixed), [0] * (len(cost) - task.size)
    while True:
        fresh = picks[len(rows) - len(fixed) :]
        rows += [[*(-entry for entry in task.row(pick)), 1, *padding] for pick in fresh]
        outcome = maximize_rows(cost, rows, 0, budget)
        if outcome.status != "optimal":
            raise InputError("the margin has no limit: each unit needs rows of both kinds")
        level = outcome.point[task.size]
        missing = task.short_of(outcome.point[: task.size], level, level)
        if not missing:
            weights = outcome.multipliers.items()
            return outcome, {picks[row - len(fixed)]: w for row, w in weights if row >= len(fixed)}
        budget.report(None, f"{len(picks)} rows in the exact program")
        picks += missing


def sparse_row(width: int, entries: dict[int, Number], right: Number = 0) -> list[Number]:
    return [*(entries.get(place, 0) for place in range(width)), right]


def _polyhedral(task: Task, norm: Norm, budget: Budget) -> Widest:
    """Maximize the level with the weights in the dual norm's unit ball, or within their bounds."""
    d, level, scale = len(task.columns), task.size, task.size - 1
    width = level + 1 + d * (norm == "inf")
    check_size(width, 2 * d)
    sides = [(j, sign) for j in range(d) for sign in (1, -1)]
    if norm == "sum":
        fixed = [sparse_row(width, {scale: sign}, sign) for sign in (1, -1) if task.has_scale]
    elif norm == "1":
        fixed = [sparse_row(width, {j: sign}, 1) for j, sign in sides]
    else:
        fixed = [sparse_row(width, {j: sign, level + 1 + j: -1}) for j, sign in sides]
        fixed.append(sparse_row(width, dict.fromkeys(range(level + 1, width), 1), 1))
    fixed += [[*(-entry for entry in row), *[0] * (width - level + 1)] for row, _ in task.side_rows]
    picks = task.sample(4 * task.size)
    if not is_quick(task):
        picks = sorted({*task.sample(1), *by_least_squares(task, budget).near})
    best, weights = maximize_over(task, picks, sparse_row(width, {level: 1})[:-1], fixed, budget)
    point, price = best.point, best.multipliers.get
    if task.has_scale and not point[scale]:
        fixed += [sparse_row(width, {level: -1}, -best.value), sparse_row(width, {scale: 1}, 1)]
        cost = sparse_row(width, {scale: 1})[:-1]
        point = maximize_over(task, picks, cost, fixed, budget)[0].point
    gap = [Fraction(price(2 * j, 0) - price(2 * j + 1, 0)) for j in range(d * (norm != "sum"))]
    return Widest(best.value, point[:level], shares_of(task, weights), tuple(gap))


class _Euclidean:
    """Minimize |w| subject to z.u >= h, where h is 1 on the points' rows and 0 on the side rows.

    This is Lawson and Hanson's active-set method, exactly. Over multipliers m >= 0 on the rows it
    minimizes |w|^2 + (1 - m.h)^2, where the weighted rows add up to w on the weights and to 0 on
    the other unknowns. After a run of steps that gain nothing it takes the first row that fails,
    and it always drops the first, so it cannot cycle.
    """

    def __init__(self, task: Task, budget: Budget) -> None:
        self.task, self.budget, self.d = task, budget, len(task.columns)
        self.picks: list[Pick] = []
        self.rows = [cleared([*row, 0]) for row, _ in task.side_rows]
        """The pool: rows (z, h) in integers, each with the factor that made it so."""
        self.weights: dict[int, Fraction] = {}
        if not is_quick(task):
            guessed = by_least_squares(task, budget, euclidean=True)
            self._add(guessed.support)
            first = range(len(task.side_rows), len(self.rows))
            self.weights = dict.fromkeys([*guessed.side_support, *first], Fraction(0))

    def run(self) -> Widest:
        stalled, last = 0, None
        while True:
            unknowns, length = self._settle()
            stalled, last = stalled + 1 if length == last else 0, length
            failing = self._failing(unknowns)
            if not failing:
                self._add(self.task.short_of(unknowns, 1, 1))
                failing = self._failing(unknowns)
            if not failing:
                return self._answer(unknowns, length)
            self.budget.report(None, f"{len(self.weights)} rows hold the plane")
            entering = (
                min(failing) if stalled > STALL_LIMIT else min(failing, key=failing.__getitem__)
            )
            self.weights[entering] = Fraction(0)

    def _add(self, picks: Sequence[Pick]) -> None:
        self.picks += picks
        self.rows += [cleared([*self.task.row(pick), 1]) for pick in picks]

    def _failing(self, unknowns: Vector) -> dict[int, int]:
        vector = cleared([*unknowns, -1])[0]
        scores = (
            sum(a * b for a, b in zip(row, vector) if a) // factor for row, factor in self.rows
        )
        return {number: score for number, score in enumerate(scores) if score < 0}

    def _settle(self) -> tuple[Vector, Fraction]:
        """Move to the best multipliers on the rows in hand, dropping any that reach 0."""
        while True:
            self.budget.check()
            target, unknowns = self._stationary()
            now = self.weights
            blocked = [(now[row] / (now[row] - w), row) for row, w in target.items() if w < 0]
            if not blocked:
                self.weights = target
                scaled = tuple(entry / unknowns[-1] for entry in unknowns[:-1])
                return scaled, dot(scaled[: self.d], scaled[: self.d])
            step, leaving = min(blocked)
            self.weights = {r: w + step * (target[r] - w) for r, w in now.items() if r != leaving}

    def _stationary(self) -> tuple[dict[int, Fraction], list[Fraction]]:
        """The best multipliers of any sign on the rows in hand, and (u, 1) times 1 - m.h."""
        rows, d = [self.rows[number][0] for number in self.weights], self.d
        priced = fmpz_mat(len(rows), d + 1, [e for row in rows for e in (*row[:d], row[-1])])
        others = range(d, self.task.size)
        gram = (priced * priced.transpose()).tolist()
        system = [[*map(int, products), *row[d:-1]] for products, row in zip(gram, rows)]
        system += [[*(row[j] for row in rows), *[0] * len(others)] for j in others]
        solution = linear.solve(system, [*(row[-1] for row in rows), *[0] * len(others)])
        assert solution is not None, "a convex quadratic that is bounded below has a minimum"
        whole, scale = cleared(solution[: len(rows)])
        *w, mass = (
            Fraction(int(e), scale) for e in (fmpz_mat(1, len(rows), whole) * priced).entries()
        )
        return dict(zip(self.weights, solution)), [*w, *solution[len(rows) :], 1 - mass]

    def _answer(self, unknowns: Vector, length: Fraction) -> Widest:
        sides = len(self.task.side_rows)
        held = {n: w * self.rows[n][1] for n, w in self.weights.items() if w and n >= sides}
        mass = sum(held.values())
        shares = shares_of(self.task, {self.picks[n - sides]: w / mass for n, w in held.items()})
        if self.task.has_scale and not unknowns[-1]:  # The plane is unique, but its scale is not.
            rows = [(-row[-1], dot(row[:-1], unknowns[:-1])) for row, _ in self.task.side_rows]
            unknowns = (*unknowns[:-1], maximize_rows([1], [*rows, (1, 1)]).value)
        return Widest(1 / length, unknowns, shares, tuple(w / length for w in unknowns[: self.d]))
