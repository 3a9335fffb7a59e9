"""Entrywise exact arithmetic that stays in float64 for as long as float64 does not round."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction

import numpy as np

from exactnn.base.errors import InputError, LimitError
from exactnn.exact.arithmetic import add, reduced
from exactnn.exact.rationals import Rationals, largest, narrowed

MAX_ENTRIES = 2**25
"""The most entries of one tensor, and the most weights of one operator."""

MAX_ARRAY_BITS = 2**32
"""The most bits that the exact numbers of one array may take."""

MAX_NUMBER_BITS = 2**20
"""The most bits of one exact number."""

LARGEST_FLOAT32 = int(np.finfo(np.float32).max)
"""Files give this as the end of a range that is unbounded."""


def checked_size(shape: Iterable[int], what: str = "a tensor") -> int:
    """The number of entries. It must be within the limit even if each empty axis had one entry."""
    sizes = [int(size) for size in shape]
    if min(sizes, default=0) < 0:
        raise InputError(f"{what} has the shape {sizes}")
    if len(sizes) > 32 or math.prod(max(size, 1) for size in sizes) > MAX_ENTRIES:
        raise LimitError(
            f"{what} of shape {sizes[:32]} is past the limit of {MAX_ENTRIES:,} entries"
        )
    return math.prod(sizes)


def bits(array: Rationals) -> int:
    """About how many bits its longest number has."""
    if array.values.dtype != object:
        return max(64, array.denominator.bit_length())
    return max(largest(array.values), array.denominator).bit_length()


def check_bits(count: int, length: int) -> None:
    if length > MAX_NUMBER_BITS or count * length > MAX_ARRAY_BITS:
        raise LimitError(
            f"{count:,} exact numbers of {length:,} bits are past the limit of "
            f"{MAX_NUMBER_BITS:,} bits each and {MAX_ARRAY_BITS:,} in all"
        )


def zeros(count: int) -> Rationals:
    return Rationals(np.zeros(count))


def compact(array: Rationals) -> Rationals:
    """The same numbers as float64 if all of them are floats, else in lowest terms."""
    if array.values.dtype == np.float64:
        return array
    array = reduced(array)
    is_dyadic = array.denominator.bit_count() == 1 and array.denominator.bit_length() < 1000
    if not is_dyadic or largest(array.values).bit_length() > 1000:
        return array
    floats = array.values.astype(np.float64)
    if not (floats.astype(object) == array.values.astype(object)).all():
        return array
    return Rationals(np.ascontiguousarray(floats) / float(array.denominator))


def plus(left: Rationals, right: Rationals) -> Rationals:
    """The sum of two vectors of one length."""
    if not left.values.any():
        return right
    if not right.values.any():
        return left
    check_bits(len(left), bits(left) + bits(right))
    return compact(add(left, right))


def times(left: Rationals, right: Rationals) -> Rationals:
    """The product of two arrays of one or more axes, broadcast as numpy does."""
    if _is_float32(left) and _is_float32(right):  # Their products are exact in float64.
        return Rationals(left.values * right.values)
    check_bits(max(left.values.size, right.values.size), bits(left) + bits(right))
    (first, first_scale), (second, second_scale) = left.integers, right.integers
    values = narrowed(first.astype(object) * second.astype(object))
    return compact(Rationals(values, first_scale * second_scale))


def _is_float32(array: Rationals) -> bool:
    if array.values.dtype != np.float64:
        return False
    with np.errstate(over="ignore"):
        return bool((array.values.astype(np.float32) == array.values).all())


def reciprocal(array: Rationals) -> Rationals:
    if not array.values.all():
        raise InputError("this divides by zero")
    distinct, places = np.unique(array.values.ravel(), return_inverse=True)
    inverses = [1 / number for number in Rationals(distinct, array.denominator).fractions()]
    exact = compact(of_fractions(inverses))
    check_bits(len(places), bits(exact))
    return exact[places].reshape(*array.shape)


def of_fractions(numbers: Sequence[Fraction]) -> Rationals:
    """As an array, unless the denominator that all would share is too long."""
    common = 1
    for denominator in {number.denominator for number in numbers}:
        common = math.lcm(common, denominator)
        check_bits(len(numbers), common.bit_length())
    return Rationals.of(numbers)


def inverse_root(number: Fraction) -> float:
    """The float64 nearest to 1 / sqrt(number).

    The root is cut off after more than 64 bits, and one more bit says whether anything was cut.
    That number lies on the same side of every midpoint between floats as the true one.

    >>> inverse_root(Fraction(4)), inverse_root(Fraction(1, 2)) == math.sqrt(2)
    (0.5, True)
    """
    shift = 66 + number.numerator.bit_length() // 2
    scaled, remainder = divmod(number.denominator << 2 * shift, number.numerator)
    root = math.isqrt(scaled)
    return (2 * root + bool(remainder or root * root != scaled)) / (2 << shift)


def rounded_to_bfloat16(numbers: np.ndarray) -> np.ndarray:
    """The nearest bfloat16 to each float32, the even one on a tie, as a float32."""
    whole = numbers.astype(np.float32).view(np.uint32).astype(np.int64)
    return from_bfloat16(np.asarray((whole + 0x7FFF + (whole >> 16 & 1)) >> 16))


def from_bfloat16(halves: np.ndarray) -> np.ndarray:
    """A bfloat16 is the upper half of a float32."""
    return np.asarray(halves.astype(np.uint32) << 16).view(np.float32)
