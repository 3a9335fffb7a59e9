"""Farkas multipliers over the few short rows of a cell, for many forms in turn."""

from collections.abc import Sequence
from math import gcd, lcm
from operator import mul

from exactnn.geometry.homogeneous import Row, negated, unit

Combination = tuple[int, dict[int, int]]
"""A positive factor on a form, and the positive weights of the rows that add up to that."""


class Cone:
    """The nonnegative combinations of some rows.

    It keeps a basis, and for each member an edge: a vector on which that member is positive and the
    others are zero. Most forms need no pivot from the basis of the last one. Pivots follow Bland's
    rule, so they end, and they prefer early rows.
    """

    def __init__(self, rows: Sequence[Row], start: "Cone | None" = None) -> None:
        """The rows must begin with those of ``start``, whose basis is taken over."""
        size = len(rows[0])
        self._rows = rows
        self._members: list[int] = list(start._members) if start else [-1] * size
        """-1 holds a place that no row has taken yet, whose weight must be 0."""
        self._edges: list[Row] = (
            list(start._edges) if start else [unit(k, size) for k in range(size)]
        )

    def express(self, form: Row) -> Combination | None:
        """None if the form is negative at some point at which no row is."""
        members, edges, rows = self._members, self._edges, self._rows
        while True:
            values = [sum(map(mul, edge, form)) for edge in edges]
            used = [(members[place], place) for place, value in enumerate(values) if value]
            wrong = [pair for pair in used if pair[0] < 0 or values[pair[1]] < 0]
            if not wrong:
                sizes = [sum(map(mul, edges[place], rows[row])) for row, place in used]
                factor = lcm(*sizes)
                return factor, {
                    row: values[place] * (factor // size) for (row, place), size in zip(used, sizes)
                }
            place = min(wrong)[1]
            if not self._pivot(place, edges[place] if values[place] > 0 else negated(edges[place])):
                return None

    def _pivot(self, place: int, edge: Row) -> bool:
        """Give a place to the first row that is positive on an edge, if there is one."""
        edges = self._edges
        for number, row in enumerate(self._rows):
            if (height := sum(map(mul, edge, row))) > 0:
                for other, old in enumerate(edges):
                    if other != place and (value := sum(map(mul, old, row))):
                        new = [height * a - value * b for a, b in zip(old, edge)]
                        common = gcd(*new)
                        edges[other] = tuple([x // common for x in new] if common > 1 else new)
                self._members[place], edges[place] = number, edge
                return True
        return False


def contradiction(rows: Sequence[Row], strict: Sequence[bool]) -> dict[int, int] | None:
    """Positive weights, one of them on a strict row, under which rows add up to 0.

    By Motzkin's theorem they exist unless some point meets all the rows.
    """
    size = len(rows[0])
    lifted = [(*row, int(is_strict)) for row, is_strict in zip(rows, strict)]
    found = Cone(lifted).express(unit(size, size + 1))
    return None if found is None else found[1]
