"""The range of a unit's sum over each row of a table, where rows may be boxes with open ends."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactnn.exact.arithmetic import add, product
from exactnn.exact.intervals import Interval
from exactnn.exact.rationals import Rationals, Vector
from exactnn.network.network import Network
from exactnn.tables.table import Table


class Extreme(NamedTuple):
    """For each row, the infimum or supremum of a sum, which a box need not reach."""

    values: Rationals
    left_out: np.ndarray
    """How many of the ends at which it is taken are open."""

    def all_above(self, strictly: bool) -> np.ndarray:
        """For an infimum: whether the sum is above 0, or at least 0, all over the box."""
        values = self.values.values
        return (values > 0) | ((values == 0) & ~((self.left_out == 0) & strictly))


def lowest(table: Table, weights: Vector, bias: Fraction) -> Extreme:
    """The infimum of weights . x + bias on each row."""
    rising = np.array([weight > 0 for weight in weights], dtype=bool)
    falling = np.array([weight < 0 for weight in weights], dtype=bool)
    total, numbers = Rationals.of([[bias]]), Rationals.of(list(weights))
    for ends, used in ((table.low, rising), (table.high, falling)):
        column = numbers[used].reshape(int(used.sum()), 1)
        total = add(total, product(ends[:, used], column))
    misses = table.left_out[0][:, rising].sum(axis=1) + table.left_out[1][:, falling].sum(axis=1)
    return Extreme(total[:, 0], misses)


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
