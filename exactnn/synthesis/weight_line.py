"""A network at some points, as one of its weights runs along the line.

The line is cut, for each point, into cells on which no unit changes its linear piece: single
numbers and the open intervals between them. On a cell every value is ``intercept + slope * w``.
All cells of all points go through each layer together, as the columns of exact arrays.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np

from exactnn.base.budget import Budget, check_time
from exactnn.base.errors import LimitError
from exactnn.exact.arithmetic import add, product, reduced
from exactnn.exact.rationals import Rationals, largest, narrowed
from exactnn.network.activation import Activation, is_extreme, pieces_of, winners
from exactnn.network.evaluation import gather
from exactnn.network.graph import with_values
from exactnn.network.layer import Layer, rows_of
from exactnn.network.network import Network
from exactnn.network.weight import Weight, with_weight_as_input
from exactnn.synthesis.univariate import End

MAX_CELLS = 500_000
"""The most cells that the line is cut into for one batch of points."""
MAX_CELL_VALUES = 50_000_000
"""The most cells of a batch times values of the network."""

_VALUES_AT_ONCE = 2**11


class Lines(NamedTuple):
    """Affine functions of the weight, with the cells along the last axis."""

    intercepts: Rationals
    slopes: Rationals

    def take(self, index: Any) -> "Lines":
        return Lines(self.intercepts[index], self.slopes[index])

    def minus(self, other: "Lines") -> "Lines":
        return Lines(add(self.intercepts, -other.intercepts), add(self.slopes, -other.slopes))

    def lowered(self, amounts: Rationals) -> "Lines":
        return Lines(add(self.intercepts, -amounts), self.slopes)

    def integers(self) -> np.ndarray:
        """Intercepts and slopes times one positive number, stacked."""
        return Rationals.concatenate([part[None] for part in self]).integers[0]


@dataclass(frozen=True)
class LineCells:
    owners: np.ndarray
    """The index of the point that each belongs to."""
    lows: list[End]
    highs: list[End]

    @cached_property
    def _ends(self) -> tuple[np.ndarray, np.ndarray]:
        """In homogeneous coordinates, in which the infinite ends are (-1, 0) and (1, 0)."""
        return _homogeneous(self.lows), _homogeneous(self.highs)

    @cached_property
    def _inside(self) -> np.ndarray:
        """A number in each: the mediant of its ends, with 0 for the whole line."""
        low, high = self._ends
        inside = narrowed(low.astype(object) + high)
        inside[1, inside[1] == 0] = 1
        return inside

    def heights(self, lines: Lines) -> np.ndarray:
        """The lines inside the cells, each column times a positive number of its own."""
        return _heights(lines.integers(), self._inside)

    def cut(self, lines: Lines) -> tuple["LineCells", np.ndarray]:
        """LineCells on which each row of lines keeps its sign, and the old cell that holds each."""
        forms = lines.integers()
        low, high = (np.sign(_heights(forms, ends)) for ends in self._ends)
        roots = defaultdict(set)
        for row, column in np.argwhere(low * high < 0).tolist():
            check_time()
            roots[column].add(Fraction(-int(forms[0, row, column]), int(forms[1, row, column])))
        lows, highs, parents = [], [], []
        for column, (first, last) in enumerate(zip(self.lows, self.highs)):
            check_time()
            inner = sorted(roots.get(column, ()))
            for start, end in pairwise([first, *(r for r in inner for _ in range(2)), last]):
                lows.append(start)
                highs.append(end)
                parents.append(column)
        return LineCells(self.owners[parents], lows, highs), np.array(parents, np.int64)


def _homogeneous(ends: list[End]) -> np.ndarray:
    pairs = [e.as_integer_ratio() if isinstance(e, Fraction) else (e > 0 or -1, 0) for e in ends]
    return narrowed(np.array(pairs, dtype=object).reshape(-1, 2).T)


def _heights(forms: np.ndarray, places: np.ndarray) -> np.ndarray:
    return _times(forms[0], places[1]) + _times(forms[1], places[0])


def _times(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Entry by entry, in int64 only where the sum of two such products fits."""
    is_small = first.dtype == second.dtype == np.int64 and largest(first) * largest(second) < 2**62
    return first * second if is_small else first.astype(object) * second


def outputs_along(
    network: Network,
    weight: Weight,
    points: Rationals,
    budget: Budget,
    span: tuple[End, End] = (-math.inf, math.inf),
) -> Iterator[tuple[LineCells, Lines]]:
    """For one batch of points after another, cells of a closed span and the outputs on them."""
    line = with_values(whole := with_weight_as_input(network, weight), whole.outputs)
    factors = Rationals(np.ones((len(points), 1), np.int64))
    if weight.source is not None:
        factors = with_values(network, [weight.source]).outputs_at(points)
    low, high = span
    start = [(low, high)] + [(e, e) for e in span if isinstance(e, Fraction) and low != high]
    step = max(1, _VALUES_AT_ONCE // line.value_count)
    for first in range(0, len(points), step):
        budget.report(first / len(points))
        owners = np.repeat(np.arange(first, min(first + step, len(points))), len(start))
        lows, highs = (list(ends) * (len(owners) // len(start)) for ends in zip(*start))
        zeros = Rationals(np.zeros((line.input_count, len(owners)), np.int64))
        inputs = Lines(
            Rationals.concatenate([zeros[:1], points[owners].T]),
            Rationals.concatenate([factors[owners].T, zeros[1:]]),
        )
        yield _sweep(line, LineCells(owners, lows, highs), inputs, budget)


def _sweep(
    network: Network, cells: LineCells, inputs: Lines, budget: Budget
) -> tuple[LineCells, Lines]:
    blocks = [inputs]
    for layer in network.layers:
        budget.check()
        read = _gather(network, blocks, layer.sources)
        sums = Lines(*(product(layer.weights, part) for part in read))
        sums = sums.lowered(-layer.bias.reshape(-1, 1))
        if (kinks := _kinks(layer, sums)) is not None:
            finer, parents = cells.cut(kinks)
            if len(parents) > len(cells.lows):
                _check_size(len(parents), network)
                cells, sums = finer, sums.take(np.s_[:, parents])
                blocks = [block.take(np.s_[:, parents]) for block in blocks]
        blocks.append(_activate(layer, sums, cells))
    return cells, _gather(network, blocks, np.array(network.outputs))


def _gather(network: Network, blocks: list[Lines], wanted: np.ndarray) -> Lines:
    return Lines(*(gather(network, list(parts), wanted) for parts in zip(*blocks)))


def _check_size(cells: int, network: Network) -> None:
    limit = min(MAX_CELLS, MAX_CELL_VALUES // network.value_count)
    if cells > limit:
        raise LimitError(f"this weight cuts its line into more than the limit of {limit:,} cells")


def _kinks(layer: Layer, sums: Lines) -> Lines | None:
    """Lines that are zero wherever a unit changes its piece."""
    found = []
    for activation in layer.groups:
        own = [sums.take(rows) for rows in rows_of(layer, activation).T]
        if is_extreme(activation):
            found += [first.minus(second) for first, second in combinations(own, 2)]
        else:
            found += [own[0].lowered(Rationals.of([k])) for k in pieces_of(activation).kinks]
    return _stacked(found) if found else None


def _stacked(parts: list[Lines]) -> Lines:
    return Lines(*(Rationals.concatenate(halves) for halves in zip(*parts)))


def _activate(layer: Layer, sums: Lines, cells: LineCells) -> Lines:
    parts = [_apply(kind, sums.take(rows_of(layer, kind)), cells) for kind in layer.groups]
    values = _stacked(parts).take(np.argsort(np.concatenate([*layer.groups.values()])))
    return Lines(*map(reduced, values))


def _apply(activation: Activation, sums: Lines, cells: LineCells) -> Lines:
    """Units by cells, from units by arity by cells."""
    if is_extreme(activation):
        taken = winners(activation, cells.heights(sums))
        scaled = (part.integers for part in sums)
        return Lines(*(Rationals((values * taken).sum(1), scale) for values, scale in scaled))
    pieces, own = pieces_of(activation), sums.take(np.s_[:, 0])
    if not pieces.kinks:
        return own
    index = pieces.holding(lambda kink: cells.heights(own.lowered(Rationals.of([kink]))))
    gains, bottom = Rationals.of(pieces.gains)[index].integers
    scaled = (part.integers for part in own)
    gained = Lines(*(Rationals(_times(values, gains), scale * bottom) for values, scale in scaled))
    return gained.lowered(-Rationals.of(pieces.offsets)[index])
