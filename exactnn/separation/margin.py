"""The hyperplane with the largest margin."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Literal, NamedTuple, Unpack, get_args

from flint import fmpz_mat

from exactnn.base.arguments import read_norm
from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, require
from exactnn.base.numerals import format_number, format_numbers, format_readable, long_repr
from exactnn.base.result import Json
from exactnn.exact import linear
from exactnn.exact.linear import Number, cleared, dot, primitive
from exactnn.exact.rationals import Vector, rational_root
from exactnn.exact.reading import Floats
from exactnn.lp.rows import maximize_rows
from exactnn.lp.simplex import STALL_LIMIT, Outcome
from exactnn.runtime.progress import Progress, watch
from exactnn.separation import proofs
from exactnn.separation.hyperplane import Separation, Witness, refuse_open_ends
from exactnn.separation.inputs import Conditions, two_classes
from exactnn.separation.problem import Pick, Task
from exactnn.separation.proofs import Support
from exactnn.separation.proposal import by_least_squares
from exactnn.separation.solver import Answer, Share, check_size, decide, is_quick, shares_of

Norm = Literal["1", "2", "inf", "sum"]


@dataclass(frozen=True, repr=False)
class Margin(Separation):
    """A Separation whose hyperplane is as far as can be from the nearest point."""

    norm: Norm = "2"
    margin_squared: Fraction | None = None
    """The square of the margin, which is rational in every norm. None if not separable."""
    support: Support | None = None
    """All points at exactly the margin."""
    attained: bool = True
    """False if the bounds let the weights only approach this plane, by growing without end."""
    best: Widest | None = field(default=None, compare=False)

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
        if self.best is None:
            return super()._certificate()
        return margin_certificate(self.task, self.norm, self.best)

    def __str__(self) -> str:
        if self.best is None or self.support is None:
            return super().__str__()
        size = format_readable(self.best.margin)
        if self.norm == "2":
            root = rational_root(self.best.margin)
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
        data = super().to_json() | {"norm": self.norm}
        if self.margin_squared is not None and self.support is not None:
            root = rational_root(self.margin_squared)
            data["margin"] = None if root is None else format_number(root)
            data["margin_squared"] = format_number(self.margin_squared)
            data["attained"] = self.attained
            data["support"] = self.support.to_json()
        return data


def max_margin(
    positive: Any,
    negative: Any = None,
    norm: Any = 2,
    *,
    columns: Sequence[str] | None = None,
    floats: Floats = "auto",
    timeout: float | None = None,
    progress: Progress = False,
    **conditions: Unpack[Conditions],
) -> Margin:
    """Find the separating hyperplane that is farthest from the nearest point, exactly.

    ``norm`` measures that distance: 1, 2 or ``"inf"``. With ``"sum"`` the margin is the least
    distance of the unit's sum from its threshold, which needs ``bounds``. Points and side
    conditions are those of ``separate``, and so is the answer if there is no hyperplane.

    >>> best = max_margin([(1, 1)], [(0, 0), (0, 1), (1, 0)])
    >>> best.margin_squared, best.margin, best.support
    (Fraction(1, 8), sqrt(2)/4, Support(positive=(0,), negative=(1, 2)))
    """
    norm = read_norm(norm, get_args(Norm))
    task = two_classes(positive, negative, columns, floats, conditions)
    if len(task.blocks) < 2:
        raise InputError("a margin needs both positive and negative points")
    with watch("widening the margin", timeout, progress) as budget:
        best = best_margin(task, norm, budget)
    if isinstance(best, Answer):
        refuse_open_ends(positive, task, best.shares)
        return Margin(False, None, None, Witness.of(task, best.shares), task, norm)
    square = best.margin if norm == "2" else best.margin**2
    plane, support = (best.unknowns[:-1], best.unknowns[-1]), _support(task, best)
    return Margin(True, *plane, None, task, norm, square, support, not best.limit, best)


def best_margin(task: Task, norm: Norm, budget: Budget) -> Widest | Answer:
    """The widest margin, or the witness that the task has no solution."""
    strict = decide(replace(task, fires=None), budget)
    if strict.unknowns is not None:
        return widest(task, norm, budget)
    touching = strict if task.fires is None else decide(task, budget)
    if touching.unknowns is None:
        return touching
    mass = sum(share.weight for share in strict.shares)
    shares = tuple(share._replace(weight=share.weight / mass) for share in strict.shares)
    return Widest(Fraction(0), touching.unknowns, shares, (Fraction(0),) * len(task.columns))


def margin_certificate(task: Task, norm: Norm, best: Widest) -> Json:
    fields: Json = {"norm": norm, "margin": format_number(best.margin)}
    if norm != "sum":
        fields |= {"gap": format_numbers(best.gap), "limit": best.limit}
    units, shares = proofs.units(task, best.unknowns), proofs.multipliers(task, best.shares)
    return proofs.about(task, "margin", units=units, multipliers=shares, **fields)


def _support(task: Task, best: Widest) -> Support:
    sides = []
    for block, cloud, weights, bias, _ in task.forms(best.unknowns):
        indices, values, denominator = cloud.lowest(weights)
        rows = task.groups[block.group].rows[indices[values == values.min()]]
        sides.append((Fraction(int(values.min()), denominator) + bias, tuple(rows.tolist())))
    least = min(value for value, _ in sides)
    return Support(*(rows if value == least else () for value, rows in sides))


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
