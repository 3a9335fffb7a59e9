"""The kinds of value that options take: exact numbers, points, seconds and files to write."""

import os
import re
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from exactnn.base.errors import InputError
from exactnn.base.numerals import excerpt, parse_number


def parse_point(text: str) -> tuple[Fraction, ...]:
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


class Parsed(click.ParamType):
    """A value that a function reads from text, raising InputError if it cannot."""

    def __init__(self, name: str, parse: Any) -> None:
        self.name, self.parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.parse(value) if isinstance(value, str) else value
        except InputError as error:
            self.fail(str(error), param, ctx)


NUMBER = Parsed("number", parse_number)
POINT = Parsed("point", parse_point)
SECONDS = Parsed("seconds", _parse_seconds)
WIDTHS = Parsed("widths", _parse_widths)
NAMES = Parsed("names", lambda text: [name.strip() for name in text.split(",")])


def output_file(*suffixes: str) -> Parsed:
    """A file to write, with one of the suffixes if any are given. Checked before the work."""

    def parse(text: str) -> Path:
        path = Path(text)
        if suffixes and path.suffix.lower() not in suffixes:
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


def _parse_network_file(text: str) -> Path:
    from exactnn.formats.files import FORMATS

    return output_file(*FORMATS).parse(text)


NETWORK_FILE = Parsed("file", _parse_network_file)
"""A file to save a network in."""
