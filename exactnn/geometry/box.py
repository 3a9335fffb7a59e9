"""Products of closed ranges, whose every property is direct."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from exactnn.base.arguments import check_same_places
from exactnn.base.errors import InputError
from exactnn.base.files import located
from exactnn.base.like import RangesLike
from exactnn.base.numerals import excerpt
from exactnn.base.public import public
from exactnn.exact.intervals import format_ends
from exactnn.exact.linear import primitive
from exactnn.exact.rationals import Vector
from exactnn.exact.reading import Floats, is_sequence, read_number, read_vector
from exactnn.geometry.chart import Chart
from exactnn.geometry.cone import Cone, check_size
from exactnn.geometry.homogeneous import Generators, Row, negated, unit
from exactnn.geometry.polyhedron import Polyhedron

Bound = Fraction | None
DomainLike: TypeAlias = Polyhedron | RangesLike | None
"""A polyhedron, the ranges of a box, or None for all of space."""

_FEW_AXES = 10


class Box(Polyhedron):
    """The points with ``lo <= x <= hi`` on each axis.

    None or an infinite float is no bound. ``lo == hi`` fixes an axis; ``lo > hi`` leaves nothing.

    >>> Box([(-4, 4), (0, None), ("1/2", 0.5)])
    [-4, 4] x [0, inf) x [1/2, 1/2]
    """

    lows: tuple[Bound, ...]
    highs: tuple[Bound, ...]

    @public
    def __init__(self, ranges: Iterable[Any], *, floats: Floats = "auto") -> None:
        bounds = _read_bounds(ranges, floats)
        lows, highs = tuple(bounds[::2]), tuple(bounds[1::2])
        vars(self).update(lows=lows, highs=highs, ambient_dimension=len(lows), strict=0)

    @staticmethod
    def of_bounds(lows: Sequence[Bound], highs: Sequence[Bound]) -> "Box":
        """From a Fraction or None for each end, unchecked."""
        box = Box.__new__(Box)
        lows, highs = tuple(lows), tuple(highs)
        vars(box).update(lows=lows, highs=highs, ambient_dimension=len(lows), strict=0)
        return box

    @property
    def ranges(self) -> list[tuple[Bound, Bound]]:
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
        return any(lo is not None and hi is not None and lo > hi for lo, hi in self.ranges)

    @property
    def dimension(self) -> int:
        return -1 if self.is_empty else len(self._free_axes)

    @cached_property
    def is_bounded(self) -> bool:
        return self.is_empty or all(bound is not None for bound in self.lows + self.highs)

    @property
    def interior_point(self) -> Vector | None:
        return None if self.is_empty else tuple(map(_middle, self.lows, self.highs))

    @cached_property
    def chart(self) -> Chart | None:
        if self.dimension in (-1, self.ambient_dimension):
            return None
        origin = tuple(lo if lo is not None and lo == hi else Fraction(0) for lo, hi in self.ranges)
        return Chart(origin, [unit(axis, self.ambient_dimension) for axis in self._free_axes])

    @cached_property
    def in_chart(self) -> "Box":
        if self.dimension in (-1, self.ambient_dimension):
            return self
        return Box([(self.lows[axis], self.highs[axis]) for axis in self._free_axes])

    @cached_property
    def generators(self) -> Generators:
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
        if self.is_empty:
            return Cone([], [], [], len(self.rows) + 1)
        return Cone.of_generators(self.generators, self.rows)

    @property
    def bounding_box(self) -> "Box":
        return self

    def _supremum(self, row: Row) -> Bound:
        total = Fraction(row[0])
        for weight, lo, hi in zip(row[1:], self.lows, self.highs):
            if weight:
                bound = hi if weight > 0 else lo
                if bound is None:
                    return None
                total += weight * bound
        return total

    @cached_property
    def volume(self) -> Fraction | float:
        if self.dimension < self.ambient_dimension:
            return Fraction(0)
        sides = [hi - lo for lo, hi in self.ranges if lo is not None and hi is not None]
        return math.prod(sides, start=Fraction(1)) if self.is_bounded else math.inf

    @cached_property
    def simplified(self) -> Polyhedron:
        return Polyhedron.nothing(self.ambient_dimension) if self.is_empty else self

    def intersection(self, other: Any) -> Polyhedron:
        if not isinstance(self._alike(other), Box):
            return super().intersection(other)
        lows = [max(_given(pair), default=None) for pair in zip(self.lows, other.lows)]
        highs = [min(_given(pair), default=None) for pair in zip(self.highs, other.highs)]
        return Box.of_bounds(lows, highs).with_names(self.names or other.names)

    def issubset(self, other: Any) -> bool:
        other = self._alike(other)
        if self.is_empty:
            return True
        if isinstance(other, Box):
            return self.intersection(other).bounding_box.ranges == self.ranges
        for index, row in enumerate(other.rows):
            deepest = self._supremum(negated(row))
            if deepest is None or deepest > 0 or (deepest == 0 and other.strict >> index & 1):
                return False
        return True

    def holds(self, point: Row) -> bool:
        return all(
            (lo is None or lo * point[0] <= x) and (hi is None or x <= hi * point[0])
            for x, lo, hi in zip(point[1:], self.lows, self.highs)
        )

    def __str__(self) -> str:
        sides = list(map(format_ends, self.lows, self.highs))
        if len(sides) > 2 and len(set(sides)) == 1:
            return f"{sides[0]}^{len(sides)}"
        return " x ".join(sides) or super().__str__()


def as_polyhedron(given: Any, name: str, floats: Floats = "auto") -> Polyhedron:
    """A Polyhedron as it is, or a list of ranges as a Box."""
    if isinstance(given, Polyhedron):
        return given
    with located(name):
        return Box(given, floats=floats)


def read_domain(domain: Any, input_names: Sequence[str], floats: Floats = "auto") -> Polyhedron:
    """A user's domain: a Polyhedron, the ranges of a Box, or None for all of space.

    Its axes take the inputs' names, and so do those of every set that is cut from it.
    """
    count = len(input_names)
    polyhedron = (
        Polyhedron.space(count) if domain is None else as_polyhedron(domain, "the domain", floats)
    )
    if polyhedron.ambient_dimension != count:
        raise InputError(
            f"the network has {count} inputs, "
            f"but the domain has {polyhedron.ambient_dimension} coordinates"
        )
    remedy = "put the domain's axes in that order, or pass domain.with_names(None)"
    check_same_places(polyhedron.names or (), input_names, remedy)
    return polyhedron.with_names(input_names)


def _given(bounds: Iterable[Bound]) -> list[Fraction]:
    return [bound for bound in bounds if bound is not None]


def _ends(lo: Bound, hi: Bound) -> list[Fraction]:
    return _given([lo] if lo == hi else [lo, hi]) or [Fraction(0)]


def _middle(lo: Bound, hi: Bound) -> Fraction:
    if lo is None:
        return Fraction(0) if hi is None else hi - 1
    return lo + 1 if hi is None else (lo + hi) / 2


def _read_bounds(ranges: Any, floats: Floats) -> list[Bound]:
    """Each low and high in turn, read together."""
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
