"""Arrays of rationals that are put over a common denominator only when that is asked for.

The common denominator of many ratios of counts has thousands of digits. Most work on points needs
only their floats, a few of their rows, or a denominator for each row.

A float means the short number that rounds to it (see ``short_number``), and otherwise its bits.
Either meaning rounds to the float again, so floats have the same order and signs as their meanings.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from exactnn.base.errors import LimitError
from exactnn.base.numerals import SHORT_DIGITS, SHORT_TERM, short_number
from exactnn.exact.frozen import frozen
from exactnn.exact.rationals import Rationals, as_float, coprime_fraction, multiplied, narrowed

MAX_COMMON_BITS = 2**34
"""The most bits that the entries of one array may gain from their common denominator."""

LONG_BITS = 128
"""A longer common denominator is worth avoiding."""

_POWERS_OF_TEN = 10 ** np.arange(19)
"""Those that int64 holds. Each is a float too."""
_CHUNK = 2**14


class LazyRationals(Rationals):
    """Holds Fractions, or float64 that each mean their short number and otherwise their bits."""

    _stored: np.ndarray

    def __init__(self, stored: np.ndarray) -> None:
        object.__setattr__(self, "_stored", frozen(stored))

    @property
    def stored(self) -> np.ndarray:
        return self._stored

    @property
    def values(self) -> np.ndarray:
        return self._common.values

    @property
    def denominator(self) -> int:
        return self._common.denominator

    def rearranged(self, move: Callable[[np.ndarray], np.ndarray]) -> Rationals:
        return LazyRationals(np.asarray(move(self._stored), self._stored.dtype))

    def floats(self) -> np.ndarray:
        if self._stored.dtype != object:
            return self._stored.copy()
        return np.array(list(map(as_float, self._stored.flat)), np.float64).reshape(self.shape)

    def fractions(self) -> np.ndarray:
        if self._stored.dtype == object:
            return self._stored.copy()
        numbers = [coprime_fraction(*ratio) for ratio in self.ratios()]
        return np.array(numbers, dtype=object).reshape(self.shape)

    def ratios(self) -> list[tuple[int, int]]:
        ratios = [number.as_integer_ratio() for number in self._stored.ravel().tolist()]
        if self._stored.dtype != object:
            for place, *ratio in zip(*(part.tolist() for part in self._quotients)):
                ratios[place] = tuple(ratio)
        return ratios

    def scaled_rows(self) -> tuple[Rationals, np.ndarray | None]:
        places, _, denominators = self._quotients
        if _common_multiple(denominators, LONG_BITS) is not None:
            return self._common, None
        each = np.ones(self._stored.size, dtype=object)
        each[places] = denominators
        scales = narrowed(np.lcm.reduce(each.reshape(self.shape), axis=1, initial=1))
        return self._scaled(scales[:, None].astype(object)), scales

    @staticmethod
    def _joined(parts: Sequence[Rationals], axis: int) -> Rationals:
        lazy = [part for part in parts if isinstance(part, LazyRationals)]
        if any(part.stored.dtype == object for part in lazy):
            return LazyRationals(np.concatenate([part.fractions() for part in parts], axis))
        if all(isinstance(part, LazyRationals) or part.has_small_integers for part in parts):
            return LazyRationals(np.concatenate([part.stored for part in parts], axis))
        return Rationals._joined(parts, axis)

    @cached_property
    def _quotients(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The flat places, numerators and denominators of the entries that are not just bits."""
        flat = self._stored.ravel()
        if flat.dtype != object:
            return short_numbers(flat)
        numerators, denominators = np.array(self.ratios(), dtype=object).reshape(-1, 2).T
        return np.arange(len(flat)), numerators, denominators

    @cached_property
    def _common(self) -> Rationals:
        places, _, denominators = self._quotients
        if not len(places) and self._stored.dtype != object:
            return Rationals(self._stored)
        common = _common_multiple(denominators, MAX_COMMON_BITS // max(1, self._stored.size))
        if common is None:
            raise LimitError(
                f"this work puts {self._stored.size:,} numbers over one denominator, and they "
                f"would be past the limit of {MAX_COMMON_BITS // 2**33} GiB: use fewer distinct "
                "denominators, or floats='binary'"
            )
        scaled = self._scaled(np.array(common, dtype=object))
        return Rationals(scaled.values, scaled.denominator * common)

    def _scaled(self, scales: np.ndarray) -> Rationals:
        """The entries times scales that clear the denominators of all quotients."""
        places, numerators, denominators = self._quotients
        values, power = np.zeros(self.shape, dtype=object), 1
        if len(places) < values.size:
            bits = self._stored.copy()
            bits.flat[places] = 0
            integers, power = Rationals(bits).integers
            np.multiply(integers, scales, out=values)
        factors = np.broadcast_to(scales, self.shape).flat[places] // denominators
        values.flat[places] = multiplied(numerators, power) * factors
        return Rationals(narrowed(values), power)


def from_fractions(numbers: Sequence[int | Fraction]) -> Rationals:
    """A flat array, which is over a common denominator at once only if that is short."""
    denominators = np.array(list({number.denominator for number in numbers}), dtype=object)
    if len(denominators) < 16 or _common_multiple(denominators, LONG_BITS) is not None:
        return Rationals.of(numbers)
    return LazyRationals(np.array(list(map(Fraction, numbers)), dtype=object))


def unscaled(rows: Rationals, scales: np.ndarray | None) -> Rationals:
    """Each row of a matrix divided by its scale, which undoes ``scaled_rows``."""
    if scales is None:
        return rows
    values, denominator = rows.integers
    divisors = scales.astype(object)[:, None] * denominator
    return LazyRationals(np.frompyfunc(Fraction, 2, 1)(values.astype(object), divisors))


def _common_multiple(denominators: np.ndarray, bits: int) -> int | None:
    """The least one, or None if its odd part has more than so many bits."""
    common = 1
    for denominator in set(denominators.tolist()):
        common = math.lcm(common, denominator)
        if common.bit_length() - (common & -common).bit_length() > bits:
            return None
    return common


def short_numbers(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """``short_number`` of a flat array, in bulk.

    Returns the places of the short numbers other than integers that floats hold, their numerators
    and their denominators, in lowest terms.
    """
    parts = []
    for start in range(0, max(1, len(values)), _CHUNK):
        chunk = values[start : start + _CHUNK]
        places, numerators, denominators = _short_numbers(chunk)
        parts.append((places + start, numerators, denominators))
    places, numerators, denominators = map(np.concatenate, zip(*parts))
    return places, numerators, denominators


def _short_numbers(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sizes = np.abs(values)
    may_differ = (values != np.rint(values)) | (sizes > 2.0**53)
    in_range = (sizes > 1e-7) & (sizes < 1e12)
    places = np.flatnonzero(may_differ & in_range)
    ordinary = values[places]
    # A candidate is confirmed by one division of two floats that are integers, which rounds
    # correctly. So the arithmetic that proposes it needs no error bound.
    leading = np.searchsorted(10.0 ** np.arange(-7, 12), sizes[places], side="right") - 8
    denominators = _POWERS_OF_TEN[SHORT_DIGITS - 1 - leading]
    others = np.flatnonzero(np.rint(ordinary * denominators) / denominators != ordinary)
    denominators[others] = _small_denominators(ordinary[others])
    places, denominators = places[denominators > 0], denominators[denominators > 0]
    numerators = np.rint(values[places] * denominators).astype(np.int64)
    common = np.gcd(numerators, denominators)
    found = [places, numerators // common, denominators // common]
    extremes = np.flatnonzero(may_differ & ~in_range)
    numbers = zip(extremes.tolist(), map(short_number, values[extremes].tolist()))
    if rows := [(place, *number.as_integer_ratio()) for place, number in numbers if number]:
        found = [np.r_[old, new] for old, new in zip(found, np.array(rows, dtype=object).T)]
    return found[0].astype(np.intp), found[1], found[2]


def _small_denominators(values: np.ndarray) -> np.ndarray:
    """For each float, the q of the short fraction p/q that rounds to it, or 0.

    Such a float is within 2^-53 |p/q| of p/q. So the remainders of its continued fraction differ
    from those of p/q by about 2^-53 p q at most, which is too little to change a quotient.
    """
    found = np.zeros(len(values), np.int64)
    places, remainders = np.arange(len(values)), values - np.rint(values)
    before, current = np.zeros(len(values)), np.ones(len(values))
    while len(places):
        with np.errstate(all="ignore"):
            remainders = 1 / remainders
            quotients = np.rint(remainders)
            remainders -= quotients
            following = quotients * current + before
        going = np.abs(following) <= SHORT_TERM
        found[places[~going]] = np.abs(current[~going])
        places, remainders = places[going], remainders[going]
        before, current = current[going], following[going]
    numerators = np.rint(values * found)
    return found * ((numerators / found == values) & (np.abs(numerators) <= SHORT_TERM))
