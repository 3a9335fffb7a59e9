"""Systems that bound each axis on its own, for which every property has a closed form."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import product
from operator import sub
from typing import Any, Self

import numpy as np
from flint import fmpz_poly

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats, is_sequence, read_number, read_vector
from exactnn.geometry.cone import Cone, check_size
from exactnn.geometry.homogeneous import Chart, Generators, Row, negated, unit
from exactnn.geometry.system import System

Bound = Fraction | None
"""The end of a range. None is infinite."""

_FEW_AXES = 10


class BoxSystem(System):
    """The base of Box: the points with ``low <= x <= high`` on each axis."""

    lows: tuple[Bound, ...]
    highs: tuple[Bound, ...]

    @classmethod
    def of_bounds(cls, lows: Sequence[Bound], highs: Sequence[Bound]) -> Self:
        """From ``lows`` and ``highs`` that are Fractions or None, which is not checked."""
        box = cls.__new__(cls)
        lows, highs = tuple(lows), tuple(highs)
        vars(box).update(lows=lows, highs=highs, ambient_dimension=len(lows), strict=0)
        return box

    @property
    def ranges(self) -> list[tuple[Bound, Bound]]:
        """The pair (low, high) of each axis. None is an infinite end."""
        return list(zip(self.lows, self.highs))

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        """For each axis in turn, its lower bound and then its upper bound, where it has them."""
        rows = []
        for axis, pair in enumerate(self.ranges):
            before, after = (0,) * axis, (0,) * (self.ambient_dimension - axis - 1)
            for sign, bound in zip((1, -1), pair):
                if bound is not None:
                    rows.append(
                        (-sign * bound.numerator, *before, sign * bound.denominator, *after)
                    )
        return tuple(rows)

    @cached_property
    def _free_axes(self) -> list[int]:
        return [axis for axis, (lo, hi) in enumerate(self.ranges) if lo is None or lo != hi]

    @property
    def is_small(self) -> bool:
        return self.ambient_dimension <= _FEW_AXES

    @cached_property
    def is_empty(self) -> bool:
        """Whether some range has its low end above its high end."""
        return any(lo is not None and hi is not None and lo > hi for lo, hi in self.ranges)

    @property
    def dimension(self) -> int:
        return -1 if self.is_empty else len(self._free_axes)

    @cached_property
    def is_bounded(self) -> bool:
        """Whether it is empty or has no infinite end."""
        return self.is_empty or all(bound is not None for bound in self.lows + self.highs)

    @property
    def interior_point(self) -> Vector | None:
        return None if self.is_empty else tuple(map(_middle, self.lows, self.highs))

    @cached_property
    def chart(self) -> Chart | None:
        """An origin and a basis of the axes that are not fixed; None if none is, or it is empty."""
        if self.dimension in (-1, self.ambient_dimension):
            return None
        origin = tuple(lo if lo is not None and lo == hi else Fraction(0) for lo, hi in self.ranges)
        return Chart(origin, [unit(axis, self.ambient_dimension) for axis in self._free_axes])

    @cached_property
    def generators(self) -> Generators:
        """The corners, rays and lines as integers (w, x1, ..., xd). Directions have w = 0."""
        if self.is_empty:
            return Generators([], [], [])
        ends = [_ends(lo, hi) for lo, hi in self.ranges]
        check_size(math.prod(map(len, ends)) + self.ambient_dimension, self.ambient_dimension)
        found = Generators([primitive((1, *corner)) for corner in product(*ends)], [], [])
        for axis, (lo, hi) in enumerate(self.ranges):
            if lo is None or hi is None:
                upward = unit(axis + 1, self.ambient_dimension + 1)
                kind = found.lines if lo is hi else found.rays
                kind.append(upward if hi is None else negated(upward))
        return found

    @cached_property
    def cone(self) -> Cone:
        """The double description of the rows."""
        if self.is_empty:
            return Cone([], [], [], (unit(0, self.ambient_dimension + 1), *self.rows))
        return Cone.of_generators(self.generators, self.rows)

    def _supremum(self, row: Row) -> Bound:
        total = Fraction(row[0])
        for weight, lo, hi in zip(row[1:], self.lows, self.highs):
            if weight:
                bound = hi if weight > 0 else lo
                if bound is None:
                    return None
                total += weight * bound
        return total

    def _try_cone(self) -> None:
        """A box needs neither generators nor linear programs."""

    @cached_property
    def lattice_volume(self) -> Fraction | float:
        """The product of the sides that are not fixed: 0 if it is empty, inf if unbounded."""
        if self.is_empty or not self.is_bounded:
            return Fraction(0) if self.is_empty else math.inf
        sides = map(sub, self.highs, self.lows)
        return math.prod(filter(None, sides), start=Fraction(1))

    @cached_property
    def f_vector(self) -> tuple[int, ...]:
        """How many vertices, edges and so on up to facets it has."""
        ends = Counter(len(finite_bounds((self.lows[k], self.highs[k]))) for k in self._free_axes)
        counts = math.prod([fmpz_poly([n, 1]) ** axes for n, axes in ends.items()])
        return tuple(int(counts[k]) for k in range(self.dimension))  # type: ignore[index]

    def _plus(self, other: System) -> Self:
        if not isinstance(other, BoxSystem):
            return super()._plus(other)
        pairs = zip(self.lows, other.lows), zip(self.highs, other.highs)
        ends = ([None if a is None or b is None else a + b for a, b in each] for each in pairs)
        return self.of_bounds(*ends)

    def _mapped(self, factor: Fraction, shift: Vector) -> Self:
        ends = (
            [None if end is None else factor * end + step for end, step in zip(bounds, shift)]
            for bounds in ((self.lows, self.highs) if factor > 0 else (self.highs, self.lows))
        )
        return self.of_bounds(*ends).with_names(self.names)

    def holds(self, point: Row) -> bool:
        return all(
            (lo is None or lo * point[0] <= x) and (hi is None or x <= hi * point[0])
            for x, lo, hi in zip(point[1:], self.lows, self.highs)
        )


def finite_bounds(bounds: Iterable[Bound]) -> list[Fraction]:
    return [bound for bound in bounds if bound is not None]


def _ends(lo: Bound, hi: Bound) -> list[Fraction]:
    return finite_bounds([lo] if lo == hi else [lo, hi]) or [Fraction(0)]


def _middle(lo: Bound, hi: Bound) -> Fraction:
    if lo is None:
        return Fraction(0) if hi is None else hi - 1
    return lo + 1 if hi is None else (lo + hi) / 2


def read_bounds(ranges: Any, floats: Floats) -> list[Bound]:
    """A user's ranges, as each low and high in turn."""
    bounds = list(_bounds(ranges))
    given = [bound for bound in bounds if bound is not None]
    if floats == "auto" and all(type(bound) in (int, Fraction) for bound in given):
        numbers = map(Fraction, given)
        return [None if bound is None else next(numbers) for bound in bounds]
    try:
        read = iter(read_vector(given, "the bounds", floats))
    except InputError:
        for position, bound in enumerate(bounds):
            if bound is not None:
                read_number(bound, f"ranges[{position // 2}][{position % 2}]")
        raise
    return [None if bound is None else next(read) for bound in bounds]


def _bounds(ranges: Any) -> Iterator[Any]:
    if not _is_listing(ranges):
        raise InputError(f"a box takes a list of ranges (lo, hi), not {excerpt(ranges)}")
    for axis, entry in enumerate(ranges):
        pair = tuple(entry) if _is_listing(entry) else ()
        if len(pair) != 2:
            raise InputError(f"ranges[{axis}] must be a pair (lo, hi), not {excerpt(entry)}")
        for bound, unbounded in zip(pair, (-math.inf, math.inf)):
            infinite = isinstance(bound, float | np.floating) and math.isinf(bound)
            if infinite and bound != unbounded:
                raise InputError(f"ranges[{axis}] has {bound} at the wrong end")
            yield None if infinite else bound


def _is_listing(item: Any) -> bool:
    return is_sequence(item) and not isinstance(item, set | frozenset)
