"""The short number, if any, of which a float is the rounding.

A short number is a decimal of at most 12 digits, or else a fraction with both terms at most 10,000.
A float means that number, and otherwise its bits. Either meaning rounds to the float again, so
floats have the same order and the same signs as their meanings.
"""

import numpy as np

from exactnn.base.numerals import SHORT_DIGITS, SHORT_TERM, short_number

_POWERS_OF_TEN = 10 ** np.arange(19)
"""Those that int64 holds. Each is a float too."""
_CHUNK = 2**14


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
    is_open = (values != np.rint(values)) | (sizes > 2.0**53)
    in_range = (sizes > 1e-7) & (sizes < 1e12)
    places = np.flatnonzero(is_open & in_range)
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
    extremes = np.flatnonzero(is_open & ~in_range)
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
