"""Domains with finitely many points."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from exactnn.base.arguments import order_by_name
from exactnn.base.budget import Budget
from exactnn.base.errors import InputError, LimitError
from exactnn.base.like import NumberLike, PointLike, PointsLike, RangesLike
from exactnn.base.numerals import counted, excerpt, format_number
from exactnn.base.public import public
from exactnn.base.result import Result
from exactnn.exact.arithmetic import add, product
from exactnn.exact.rationals import Rationals, Vector, multiplied
from exactnn.exact.reading import Floats, labels_of, read_array, read_number
from exactnn.geometry.homogeneous import coordinates
from exactnn.geometry.inequality import read_point
from exactnn.geometry.sets import Box, Polyhedron, read_domain

MAX_GRID_POINTS = 2**32
"""Of the bounding box of a grid whose points are listed one by one."""

_BATCH = 2**12


class FiniteSet(Result):
    """A domain of finitely many points: the base of `Points` and `Grid`. ``in`` tests a point.

    Examples
    --------
    >>> bits = Grid([(0, 1)] * 2)
    >>> isinstance(bits, FiniteSet), (1, 0) in bits, len(bits.to_list())
    (True, True, 4)
    """

    @property
    @abstractmethod
    def ambient_dimension(self) -> int:
        """The number of coordinates of each point."""

    @abstractmethod
    def batches(self, budget: Budget) -> Iterator[Rationals]:
        """The points in order, one to a row. It reports to ``budget``, which the caller checks."""

    @abstractmethod
    def __contains__(self, point: PointLike) -> bool: ...

    @property
    @abstractmethod
    def hull(self) -> Polyhedron:
        """A polyhedron that holds the points: that of a grid, or else all of space."""

    @abstractmethod
    def among(self, part: Polyhedron) -> FiniteSet:
        """The points that lie in a ``part`` of the hull."""

    def with_names(self, names: Iterable[str]) -> FiniteSet:
        """The same points as inputs with these names, in their order."""
        return self

    def to_list(self) -> list[Vector]:
        """All the points in order, as tuples of Fractions."""
        return [tuple(row) for batch in self.batches(Budget()) for row in batch.fractions()]


@public
@dataclass(frozen=True, repr=False, eq=False, init=False)
class Points(FiniteSet):
    """A list of points, as the domain of a question.

    Parameters
    ----------
    points : PointsLike
        One to a row. A flat list holds points with one coordinate.
    floats

    Attributes
    ----------
    array : Rationals
        The exact coordinates. `to_list` gives them as Fractions.
    names : tuple or None
        The columns of a frame, by which its points are matched with a network's inputs.

    Examples
    --------
    >>> Points([(0, 0), (1, "1/2")])
    2 points in R^2
    """

    array: Rationals
    names: tuple[Any, ...] | None

    _JSON = ("points",)

    def __init__(self, points: PointsLike, *, floats: Floats = "auto") -> None:
        array = read_array(points, "points", floats)
        if len(array.shape) not in (1, 2) or array.shape == (0,):
            raise InputError(f"points must be rows of numbers, not of shape {array.shape}")
        object.__setattr__(self, "array", array if array.shape[1:] else array.reshape(-1, 1))
        labels = labels_of(points) if array.shape[1:] else None
        object.__setattr__(self, "names", labels and tuple(labels))

    def with_names(self, names: Iterable[str]) -> Points:
        order = self.names and order_by_name(self.names, tuple(names))
        return Points(self.array[:, order]) if order else self

    @property
    def ambient_dimension(self) -> int:
        return self.array.shape[1]

    @property
    def hull(self) -> Polyhedron:
        return Box([(None, None)] * self.ambient_dimension)

    def among(self, part: Polyhedron) -> Points:
        kept = Points(points_within(part, self.array))
        object.__setattr__(kept, "names", self.names)
        return kept

    @property
    def points(self) -> list[Vector]:
        """The points as tuples of Fractions."""
        return self.to_list()

    def batches(self, budget: Budget) -> Iterator[Rationals]:
        for start in range(0, len(self.array), _BATCH):
            budget.report(start / len(self.array), f"{start:,} points")
            yield self.array[start : start + _BATCH]

    def __contains__(self, point: PointLike) -> bool:
        wanted = Rationals.of(coordinates(read_point(point, self.ambient_dimension)))
        candidates = self.array[(self.array.floats() == wanted.floats()).all(axis=1)]
        return bool((add(candidates, -wanted).values == 0).all(axis=1).any())

    def __str__(self) -> str:
        count = len(self.array)
        return f"{counted(count, 'point')} in R^{self.ambient_dimension}"


@public
@dataclass(frozen=True, repr=False, eq=False, init=False)
class Grid(FiniteSet):
    """The points of a bounded Box or Polyhedron whose coordinates are multiples of ``step``.

    Optima, ranges, comparisons and properties take a grid of any size. To list its points, the
    bounding box may hold at most 2**32 of them.

    Parameters
    ----------
    within : Polyhedron or RangesLike
        A bounded set.
    step : NumberLike
        The positive spacing on every axis. By default the grid is that of the integers.
    floats

    Examples
    --------
    >>> Grid([(0, 1), (-2, 2)])
    the integer points of [0, 1] x [-2, 2]
    >>> len(Grid([(0, 1), ("1/4", 1)], step="1/2").to_list())
    6
    """

    within: Polyhedron
    step: Fraction

    _JSON = ("within", "step")

    def __init__(
        self, within: Polyhedron | RangesLike, step: NumberLike = 1, *, floats: Floats = "auto"
    ) -> None:
        within = within if isinstance(within, Polyhedron) else Box(within, floats=floats)
        object.__setattr__(self, "within", within)
        object.__setattr__(self, "step", read_number(step, "step", floats))
        if self.step <= 0:
            raise InputError(f"step must be positive, not {excerpt(self.step)}")
        if not self.within.is_bounded:
            raise InputError("a grid needs a bounded domain")

    @property
    def ambient_dimension(self) -> int:
        return self.within.ambient_dimension

    def with_names(self, names: Iterable[str]) -> Grid:
        return Grid(read_domain(self.within, tuple(names)), self.step)

    @property
    def hull(self) -> Polyhedron:
        return self.within

    def among(self, part: Polyhedron) -> Grid:
        return Grid(part, self.step)

    @cached_property
    def _axes(self) -> tuple[list[int], list[int]]:
        """For each axis, its first multiple of the step and the number of them."""
        ranges: Any = self.within.bounding_box.ranges
        firsts = [math.ceil(low / self.step) for low, _ in ranges]
        return firsts, [max(0, high // self.step - k + 1) for k, (_, high) in zip(firsts, ranges)]

    @property
    def box_size(self) -> int:
        """The number of points of the grid in its bounding box."""
        return 0 if self.within.is_empty else math.prod(self._axes[1])

    def batches(self, budget: Budget) -> Iterator[Rationals]:
        total = self.box_size
        if total > MAX_GRID_POINTS:
            raise LimitError(f"the grid is past the limit of {MAX_GRID_POINTS:,} points")
        if not total:
            return
        firsts, counts = self._axes
        strides = np.array([math.prod(counts[k + 1 :]) for k in range(len(counts))], np.int64)
        for start in range(0, total, _BATCH):
            budget.report(start / total, f"{start:,} points")
            numbers = np.arange(start, min(start + _BATCH, total))
            steps = Rationals(numbers[:, None] // strides % np.array(counts, np.int64))
            multiples = add(steps, Rationals.of(firsts)).values
            points = Rationals(multiplied(multiples, self.step.numerator), self.step.denominator)
            yield points if isinstance(self.within, Box) else points_within(self.within, points)

    def __contains__(self, point: PointLike) -> bool:
        row = read_point(point, self.ambient_dimension)
        return self.within.holds(row) and not any(x % self.step for x in coordinates(row))

    def __str__(self) -> str:
        if self.step == 1:
            return f"the integer points of {self.within}"
        return f"the multiples of {format_number(self.step)} in {self.within}"


def hull_of(domain: Polyhedron | FiniteSet) -> Polyhedron:
    return domain.hull if isinstance(domain, FiniteSet) else domain


def points_within(polyhedron: Polyhedron, points: Rationals) -> Rationals:
    """Those of the points, one to a row, that lie in a polyhedron."""
    count = len(polyhedron.rows)
    rows = Rationals.of(polyhedron.rows).reshape(count, 1 + polyhedron.ambient_dimension)
    slack = add(product(points, rows[:, 1:].T), rows[:, 0]).values
    least = np.array([polyhedron.strict >> k & 1 for k in range(count)], np.int64)
    return points[(slack >= least).all(axis=1)]
