"""What each unknown may be: any number of an interval, or one of a finite set."""

from collections.abc import Collection, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from exactnn.base.errors import InputError, LimitError
from exactnn.base.files import located
from exactnn.base.numerals import excerpt
from exactnn.exact.intervals import Interval
from exactnn.exact.reading import Floats, read_vector
from exactnn.geometry.sets import Box
from exactnn.network.names import check_names

MAX_UNKNOWN_WEIGHTS = 1_000
MAX_CHOICES = 100_000
"""The most members of one unknown's set."""


class Unknown(NamedTuple):
    name: str
    span: Interval
    """Its range, or the hull of its set."""
    choices: tuple[Fraction, ...] = ()
    """Its set, from the smallest size up. It is empty if all of the span is allowed."""


def sides_of(span: Interval) -> list[tuple[Fraction, int, bool]]:
    """Each finite end, the sign that x - end has inside, and whether the end is left out."""
    sides = ((span.low, 1, span.low_open), (span.high, -1, span.high_open))
    return [(end, sign, is_open) for end, sign, is_open in sides if end is not None]


def read_unknowns(given: Any, floats: Floats) -> list[Unknown]:
    """From a mapping of names to what they may be, or from the names of free unknowns."""
    if isinstance(given, list | tuple):
        check_names(given)
        given = dict.fromkeys(given)
    if not isinstance(given, Mapping) or not given:
        raise InputError(
            "unknowns must map names to what they may be, as in "
            f"{{'a': None, 'b': (0, 1), 'c': {{-1, 1}}}}, and not be {excerpt(given)}"
        )
    if len(given) > MAX_UNKNOWN_WEIGHTS:
        raise LimitError(f"{len(given):,} unknowns are past the limit of {MAX_UNKNOWN_WEIGHTS:,}")
    check_names(given)
    found = []
    for name, allowed in given.items():
        with located(f"the unknown {excerpt(name)}"):
            found.append(_unknown(name, allowed, floats))
    return found


def _unknown(name: str, allowed: Any, floats: Floats) -> Unknown:
    if allowed is None:
        return Unknown(name, Interval(None, None))
    if isinstance(allowed, Interval) or (isinstance(allowed, tuple) and len(allowed) == 2):
        span = Interval(*Box([allowed[:2]], floats=floats).ranges[0], *allowed[2:])
        if span.is_empty:
            raise InputError("its range is empty")
        return Unknown(
            name, span, (span.low,) if span.low is not None and span.low == span.high else ()
        )
    is_pair = isinstance(allowed, list) and len(allowed) == 2
    if is_pair or not isinstance(allowed, set | frozenset | range | list):
        raise InputError(
            "write None if it is free, a tuple (low, high) for a range, or a set such as {-1, 1}, "
            f"not {excerpt(allowed)}"
        )
    return _from_set(
        name, allowed[: MAX_CHOICES + 1] if isinstance(allowed, range) else allowed, floats
    )


def _from_set(name: str, members: Collection[Any], floats: Floats) -> Unknown:
    if not members:
        raise InputError("its set is empty")
    if len(members) > MAX_CHOICES:
        raise LimitError(f"its set is past the limit of {MAX_CHOICES:,} numbers")
    choices = sorted(set(read_vector(list(members), "its set", floats)), key=lambda x: (abs(x), -x))
    return Unknown(name, Interval(min(choices), max(choices)), tuple(choices))
