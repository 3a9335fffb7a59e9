"""Reading ranges, ``--box`` and ``--where``."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import exactnn as xn
from exactnn.base.errors import InputError
from exactnn.base.files import located
from exactnn.base.numerals import excerpt, parse_number
from exactnn.cli.parameters import Parsed

Range = tuple[Fraction | None, Fraction | None]

_FORM = "write LOW:HIGH, as in -1:1"
_ENDLESS = ("", "inf", "+inf")


def read_domain(
    box: str | None, where: Sequence[str], names: Sequence[str]
) -> xn.Polyhedron | None:
    """The inputs that lie in the box and meet every condition. None stands for all of space."""
    domain = None
    if box is not None:
        with located("--box"):
            domain = xn.Box(parse_ranges(box, len(names)))
    if not where:
        return domain
    from exactnn.properties.conditions import parse_domain

    with located("--where"):
        parts = [parse_domain(text, names) for text in where]
    given = parts if domain is None else [domain, *parts]
    return xn.Polyhedron([each for part in given for each in part.inequalities], len(names))


def parse_ranges(text: str, count: int) -> list[Range]:
    """A range for each of ``count`` inputs, with None for an end that is left open.

    >>> parse_ranges("0:, 1/2", 2)
    [(Fraction(0, 1), None), (Fraction(1, 2), Fraction(1, 2))]
    """
    ranges = [_parse_range(part) for part in text.split(",")]
    if len(ranges) not in (1, count):
        raise InputError(f"there are {len(ranges)} ranges for {count} inputs")
    if len(ranges) == 2 and ":" not in text:
        first, second = map(str.strip, text.split(","))
        raise InputError(
            f"{excerpt(text)} has two readings: write {first}:{second} for the range between them, "
            f"or {first}:{first},{second}:{second} to fix both values"
        )
    return ranges * count if len(ranges) == 1 else ranges


def _parse_range(text: str) -> Range:
    ends = [end.strip() for end in text.split(":")]
    if len(ends) > 2 or ends == [""]:
        raise InputError(f"{excerpt(text)} is not a range: {_FORM}")
    is_range = len(ends) == 2
    try:
        low = None if is_range and ends[0].lower() in ("", "-inf") else parse_number(ends[0])
        high = None if is_range and ends[1].lower() in _ENDLESS else parse_number(ends[-1])
    except InputError as error:
        raise InputError(f"{error}: {_FORM}") from error
    if low is not None and high is not None and low > high:
        raise InputError(f"the range {excerpt(text)} has its low end above its high end")
    return low, high


def _parse_bounded_range(text: str) -> Range:
    ends = _parse_range(text)
    if ":" not in text or None in ends:
        raise InputError(f"{excerpt(text)} needs both ends: {_FORM}")
    return ends


BOUNDED_RANGE = Parsed("range", _parse_bounded_range)
