"""The order in which a walk meets a table's rows.

A unit has few patterns on points that depend on each other, and the values there soon contradict
a wrong one. So lines of three or more points come first. Otherwise the order is lexicographic,
which keeps flats together.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import comb

from exactnn.base.budget import check_time
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Number

_MOST_COORDINATES = 256
"""In a larger table, lines are not sought."""


def walking_order(points: Sequence[Sequence[Number]]) -> list[int]:
    """The numbers of the points.

    >>> walking_order([(0, 0), (1, 3), (2, 2), (3, 1), (5, 0)])
    [1, 2, 3, 0, 4]
    """
    left = sorted(range(len(points)), key=lambda index: tuple(points[index]))
    if sum(map(len, points)) > _MOST_COORDINATES:
        return left
    lines, order = [_lines_through(point, points) for point in points], dict[int, None]()

    def promise(index: int) -> int:
        """Its collinear triples, each times 4 for every point of it that is already placed."""
        counts = ((len(line & order.keys()), len(line - order.keys())) for line in lines[index])
        return sum(16 * comb(met, 2) + 4 * met * rest + comb(rest, 2) for met, rest in counts)

    while left:
        check_time()
        left.remove(best := max(left, key=promise))
        order[best] = None
    return list(order)


def _lines_through(point: Sequence[Number], points: Sequence[Sequence[Number]]) -> list[set[int]]:
    """For each line that has two or more other points, those."""
    lines = defaultdict(set)
    for index, other in enumerate(points):
        low, high = sorted([tuple(point), tuple(other)])
        if low != high:
            lines[primitive([b - a for a, b in zip(low, high)])].add(index)
    return [line for line in lines.values() if len(line) > 1]
