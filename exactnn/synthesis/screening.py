"""Interval bounds on one row of a table, for many partial choices of the unknowns at once.

Every value is kept as an integer times a fixed scale, so the bounds are exact, and a row whose
unknowns are all chosen is decided.
"""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from exactnn.network.activation import Activation
from exactnn.network.builder import Form
from exactnn.synthesis.conditions import Row

Bounds = tuple[np.ndarray, np.ndarray]
"""Lower and upper bounds. Where they are known to be equal, they are one array."""


class Size(NamedTuple):
    """A value times ``scale`` is an integer of at most the size ``largest``, which is positive."""

    scale: int
    largest: int


class _Sum(NamedTuple):
    terms: list[tuple[int, int]]
    constant: int

    def bounds(self, values: Mapping[int, Bounds], zero: np.ndarray) -> Bounds:
        known, spans = zero + self.constant if self.constant or not self.terms else None, []
        for node, weight in self.terms:
            low, high = values[node]
            if low is high:
                known = _added(known, low, weight)
            else:
                spans.append((low, high, weight) if weight > 0 else (high, low, weight))
        least = most = known
        for low, high, weight in spans:
            least, most = _added(least, low, weight), _added(most, high, weight)
        assert least is not None and most is not None
        return least, most


def _added(total: np.ndarray | None, value: np.ndarray, weight: int) -> np.ndarray:
    term = value if weight == 1 else value * weight
    return term if total is None else total + term


class Screen:
    """A row in integers. ``largest`` bounds every number that it computes."""

    def __init__(self, row: Row, unknowns: Mapping[int, Size]) -> None:
        self.unknowns, self.largest = row.unknowns, 1
        self._sizes = {k: unknowns[k] for k in row.unknowns}
        self._steps = []
        for node, (activation, forms) in row.steps.items():
            if activation is None:
                (left, first), (right, second) = (self._scaled([form]) for form in forms)
                sums, size = left + right, Size(first[0] * second[0], first[1] * second[1])
            else:
                sums, size = self._scaled(forms)
                size = Size(1, 1) if activation.kind == "step" else size
            self._steps.append((node, activation, sums))
            self._sizes[node], self.largest = size, max(self.largest, size.largest)
        self._checks = [self._scaled([check.form])[0][0] for check in row.checks]
        self.relations = [check.relation for check in row.checks]

    def _scaled(self, forms: Sequence[Form]) -> tuple[list[_Sum], Size]:
        """The forms on one scale."""
        rows = [[(n, w / self._sizes[n].scale) for n, w in form.terms.items()] for form in forms]
        numbers = [w for row in rows for _, w in row] + [form.constant for form in forms]
        scale = math.lcm(*(number.denominator for number in numbers))
        sums = [
            _Sum([(node, int(weight * scale)) for node, weight in row], int(form.constant * scale))
            for row, form in zip(rows, forms)
        ]
        sizes = (abs(c) + sum(abs(w) * self._sizes[n].largest for n, w in t) for t, c in sums)
        largest = max(1, *sizes)
        self.largest = max(self.largest, largest)
        return sums, Size(scale, largest)

    def bounds(self, unknowns: Mapping[int, Bounds], zero: np.ndarray) -> list[Bounds]:
        """On a positive multiple of each check's form. ``zero`` is one 0 of the arrays' type."""
        values = {k: unknowns[k] for k in self.unknowns}
        for node, activation, sums in self._steps:
            operands = [each.bounds(values, zero) for each in sums]
            values[node] = _unit(activation, operands, zero) if activation else _product(*operands)
        return [form.bounds(values, zero) for form in self._checks]

    def may_hold(self, unknowns: Mapping[int, Bounds], zero: np.ndarray) -> np.ndarray:
        """False where the row fails for sure."""
        verdicts = []
        for (low, high), relation in zip(self.bounds(unknowns, zero), self.relations):
            verdict = high > 0 if relation == ">" else high >= 0
            verdicts.append(verdict & (low <= 0) if relation == "==" else verdict)
        return reduce(np.logical_and, verdicts)


def largest_of(screens: Sequence[Screen], unknowns: Mapping[int, Size]) -> int:
    return max([screen.largest for screen in screens] + [size for _, size in unknowns.values()])


def zero_for(largest: int) -> np.ndarray:
    """One 0 of the narrowest type that holds every integer of this size."""
    kinds = (kind for kind in (np.int16, np.int32, np.int64) if largest <= np.iinfo(kind).max)
    return np.zeros(1, next(kinds, object))


def _unit(activation: Activation, operands: list[Bounds], zero: np.ndarray) -> Bounds:
    """Each of these activations rises with all its operands."""

    def value(sums: list[np.ndarray]) -> np.ndarray:
        if activation.kind == "step":
            return (sums[0] > 0 if activation.strict else sums[0] >= 0).view(np.int8) + zero
        if activation.kind == "relu":
            return sums[0] * (sums[0] > 0)
        return reduce(np.maximum if activation.kind == "max" else np.minimum, sums)

    least = value([low for low, _ in operands])
    is_known = all(low is high for low, high in operands)
    return least, least if is_known else value([high for _, high in operands])


def _product(left: Bounds, right: Bounds) -> Bounds:
    firsts, seconds = (ends[: 1 + (ends[0] is not ends[1])] for ends in (left, right))
    corners = [first * second for first in firsts for second in seconds]
    return reduce(np.minimum, corners), reduce(np.maximum, corners)
