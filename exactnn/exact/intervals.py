"""Intervals of rational numbers, with open, closed or infinite ends, and their text."""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from exactnn.base.decimals import as_decimal, for_people
from exactnn.base.errors import InputError
from exactnn.base.numerals import (
    excerpt,
    format_number,
    format_numbers,
    format_readable,
    parse_number,
)
from exactnn.base.result import Json
from exactnn.exact.reading import read_number


class Interval(NamedTuple):
    """The numbers between two ends. ``in`` tests a number exactly.

    Attributes
    ----------
    low, high : Fraction or None
        The ends. None is infinite.
    low_open, high_open : bool
        Whether that end is left out.

    Examples
    --------
    >>> span = Interval(Fraction(1, 20), Fraction(99, 100), high_open=True)
    >>> print(span, Fraction(1, 20) in span, Fraction(99, 100) in span)
    [1/20, 99/100) True False
    """

    low: Fraction | None
    high: Fraction | None
    low_open: bool = False
    high_open: bool = False

    @property
    def is_empty(self) -> bool:
        """Whether it holds no number."""
        if self.low is None or self.high is None:
            return False
        return self.low > self.high or (self.low == self.high and (self.low_open or self.high_open))

    def __contains__(self, value: object) -> bool:
        number = read_number(value, "the value")
        above = self.low is None or number > self.low or (number == self.low and not self.low_open)
        below = (
            self.high is None or number < self.high or (number == self.high and not self.high_open)
        )
        return above and below

    def to_json(self) -> Json:
        """The four fields, with the ends as strings or None."""
        low, high = (None if end is None else format_number(end) for end in self[:2])
        return {"low": low, "high": high, "low_open": self.low_open, "high_open": self.high_open}

    @for_people()
    def __str__(self) -> str:
        return "empty" if self.is_empty else format_ends(*self)

    def __repr__(self) -> str:
        return str(self)


def format_ends(
    low: Fraction | None, high: Fraction | None, low_open: bool = False, high_open: bool = False
) -> str:
    """An interval in brackets, even if it is empty."""
    left = "(-inf" if low is None else "[("[low_open] + format_number(low)
    right = "inf)" if high is None else format_number(high) + "])"[high_open]
    return f"{left}, {right}"


_ENDS = re.compile(r";|,\s+|\.\.")
_RADIUS = re.compile(r"\N{PLUS-MINUS SIGN}|\+/?-")


def parse_interval(text: str, number: Callable[[str], Fraction] = parse_number) -> Interval | None:
    """Read ``[0, 0.01)``, ``0..1`` or ``5.1 +- 0.05``. None if the text has none of these forms."""
    text = text.strip()
    if len(text) > 2 and text[0] in "[(" and text[-1] in "])":
        inner = text[1:-1]
        ends = _ENDS.split(inner) if _ENDS.search(inner) else inner.split(",")
        if len(ends) != 2:
            return None
        span = Interval(number(ends[0]), number(ends[1]), text[0] == "(", text[-1] == ")")
    elif len(ends := text.split("..")) == 2 and "..." not in text:
        span = Interval(number(ends[0]), number(ends[1]))
    elif len(parts := _RADIUS.split(text)) == 2:
        centre, radius = map(number, parts)
        span = Interval(centre - radius, centre + radius)
    else:
        return None
    if span.is_empty:
        raise InputError(f"the interval {excerpt(text)} holds no number")
    return span


def simplest_between(low: Fraction | None, high: Fraction | None) -> Fraction:
    """The number with the least denominator, and then the least size, strictly between two ends.

    >>> simplest_between(Fraction(3, 10), Fraction(1, 2)), simplest_between(None, Fraction(-2))
    (Fraction(1, 3), Fraction(-3, 1))
    >>> simplest_between(Fraction(1, 3), Fraction(1, 2))
    Fraction(2, 5)
    """
    if high is not None and high <= 0:
        return -simplest_between(-high, None if low is None else -low)
    if low is None or low < 0:
        return Fraction(0)
    a, b = low.as_integer_ratio()
    c, d = (1, 0) if high is None else high.as_integer_ratio()
    before, last = (0, 1), (1, 0)
    while True:  # Follow the continued fraction that both ends share; d = 0 is an infinite end.
        whole = a // b
        term = whole + 1 if (whole + 1) * d < c else whole
        before, last = last, (term * last[0] + before[0], term * last[1] + before[1])
        if term > whole:
            return Fraction(*last)
        a, b, c, d = d, c - whole * d, b, a - whole * b


def ends(span: Interval) -> tuple[Fraction, Fraction]:
    """The ends of a bounded interval."""
    assert span.low is not None and span.high is not None
    return span.low, span.high


def format_enclosure(span: Interval) -> str:
    """A single number as it is, and an interval that encloses an irrational one in decimals."""
    low, high = ends(span)
    return format_readable(low) if low == high else f"[{_decimal(low)}, {_decimal(high)}]"


def format_equation(name: str, span: Interval) -> str:
    """``name = 1/2`` or ``name in [0.41, 0.42]``."""
    return f"{name} {'=' if span.low == span.high else 'in'} {format_enclosure(span)}"


def enclosure_to_json(span: Interval) -> str | list[str]:
    low, high = ends(span)
    return format_number(low) if low == high else format_numbers((low, high))


def _decimal(number: Fraction) -> str:
    """With all its digits if they end, else as a fraction."""
    return as_decimal(number) or format_number(number)
