"""Exact LP on rows of exact numbers, all at once or by row generation: the inner entry points."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from exactnn.base.budget import Budget, enforced_budget
from exactnn.exact.linear import cleared, dot, primitive
from exactnn.exact.rationals import Number, Vector
from exactnn.lp.basis import spanning_rows
from exactnn.lp.proposal import propose, propose_sparse
from exactnn.lp.simplex import Outcome, Simplex
from exactnn.lp.sparse import SparseBasis, SparseRow

PIVOTING_WORK = 200_000
"""Up to this estimate of its work, exact pivoting from scratch beats asking linprog."""


def maximize_rows(
    objective: Sequence[Number],
    rows: Sequence[Sequence[Number]],
    equations: int = 0,
    budget: Budget | None = None,
    start: Sequence[int] | None = None,
    is_inner: bool = True,
) -> Outcome:
    """Maximize objective.x over free x, subject to a.x <= b for each row (*a, b).

    The last ``equations`` rows hold with equality. Entries are Python ints or Fractions, and are
    not validated. ``start`` names rows that are thought to be tight, in place of linprog's
    proposal. If ``is_inner``, a small program needs neither, and is pivoted from scratch.

    >>> found = maximize_rows([1, 1], [(2, 0, 1), (0, 1, 3)])
    >>> found.status, found.value, found.multipliers
    ('optimal', Fraction(7, 2), {0: Fraction(1, 2), 1: Fraction(1, 1)})
    """
    budget = budget or enforced_budget()
    cost, cost_scale = cleared(objective)
    scaled = [cleared(row) for row in rows]
    whole = [row for row, _ in scaled]
    simplex = Simplex(cost, whole, equations)
    if start is not None and cost:
        simplex.start_from(start, range(len(cost)))
    elif whole and cost and not (is_inner and is_small(len(whole), len(cost), simplex.bits)):
        simplex.start_from(*propose(cost, whole, equations, budget))
    return _unscaled(simplex.run(budget), cost_scale, [scale for _, scale in scaled])


def maximize_sparse_rows(
    objective: Sequence[Number], rows: Sequence[SparseRow], equations: int, budget: Budget
) -> Outcome:
    """``maximize_rows`` with no dense matrix. linprog is always asked."""
    cost, cost_scale = cleared(objective)
    whole, scales = [], []
    for terms, right in rows:
        (*entries, end), scale = cleared([*terms.values(), right])
        whole.append(SparseRow(dict(zip(terms, entries)), end))
        scales.append(scale)
    simplex, has_optimum = _started(cost, whole, equations, budget)
    outcome = None if has_optimum else _without_optimum(simplex, whole, equations, budget)
    return _unscaled(outcome or simplex.run(budget), cost_scale, scales)


def _started(
    cost: Sequence[int], rows: Sequence[SparseRow], equations: int, budget: Budget
) -> tuple[Simplex, bool]:
    """The simplex method at linprog's proposal, and whether that is of an optimum."""
    simplex = Simplex(cost, rows, equations, basis=SparseBasis(rows, len(cost), budget))
    *start, has_optimum = propose_sparse(cost, rows, equations, budget)
    simplex.start_from(*start)
    return simplex, has_optimum


def _without_optimum(
    simplex: Simplex, rows: Sequence[SparseRow], equations: int, budget: Budget
) -> Outcome | None:
    """The proof that a program is infeasible or unbounded, or None if it is neither.

    A ray is an optimum of the program with right sides 0 and c.x <= 1. Pivoting along edges until
    one has no end would take a factorization for each.
    """
    cost, simplex.objective = simplex.objective, [0] * len(simplex.objective)
    feasible, simplex.objective = simplex.run(budget), cost
    if feasible.status == "infeasible":
        return feasible
    cap = SparseRow({column: entry for column, entry in enumerate(cost) if entry}, 1)
    cone = [cap, *(SparseRow(terms, 0) for terms, _ in rows)]
    steepest = _started(cost, cone, equations, budget)[0].run(budget)
    if not steepest.value:
        return None
    ray = tuple(map(Fraction, primitive(steepest.point)))
    return Outcome("unbounded", Fraction(dot(cost, feasible.point)), feasible.point, {}, ray)


def _unscaled(outcome: Outcome, cost_scale: int, scales: Sequence[int]) -> Outcome:
    """From the program in integers to the one that it is a multiple of."""
    status, value, point, multipliers, ray = outcome
    for row, weight in multipliers.items():
        if scales[row] != cost_scale:
            multipliers[row] = weight * Fraction(scales[row], cost_scale)
    return Outcome(status, value / cost_scale, point, dict(sorted(multipliers.items())), ray)


def maximize_by_row_generation(
    objective: Sequence[Number],
    rows: list[list[Number]],
    violated_rows: Callable[[Vector], list[list[Number]]],
    budget: Budget,
    start: Sequence[int] | None = None,
    is_inner: bool = True,
) -> Outcome:
    """``maximize_rows`` for a program with too many rows to list, of which few matter.

    It solves the working set ``rows``, appends the ``violated_rows`` of the optimum to that list,
    and repeats until there are none. The first rows must bound the objective, or the outcome is
    "unbounded". With a ``start``, each later round starts from the basis of the round before.

    >>> cuts = [[1, 9], [1, 5], [1, 7]]
    >>> violated = lambda point: [row for row in cuts if point[0] > row[1]][:1]
    >>> maximize_by_row_generation([1], cuts[:1], violated, Budget()).multipliers
    {1: Fraction(1, 1)}
    """
    while True:
        solve = _maximize_wide if 2 * len(rows) < len(objective) else maximize_rows
        outcome = solve(objective, rows, budget=budget, start=start, is_inner=is_inner)
        if outcome.status != "optimal" or not (more := violated_rows(outcome.point)):
            return outcome
        rows += more
        start = None if start is None else list(outcome.multipliers)


def _maximize_wide(
    objective: Sequence[Number], rows: Sequence[Sequence[Number]], **options: Any
) -> Outcome:
    """A variable whose column is a combination of others can be 0, which keeps the basis small."""
    used = spanning_rows([cleared(column)[0] for column in zip(objective, *rows)])
    narrow = [[*(row[j] for j in used), row[-1]] for row in rows]
    outcome = maximize_rows([objective[j] for j in used], narrow, **options)

    def widened(vector: Vector) -> Vector:
        entries, zero = dict(zip(used, vector)), Fraction(0)
        return tuple(entries.get(j, zero) for j in range(len(objective)))

    return outcome._replace(point=widened(outcome.point), ray=widened(outcome.ray))


def is_small(rows: int, variables: int, bits: int) -> bool:
    """Whether an LP with entries of this many bits is best solved without a proposal."""
    return variables**2 * (rows + variables * bits) <= PIVOTING_WORK
