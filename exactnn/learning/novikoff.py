"""Novikoff's bound on the mistakes of the perceptron rule, from any start and with clipping.

Let v be the weights and the threshold, with the norm |v|^2 = |w|^2/rate + t^2/threshold_rate, and
let u be a unit whose sum is at least 1 on the right side of its threshold on every row. A step has
a squared length of at most R2 = rate*max|x|^2 + threshold_rate. A mistake therefore lowers
|v - a*u|^2 by at least 2a - R2, and clipping cannot raise it while a*u lies in the clip's range.
So there are at most |v0 - a*u|^2 / (2a - R2) mistakes. From zero weights a = R2 is best, and with
equal rates and the shortest u that is the familiar (radius / margin)^2.
"""

import math
from fractions import Fraction

import numpy as np

from exactnn.base.budget import Budget
from exactnn.exact.arithmetic import product
from exactnn.exact.rationals import Rationals, Vector
from exactnn.learning.units import Rates
from exactnn.separation.margin import max_margin


def mistake_bound(
    inputs: Rationals, on: np.ndarray, start: Vector, rates: Rates, budget: Budget
) -> int | None:
    """For one unit. None if the rows are not separable, or the clip is too tight for the rate."""
    if not len(inputs):
        return 0
    if not rates.threshold_rate and start[-1]:
        return None
    goal = _shortest_unit(inputs, on, rates, budget)
    if goal is None:
        return None
    step = rates.rate * largest_square(inputs) + rates.threshold_rate
    size = _size_in_range(goal[:-1], step, rates)
    if size is None or 2 * size <= step:
        return None
    *squares, last = ((now - size * then) ** 2 for now, then in zip(start, goal))
    distance = sum(squares) / rates.rate + (last / rates.threshold_rate if last else 0)
    return math.floor(distance / (2 * size - step))


def largest_square(inputs: Rationals) -> Fraction:
    """The squared length of the longest row."""
    values, scale = inputs.integers
    return Fraction(int((values.astype(object) ** 2).sum(axis=1).max()), scale**2)


def _shortest_unit(
    inputs: Rationals, on: np.ndarray, rates: Rates, budget: Budget
) -> Vector | None:
    """Any unit with a margin of 1 gives a true bound, so the ratio's root may be rounded."""
    ratio = rates.threshold_rate / rates.rate
    root = Fraction(
        math.isqrt(ratio.numerator * ratio.denominator * 100**2), ratio.denominator * 100
    )
    column = Rationals.of([[-root]])[np.zeros(len(inputs), np.int64)]
    values, scale = Rationals.concatenate([inputs, column], 1).integers
    points = Rationals(values * np.where(on, 1, -1)[:, None], scale)
    budget.check()
    # Against their mirror images, the best hyperplane passes through the origin.
    weights = max_margin(points, -points, timeout=budget.remaining).weights
    if weights is None:
        return None
    sums, bottom = product(points, Rationals.of(weights).reshape(-1, 1)).integers
    least = Fraction(int(sums.min()), bottom)
    return (*(weight / least for weight in weights[:-1]), weights[-1] * root / least)


def _size_in_range(weights: Vector, best: Fraction, rates: Rates) -> Fraction | None:
    """The factor nearest to ``best`` that puts the weights in the clip's range."""
    if rates.clip is None:
        return best
    low, high = rates.clip
    ranges = [sorted((low / weight, high / weight)) for weight in weights if weight]
    size = max([min([best, *(top for _, top in ranges)]), *(bottom for bottom, _ in ranges)])
    return size if all(low <= size * weight <= high for weight in weights) else None
