"""Trying the points of a finite domain one by one. Floats under a proven bound rule points out."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from exactnn.base.budget import Budget
from exactnn.base.errors import OutOfTime
from exactnn.circuit.floats import output_bounds
from exactnn.exact.arithmetic import product
from exactnn.exact.rationals import Rationals, Vector, float_below
from exactnn.geometry.finite import FiniteSet
from exactnn.search.goal import Goal, Incumbent
from exactnn.search.walking import objective_circuit


def best_point(goal: Goal, domain: FiniteSet, budget: Budget) -> tuple[Incumbent | None, bool]:
    """The first of the best points, and whether all were tried."""
    best = None
    for batch in domain.batches(budget):
        try:
            budget.check()
            values, points = _good_points(goal, batch, best and best.value, budget)
        except OutOfTime:
            return best, False
        if len(points):
            whole, scale = values.integers
            place = 0 if goal.is_satisfied_at_zero else int(whole.argmax())
            if best is None or best.is_beaten_by(Fraction(int(whole[place]), scale)):
                best = Incumbent(
                    Fraction(int(whole[place]), scale), tuple(points[place].fractions())
                )
            if goal.is_satisfied_at_zero:
                break
    return best, True


def points_of_interest(
    goal: Goal, domain: FiniteSet, maximum: Fraction | None, budget: Budget
) -> Iterator[Vector]:
    """Those that satisfy a goal, or at which it has its maximum."""
    for batch in domain.batches(budget):
        budget.check()
        values, points = _good_points(goal, batch, maximum, budget)
        if maximum is not None:
            points = points[values.fractions() == maximum]
        yield from map(tuple, points.fractions())


def _good_points(
    goal: Goal, points: Rationals, cutoff: Fraction | None, budget: Budget
) -> tuple[Rationals, Rationals]:
    """The values and the points that satisfy a goal. For an optimum, lower ones may be left out."""
    assert not any(clause.conditions for clause in goal.clauses)

    def value(forms: np.ndarray) -> np.ndarray:
        return np.max([forms[list(c.margins)].min(axis=0) for c in goal.clauses], axis=0)

    low, high = output_bounds(objective_circuit(goal), points.floats())
    least = 0 if goal.is_satisfied_at_zero else value(low).max(initial=-np.inf)
    points = points[value(high) >= (least if cutoff is None else max(least, float_below(cutoff)))]
    if not len(points):
        return Rationals(np.zeros(0, np.int64)), points
    outputs = goal.network.outputs_at(points, Budget(budget.remaining))
    ones = Rationals(np.ones((len(points), 1), np.int64))
    forms, scale = product(
        goal.forms, Rationals.concatenate([ones, points, outputs], axis=1).T
    ).integers
    is_met = np.ones(len(points), bool)
    if goal.is_satisfied_at_zero:
        is_met = np.any([clause.is_met(forms, goal.strict) for clause in goal.clauses], axis=0)
    return Rationals(value(forms)[is_met], scale), points[is_met]
