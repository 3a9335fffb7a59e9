"""Reading ``--box`` and ``--where``."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import exactnn as xn
from exactnn.base.errors import InputError
from exactnn.base.files import located
from exactnn.base.numerals import excerpt, parse_number

Range = tuple[Fraction | None, Fraction | None]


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
    from exactnn.network.properties.conditions import parse_domain

    with located("--where"):
        parts = [parse_domain(text, names) for text in where]
    given = [domain, *parts] if domain else parts
    return xn.Polyhedron([each for part in given for each in part.inequalities], len(names))


def parse_ranges(text: str, count: int) -> list[Range]:
    """A range for each of ``count`` inputs, with None for an end that is left open.

    >>> parse_ranges("0:, 1/2", 2)
    [(Fraction(0, 1), None), (Fraction(1, 2), Fraction(1, 2))]
    """
    ranges = [_parse_range(part) for part in text.split(",")]
    if len(ranges) not in (1, count):
        raise InputError(f"there are {len(ranges)} ranges for {count} inputs")
    return ranges * count if len(ranges) == 1 else ranges


def _parse_range(text: str) -> Range:
    ends = [end.strip() for end in text.split(":")]
    if len(ends) > 2 or ends == [""]:
        raise InputError(f"{excerpt(text)} is not a range: write LOW:HIGH")
    if len(ends) == 1:
        return parse_number(text), parse_number(text)
    low = None if ends[0].lower() in ("", "-inf") else parse_number(ends[0])
    high = None if ends[1].lower() in ("", "inf", "+inf") else parse_number(ends[1])
    if low is not None and high is not None and low > high:
        raise InputError(f"the range {excerpt(text)} has its low end above its high end")
    return low, high
