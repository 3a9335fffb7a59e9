"""The hyperplane with the largest margin, and the multipliers that prove it the largest.

The margins in the 1-norm, the max-norm and the sums are linear programs, and the Euclidean one is a
quadratic program. Only the support vectors matter, so each is solved on a growing working set.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Literal, NamedTuple, Unpack, get_args

from flint import fmpz_mat

from exactnn.base.arguments import read_norm
from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, require
from exactnn.base.numerals import format_number, format_numbers, format_readable
from exactnn.base.public import public
from exactnn.base.result import Json, plain
from exactnn.exact import linear
from exactnn.exact.linear import cleared, dot, primitive
from exactnn.exact.rationals import Vector, rational_root
from exactnn.exact.reading import Floats
from exactnn.lp.rows import maximize_rows
from exactnn.lp.simplex import STALL_LIMIT
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.hyperplane import Separation, refuse_open_ends, witness_of
from exactnn.separation.inputs import Conditions, PointSetLike, two_classes
from exactnn.separation.problem import ConstraintIndex, Problem
from exactnn.separation.proofs import Support
from exactnn.separation.proposal import propose_by_least_squares
from exactnn.separation.solver import (
    Decision,
    FarkasMultiplier,
    check_size,
    decide,
    farkas_multipliers,
    is_quick,
    maximize_level,
    sparse_row,
)

MarginNorm = Literal["1", "2", "inf", "sum"]


@dataclass(frozen=True, repr=False)
class Margin(Separation):
    """A `Separation` whose hyperplane is as far as can be from the nearest point.

    Attributes
    ----------
    separable, weights, bias, witness
        As in a `Separation`.
    norm : {"1", "2", "inf", "sum"}
        How the distance is measured.
    margin_squared : Fraction or None
        The square of ``margin``, which is rational in every norm. None if not separable.
    support : Support or None
        The ``positive`` and the ``negative`` points at exactly the margin, by index or row number.
    attained : bool
        False if the side conditions let the weights only approach this hyperplane, by growing
        without end. The weights are then those of the limit.

    Examples
    --------
    >>> max_margin([(1, 1)], [(0, 0), (0, 1), (1, 0)], norm="inf").margin
    Fraction(1, 4)
    """

    norm: MarginNorm = "2"
    margin_squared: Fraction | None = None
    support: Support | None = None
    attained: bool = True
    _best: MarginOptimum | None = field(default=None, compare=False)

    @property
    def margin(self) -> Any:
        """Half the width of the gap: a Fraction, or a sympy square root where it is irrational."""
        if self.margin_squared is None:
            return None
        root = rational_root(self.margin_squared)
        if root is not None:
            return root
        sympy = require("sympy")
        # Evaluating the root would try to factor numbers of any length.
        square = sympy.Rational(*self.margin_squared.as_integer_ratio())
        return sympy.sqrt(square, evaluate=max(square.p, square.q) < 10**18)

    def _certificate(self) -> Json:
        if self._best is None:
            return super()._certificate()
        return margin_certificate(self._problem, self.norm, self._best)

    def __str__(self) -> str:
        if self._best is None or self.support is None:
            return super().__str__()
        size = format_readable(self._best.margin)
        if self.norm == "2":
            root = rational_root(self._best.margin)
            size = f"the square root of {size}" if root is None else format_readable(root)
        names = {"2": "Euclidean margin", "sum": "margin of the sums"}
        name = names.get(self.norm, f"margin in the {self.norm}-norm")
        limit = "" if self.attained else "\nThe bounds let the weights only approach this plane."
        sides = [", ".join(map(str, rows)) or "none" for rows in self.support]
        return (
            f"{super().__str__()}\nThe largest {name} is {size}.{limit}\n"
            f"Support: positive {sides[0]}; negative {sides[1]}."
        )

    def to_json(self) -> Json:
        """As for any result. ``margin`` is null where it is irrational."""
        data = super().to_json() | {"norm": self.norm}
        if self.margin_squared is not None:
            data |= {"margin": rational_root(self.margin_squared), "attained": self.attained}
            data |= {"margin_squared": self.margin_squared, "support": self.support}
        return plain(data)


@public
def max_margin(
    positive: PointSetLike,
    negative: PointSetLike | None = None,
    norm: float | str = 2,
    *,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
    **conditions: Unpack[Conditions],
) -> Margin:
    """Find the separating hyperplane that is farthest from the nearest point, exactly.

    Parameters
    ----------
    positive, negative
    norm : {1, 2, "inf", "sum"}
        The norm of that distance. With ``"sum"`` the margin is the least size of w.x + b, which
        needs ``bounds``.
    columns, floats, timeout, progress
    **conditions
        The side conditions of `separate`.

    Returns
    -------
    Margin
        A `Separation` that also has the ``margin``, its square, and the ``support`` vectors. If
        there is no hyperplane, it is false and has a ``witness``.

    Examples
    --------
    >>> best = max_margin([(1, 1)], [(0, 0), (0, 1), (1, 0)])
    >>> best.margin_squared, best.margin, best.support
    (Fraction(1, 8), sqrt(2)/4, Support(positive=(0,), negative=(1, 2)))
    """
    norm = read_norm(norm, get_args(MarginNorm))
    problem = two_classes(positive, negative, columns, floats, conditions)
    if len(problem.blocks) < 2:
        raise InputError("a margin needs both positive and negative points")
    with watch("widening the margin", timeout, progress) as budget:
        found = margin_of(problem, norm, budget)
    refuse_open_ends(positive, problem, found.witness._multipliers if found.witness else ())
    return found


def margin_of(problem: Problem, norm: MarginNorm, budget: Budget) -> Margin:
    best = best_margin(problem, norm, budget)
    if isinstance(best, Decision):
        return Margin(False, None, None, witness_of(problem, best.multipliers), problem, norm)
    square = best.margin if norm == "2" else best.margin**2
    plane, support = (best.unknowns[:-1], best.unknowns[-1]), _support(problem, best)
    return Margin(True, *plane, None, problem, norm, square, support, not best.limit, best)


def best_margin(problem: Problem, norm: MarginNorm, budget: Budget) -> MarginOptimum | Decision:
    """The widest margin, or the witness that the problem has no solution."""
    strict = decide(replace(problem, fires=None), budget)
    if strict.unknowns is not None:
        return _widest(problem, norm, budget)
    touching = strict if problem.fires is None else decide(problem, budget)
    if touching.unknowns is None:
        return touching
    mass = sum(each.weight for each in strict.multipliers)
    multipliers = tuple(each._replace(weight=each.weight / mass) for each in strict.multipliers)
    gap = (Fraction(0),) * len(problem.columns)
    return MarginOptimum(Fraction(0), touching.unknowns, multipliers, gap)


def margin_certificate(problem: Problem, norm: MarginNorm, best: MarginOptimum) -> Json:
    fields: Json = {"norm": norm, "margin": format_number(best.margin)}
    if norm != "sum":
        fields |= {"gap": format_numbers(best.gap), "limit": best.limit}
    return proofs.about(problem, "margin", best.unknowns, best.multipliers, **fields)


def _support(problem: Problem, best: MarginOptimum) -> Support:
    sides = []
    for block, point_set, weights, bias, _ in problem.forms(best.unknowns):
        indices, values, denominator = point_set.lowest(weights)
        rows = problem.groups[block.group].rows[indices[values == values.min()]]
        sides.append((Fraction(int(values.min()), denominator) + bias, tuple(rows.tolist())))
    least = min(value for value, _ in sides)
    return Support(*(rows if value == least else () for value, rows in sides))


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


def _widest(problem: Problem, norm: MarginNorm, budget: Budget) -> MarginOptimum:
    if norm == "sum" and any(None in bound for bound in problem.bounds[:-1] or [(None,)]):
        raise InputError("the margin of the sums needs a lower and an upper bound on every weight")
    found = _ActiveSet(problem, budget).run() if norm == "2" else _polyhedral(problem, norm, budget)
    unknowns = found.unknowns
    if problem.has_scale and unknowns[-1]:
        return found._replace(unknowns=tuple(entry / unknowns[-1] for entry in unknowns[:-1]))
    direction = tuple(map(Fraction, primitive(unknowns[: len(problem.limits)])))
    return found._replace(unknowns=direction, limit=problem.has_scale)


def _polyhedral(problem: Problem, norm: MarginNorm, budget: Budget) -> MarginOptimum:
    """Maximize the level with the weights in the dual norm's unit ball, or within their bounds."""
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
    """

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self.problem, self.budget, self.d = problem, budget, len(problem.columns)
        self.working: list[ConstraintIndex] = []
        self.rows = [cleared([*row, 0]) for row, _ in problem.side_rows]
        """The pool: rows (z, h) in integers, each with the factor that made it so."""
        self.weights: dict[int, Fraction] = {}
        if not is_quick(problem):
            proposed = propose_by_least_squares(problem, budget, euclidean=True)
            self._add(proposed.support)
            first = range(len(problem.side_rows), len(self.rows))
            self.weights = dict.fromkeys([*proposed.side_support, *first], Fraction(0))

    def run(self) -> MarginOptimum:
        stalled, last = 0, None
        while True:
            unknowns, length = self._inner_loop()
            stalled, last = stalled + 1 if length == last else 0, length
            violated = self._violated(unknowns)
            if not violated:
                self._add(self.problem.violated(unknowns, 1, 1))
                violated = self._violated(unknowns)
            if not violated:
                return self._answer(unknowns, length)
            self.budget.report(None, f"{len(self.weights)} support vectors")
            entering = min(violated, key=None if stalled > STALL_LIMIT else violated.__getitem__)
            self.weights[entering] = Fraction(0)

    def _add(self, working: Sequence[ConstraintIndex]) -> None:
        self.working += working
        self.rows += [cleared([*self.problem.row(constraint), 1]) for constraint in working]

    def _violated(self, unknowns: Vector) -> dict[int, int]:
        vector = cleared([*unknowns, -1])[0]
        scores = (
            sum(a * b for a, b in zip(row, vector) if a) // factor for row, factor in self.rows
        )
        return {number: score for number, score in enumerate(scores) if score < 0}

    def _inner_loop(self) -> tuple[Vector, Fraction]:
        """Move to the best multipliers on the active rows, dropping any that reach 0."""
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
        """The best multipliers of any sign on the active rows, and (u, 1) times 1 - m.h."""
        rows, d = [self.rows[number][0] for number in self.weights], self.d
        normals = fmpz_mat(len(rows), d + 1, [e for row in rows for e in (*row[:d], row[-1])])
        others = range(d, self.problem.size)
        gram = (normals * normals.transpose()).tolist()
        system = [[*map(int, products), *row[d:-1]] for products, row in zip(gram, rows)]
        system += [[*(row[j] for row in rows), *[0] * len(others)] for j in others]
        solution = linear.solve(system, [*(row[-1] for row in rows), *[0] * len(others)])
        assert solution is not None, "a convex quadratic that is bounded below has a minimum"
        whole, scale = cleared(solution[: len(rows)])
        sums = (fmpz_mat(1, len(rows), whole) * normals).entries()
        *w, mass = (Fraction(int(total), scale) for total in sums)
        return dict(zip(self.weights, solution)), [*w, *solution[len(rows) :], 1 - mass]

    def _answer(self, unknowns: Vector, length: Fraction) -> MarginOptimum:
        sides = len(self.problem.side_rows)
        support = {n: w * self.rows[n][1] for n, w in self.weights.items() if w and n >= sides}
        mass = sum(support.values())
        weights = {self.working[n - sides]: w / mass for n, w in support.items()}
        # The plane is unique, but its scale is not.
        if self.problem.has_scale and not unknowns[-1]:
            rows = [(-row[-1], dot(row[:-1], unknowns[:-1])) for row, _ in self.problem.side_rows]
            unknowns = (*unknowns[:-1], maximize_rows([1], [*rows, (1, 1)]).value)
        gap = tuple(w / length for w in unknowns[: self.d])
        return MarginOptimum(1 / length, unknowns, farkas_multipliers(self.problem, weights), gap)
