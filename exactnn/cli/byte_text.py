"""Points whose coordinates are bytes, read and written as text in UTF-8."""

import os
from collections.abc import Sequence
from fractions import Fraction

from exactnn.base.numerals import format_point


def point_of(text: str) -> tuple[Fraction, ...]:
    """The bytes of a word of the command line."""
    return tuple(map(Fraction, os.fsencode(text)))


def text_of(point: Sequence[Fraction] | None) -> str | None:
    """None unless all are bytes. One that is no part of a character is written as ``\\xff``."""
    if point is None or not all(x.denominator == 1 and 0 <= x < 256 for x in point):
        return None
    return bytes(map(int, point)).decode(errors="backslashreplace")


def quoted(point: Sequence[Fraction]) -> str:
    """The text in quotes if it can be typed back as it is shown, and else the numbers.

    >>> quoted([72, 105]), quoted([72, 0])
    ('"Hi"', '(72, 0)')
    """
    text = text_of(point)
    is_typable = text is not None and text.isprintable() and tuple(text.encode()) == tuple(point)
    return f'"{text}"' if is_typable else format_point(point)
