"""One threshold unit: finding it for labelled points, and its range on rows that are boxes."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget
from exactnn.exact.arithmetic import add, product
from exactnn.exact.intervals import Interval
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Number, Rationals, Vector, narrowed
from exactnn.lp.rows import maximize_by_row_generation
from exactnn.network.network import Network
from exactnn.tables.table import Table

_FEW_ROWS = 40
_MANY_INPUTS = 12
"""From here each LP calls linprog, so it pays to start with more rows and take fewer rounds."""


class ThresholdUnit(NamedTuple):
    """Fires where ``weights . x + bias > 0``."""

    weights: tuple[int, ...]
    bias: int

    def fires(self, points: np.ndarray) -> np.ndarray:
        return projected(points, [self.weights])[:, 0] > -self.bias


class RowTrade(NamedTuple):
    """Rows that are to fire and rows that are not, with counts under which their sums are equal."""

    on: dict[int, int]
    off: dict[int, int]


def projected(points: np.ndarray, directions: Sequence[Sequence[int]]) -> np.ndarray:
    """Points by directions, exactly."""
    columns = narrowed(np.array(directions, dtype=object)).T
    return product(Rationals(points), Rationals(columns)).values


def find_unit(
    points: np.ndarray, on: np.ndarray, off: np.ndarray, budget: Budget
) -> ThresholdUnit | RowTrade:
    """A unit that fires on the rows ``on`` and not on ``off``, or a trade among those."""
    if not len(on) or not len(off):
        return ThresholdUnit((0,) * points.shape[1], 1 if len(on) else -1)
    rows = np.concatenate([on, off])
    signs = np.repeat([1, -1], [len(on), len(off)])
    signed = np.column_stack([points[rows], np.ones(len(rows), np.int64)]) * signs[:, None]
    few = _FEW_ROWS if signed.shape[1] < _MANY_INPUTS else 12 * signed.shape[1]
    chosen = sorted({*range(0, len(rows), -(-len(rows) // few)), len(rows) - 1})

    def violated_rows(point: Vector) -> list[list[Number]]:
        slack = projected(signed, [primitive(point)])[:, 0]
        wrong = np.flatnonzero(slack <= 0)
        worst = wrong[np.argsort(slack[wrong], kind="stable")[: len(point)]].tolist()
        chosen.extend(worst)
        return [[*row, -1] for row in (-signed[worst]).tolist()]

    system = [[*row, -1] for row in (-signed[chosen]).tolist()]
    found = maximize_by_row_generation([0] * signed.shape[1], system, violated_rows, budget)
    if found.status == "optimal":
        *weights, bias = primitive(found.point)
        return ThresholdUnit(tuple(weights), bias)
    used = [chosen[row] for row in found.multipliers]
    counts = list(zip(used, primitive(list(found.multipliers.values()))))
    return RowTrade(*({int(rows[i]): n for i, n in counts if signs[i] == s} for s in (1, -1)))


class Infimum(NamedTuple):
    """For each row, the infimum of an affine form, which a box need not attain."""

    values: Rationals
    left_out: np.ndarray
    """How many of the ends at which it is taken are open."""

    def all_above(self, strictly: bool) -> np.ndarray:
        """Whether the form is above 0, or at least 0, all over the box."""
        values = self.values.values
        return (values > 0) | ((values == 0) & ~((self.left_out == 0) & strictly))


def infimum(table: Table, weights: Vector, bias: Fraction) -> Infimum:
    """The infimum of weights . x + bias on each row."""
    rising = np.array([weight > 0 for weight in weights], dtype=bool)
    falling = np.array([weight < 0 for weight in weights], dtype=bool)
    total, numbers = Rationals.of([[bias]]), Rationals.of(list(weights))
    for ends, used in ((table.low, rising), (table.high, falling)):
        column = numbers[used].reshape(int(used.sum()), 1)
        total = add(total, product(ends[:, used], column))
    misses = table.left_out[0][:, rising].sum(axis=1) + table.left_out[1][:, falling].sum(axis=1)
    return Infimum(total[:, 0], misses)


def opposite(weights: Vector, bias: Fraction) -> tuple[Vector, Fraction]:
    return tuple(-weight for weight in weights), -bias


def sum_range(box: tuple[Interval, ...], weights: Vector, bias: Fraction) -> Interval:
    """All the values of weights . x + bias on one box."""
    low = high = bias
    low_open = high_open = False
    for (first, last, first_open, last_open), weight in zip(box, weights):
        if weight and first is not None and last is not None:
            if weight < 0:
                first, last, first_open, last_open = last, first, last_open, first_open
            low, high = low + weight * first, high + weight * last
            low_open, high_open = low_open or first_open, high_open or last_open
    return Interval(low, high, low_open, high_open)


def low_point(box: tuple[Interval, ...], weights: Vector, bias: Fraction) -> Vector:
    """A point of the box where the sum is least, or, if none is, where it is below 0.

    The infimum must be reached or negative.
    """
    ends: list[tuple[Fraction, Fraction, bool]] = []
    for (first, last, first_open, last_open), weight in zip(box, weights):
        assert first is not None and last is not None
        middle = (first + last) / 2
        end, is_open = (first, first_open) if weight >= 0 else (last, last_open)
        ends.append((end, middle - end, is_open))
    least = bias + sum(weight * end for weight, (end, _, _) in zip(weights, ends))
    rise = sum(weight * way for weight, (_, way, is_open) in zip(weights, ends) if is_open)
    step = Fraction(1, 1 + max(0, rise // -least)) if rise else Fraction(1)
    return tuple(end + step * way if is_open else end for end, way, is_open in ends)


def direct_form(net: Network, layer: int, unit: int) -> tuple[Vector, Fraction] | None:
    """A unit's weights on all the inputs, and its bias. None if it reads other units."""
    found = net.layers[layer]
    row = int(found.row_starts[unit])
    terms = found.rows()[row]
    if any(source >= net.input_count for source in terms):
        return None
    weights = tuple(terms.get(source, Fraction(0)) for source in range(net.input_count))
    return weights, found.bias.fractions()[row]
