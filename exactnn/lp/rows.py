"""Exact LP on rows of exact numbers: the entry point for the rest of the package."""

from collections.abc import Sequence
from fractions import Fraction

from exactnn.base.budget import Budget, enforced_budget
from exactnn.exact.linear import Number, cleared
from exactnn.lp.proposal import propose
from exactnn.lp.simplex import Outcome, Simplex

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
    proposal. A small program of an inner loop needs neither, and is pivoted from scratch.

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
    status, value, point, multipliers, ray = simplex.run(budget)
    for row, weight in multipliers.items():
        if scaled[row][1] != cost_scale:
            multipliers[row] = weight * Fraction(scaled[row][1], cost_scale)
    return Outcome(status, value / cost_scale, point, dict(sorted(multipliers.items())), ray)


def is_small(rows: int, variables: int, bits: int) -> bool:
    """Whether an LP with entries of this many bits is best solved without a proposal."""
    return variables**2 * (rows + variables * bits) <= PIVOTING_WORK
