"""The fewest directions that meet each of many open arcs of the circle, exactly.

A direction is placed by its *turn* in [0, 4): the way along the diamond |x| + |y| = 1 from (1, 0).
Turns are rational, and are ordered as angles are.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby

import numpy as np

from exactnn.exact.intervals import simplest_between

Point = tuple[int, int]


def turn(direction: Point) -> Fraction:
    x, y = direction
    size = abs(x) + abs(y)
    return Fraction(size - x if y >= 0 else 3 * size + x, size)


def order_key(way: Fraction) -> tuple[float, Fraction]:
    """Rounding keeps the order, so the slow exact comparison is needed for ties only."""
    return float(way), way


def _direction(way: Fraction) -> Point:
    top, size = (way % 4).as_integer_ratio()
    x = size - top if top <= 2 * size else top - 3 * size
    y = size - abs(x) if top <= 2 * size else abs(x) - size
    return x // math.gcd(x, y), y // math.gcd(x, y)


def pierce(arcs: Sequence[tuple[Fraction, Fraction]]) -> Iterator[tuple[Point, np.ndarray]]:
    """As few directions as meet all arcs, each with the arcs that it is the first to meet.

    An arc runs counterclockwise between two different turns. Gap g lies between the g-th end and
    the next, and all directions in one gap meet the same arcs.
    """
    keys = [order_key(end) for arc in arcs for end in arc]
    ends: list[Fraction] = []
    ranks = np.empty(len(keys), np.int64)
    for key, places in groupby(sorted(range(len(keys)), key=keys.__getitem__), keys.__getitem__):
        for place in places:
            ranks[place] = len(ends)
        ends.append(key[1])
    (first, stop), size = ranks.reshape(-1, 2).T, len(ends)
    lengths = (stop - first) % size
    waiting = np.arange(len(arcs))
    for gap in _fewest_gaps(first, lengths, size):
        behind = (gap - first[waiting]) % size
        met = behind < lengths[waiting]
        start = gap - int(behind[met].min())
        end = gap + int((lengths[waiting] - behind)[met].min())
        low, high = (ends[rank % size] + 4 * (rank // size) for rank in (start, end))
        yield _direction(simplest_between(low, high)), waiting[met]
        waiting = waiting[~met]


def _fewest_gaps(first: np.ndarray, lengths: np.ndarray, size: int) -> list[int]:
    """Some gap of the shortest arc is used, and from a gap it is best to go as far as one can."""
    last = np.full(4 * size + 1, 4 * size)
    for lap in range(3):
        np.minimum.at(last, first + lap * size, first + lengths - 1 + lap * size)
    farthest = np.minimum.accumulate(last[::-1])[::-1][1:]
    shortest = np.argmin(lengths)
    starts = first[shortest] + np.arange(lengths[shortest])
    walks = [starts]
    while not (closed := farthest[walks[-1]] >= starts + size).any():
        walks.append(farthest[walks[-1]])
    return [int(step[closed.argmax()]) % size for step in walks]
