"""The values of one unknown that meet a table, as intervals."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction

import numpy as np

from exactnn.base.budget import Budget
from exactnn.exact.intervals import Interval
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Rationals
from exactnn.geometry.homogeneous import Row
from exactnn.geometry.sets import Polyhedron
from exactnn.network.network import Network
from exactnn.network.weight import Weight
from exactnn.synthesis.demands import Demand
from exactnn.synthesis.ranges import sides_of
from exactnn.synthesis.univariate import End, merged, summed
from exactnn.synthesis.weight_line import LineCells, Lines, outputs_along


def values_meeting(
    network: Network, weight: Weight, demand: Demand, budget: Budget
) -> tuple[Interval, ...]:
    """For one weight of a network. All rows are swept together, so the network may be large."""
    level = Rationals.of([demand.level])
    batches = outputs_along(network, weight, demand.points, budget)
    misses = (
        one for cells, lines in batches for one in _misses(cells, lines.lowered(level), demand)
    )
    return _union(misses, is_inverted=True)


def _misses(cells: LineCells, outputs: Lines, demand: Demand) -> Iterator[tuple[End, End]]:
    """The cells, cut further where need be, on which their own row of the table is not met."""
    asked = demand.wanted.values[cells.owners].T
    if demand.wanted.rule == "equal":
        outputs = outputs.lowered(asked)
    elif demand.wanted.rule == "largest":
        outputs = outputs.minus(outputs.take((asked.values.argmax(0), np.arange(asked.shape[1]))))
    finer, parents = cells.cut(outputs)
    heights = finer.heights(outputs.take(np.s_[:, parents]))
    for index in np.flatnonzero(demand.failures(heights.T, finer.owners)):
        yield finer.lows[index], finer.highs[index]


def _union(cells: Iterable[tuple[End, End]], is_inverted: bool = False) -> tuple[Interval, ...]:
    """Of single numbers and open intervals; or else the rest of the line."""
    counts = summed(((low, high, (1,)) for low, high in cells), 1)
    marks = [piece._replace(coefficients=(Fraction(any(piece.coefficients)),)) for piece in counts]
    return tuple(where for where, (is_held,) in merged(marks) if bool(is_held) != is_inverted)


def as_piece(interval: Interval) -> Polyhedron:
    rows, strict = list[Row](), 0
    for end, sign, is_open in sides_of(interval):
        strict |= is_open << len(rows)
        rows.append(primitive([-sign * end, sign]))
    return Polyhedron.of_rows(rows, 1, strict)


def intervals_of(pieces: Iterable[Polyhedron]) -> tuple[Interval, ...]:
    """The union of polyhedra of the line that are not empty."""
    cells: list[tuple[End, End]] = []
    for piece in pieces:
        low, high = piece.extent((0, 1))
        cells += [(end, end) for end in (low, high) if end is not None and (end,) in piece]
        cells.append((-math.inf if low is None else low, math.inf if high is None else high))
    return _union(cells)
