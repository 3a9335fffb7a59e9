"""The kinds of value that options take: exact numbers, points, ranges and files to write."""

import os
import re
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from exactnn.base.errors import InputError
from exactnn.base.files import suffix_of
from exactnn.base.numerals import excerpt, parse_number
from exactnn.formats import FORMATS

Coordinates = tuple[Fraction, ...]
Ends = tuple[Fraction | None, Fraction | None]
"""The low and the high end of a range, with None for one that is left open."""

_FORM = "write LOW:HIGH, as in -1:1"
_ENDLESS = ("", "inf", "+inf")


class Parsed(click.ParamType):
    """A value that a function reads from text, raising InputError if it cannot."""

    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name, self.parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.parse(value) if isinstance(value, str) else value
        except InputError as error:
            self.fail(str(error), param, ctx)


def parse_point(text: str) -> Coordinates:
    """Read numbers between commas, with or without the brackets that answers are printed in.

    >>> parse_point("(1, -0.5)")
    (Fraction(1, 1), Fraction(-1, 2))
    """
    inside = text.strip()
    if inside[:1] + inside[-1:] in ("()", "[]"):
        inside = inside[1:-1]
    return tuple(map(parse_number, inside.split(","))) if inside.strip() else ()


def _parse_seconds(text: str) -> float:
    seconds = parse_number(text)
    if seconds < 0:
        raise InputError(f"{excerpt(text)} is a negative time")
    return float(min(seconds, Fraction(10**9)))


def _parse_widths(text: str) -> tuple[int, ...]:
    numbers = parse_point(re.sub(r"(?<=\d)[-x](?=\d)", ",", text))  # Shapes print as 2-8-1.
    if not numbers or any(number.denominator != 1 for number in numbers):
        raise InputError(f"{excerpt(text)} must be whole numbers between commas")
    return tuple(map(int, numbers))


def parse_ranges(text: str, count: int) -> list[Ends]:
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


def _parse_range(text: str) -> Ends:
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


def _parse_bounded_range(text: str) -> Ends:
    ends = _parse_range(text)
    if ":" not in text or None in ends:
        raise InputError(f"{excerpt(text)} needs both ends: {_FORM}")
    return ends


def output_file(*suffixes: str) -> Parsed:
    """A file to write, with one of the suffixes if any are given. Checked before the work."""

    def parse(text: str) -> Path:
        path = Path(text)
        if suffixes and suffix_of(path) not in suffixes:
            raise InputError(f"{excerpt(text)} must end in one of {', '.join(suffixes)}")
        if os.path.isdir(path):
            raise InputError(f"{excerpt(text)} is a folder")
        if not os.path.isdir(path.parent):
            raise InputError(f"there is no folder {path.parent}")
        is_device = os.path.exists(path) and not os.path.isfile(path)
        if not os.access(path if is_device else path.parent, os.W_OK):
            raise InputError(f"cannot write {path}: permission denied")
        return path

    return Parsed("file", parse)


NUMBER = Parsed("number", parse_number)
POINT = Parsed("point", parse_point)
SECONDS = Parsed("seconds", _parse_seconds)
WIDTHS = Parsed("widths", _parse_widths)
NAMES = Parsed("names", lambda text: [name.strip() for name in text.split(",")])
BOUNDED_RANGE = Parsed("range", _parse_bounded_range)
NETWORK_FILE = output_file(*FORMATS)
PICTURE_FILE = output_file(".png", ".svg", ".pdf", ".html")
