"""The fewest ReLUs in one hidden layer that give a table's values.

Interpolation along a line gives a first network. Walks then refute one count after another from
below, while proposals in floats look for networks with the counts that are still open.
"""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from exactnn.base.budget import Budget, clock
from exactnn.base.errors import InputError, LimitError
from exactnn.exact.linear import dot, independent_rows, primitive, rank, solve
from exactnn.exact.rationals import Vector, largest, narrowed
from exactnn.network.network import Network
from exactnn.synthesis.relu_layer import ReluLayer
from exactnn.synthesis.row_order import walking_order
from exactnn.synthesis.sign_systems import walking_time
from exactnn.tables.table import Table
from exactnn.threshold.synthesis import one_hidden_layer
from exactnn.threshold.units import projected

MAX_RELU_ROWS = 1_024
MAX_RELU_WEIGHTS = 200
"""A count of units is searched only if its network has at most so many weights."""

_RANDOM_DIRECTIONS = 8

Unit = tuple[int, ...]
"""A hidden unit's bias and weights, on the table's inputs scaled to integers."""


class _Fit(NamedTuple):
    """Hidden units that suffice, and a number below which none do."""

    units: list[Unit]
    at_least: int


def fewest_relus(table: Table, skips: bool, budget: Budget) -> tuple[Network, int, int]:
    """A network that has the table's values, its number of hidden units, and a lower bound.

    Several outputs are solved one by one, and then share their units as far as they can.
    """
    if len(table) > MAX_RELU_ROWS:
        raise LimitError(f"{len(table):,} rows are past the limit of {MAX_RELU_ROWS:,} for ReLUs")
    points = np.column_stack([np.ones(len(table), np.int64), table.inputs.integers[0]])
    values, divisor = table.outputs.integers
    rows = [_distinct_rows(table, points, column) for column in range(values.shape[1])]
    outputs = [_Output(points[own], column[own], True) for own, column in zip(rows, values.T)]
    if not (skips or all(output.weights([]) for output in outputs)):
        outputs = [output._replace(skips=False) for output in outputs]
    fits = [
        output.fewest(Budget(budget.remaining / (len(outputs) - done), budget.report))
        for done, output in enumerate(outputs)
    ]
    units = list(dict.fromkeys(unit for fit in fits for unit in fit.units))
    at_least = max(fit.at_least for fit in fits)
    if len(outputs) > 1:
        if table.care.all():  # The outputs lie in the span of the units and of the direct inputs.
            direct = points if outputs[0].skips else points[:, :1]
            at_least = max(at_least, rank(np.hstack([direct, values])) - rank(direct))
        for unit in units[::-1]:
            others = [other for other in units if other != unit]
            if not budget.expired and all(output.weights(others) for output in outputs):
                units = others
    last = [[weight / divisor for weight in output.weights(units) or ()] for output in outputs]
    return _network(table, units, last, skips), len(units), at_least


def _distinct_rows(table: Table, points: np.ndarray, column: int) -> list[int]:
    """The rows on which an output is given, in the order for walks."""
    firsts: dict[tuple[int, ...], int] = {}
    values = table.outputs.values[:, column]
    for row in np.flatnonzero(table.care[:, column]).tolist():
        first = firsts.setdefault(tuple(points[row].tolist()), row)
        if values[first] != values[row]:
            raise InputError(
                f"rows {table.rows[first]} and {table.rows[row]} have the same inputs but "
                "different values, so no network gives both"
            )
    rows = list(firsts.values())
    return [rows[index] for index in walking_order([point[1:] for point in firsts])]


class _Output(NamedTuple):
    """What one output is to be at some distinct points, which begin with a 1. All are integers."""

    points: np.ndarray
    values: np.ndarray
    skips: bool

    def weights(self, units: Sequence[Unit]) -> Vector | None:
        """The output's bias and weights, if these units suffice."""
        features = self.points if self.skips else self.points[:, :1]
        if units:
            features = np.hstack([features, np.maximum(projected(self.points, units), 0)])
        return solve(features, self.values.tolist())

    def fewest(self, budget: Budget) -> _Fit:
        if self.weights([]):
            return _Fit([], 0)
        # From the first point, and on the affine hull, the numbers are fewest and shortest.
        moved = narrowed(self.points.astype(object) - [0, *self.points[0, 1:].tolist()])
        axes = independent_rows(moved.T)
        best, lower = self._interpolation()
        lower = lower if len(axes) == 2 else 1
        layer = cache(lambda size: ReluLayer(moved[:, axes], self.values, size, self.skips))
        most = MAX_RELU_WEIGHTS // len(axes) - 1
        with suppress(LimitError):  # Time is up, or a cell has too many vertices.
            for turn in count():
                if lower > (highest := min(len(best) - 1, most)):
                    break
                budget.report(None, f"between {lower} and {len(best)} hidden units")
                start, ahead = clock.now(), (turn & -turn) // 2  # 0, 1, 0, 2, 0, 1, 0, 4, ...
                found = layer(min(lower + ahead, highest)).propose(budget) if turn else None
                found = found or layer(lower).walk(walking_time(start), budget)
                if found:
                    best = [self._restored(unit, axes) for unit in found]
                else:
                    lower += layer(lower).is_refuted
        return _Fit(best, lower)

    def _restored(self, unit: Vector, axes: list[int]) -> Unit:
        """From the coordinates of the search."""
        given = dict(zip(axes, unit))
        bias, *weights = (given.get(axis, Fraction(0)) for axis in range(self.points.shape[1]))
        return primitive([bias - dot(weights, self.points[0, 1:].tolist()), *weights])

    def _interpolation(self) -> _Fit:
        """The best network that sees the points along one of a few directions.

        The last direction tells all points apart. The bound holds if they lie on a line.
        """
        size, base = self.points.shape[1] - 1, 2 * largest(self.points) + 1
        scatter = np.random.default_rng(0).integers(-99, 100, (_RANDOM_DIRECTIONS, size))
        directions = [[1] * size, [-1] * size, *np.eye(min(size, 8), size, dtype=int).tolist()]
        directions += [*scatter.tolist(), [base**power for power in range(size)]]
        return min(filter(None, map(self._along, directions)), key=lambda fit: len(fit.units))

    def _along(self, direction: list[int]) -> _Fit | None:
        """None if two values fall on one place.

        A unit bends the broken line through the values at two neighbouring places at most, and at
        both in the same sense. Such a pair of bends takes just one unit, so pairing them greedily
        gives the fewest. Without skips, one more unit may be needed for the first slope.
        """
        heights: dict[int, int] = {}
        places = projected(self.points[:, 1:], [direction])[:, 0].tolist()
        for place, value in zip(places, self.values.tolist()):
            if heights.setdefault(place, value) != value:
                return None
        places = sorted(heights)
        slopes = [Fraction(heights[b] - heights[a], b - a) for a, b in pairwise(places)]
        bends = [after - before for before, after in pairwise(slopes)]
        kinks, index = [], 0
        while index < len(bends):
            bend, following = bends[index], sum(bends[index + 1 : index + 2])
            share = following / (bend + following) if bend * following > 0 else 0
            if bend:
                kinks.append(places[index + 1] + share * (places[index + 2] - places[index + 1]))
            index += 2 if share else 1
        first = places[:1] if slopes[0] and not self.skips else []
        return _Fit([primitive([-kink, *direction]) for kink in first + kinks], max(1, len(kinks)))


def _network(table: Table, units: list[Unit], last: list[list[Fraction]], skips: bool) -> Network:
    """The units and the outputs' rows, with the inputs back on their own scale."""
    scale, direct = table.inputs.integers[1], len(last[0]) - len(units)
    hidden = [[*(scale * weight for weight in unit[1:]), unit[0]] for unit in units]
    rows = [[*(scale * weight for weight in row[1:direct]), *row[direct:], row[0]] for row in last]
    return one_hidden_layer(table, hidden, rows, "relu", "linear", skips)
