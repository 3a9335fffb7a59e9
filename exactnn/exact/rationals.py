"""Arrays of exact rationals that stay in numpy's own types where they can."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from exactnn.base.numerals import format_numbers, long_repr
from exactnn.exact.frozen import FrozenArrays, frozen

Number = int | Fraction
Vector = tuple[Fraction, ...]

_INT64_LIMIT = 2**62


@dataclass(frozen=True, eq=False)
class Rationals(FrozenArrays):
    """The array ``values / denominator``, exactly.

    ``values`` holds int64, Python ints (dtype object), or finite float64 that mean their bits, in
    which case the denominator is 1. So a million weights or points cost no Fraction each.
    It is read-only, and ``floats`` and ``fractions`` give new arrays.
    """

    values: np.ndarray
    denominator: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", frozen(self.values))

    def __repr__(self) -> str:
        values = np.array2string(self.values, separator=", ", formatter={"object": long_repr})
        return f"Rationals({values}, denominator={long_repr(self.denominator)})"

    @staticmethod
    def of(numbers: Any) -> "Rationals":
        """From nested sequences, or an object array, of Python ints and Fractions."""
        array = np.asarray(numbers, dtype=object)
        flat = array.ravel().tolist()
        denominator = math.lcm(*{number.denominator for number in flat})
        scaled = [number.numerator * (denominator // number.denominator) for number in flat]
        return Rationals(narrowed(np.array(scaled, dtype=object)).reshape(array.shape), denominator)

    @staticmethod
    def concatenate(parts: Sequence["Rationals"], axis: int = 0) -> "Rationals":
        kind = next((type(part) for part in parts if type(part) is not Rationals), Rationals)
        return kind._joined(parts, axis)

    @staticmethod
    def _joined(parts: Sequence["Rationals"], axis: int) -> "Rationals":
        is_binary = all(part._is_float or part.has_small_integers for part in parts)
        if is_binary and any(part._is_float for part in parts):
            blocks = [part.values.astype(np.float64, copy=False) for part in parts]
            return Rationals(np.concatenate(blocks, axis))
        scaled = [part.integers for part in parts]
        common = math.lcm(*(denominator for _, denominator in scaled))
        blocks = [multiplied(values, common // denominator) for values, denominator in scaled]
        return Rationals(np.concatenate(blocks, axis), common)

    @property
    def stored(self) -> np.ndarray:
        """An array with the same order and signs as the numbers, which costs nothing to get."""
        return self.values

    @property
    def shape(self) -> tuple[int, ...]:
        return self.stored.shape

    @property
    def size(self) -> int:
        return self.stored.size

    @property
    def T(self) -> "Rationals":
        return self.rearranged(np.transpose)

    def __len__(self) -> int:
        return len(self.stored)

    def __getitem__(self, index: Any) -> "Rationals":
        return self.rearranged(lambda array: array[index])

    def __neg__(self) -> "Rationals":
        return self.rearranged(np.negative)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rationals):
            return NotImplemented
        (mine, my_scale), (theirs, their_scale) = self.integers, other.integers
        return np.array_equal(multiplied(mine, their_scale), multiplied(theirs, my_scale))

    def reshape(self, *shape: int) -> "Rationals":
        return self.rearranged(lambda array: array.reshape(shape))

    def rearranged(self, move: Callable[[np.ndarray], np.ndarray]) -> "Rationals":
        """After a function of arrays that only picks, moves or negates entries."""
        return Rationals(np.asarray(move(self.values), self.values.dtype), self.denominator)

    def distinct(self) -> tuple["Rationals", np.ndarray]:
        """The distinct numbers in increasing order, and the place of each entry among them."""
        numbers, places = np.unique(self.stored.ravel(), return_inverse=True)
        return self.rearranged(lambda _: numbers), places.reshape(self.shape)

    def scaled_rows(self) -> tuple["Rationals", np.ndarray | None]:
        """Each row of a matrix times a positive integer, and those integers. None stands for 1.

        Rows are scaled where that spares them a long common denominator.
        """
        return self, None

    @cached_property
    def integers(self) -> tuple[np.ndarray, int]:
        """Numerators (int64 if they fit, else Python ints) over one positive denominator."""
        if not self._is_float:
            return self.values, self.denominator
        mantissas, exponents = np.frexp(self.values)
        whole = np.ldexp(mantissas, 53).astype(np.int64)
        spare = np.where(whole != 0, np.frexp(whole & -whole)[1] - 1, 0)
        lowest_bits = np.where(whole != 0, exponents - 53 + spare, 0)
        shift = -int(lowest_bits.min(initial=0))
        if int(exponents[whole != 0].max(initial=0)) + shift < 62:
            numerators = np.ldexp(self.values, shift).astype(np.int64)
        else:
            numerators = (whole >> spare).astype(object) << (lowest_bits + shift).astype(object)
        return frozen(np.asarray(numerators)), 1 << shift

    def fractions(self) -> np.ndarray:
        """An object array of Fractions."""
        flat = self.values.ravel().tolist()
        if self.denominator == 1:
            numbers = [Fraction(value) for value in flat]
        else:
            numbers = [Fraction(value, self.denominator) for value in flat]
        return np.array(numbers, dtype=object).reshape(self.shape)

    def texts(self) -> np.ndarray:
        """An object array of the entries as they stand in JSON. Equal ones are written once."""
        if self.values.dtype == object or self.denominator.bit_length() > 64:
            return np.array(format_numbers(self.fractions().flat), object).reshape(self.shape)
        distinct, places = np.unique(self.values, return_inverse=True)
        ratios = Rationals(distinct, self.denominator).ratios()
        written = [f"{top}/{bottom}" if bottom > 1 else str(top) for top, bottom in ratios]
        return np.array(written, object)[places].reshape(self.shape)

    def ratios(self) -> list[tuple[int, int]]:
        """The numerator and denominator of each entry in turn, in lowest terms."""
        numbers = self.values if self.denominator == 1 else self.fractions()
        return [number.as_integer_ratio() for number in numbers.ravel().tolist()]

    def floats(self) -> np.ndarray:
        """Each entry rounded to the nearest float64: infinite on overflow, 0 on underflow."""
        if self._is_float:
            return self.values.copy()
        if self.denominator < 2**53 and largest(self.values) < 2**53:
            return self.values.astype(np.float64) / self.denominator
        flat = [nearest_float(value, self.denominator) for value in self.values.ravel().tolist()]
        return np.array(flat, dtype=np.float64).reshape(self.shape)

    @property
    def _is_float(self) -> bool:
        return self.values.dtype == np.float64

    @property
    def has_small_integers(self) -> bool:
        """Whether these are stored as integers that floats hold exactly."""
        return not self._is_float and self.denominator == 1 and largest(self.values) < 2**53


def _fraction_by_fields(numerator: int, denominator: int) -> Fraction:
    result = object.__new__(Fraction)
    result._numerator = numerator  # type: ignore[attr-defined]
    result._denominator = denominator  # type: ignore[attr-defined]
    return result


def fraction_maker() -> Callable[[int, int], Fraction]:
    """A constructor that skips the gcd, if Fraction's private fields are what they have been."""
    try:
        trial = _fraction_by_fields(3, 4)
        is_sound = trial + 1 == Fraction(7, 4) and hash(trial) == hash(0.75)
    except (AttributeError, TypeError):
        is_sound = False
    return _fraction_by_fields if is_sound else Fraction


coprime_fraction = fraction_maker()
"""From lowest terms with a positive denominator, without Python's quadratic gcd once more."""


def nearest_float(numerator: int, denominator: int) -> float:
    """The quotient, correctly rounded, for a positive denominator; infinite on overflow."""
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf


def as_float(number: Fraction | int) -> float:
    return nearest_float(number.numerator, number.denominator)


def float_below(value: Fraction | int) -> float:
    """The greatest float that is at most the value."""
    near = min(as_float(value), sys.float_info.max)
    return near if near == -np.inf or near <= value else float(np.nextafter(near, -np.inf))


def rational_root(square: Fraction) -> Fraction | None:
    """The square root of a number that is not negative, or None if that is irrational."""
    root = Fraction(math.isqrt(square.numerator), math.isqrt(square.denominator))
    return root if root**2 == square else None


def largest(integers: np.ndarray) -> int:
    """The largest absolute value in an integer array, as a Python int."""
    return max(int(integers.max(initial=0)), -int(integers.min(initial=0)))


def narrowed(integers: np.ndarray) -> np.ndarray:
    """The same integers, as int64 if they fit with a bit to spare, else as Python ints."""
    return integers.astype(np.int64 if largest(integers) < _INT64_LIMIT else object, copy=False)


def multiplied(integers: np.ndarray, factor: int) -> np.ndarray:
    """An integer array times an integer, widened first wherever int64 would wrap."""
    if factor == 1:
        return integers
    if max(largest(integers), 1) * abs(factor) < _INT64_LIMIT:
        return integers * factor
    return integers.astype(object) * factor
