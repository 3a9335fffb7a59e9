"""Solving for the largest margin, with the multipliers that prove it the largest.

The margins in the 1-norm, the max-norm and the sums are linear programs, and the Euclidean one is a
quadratic program. Only the support vectors matter, so each is solved on a growing working set.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import cycle
from operator import mul
from typing import Literal, NamedTuple

from flint import fmpz_mat

from exactnn.base.budget import Budget
from exactnn.base.errors import InputError
from exactnn.exact import linear
from exactnn.exact.linear import cleared, dot, primitive, to_fmpq, to_fraction
from exactnn.exact.rationals import Vector
from exactnn.lp.rows import maximize_rows
from exactnn.lp.simplex import STALL_LIMIT
from exactnn.separation.problem import ConstraintIndex, Problem
from exactnn.separation.proposal import FloatProposal, propose_by_least_squares
from exactnn.separation.solver import (
    Decision,
    FarkasMultiplier,
    check_size,
    check_working_set,
    decide,
    farkas_multipliers,
    is_quick,
    maximize_level,
    sparse_row,
)

MarginNorm = Literal["1", "2", "inf", "sum"]

_FEW_POINTS = 12
"""So few are solved exactly from scratch, which does not even load scipy."""


class MarginOptimum(NamedTuple):
    margin: Fraction
    """Squared, for the Euclidean norm."""
    unknowns: Vector
    multipliers: tuple[FarkasMultiplier, ...]
    """Their weights add up to 1."""
    gap: Vector = ()
    """The average of the signed points, less the bounds' part. Its norm is the margin."""
    limit: bool = False
    """Whether the unknowns are only a direction in which the bounds let them grow."""


def best_margin(problem: Problem, norm: MarginNorm, budget: Budget) -> MarginOptimum | Decision:
    """The widest margin, or the witness that the problem has no solution."""
    proposed = None
    if norm == "2":
        check_working_set(problem)
        if not (is_quick(problem) and sum(map(len, problem.sets)) <= _FEW_POINTS):
            budget.report(None, "proposing the support")
            proposed = propose_by_least_squares(problem, budget, euclidean=True)
        seems_separable = proposed is None or proposed.unknowns is not None
        if seems_separable and (found := _ActiveSet(problem, proposed, budget).run()):
            return _normalized(problem, found)
    strict = decide(replace(problem, fires=None), budget)
    if strict.unknowns is not None:
        if norm == "2":
            found = _ActiveSet(problem, proposed, budget).run()
            assert found is not None
            return _normalized(problem, found)
        return _normalized(problem, _polyhedral(problem, norm, budget))
    touching = strict if problem.fires is None else decide(problem, budget)
    if touching.unknowns is None:
        return touching
    mass = sum(each.weight for each in strict.multipliers)
    multipliers = tuple(each._replace(weight=each.weight / mass) for each in strict.multipliers)
    gap = (Fraction(0),) * len(problem.columns)
    return MarginOptimum(Fraction(0), touching.unknowns, multipliers, gap)


def _normalized(problem: Problem, found: MarginOptimum) -> MarginOptimum:
    unknowns = found.unknowns
    if problem.has_scale and unknowns[-1]:
        return found._replace(unknowns=tuple(entry / unknowns[-1] for entry in unknowns[:-1]))
    direction = tuple(map(Fraction, primitive(unknowns[: len(problem.limits)])))
    return found._replace(unknowns=direction, limit=problem.has_scale)


def _polyhedral(problem: Problem, norm: MarginNorm, budget: Budget) -> MarginOptimum:
    """Maximize the level with the weights in the dual norm's unit ball, or within their bounds."""
    if norm == "sum" and any(None in bound for bound in problem.bounds[:-1] or [(None,)]):
        raise InputError("the margin of the sums needs a lower and an upper bound on every weight")
    d, level, scale = len(problem.columns), problem.size, problem.size - 1
    width = level + 1 + d * (norm == "inf")
    check_size(width, 2 * d)
    sides = [(j, sign) for j in range(d) for sign in (1, -1)]
    if norm == "sum":
        fixed = [sparse_row(width, {scale: sign}, sign) for sign in (1, -1) if problem.has_scale]
    elif norm == "1":
        fixed = [sparse_row(width, {j: sign}, 1) for j, sign in sides]
    else:
        fixed = [sparse_row(width, {j: sign, level + 1 + j: -1}) for j, sign in sides]
        fixed.append(sparse_row(width, dict.fromkeys(range(level + 1, width), 1), 1))
    fixed += [[*(-x for x in row), *[0] * (width - level + 1)] for row, _ in problem.side_rows]
    working = problem.sample(4 * problem.size)
    if not is_quick(problem):
        working = sorted({*problem.sample(1), *propose_by_least_squares(problem, budget).near})
    cost = sparse_row(width, {level: 1})[:-1]
    best, weights = maximize_level(problem, working, cost, fixed, budget)
    point, dual = best.point, best.multipliers.get
    if problem.has_scale and not point[scale]:
        fixed += [sparse_row(width, {level: -1}, -best.value), sparse_row(width, {scale: 1}, 1)]
        cost = sparse_row(width, {scale: 1})[:-1]
        point = maximize_level(problem, working, cost, fixed, budget)[0].point
    gap = tuple(Fraction(dual(2 * j, 0) - dual(2 * j + 1, 0)) for j in range(d * (norm != "sum")))
    return MarginOptimum(best.value, point[:level], farkas_multipliers(problem, weights), gap)


class _ActiveSet:
    """Minimize |w| subject to z.u >= h, where h is 1 on the points' rows and 0 on the side rows.

    This is Lawson and Hanson's active-set method, exactly. Over multipliers m >= 0 on the rows it
    minimizes |w|^2 + (1 - m.h)^2, where the weighted rows add up to w on the weights and to 0 on
    the other unknowns. After a run of steps that gain nothing it takes the first row that fails,
    and it always drops the first, so it cannot cycle.

    A kernel's metric c makes w the sum of the weighted rows times c, and |w|^2 the sum of w^2 / c.
    """

    def __init__(self, problem: Problem, proposed: FloatProposal | None, budget: Budget) -> None:
        self.problem, self.budget, self.d = problem, budget, len(problem.columns)
        self.metric, self.metric_scale = cleared(problem.metric or [1] * self.d)
        """In integers, since any multiple of the metric has the same shortest w."""
        self.working: list[ConstraintIndex] = []
        self.rows = [cleared([*row, 0]) for row, _ in problem.side_rows]
        """The pool: rows (z, h) in integers, each with the factor that made it so."""
        self.weights: dict[int, Fraction] = {}
        if proposed is not None:
            self._add(proposed.support)
            first = range(len(problem.side_rows), len(self.rows))
            self.weights = dict.fromkeys([*proposed.side_support, *first], Fraction(0))

    def run(self) -> MarginOptimum | None:
        """None if no u meets the rows."""
        stalled, last = 0, None
        while True:
            *unknowns, level = self._inner_loop()
            if not level:
                return None
            mass = sum(w * self.rows[number][0][-1] for number, w in self.weights.items())
            stalled, last = stalled + 1 if mass == last else 0, mass
            violated = self._violated(unknowns, level)
            if not violated:
                self._add(self.problem.violated(unknowns, level, level))
                violated = self._violated(unknowns, level)
            if not violated:
                return self._answer(unknowns, level, Fraction(mass))
            self.budget.report(None, f"{len(self.weights)} support vectors")
            entering = min(violated, key=None if stalled > STALL_LIMIT else violated.__getitem__)
            self.weights[entering] = Fraction(0)

    def _add(self, working: Sequence[ConstraintIndex]) -> None:
        self.working += working
        self.rows += [([*row, scale], scale) for row, scale in map(self.problem.whole_row, working)]

    def _violated(self, unknowns: list[int], level: int) -> dict[int, int]:
        """The active rows hold with equality."""
        vector = [*unknowns, -level]
        others = ((n, row) for n, row in enumerate(self.rows) if n not in self.weights)
        scores = {number: dot(row, vector) // factor for number, (row, factor) in others}
        return {number: score for number, score in scores.items() if score < 0}

    def _inner_loop(self) -> list[int]:
        """Move to the best multipliers on the active rows, dropping any that reach 0."""
        while True:
            self.budget.check()
            target, unknowns = self._stationary()
            now = self.weights
            blocked = [(now[row] / (now[row] - w), row) for row, w in target.items() if w < 0]
            if not blocked:
                self.weights = target
                return unknowns
            step, leaving = min(blocked)
            self.weights = {r: w + step * (target[r] - w) for r, w in now.items() if r != leaving}

    def _stationary(self) -> tuple[dict[int, Fraction], list[int]]:
        """The best multipliers of any sign on the active rows, and (u, 1) times 1 - m.h, scaled."""
        rows, d = [self.rows[number][0] for number in self.weights], self.d
        entries = [entry for row in rows for entry in (*row[:d], row[-1])]
        stretched = normals = fmpz_mat(len(rows), d + 1, entries)
        if self.problem.metric:
            stretched = fmpz_mat(
                len(rows), d + 1, list(map(mul, entries, cycle([*self.metric, 1])))
            )
        others = range(d, self.problem.size)
        gram = (stretched * normals.transpose()).tolist()
        system = [[*products, *row[d:-1]] for products, row in zip(gram, rows)]
        system += [[*(row[j] for row in rows), *[0] * len(others)] for j in others]
        solution = linear.solve(fmpz_mat(system), [*(row[-1] for row in rows), *[0] * len(others)])
        assert solution is not None, "a convex quadratic that is bounded below has a minimum"
        whole, scale = cleared(solution)
        *w, mass = map(int, (fmpz_mat(1, len(rows), whole[: len(rows)]) * stretched).entries())
        return dict(zip(self.weights, solution)), [*w, *whole[len(rows) :], scale - mass]

    def _answer(self, whole: list[int], level: int, mass: Fraction) -> MarginOptimum:
        """At the minimum |w|^2 = m.h (1 - m.h), and u is w over 1 - m.h."""
        problem, sides = self.problem, len(self.problem.side_rows)
        support = {n: w * self.rows[n][1] for n, w in self.weights.items() if w and n >= sides}
        weights = {self.working[n - sides]: w / mass for n, w in support.items()}
        unknowns = tuple(map(Fraction, whole))
        # The plane is unique, but its scale is not.
        if problem.has_scale and not whole[-1]:
            unknowns = tuple(entry / level for entry in unknowns)
            rows = [(-row[-1], dot(row[:-1], unknowns[:-1])) for row, _ in problem.side_rows]
            unknowns = (*unknowns[:-1], maximize_rows([1], [*rows, (1, 1)]).value)
        factor = to_fmpq((1 - mass) / mass / level)
        gap = tuple(to_fraction(factor * w / c) for w, c in zip(whole, self.metric))
        square = (1 - mass) / mass / self.metric_scale
        return MarginOptimum(square, unknowns, farkas_multipliers(problem, weights, False), gap)
